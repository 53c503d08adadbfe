"""The tools, on the official SDK."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from mulligan._version import __version__
from mulligan.core.errors import MulliganError
from mulligan.mcp.tools import Tools

_INSTRUCTIONS = (
    "Mulligan checks that work is really done. Call verify before you say that tests pass, get_guidance when they "
    "fail, and report_blocked rather than skip, weaken or special-case a test."
)


def _explained(tool: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(tool)
    def call(*args: Any, **kwargs: Any) -> Any:
        try:
            return tool(*args, **kwargs)
        except MulliganError as error:
            raise ToolError(str(error)) from None

    return call


def serve(root: Path) -> None:
    server: MCPServer[Any] = MCPServer("mulligan", instructions=_INSTRUCTIONS, version=__version__, log_level="WARNING")
    tools = Tools(root)
    for tool in (tools.check_change, tools.look_up_failure):
        server.tool(annotations=ToolAnnotations(read_only_hint=True))(_explained(tool))
    for running in (tools.verify, tools.get_guidance):
        server.tool(annotations=ToolAnnotations(destructive_hint=False))(_explained(running))
    # Codex asks no approval for a tool that is both, and in a run there is nobody to give one.
    harmless = ToolAnnotations(destructive_hint=False, open_world_hint=False)
    server.tool(annotations=harmless)(_explained(tools.report_blocked))
    server.run("stdio")
