# slipway run research.yaml --input question="What would it take to support several tenants?"
inputs:
  question: { type: string, description: A question about this code }
workspace: here
output: ${{ tasks.summary.output }}
tasks:
  split:
    readonly: true
    prompt: "Split this question into two to eight that can be looked into separately: ${{ inputs.question }}"
    returns: { type: array, items: { type: string }, minItems: 2, maxItems: 8 }
  research:
    needs: split
    forEach: tasks.split.result
    do:
      title: ${{ item }}
      readonly: true
      prompt: "Answer from the code, naming files and lines: ${{ item }}"
  summary:
    needs: research
    reduce: tasks.research.result
    batch: 4
    do:
      title: Sum up
      readonly: true
      prompt: |
        Answer this in one page, and keep the references: ${{ inputs.question }}

        The findings: ${{ items }}
