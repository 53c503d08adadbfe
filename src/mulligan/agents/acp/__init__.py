"""Any agent that speaks the Agent Client Protocol. Only `client` imports the SDK, which is an extra."""

import importlib.util
from collections.abc import Callable

from mulligan.core.changes import Edits

Screen = Callable[[Edits], str]  # why these edits may not be made, for the agent; empty if they may


def missing_sdk() -> str:
    """Empty, or the cause and the cure."""
    if importlib.util.find_spec("acp"):
        return ""
    return "an ACP agent needs the Agent Client Protocol's SDK; install Mulligan with its `acp` extra"
