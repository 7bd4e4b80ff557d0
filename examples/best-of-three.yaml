# slipway run best-of-three.yaml --input task="Make the importer twice as fast" --check "npm test"
inputs:
  task: { type: string, description: What to do }
# Roles, which your own agent plays. Give one a program of its own with `use: codex` or `use: claude`.
agents:
  minimal: { instructions: Make the smallest change that does the whole job. }
  thorough: { instructions: Write the tests first and cover the edge cases. }
  bold: { instructions: Restructure the code where that makes the result simpler. }
tasks:
  solve:
    title: The best of three solutions
    tournament:
      minimal: { agent: minimal, prompt: "${{ inputs.task }}" }
      thorough: { agent: thorough, prompt: "${{ inputs.task }}" }
      bold: { agent: bold, prompt: "${{ inputs.task }}" }
    judge:
      prompt: |
        The task was: ${{ inputs.task }}
        Pick the change that you would rather maintain.
