"""`mulligan list`."""

import json
import os
import time

import click

from mulligan.cli import _options


@click.command(epilog="Example: mulligan list --all")
@click.option("--all", "everywhere", is_flag=True, help="Runs of every workspace, not only this one.")
@click.option("--limit", type=click.IntRange(1), default=20, show_default=True, metavar="N", help="How many to show.")
@_options.json_output
def command(everywhere: bool, limit: int, json_output: bool) -> None:
    """List runs, the newest first."""
    from mulligan.core.spec import FORMAT_VERSION
    from mulligan.core.text import one_line
    from mulligan.runs.listing import listing, turns_among

    runs = listing(None if everywhere else os.path.realpath("."), limit)
    turns = turns_among(runs)
    outcomes = {run.id: turns[run.id].outcome if run.id in turns else run.status for run in runs}
    if json_output:
        keys = ("id", "status", "attempts", "started", "workspace", "task")
        rows = [{key: getattr(run, key) for key in keys} | {"outcome": outcomes[run.id]} for run in runs]
        for row in (row for row in rows if row["id"] in turns):
            row["interventions"] = turns[row["id"]].interventions
        click.echo(json.dumps({"format_version": FORMAT_VERSION, "runs": rows}, indent=2))
        return
    if not runs:
        click.echo("No runs yet." if everywhere else "No runs in this folder; --all shows those of every workspace.")
        return
    width = max(len(run.id) for run in runs) + 2
    click.echo(f"{'ID':{width}}{'STATUS':13}{'ATTEMPTS':10}{'STARTED':18}TASK")
    for run in runs:
        started = time.strftime("%Y-%m-%d %H:%M", time.localtime(run.started))
        counts = turns[run.id].interventions.items() if run.id in turns else ()
        remarks = [*(f"{number} {kind}" for kind, number in counts), *([one_line(run.workspace)] if everywhere else [])]
        task = one_line(run.task, 60) + (f"  ({', '.join(remarks)})" if remarks else "")
        click.echo(f"{run.id:{width}}{outcomes[run.id]:13}{run.attempts:<10}{started:18}{task}")
