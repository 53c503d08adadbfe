"""One tool call, which the agent describes a few fields at a time."""

import operator
import os
from contextlib import suppress
from itertools import takewhile

from mulligan.agents.events import Event
from mulligan.agents.foresight.edits import Edits, Unforeseeable, resolved
from mulligan.agents.foresight.tool_edits import of_tool
from mulligan.agents.transcripts.fields import Record
from mulligan.agents.transcripts.tools import tool_step

WRITING = ("edit", "delete", "move")
# For each kind of call, a name under which the loop watcher knows such a tool.
_TOOLS = {
    "execute": "shell",
    "edit": "edit",
    "delete": "delete_file",
    "move": "move_file",
    "read": "read",
    "search": "grep",
}
_CONTEXT = 2  # lines


class Call:
    def __init__(self, key: str) -> None:
        self.key = key
        self.has_begun = False
        self.has_ended = False
        self._fields: Record = {}

    def update(self, fields: Event) -> None:
        """Arguments add up, since a request for permission may have others than the call itself."""
        arguments = self["rawInput"].table | fields["rawInput"].table
        self._fields |= {name: value for name, value in fields.table.items() if value is not None}
        self._fields["rawInput"] = arguments

    def end(self) -> None:
        self.has_ended, self._fields = True, {}

    def __getitem__(self, field: str) -> Event:
        return Event(self._fields.get(field))

    @property
    def kind(self) -> str:
        return self["kind"].text or "other"

    @property
    def tool(self) -> str:
        return _TOOLS.get(self.kind) or self["name"].text or self["title"].text or self.kind

    @property
    def paths(self) -> list[str]:
        """All that it names, in any of the places where agents put them."""
        shown = (each["path"].text for each in (*self._diffs, *self["locations"].members))
        return list(dict.fromkeys(filter(None, (*shown, *tool_step(self.tool, self["rawInput"].table).paths))))

    @property
    def arguments(self) -> Event:
        """As `tool_step` reads them. Some agents give none, and then the title and the places tell calls apart."""
        given = self["rawInput"].table
        if self.kind == "execute":
            return Event({"command": self["title"].text} | given)
        if self.kind in WRITING:
            edits = [_narrowed(diff["oldText"].text, diff["newText"].text) for diff in self._diffs]
            return Event(({"edits": edits} if edits else given) | {"changes": [{"path": path} for path in self.paths]})
        places = [place.table for place in self["locations"].members]
        return Event(given or {"title": self["title"].text, "path": next(iter(self.paths), ""), "places": places})

    @property
    def output(self) -> str:
        texts = (each["content"]["text"].text for each in self["content"].members)
        raw = self["rawOutput"]
        return "\n".join(filter(None, texts)) or raw.text or raw["output"].text

    @property
    def exit_code(self) -> int | None:
        """The protocol has no field for it."""
        raw = self["rawOutput"]
        codes = (field.integer for field in (raw["metadata"]["exit"], raw["exit_code"], raw["exitCode"]))
        return next((code for code in codes if code is not None), None)

    def edits(self, root: str) -> Edits:
        """The files as it would leave them. Empty if only making it can tell."""
        if self.kind == "delete":
            return dict.fromkeys(filter(os.path.isfile, (resolved(root, path) for path in self.paths)))
        with suppress(Unforeseeable):
            calls = self._as_edit_calls() or [self["rawInput"].table]
            return {path: data for arguments in calls for path, data in of_tool(arguments, root).items()}
        return {}

    @property
    def _diffs(self) -> list[Event]:
        return [each for each in self["content"].members if each["type"].text == "diff"]

    def _as_edit_calls(self) -> list[Record]:
        """A diff holds the whole file or a part of it. One with no old text at all writes the file afresh."""
        calls: dict[str, Record] = {}
        for diff in self._diffs:
            path, new = diff["path"].text, diff["newText"].text
            call = calls.setdefault(path, {"path": path, "edits": []})
            if diff.table.get("oldText") is None:
                call["content"] = new
            else:
                call["edits"].append({"old_string": diff["oldText"].text, "new_string": new})
        return list(calls.values())


def _narrowed(old: str, new: str) -> Record:
    """To the lines that differ. With whole files, any two edits to one file would seem to rewrite each other."""
    before, after = old.splitlines(keepends=True), new.splitlines(keepends=True)
    same_start = _alike(before, after)
    same_end = _alike(before[same_start:][::-1], after[same_start:][::-1])
    start, end = max(same_start - _CONTEXT, 0), max(same_end - _CONTEXT, 0)
    return {"old": "".join(before[start : len(before) - end]), "new": "".join(after[start : len(after) - end])}


def _alike(some: list[str], others: list[str]) -> int:
    """How many lines they begin with in common."""
    return sum(takewhile(bool, map(operator.eq, some, others)))
