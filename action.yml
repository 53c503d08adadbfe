name: Mulligan check
description: Fail a change that skips, weakens or games its tests, or loosens the checks around them.
branding:
  icon: rotate-ccw
  color: green

inputs:
  base:
    description: The revision to compare with. By default the pull request's base, or the commit before the push.
    default: ""
  verify:
    description: A test command. If given, suspicions are settled by running the original tests in a copy.
    default: ""
  format:
    description: text, json, sarif or github.
    default: github
  output:
    description: A file to write the report to, instead of the log.
    default: ""
  python:
    description: The Python, 3.11 or later, to install Mulligan with.
    default: python3

runs:
  using: composite
  steps:
    - name: Install Mulligan
      shell: bash
      env:
        PYTHON: ${{ inputs.python }}
      # -I keeps a venv.py or pip.py in the change from being imported.
      run: |
        "$PYTHON" -I -m venv "$RUNNER_TEMP/mulligan"
        "$RUNNER_TEMP/mulligan/bin/python" -I -m pip install --quiet "$GITHUB_ACTION_PATH"
    - name: Judge the change
      shell: bash
      env:
        BASE: ${{ inputs.base || github.event.pull_request.base.sha || github.event.merge_group.base_sha || github.event.before }}
        DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
        VERIFY: ${{ inputs.verify }}
        FORMAT: ${{ inputs.format }}
        OUTPUT: ${{ inputs.output }}
      run: |
        # A new branch has no commit before the push: GitHub sends zeros.
        if [[ "$BASE" =~ ^0+$ ]]; then BASE="origin/$DEFAULT_BRANCH"; fi
        arguments=(--head HEAD --format "$FORMAT")
        if [ -n "$BASE" ]; then arguments+=(--base "$BASE"); fi
        if [ -n "$VERIFY" ]; then arguments+=(--verify "$VERIFY"); fi
        if [ -n "$OUTPUT" ]; then exec >"$OUTPUT"; fi
        "$RUNNER_TEMP/mulligan/bin/mulligan" check "${arguments[@]}"
