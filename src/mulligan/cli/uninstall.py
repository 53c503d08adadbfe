"""`mulligan uninstall`."""

import click

from mulligan.hook.agents import NAMES, agent_named


@click.command(epilog="Example: mulligan uninstall claude")
@click.argument("name", metavar="AGENT", type=click.Choice(NAMES))
@click.option("--user", is_flag=True, help="From your own settings, instead of this project's.")
def command(name: str, user: bool) -> None:
    """Take the live hooks out of an agent's settings, and leave the rest."""
    from contextlib import suppress

    from mulligan.core.errors import UsageError
    from mulligan.hook.install import here, is_installed, uninstall
    from mulligan.hook.plugins import installed_plugin

    agent, root = agent_named(name), here()
    file, changed = uninstall(agent, None if user else root)
    click.echo(f"The hooks for {agent.TITLE} {'are no longer' if changed else 'were not'} in {file}.")
    other = agent.settings_file(root if user else None)
    with suppress(UsageError):
        if (plugin := installed_plugin(name, root)) and plugin.is_on:
            click.echo(f"Mulligan's plug-in still runs them. Only {agent.TITLE} itself can remove that.")
    with suppress(UsageError):
        if is_installed(agent, other):
            click.echo(
                f"They are still in {other}. To remove those: mulligan uninstall {name}{'' if user else ' --user'}"
            )
