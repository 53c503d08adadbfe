"""`mulligan allow`."""

import click


@click.command(epilog="Example: mulligan allow 3f9a1c07")
@click.argument("name", metavar="[ID]", required=False)
@click.option("--list", "listing", is_flag=True, help="Show this project's denied changes, and allow none.")
def command(name: str | None, listing: bool) -> None:
    """Allow one change that the hooks denied: by default, this project's latest.

    In the conversation itself, a message that is just `mulligan allow` does the same.
    """
    from contextlib import closing

    from mulligan.hook import consent
    from mulligan.hook.install import here
    from mulligan.hook.person import refuse_an_agent
    from mulligan.hook.store import Store

    if not listing:
        refuse_an_agent("allow")
    with closing(Store()) as store:
        if listing:
            lines = [f"{key}  {denial['what']}" for key, denial in consent.pending(store, str(here())).items()]
            click.echo("\n".join(lines) or "No denied change waits here.")
        else:
            click.echo(f"Allowed once: {consent.allow(store, str(here()), name)}")
            click.echo("Tell the agent to make exactly that change again. Any other is judged as before.")
