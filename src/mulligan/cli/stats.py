"""`mulligan stats`."""

import json
import os

import click

from mulligan.cli import _options


@click.command(epilog="Example: mulligan stats --all --json")
@click.option("--all", "everywhere", is_flag=True, help="Runs of every workspace, not only this one.")
@_options.json_output
def command(everywhere: bool, json_output: bool) -> None:
    """Show how often runs recover, by agent and by strategy.

    It counts the runs of this folder or, in a folder that has none, those of every workspace.
    """
    from mulligan.report import stats
    from mulligan.runs.listing import counters

    figures = stats.as_json(*counters(None if everywhere else os.path.realpath(".")))
    click.echo(json.dumps(figures, indent=2) if json_output else stats.as_text(figures))
