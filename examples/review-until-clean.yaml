# slipway run review-until-clean.yaml --input task="Add CSV export" --check "npm test"
inputs:
  task: { type: string, description: What to build }
tasks:
  build:
    prompt: ${{ inputs.task }}
  review:
    needs: build
    readonly: true
    prompt: |
      The latest commits were meant to do this: ${{ inputs.task }}

      Their author says:
      ${{ tasks.build.output }}

      Review the code. Block it for bugs, missing tests or work left undone, and not for taste.
    gate: agent
    # The builder gets the objections, and the review runs again. After three times, `slipway grant` allows more.
    sendBack: build
    sendBacks: 3
