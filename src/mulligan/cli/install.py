"""`mulligan install`."""

import click

from mulligan.hook.agents import NAMES, agent_named


@click.command(epilog="Example: mulligan install claude")
@click.argument("name", metavar="AGENT", type=click.Choice(NAMES))
@click.option("--user", is_flag=True, help="For all your projects, instead of this one.")
def command(name: str, user: bool) -> None:
    """Add live hooks to an agent's settings: claude, codex, gemini, opencode or copilot."""
    from mulligan.cli._origin import how_to_keep
    from mulligan.hook.install import here, install

    agent, root = agent_named(name), here()
    file, changed = install(agent, None if user else root)
    click.echo(f"The hooks for {agent.TITLE} are {'now' if changed else 'already'} in {file}.")
    for step in filter(None, [*agent.obstacles(file, root), how_to_keep()]):
        click.echo(f"Still to do: {step}.")
    click.echo(f"They hold from {agent.TITLE}'s next start. To see whether they fire: mulligan doctor")
