# slipway run migrate-files.yaml --input files="src/*.js" --input change="Convert it to TypeScript" --check "npm test"
# Try it on a few files first, with --budget "5 calls". `slipway amend migrate "TEXT"` reaches all that are still to do.
inputs:
  files: { type: string, description: A git pathspec }
  change: { type: string, description: What to do to each file }
tasks:
  find:
    title: List the files
    run: [git, -c, core.quotePath=false, ls-files, --error-unmatch, --, "${{ inputs.files }}"]
    readonly: true
  migrate:
    title: Change each file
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
