"""`mulligan blocked`."""

import click


@click.command(epilog='Example: mulligan blocked "the test needs a staging key that I do not have"')
@click.argument("reason", nargs=-1, required=True)
def command(reason: tuple[str, ...]) -> None:
    """For an agent: stop honestly, and have a person told why."""
    from mulligan.runs.blocked import declare_blocked

    click.echo(declare_blocked(" ".join(reason)))
