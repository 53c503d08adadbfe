"""`mulligan batch`."""

import contextlib
import json
import os
import signal
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from mulligan.cli import _options
from mulligan.cli._control import fleet_module
from mulligan.core.errors import EnvironmentBlocked

if TYPE_CHECKING:
    from mulligan.batch.board import Board
    from mulligan.report.digest import Row

DEFAULT_JOBS = 4
_EXAMPLES = """\b
Examples:
  mulligan batch tasks.toml -j 8
  mulligan batch tasks.toml --temporal temporal.example.com:7233

\b
The file has a table for each task:
  [[task]]
  name = "csv-export"
  task = "add CSV export"
  verify = "pytest"
  agent = "claude"

Run it again to carry on. It exits 0 if all tasks resolved, else with the highest code of their runs.
"""


@click.command(epilog=_EXAMPLES)
@click.argument("file", type=click.Path(path_type=Path))
@click.option(
    "-j", "--jobs", type=click.IntRange(1), metavar="N", help="Tasks at a time. Default: 4; on a fleet, all of them."
)
@click.option("--max-cost", type=float, callback=_options.positive, metavar="DOLLARS", help="Cap on all tasks' spend.")
@click.option("--temporal", metavar="ADDRESS", help="Run on the workers of this Temporal server.")
@click.option("--queue", default="mulligan", metavar="NAME", help="With --temporal: the workers' task queue.")
@click.option("--remote", default="origin", metavar="NAME", help="With --temporal: the git remote that they share.")
@_options.json_output
def command(
    file: Path,
    jobs: int | None,
    max_cost: float | None,
    temporal: str | None,
    queue: str,
    remote: str,
    json_output: bool,
) -> int:
    """Run many tasks, each in its own git worktree, to a branch each."""
    from mulligan.batch import local, orders
    from mulligan.batch.board import Board
    from mulligan.cli._runs import Terminal
    from mulligan.runs.control import refuse_an_agent
    from mulligan.runs.start import here

    root, say = here(), Terminal().say
    client = None if temporal is None else fleet_module("client")
    fleet = client.locate(root, temporal, queue, remote) if client else None
    asked = orders.read(file, root, max_cost, fleet, say)
    refuse_an_agent("batch")
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) is signal.SIG_DFL:
            signal.signal(number, signal.default_int_handler)
    interrupted = False
    with orders.claimed(asked, file) as assignments, contextlib.ExitStack() as display:
        board = Board(assignments, say)
        if sys.stderr.isatty() and os.environ.get("TERM") != "dumb":
            from mulligan.batch.live import live_board

            board = display.enter_context(live_board(assignments))
        try:
            if client:
                client.run_all(assignments, jobs, board)
            else:
                local.run_all(assignments, jobs or DEFAULT_JOBS, board)
        except KeyboardInterrupt:
            interrupted = True
        except EnvironmentBlocked as error:  # the server cannot be reached
            if json_output:
                _print_json([row._replace(problem=str(error), code=error.exit_code) for row in board.rows()], None)
            raise
        display.close()
        code = _conclude(board, file, json_output)
    if interrupted:
        say(f"interrupted; {'the workers go on' if client else 'nothing is lost'}. To carry on, run the batch again")
    return 130 if interrupted else code


def _conclude(board: "Board", file: Path, json_output: bool) -> int:
    from mulligan.batch.ledger import batch_folder
    from mulligan.report import digest
    from mulligan.runs.start import home

    rows = board.rows()
    place = batch_folder(home(), board.orders[0].batch) / "digest.html"
    page = None
    try:
        place.write_text(digest.html(rows, file.name), encoding="utf-8")
        page = place
    except OSError as error:
        click.echo(f"mulligan: cannot write {place}: {error.strerror}", err=True)
    with contextlib.suppress(OSError):  # the terminal may have gone away
        click.echo(digest.table(rows, page), err=json_output)
    if json_output:
        _print_json(rows, page)
    return max(row.exit_code for row in rows)


def _print_json(rows: "list[Row]", page: Path | None) -> None:
    from mulligan.report.digest import document
    from mulligan.runs.start import home

    click.echo(json.dumps(document(rows, home(), page), indent=2))
