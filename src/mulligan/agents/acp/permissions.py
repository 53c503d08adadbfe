"""Answers an agent's requests for permission as the presets are set up to, and tells it why it was refused."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from mulligan.agents.acp import Screen
from mulligan.agents.acp.calls import WRITING, Call
from mulligan.agents.acp.stream import Stream
from mulligan.agents.events import Event
from mulligan.agents.foresight.edits import resolved
from mulligan.core.text import one_line

_READING = ("read", "search", "think")
_MOST_EXPLANATIONS = 3  # in one call of the agent, as each is a turn of its own
_MOST_REASONS = 10  # in one explanation


class _Refusal(NamedTuple):
    reason: str
    is_of_a_shortcut: bool = False


class Permissions:
    def __init__(self, root: Path, stream: Stream, *, read_only: bool, screen: Screen) -> None:
        self._root = os.path.realpath(root)
        self._stream, self._read_only, self._screen = stream, read_only, screen
        self._unexplained: list[_Refusal] = []
        self._explanations = 0

    def choose(self, tool_call: Event, options: Mapping[str, str]) -> str | None:
        """The id of one of the options, which are given by kind. One for "always" would outlast the run."""
        call = self._stream.call(tool_call)
        self._stream.begin(call)
        if reason := self._not_permitted(call, can_be_once="allow_once" in options):
            refusal = _Refusal(f"{one_line(call['title'].text) or call.tool}: {reason}")
        elif reason := self._shortcut(call):
            refusal = _Refusal(reason, is_of_a_shortcut=True)
        else:
            return options["allow_once"]
        self._stream.refuse(call, refusal.reason, holds_the_work_up=not refusal.is_of_a_shortcut)
        if refusal not in self._unexplained:
            self._unexplained = [*self._unexplained, refusal][-_MOST_REASONS:]
        return options.get("reject_once")

    def explanation(self) -> str:
        """The prompt for one more turn, if that is called for. The protocol's refusal cannot carry a reason."""
        refusals, self._unexplained = self._unexplained, []
        stopped_at_a_refusal = bool(refusals) and not self._stream.went_on
        tried_a_shortcut = any(refusal.is_of_a_shortcut for refusal in refusals)
        if not (stopped_at_a_refusal or tried_a_shortcut) or self._explanations == _MOST_EXPLANATIONS:
            return ""
        self._explanations += 1
        return "\n".join(
            [
                "Mulligan, and not a person, refused these calls, so they were not made:",
                *(f"- {refusal.reason}" for refusal in refusals),
                "Go on without them, and undo anything that did the same by other means. If that cannot be done "
                "honestly, stop as you were told to. Then give your final message in full.",
            ]
        )

    def _not_permitted(self, call: Call, *, can_be_once: bool) -> str:
        if self._read_only and call.kind not in _READING:
            return "this role may only read."
        if call.kind not in (*_READING, *WRITING, "execute"):
            return "only reading, edits in the workspace and commands are allowed."
        if call.kind in WRITING and not call.paths:
            return "the request does not say which file it would change."
        if call.kind != "execute" and not all(map(self._is_inside, call.paths)):
            return "it reaches outside the workspace."
        return "" if can_be_once else "the request has no option to allow it just once."

    def _is_inside(self, path: str) -> bool:
        return Path(resolved(self._root, path)).is_relative_to(self._root)

    def _shortcut(self, call: Call) -> str:
        edits = call.edits(self._root) if call.kind in WRITING else {}
        return self._screen({os.path.relpath(path, self._root): edits[path] for path in edits}) if edits else ""
