"""The files that `mulligan init` writes."""

import json
from collections.abc import Sequence

WORKFLOW_FILE = ".github/workflows/mulligan.yml"
UNKNOWN_ACTION = "OWNER/mulligan@REF"

_POLICY = """\
# Mulligan's policy for this project. Options on the command line win over it.

# The checks that must pass: shell commands, which Mulligan runs itself.
{verify}

# The agent to supervise: {presets}.
# For any other, set agent_cmd to a shell command instead.
{agent}

# Tests that the agent may change without your approval.
# allow = ["tests/snapshots"]

# Failing tests that are never the agent's task.
# exclude_tests = {red}

# A run stops after three attempts in a row with no verified progress,
# or at the first of these caps.
[budget]
# max_attempts = 9
# max_time = "8h"
# max_cost = 5.00  # dollars; no cap by default

# A read-only second opinion on whether green work does what the task asks.
# Each review is one more call to a model. Name an agent or a shell command.
[roles]
# reviewer = "{reviewer}"
"""
_WORKFLOW = """\
name: Mulligan
on:
  pull_request:
    types: [opened, synchronize, reopened, labeled, unlabeled]
permissions:
  contents: read
jobs:
  mulligan:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: {action}
"""


def policy_text(checks: Sequence[str], agents: Sequence[str], presets: Sequence[str], red: Sequence[str]) -> str:
    """`agents` are those of the `presets` that were found, and `red` the tests that fail already."""
    return _POLICY.format(
        verify=f"verify = {_listed(checks)}" if checks else '# verify = ["make test"]',
        agent=f'agent = "{agents[0]}"' if agents else f'# agent = "{presets[0]}"',
        presets=", ".join(presets),
        red=_listed(red or ["tests/test_slow.py"]),
        reviewer=(agents[1:] or agents or presets)[0],  # another model, where there is one
    )


def workflow_text(action: str) -> str:
    return _WORKFLOW.format(action=action)


def _listed(texts: Sequence[str]) -> str:
    return json.dumps(list(texts), ensure_ascii=False)
