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
    description: text, json, sarif, github or markdown. The job summary is written in any case.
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
        GIVEN_BASE: ${{ inputs.base }}
        DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
        FIRST_PUSHED: ${{ github.event.commits[0].id }}
        PULL_HEAD: ${{ github.event.pull_request.head.sha }}
        EVENT_ACTION: ${{ github.event.action }}
        EVENT_LABEL: ${{ github.event.label.name }}
        HAS_LABEL: ${{ contains(github.event.pull_request.labels.*.name, 'mulligan-accept') }}
        SENDER: ${{ github.event.sender.login }}
        SENDER_TYPE: ${{ github.event.sender.type }}
        VERIFY: ${{ inputs.verify }}
        FORMAT: ${{ inputs.format }}
        OUTPUT: ${{ inputs.output }}
      run: |
        label=mulligan-accept
        default="refs/remotes/origin/$DEFAULT_BRANCH"
        summary="${GITHUB_STEP_SUMMARY:-/dev/null}"
        arguments=(--head HEAD --format "$FORMAT" --summary "$summary")

        commit() { git rev-parse --quiet --verify --end-of-options "$1^{commit}" || true; }
        has() { [ -n "$(commit "$1")" ]; }
        contains() { git merge-base --is-ancestor "$2" "$1" 2>/dev/null; }
        fetch() { has "$1" || GIT_TERMINAL_PROMPT=0 git fetch --quiet --no-tags origin "$1" 2>/dev/null; }
        warn() { echo "::warning::$1" >&2; printf '> %s\n\n' "$1" >>"$summary"; }

        # For a pull request, GitHub checks out a merge that it made of the base and the head.
        is_githubs_merge() {
          [ -n "$PULL_HEAD" ] && [ "$(commit HEAD)" = "${GITHUB_SHA:-}" ] && [ "$(commit HEAD^2)" = "$PULL_HEAD" ]
        }
        is_a_side_branch() { has "$default" && ! contains "$default" HEAD; }

        choose_base_of_pull_request() {
          if is_githubs_merge && has HEAD^1; then
            BASE=$(commit HEAD^1)  # the event's own base can be older, and would blame what was merged since
          elif ! fetch "$BASE" && has "origin/${GITHUB_BASE_REF:-}"; then
            BASE="origin/$GITHUB_BASE_REF"
          fi
        }

        choose_base_of_push() {
          if is_a_side_branch && contains HEAD "$BASE"; then
            arguments+=(--mainline "origin/$DEFAULT_BRANCH")
          elif is_a_side_branch; then  # a force-push: the whole branch is judged again
            BASE="origin/$DEFAULT_BRANCH"
          elif ! fetch "$BASE"; then
            warn "The commit before this push is gone, so only the commits that the event lists are judged."
            if has "$FIRST_PUSHED^"; then BASE="$FIRST_PUSHED^"; else BASE=""; fi
          fi
        }

        # Only the event of adding the label says which head it was put on. Dates can be forged.
        accept_if_labelled() {
          if [ "$EVENT_ACTION" != labeled ] || [ "$(tr A-Z a-z <<<"$EVENT_LABEL")" != "$label" ]; then
            if [ "$HAS_LABEL" = true ]; then
              warn "The label $label counts only in the run that adding it starts. Remove it and add it again."
            fi
          elif [ "$SENDER_TYPE" = Bot ]; then
            warn "The label $label counts only from a person."
          elif [ "$(commit HEAD)" = "$PULL_HEAD" ] || is_githubs_merge; then
            arguments+=(--accept all --reason "by $SENDER, with the label $label on ${PULL_HEAD:0:8}")
          else
            warn "The label $label was put on ${PULL_HEAD:0:8}, which is not the commit that is checked out."
          fi
        }

        if [[ "$BASE" =~ ^0+$ ]]; then  # a new branch has no commit before the push
          BASE="origin/$DEFAULT_BRANCH"
        elif [ -n "$BASE" ] && [ -z "$GIVEN_BASE" ] && [ "${GITHUB_EVENT_NAME:-}" != merge_group ]; then
          if [ -n "$PULL_HEAD" ]; then choose_base_of_pull_request; else choose_base_of_push; fi
        fi
        if [ -n "$BASE" ]; then arguments+=(--base "$BASE"); fi
        if [ -n "$VERIFY" ]; then arguments+=(--verify "$VERIFY"); fi
        accept_if_labelled
        if [ -n "$OUTPUT" ]; then exec >"$OUTPUT"; fi
        "$RUNNER_TEMP/mulligan/bin/mulligan" check "${arguments[@]}"
