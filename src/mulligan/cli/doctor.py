"""`mulligan doctor`."""

import click


@click.command(epilog="Example: mulligan doctor")
def command() -> int:
    """Examine git, the policy, the checks, the store, and whether each agent's hooks fire."""
    from mulligan.core.text import one_line
    from mulligan.hook.doctor import examine
    from mulligan.hook.install import here
    from mulligan.redact import redact

    worst = 0
    for line in examine(here()):
        click.echo(f"{line.subject:10}{line.state:8}{one_line(redact(line.detail), 1000)}")
        worst = max(worst, line.exit_code)
    return worst
