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
    from mulligan.runs.listing import listing

    runs = listing(None if everywhere else os.path.realpath("."), limit)
    if json_output:
        keys = ("id", "status", "attempts", "started", "workspace", "task")
        rows = [{key: getattr(run, key) for key in keys} for run in runs]
        click.echo(json.dumps({"format_version": FORMAT_VERSION, "runs": rows}, indent=2))
        return
    if not runs:
        click.echo("No runs yet." if everywhere else "No runs in this folder; --all shows those of every workspace.")
        return
    width = max(len(run.id) for run in runs) + 2
    click.echo(f"{'ID':{width}}{'STATUS':13}{'ATTEMPTS':10}{'STARTED':18}TASK")
    for run in runs:
        started = time.strftime("%Y-%m-%d %H:%M", time.localtime(run.started))
        where = f"  ({one_line(run.workspace)})" if everywhere else ""
        click.echo(f"{run.id:{width}}{run.status:13}{run.attempts:<10}{started:18}{one_line(run.task, 60)}{where}")
