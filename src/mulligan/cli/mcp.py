"""`mulligan mcp`."""

import click

from mulligan.core.errors import UsageError


@click.command(epilog="Example: claude mcp add mulligan -- mulligan mcp")
def command() -> None:
    """Serve an agent over MCP on standard input and output."""
    from pathlib import Path

    from mulligan.hook.plugins import why_no_tools

    if cause := why_no_tools():
        raise UsageError(cause)
    from mulligan.mcp.server import serve

    serve(Path.cwd())
