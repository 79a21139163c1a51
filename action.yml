name: Stocktake
description: Publishes the capability inventory, says what a pull request changes, and gates what it brings.
inputs:
  path: {description: The folder to analyse, default: .}
  coverage: {description: "Coverage files, one a line", default: ""}
  junit: {description: "JUnit XML files, one a line", default: ""}
  gate: {description: Whether a finding that a pull request brings fails the job, default: "true"}
  comment: {description: Whether to keep one comment on the pull request up to date, default: "true"}
  name: {description: Names the artifact and the comment. Each use in a workflow needs its own, default: stocktake}
  token: {description: Writes the comment, default: "${{ github.token }}"}
outputs:
  folder: {description: The folder that holds the published files, value: "${{ steps.analyse.outputs.folder }}"}
runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v7
      with: {python-version: "3.15", update-environment: false}
    - uses: actions/cache@v5
      with:
        path: ${{ runner.temp }}/stocktake-cache
        key: stocktake-${{ runner.os }}-${{ inputs.name }}-${{ github.sha }}
        restore-keys: stocktake-${{ runner.os }}-${{ inputs.name }}-
    - id: install
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      # -I keeps the pull request's files off the import path.
      run: |
        "$PYTHON" -I -m venv "$RUNNER_TEMP/stocktake-env"
        "$RUNNER_TEMP/stocktake-env/bin/python" -I -m pip install --quiet "$GITHUB_ACTION_PATH"
    - id: analyse
      shell: bash
      env:
        FOLDER: ${{ inputs.path }}
        COVERAGE: ${{ inputs.coverage }}
        JUNIT: ${{ inputs.junit }}
        BASE: ${{ github.event.pull_request.base.sha }}
      run: bash "$GITHUB_ACTION_PATH/.github/action/analyse.sh"
    - uses: actions/upload-artifact@v6
      with:
        name: ${{ inputs.name }}
        path: ${{ steps.analyse.outputs.folder }}
    - if: github.event_name == 'pull_request' && inputs.comment != 'false'
      shell: bash
      env:
        TOKEN: ${{ inputs.token }}
        NAME: ${{ inputs.name }}
        NUMBER: ${{ github.event.pull_request.number }}
        REPORT: ${{ steps.analyse.outputs.report }}
      run: |
        "$RUNNER_TEMP/stocktake-env/bin/python" -I "$GITHUB_ACTION_PATH/.github/action/comment.py"
    - name: Gate
      shell: bash
      env:
        STATUS: ${{ steps.analyse.outputs.status }}
        GATE: ${{ inputs.gate }}
      run: |
        if [ "$STATUS" = 1 ] && { [ "$GATE" = false ] || [ "$GITHUB_EVENT_NAME" != pull_request ]; }; then exit 0; fi
        exit "$STATUS"
