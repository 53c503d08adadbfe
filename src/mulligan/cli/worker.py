"""`mulligan worker`."""

import os

import click

from mulligan.cli import _options
from mulligan.cli._control import fleet_module
from mulligan.cli.batch import DEFAULT_JOBS

_EXAMPLES = """\b
Example:
  mulligan worker --temporal temporal.example.com:7233 --remote git@example.com:team/app.git

The namespace, TLS and API key come from Temporal's own TEMPORAL_* variables. Whoever can start a workflow on the queue
can run commands as this worker; with --remote, they must also be able to push there.
"""


@click.command(epilog=_EXAMPLES)
@click.option(
    "--temporal",
    envvar="TEMPORAL_ADDRESS",
    default="localhost:7233",
    metavar="ADDRESS",
    help="The Temporal server. Default: $TEMPORAL_ADDRESS, or localhost:7233.",
)
@click.option("--queue", default="mulligan", metavar="NAME", help="The task queue. Default: mulligan.")
@click.option(
    "-j", "--jobs", type=click.IntRange(1), default=DEFAULT_JOBS, metavar="N", help="Runs at a time. Default: 4."
)
@click.option("--remote", default="", metavar="URL", help="Use this git remote only, whatever a task names.")
@click.option(
    "--patience",
    default="60s",
    callback=_options.duration,
    metavar="TIME",
    help="Silence after which this worker counts as lost. Default: 60s.",
)
def command(temporal: str, queue: str, jobs: int, remote: str, patience: float) -> None:
    """Take the tasks of `batch --temporal`, until interrupted."""
    from mulligan.cli._runs import Terminal

    worker = fleet_module("worker")
    remote = os.path.abspath(remote) if os.path.exists(remote) else remote
    worker.serve(worker.Settings(temporal, queue or "mulligan", jobs, patience, remote), Terminal().say)
