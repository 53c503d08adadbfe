"""`mulligan undo`."""

import click

from mulligan.cli import _options


@click.command(epilog="Example: mulligan undo --dry-run")
@_options.run_id
@click.option("--dry-run", is_flag=True, help="List what would be restored, and change nothing.")
@click.option("--force", is_flag=True, help="Go over edits made since the run. They are saved first.")
def command(run_id: str | None, dry_run: bool, force: bool) -> None:
    """Put the tree back to how it was before a run."""
    from mulligan.cli._runs import Terminal
    from mulligan.core.text import plain
    from mulligan.runs.undo import undo

    click.echo(plain("\n".join(undo(run_id, Terminal(), dry_run=dry_run, force=force))))
