"""OpenCode. It has no command hooks, so a plugin (`opencode.js`) sends its events here."""

import json
import os
from typing import TYPE_CHECKING

from mulligan.hook.agents.wire import output_of, read_common, write_common
from mulligan.hook.call import HookCall, Kind, Table, text

if TYPE_CHECKING:
    from pathlib import Path

TITLE = "OpenCode"
SHELL_VARIABLE = "OPENCODE"
PID_VARIABLE = "OPENCODE_PID"
SWITCH_FILE = ""
EVENTS: dict[str, Kind] = {"prompt": "prompt", "before": "before", "after": "after", "stop": "stop"}
_HEADER = "// Written by `mulligan install opencode`"

write = write_common


def read(payload: Table) -> HookCall | None:
    call = read_common(payload, EVENTS)
    code = payload.get("exit_code")
    return call and call._replace(
        output=output_of(payload.get("tool_response")),
        exit_code=code if isinstance(code, int) else None,
        batch=text(payload, "step_id"),
        reasoning=text(payload, "reasoning"),
        takes_context=call.kind in ("prompt", "after"),
        final=payload.get("final") is True,
    )


def settings_file(root: "Path | None") -> "Path":
    from pathlib import Path

    user = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "opencode"
    return (root / ".opencode" if root else user) / "plugins" / "mulligan.js"


def installed(settings: str, program: str) -> str:
    from importlib.resources import files

    if uninstalled(settings):
        raise ValueError("it is not the plugin that Mulligan writes")
    return files(__package__).joinpath("opencode.js").read_text().replace('"INSTALLED"', json.dumps(program))


def uninstalled(settings: str) -> str:
    return "" if _HEADER in settings else settings


def obstacles(file: "Path", root: "Path") -> list[str]:
    return []
