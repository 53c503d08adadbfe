"""OpenCode: `opencode export`, and `opencode run --format json`."""

from mulligan.agents.transcripts.fields import Record, integer, moment, string, table, tables, text_of
from mulligan.agents.transcripts.reader import Reader


class OpenCode(Reader):
    name = "opencode"

    @staticmethod
    def recognises(record: Record) -> bool:
        return ("parts" in record and "role" in table(record.get("info"))) or ("part" in record and "type" in record)

    def _read(self, record: Record) -> None:
        parts = tables(record.get("parts")) or [table(record.get("part"))]
        if table(record.get("info")).get("role") == "user":
            if text := text_of([part for part in parts if not part.get("synthetic")]):
                self._prompted(text)
            return
        is_whole_message = "parts" in record
        for part in parts:
            self._batches.begin("whole" if is_whole_message else string(part.get("messageID")))
            if part.get("type") == "step-start":
                self._batches.end()
            elif part.get("type") == "reasoning":
                self._thought(string(part.get("text")))
            elif part.get("type") == "text":
                self._said(string(part.get("text")))
            elif part.get("type") == "tool":
                self._tool(string(part.get("callID")), string(part.get("tool")), table(part.get("state")))
            elif part.get("type") == "step-finish" and part.get("reason") == "stop":
                self._end_turn()
        if is_whole_message:
            self._batches.end()

    def _tool(self, id: str, name: str, state: Record) -> None:
        if state.get("status") in ("pending", "running"):
            return
        self._now = moment(table(state.get("time")).get("end")) or self._now
        self._called(id, name, table(state.get("input")))
        output = string(state.get("error")) or string(state.get("output"))
        code = integer(table(state.get("metadata")).get("exit"))
        self._returned(id, output, exit_code=code, failed=state.get("status") == "error")
