# slipway run migrate-files.yaml --input files="src/*.js" --input change="Convert it to TypeScript" --check "npm test"
inputs:
  files: { type: string, description: A git pathspec }
  change: { type: string, description: What to do to each file }
tasks:
  find:
    run: [git, -c, core.quotePath=false, ls-files, --, "${{ inputs.files }}"]
    readonly: true
  migrate:
    needs: find
    forEach: lines(tasks.find.output)
    as: file
    # Each file lands by itself. One that fails holds no other, and `slipway resume --retry` runs only that one.
    do:
      title: ${{ file }}
      prompt: |
        In ${{ file }}: ${{ inputs.change }}
        Change other files only as far as this one needs it.
      paths: ["${{ file }}"]
      retries: 1
