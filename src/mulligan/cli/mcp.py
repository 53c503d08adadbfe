"""`mulligan mcp`."""

import importlib.util

import click

from mulligan.core.errors import UsageError


@click.command(epilog="Example: claude mcp add mulligan -- mulligan mcp")
def command() -> None:
    """Serve an agent over MCP on standard input and output."""
    if importlib.util.find_spec("mcp") is None:
        raise UsageError("the MCP SDK is not installed; install Mulligan with its `mcp` extra")
    from pathlib import Path

    from mulligan.mcp.server import serve

    serve(Path.cwd())
