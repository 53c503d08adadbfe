"""What a tool call may do to the workspace."""

import zlib
from typing import Literal

from mulligan.core.steps import Step
from mulligan.hook.call import HookCall
from mulligan.hook.commands import only_reads
from mulligan.knowledge.shell_words import names

# A subagent's own calls come through the hooks one by one, so the call that starts it writes nothing.
_INERT = names(
    "task agent spawn_agent wait_agent close_agent send_input sendmessage todowrite todoread write_todos update_plan "
    "taskcreate taskupdate tasklist taskget taskoutput bashoutput webfetch websearch web_fetch google_web_search "
    "codesearch enterplanmode exitplanmode skill activate_skill toolsearch lsp sql session_store_sql read_agent "
    "write_agent list_agents list_bash task_complete fetch_copilot_cli_documentation"
)
ASKING = names("askuserquestion ask_user question request_user_input")  # their result is the person's answer


def reach(step: Step) -> Literal["none", "named", "any"]:
    """Which files it can write. An unknown tool can write any."""
    if step.kind == "read" or step.tool.lower() in _INERT | ASKING:
        return "none"
    if step.kind == "shell" and only_reads(step.action):
        return "none"
    return "named" if step.kind == "edit" else "any"


def key_of(call: HookCall, step: Step) -> str:
    """The same before and after a call, also where the CLI gives it no id."""
    return call.id or f"{zlib.crc32(ascii((step.tool, step.action)).encode()):08x}"
