"""`mulligan init`."""

import json
import shutil
from pathlib import Path

import click

from mulligan.core.errors import UsageError

_NAME = "mulligan.toml"
_CONFIG = """\
# Mulligan's policy for this project. Options on the command line win over it.

# The checks that must pass: shell commands, which Mulligan runs itself.
{verify}

# The agent to supervise: {presets}.
# For any other, set agent_cmd to a shell command instead.
{agent}

# Tests that the agent may change without your approval.
# allow = ["tests/snapshots"]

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


@click.command(epilog="Example: mulligan init")
def command() -> None:
    """Write a short mulligan.toml from what is found here."""
    from mulligan.agents.launch import PRESETS
    from mulligan.runs.start import here
    from mulligan.supervisor.usual import find_check

    root = here()
    _refuse_to_replace(root)
    check = find_check(root)
    agents = [name for name in PRESETS if shutil.which(name)]
    reviewer = (agents[1:] or agents or PRESETS)[0]  # another model, where there is one
    config = _CONFIG.format(
        verify=f"verify = [{json.dumps(check, ensure_ascii=False)}]" if check else '# verify = ["make test"]',
        agent=f'agent = "{agents[0]}"' if agents else f'# agent = "{PRESETS[0]}"',
        reviewer=reviewer,
        presets=", ".join(PRESETS),
    )
    _create(root / _NAME, config)
    others = f" (also found: {', '.join(agents[1:])})" if agents[1:] else ""
    click.echo(f"Wrote {_NAME}.")
    click.echo(f"  verify  {check or 'no test command was found; set `verify`'}")
    click.echo(f"  agent   {agents[0] + others if agents else 'none was found on PATH; set `agent` or `agent_cmd`'}")
    click.echo(f"  review  off; for a second opinion on green work, set `reviewer` or add --review {reviewer}")
    click.echo(f'{"Next" if check and agents else "Then"}: mulligan run "fix the failing tests"')


def _refuse_to_replace(root: Path) -> None:
    from mulligan.config import find_policy
    from mulligan.config.parse import read_file

    if (root / _NAME).exists() or (root / _NAME).is_symlink():
        raise UsageError(f"{root / _NAME} exists already; edit it, or move it aside to start again")
    if find_policy(lambda name: read_file(root / name) if (root / name).exists() else None):
        raise UsageError(f"pyproject.toml has a [tool.mulligan] table, which {_NAME} would hide; edit that instead")


def _create(path: Path, text: str) -> None:
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}; check the folder's permissions and space") from None
