"""Claude Code: saved sessions, and `--output-format stream-json` or `json`."""

import re

from mulligan.agents.transcripts.fields import Record, reasoning_in, string, table, tables, text_of
from mulligan.agents.transcripts.reader import Reader

_EXIT_CODE = re.compile(r"(?:Error: )?Exit code (-?\d{1,9})\n?")
_REMINDER = "<system-reminder>"


class Claude(Reader):
    name = "claude"

    def __init__(self) -> None:
        super().__init__()
        self._spoke = False
        self._has_own_messages = False

    @staticmethod
    def recognises(record: Record) -> bool:
        kind = record.get("type")
        if kind in ("user", "assistant"):
            return "content" in table(record.get("message"))
        return kind in ("system", "result") and "subtype" in record

    def _read(self, record: Record) -> None:
        kind, content = record.get("type"), table(record.get("message")).get("content")
        if record.get("isMeta") or record.get("isCompactSummary") or record.get("isApiErrorMessage"):
            return
        if kind in ("user", "assistant"):
            self._has_own_messages |= not record.get("isSidechain")
            self.is_subagent = not self._has_own_messages
        subagent = string(record.get("parent_tool_use_id"))  # whose words are not meant for the person
        if kind == "assistant":
            self._spoke = True
            self._batches.begin(string(table(record.get("message")).get("id")))
            self._assistant_blocks(content, subagent)
        elif kind == "user":
            self._user_blocks(content, subagent)
        elif kind == "result":
            if not self._spoke and not record.get("is_error"):
                self._said(string(record.get("result")))
            self._end_turn()

    def _assistant_blocks(self, content: object, subagent: str = "") -> None:
        if not subagent:
            self._thought(reasoning_in(content))
            self._said(text_of(content))
        for block in tables(content):
            if block.get("type") == "tool_use":
                self._called(string(block.get("id")), string(block.get("name")), table(block.get("input")), subagent)

    def _user_blocks(self, content: object, subagent: str = "") -> None:
        results = [block for block in tables(content) if block.get("type") == "tool_result"]
        for block in results:
            id, failed = string(block.get("tool_use_id")), bool(block.get("is_error"))
            text = text_of(block.get("content"))
            text = text.partition(_REMINDER)[0] or text
            if found := _EXIT_CODE.match(text):
                self._returned(id, text[found.end() :], exit_code=int(found[1]))
            else:
                self._returned(id, text, exit_code=None if failed else 0, failed=failed)
        if not results and not subagent and (text := text_of(content)):
            self._prompted(text)
