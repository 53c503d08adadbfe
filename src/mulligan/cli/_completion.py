"""What a shell offers for a run's id. Click completes the commands and options, and writes each shell's script."""

import os

import click
from click.shell_completion import CompletionItem

_MOST = 30


def run_ids(context: click.Context, parameter: click.Parameter, start: str) -> list[CompletionItem]:
    """This folder's runs or, if none of them fits, those of any folder."""
    from mulligan.core.errors import MulliganError
    from mulligan.core.text import one_line
    from mulligan.runs.listing import listing

    try:
        folder = os.path.realpath(os.path.expanduser(context.find_root().params.get("directory") or "."))
        for place in (folder, None):
            if runs := [run for run in listing(place, 1000 if start else _MOST) if run.id.startswith(start)]:
                return [CompletionItem(run.id, help=f"{run.status}: {one_line(run.task, 50)}") for run in runs[:_MOST]]
    except (MulliganError, OSError):  # an error here would land in the middle of the line being typed
        pass
    return []
