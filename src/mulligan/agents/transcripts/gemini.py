"""Gemini CLI: saved chats and checkpoints, and `--output-format stream-json`."""

import re
from collections import deque

from mulligan.agents.transcripts.fields import Record, reasoning_in, string, table, tables, text_of
from mulligan.agents.transcripts.reader import Reader

_UNFINISHED = ("validating", "scheduled", "executing", "awaiting_approval")
_EXIT_CODE = re.compile(r"(?m)^Exit Code: (-?\d{1,9})$")
_WRAPPING = re.compile(
    r"(?m)^(?:</?untrusted_context>|(?:Command|Directory|Exit Code|Signal|Background PIDs|Process Group PGID): .*"
    r"|(?:Error|Stderr): \((?:none|empty)\))$\n?|^(?:Output|Stdout): (?:\(empty\))?"
)


class Gemini(Reader):
    name = "gemini"

    def __init__(self) -> None:
        super().__init__()
        # A saved chat writes a message again each time that one of its calls moves on.
        self._seen: deque[tuple[str, str]] = deque(maxlen=512)

    @staticmethod
    def recognises(record: Record) -> bool:
        kind = record.get("type")
        return (
            kind == "gemini"
            or (kind == "user" and "content" in record and "id" in record)
            or (kind == "init" and "session_id" in record)
            or (kind == "tool_use" and "tool_name" in record)
            or ("projectHash" in record and "sessionId" in record)
            or (record.get("role") in ("user", "model") and "parts" in record)
        )

    def _read(self, record: Record) -> None:
        kind, id = record.get("type"), string(record.get("tool_id"))
        if kind == "gemini":
            self._saved_reply(record)
        elif kind == "user":
            self._user_text(text_of(record.get("content")), string(record.get("id")))
        elif kind == "message" and record.get("role") == "user":
            self._user_text(text_of(record.get("content")))
        elif kind == "message":
            self._said(text_of(record.get("content")), continued=bool(record.get("delta")))
        elif kind == "tool_use":
            self._called(id, string(record.get("tool_name")), table(record.get("parameters")))
        elif kind == "tool_result":  # the stream gives no exit codes
            output = string(record.get("output")) or string(table(record.get("error")).get("message"))
            self._returned(id, output, failed=record.get("status") == "error")
        elif kind == "result":
            self._end_turn()
        elif "parts" in record:
            self._checkpoint_turn(record.get("role"), tables(record["parts"]))

    def _is_new(self, id: str, aspect: str) -> bool:
        if id and (id, aspect) in self._seen:
            return False
        self._seen.append((id, aspect))
        return True

    def _user_text(self, text: str, id: str = "") -> None:
        if text and not text.startswith("<session_context>") and self._is_new(id, "prompt"):
            self._prompted(text)

    def _saved_reply(self, message: Record) -> None:
        id = string(message.get("id"))
        self._batches.begin(id)
        thoughts = [string(thought.get("description")) for thought in tables(message.get("thoughts"))]
        if thoughts and self._is_new(id, "thoughts"):
            self._thought("\n".join(thoughts))
        if (text := text_of(message.get("content"))) and self._is_new(id, "text"):
            self._said(text)
        answers: list[tuple[str, Record, bool]] = []
        for index, call in enumerate(tables(message.get("toolCalls"))):
            call_id = string(call.get("id")) or str(index)
            if call.get("status") not in _UNFINISHED and self._is_new(id, f"call {call_id}"):
                self._called(call_id, string(call.get("name")), table(call.get("args")))
                parts = tables(call.get("result")) or [{}]
                response = table(table(parts[0].get("functionResponse")).get("response"))
                response = response or {"output": text_of(call.get("result")) or string(call.get("resultDisplay"))}
                answers.append((call_id, response, call.get("status") in ("error", "cancelled")))
        for answer in answers:
            self._response(*answer)

    def _checkpoint_turn(self, role: object, parts: list[Record]) -> None:
        text = text_of(parts)
        if role == "model":
            self._thought(reasoning_in(parts))
            self._said(text)
        else:
            self._user_text(text)
        for part in parts:
            if call := table(part.get("functionCall")):
                name = string(call.get("name"))
                self._called(string(call.get("id")) or f"{len(self._waiting)}", name, table(call.get("args")))
            elif answer := table(part.get("functionResponse")):
                id = string(answer.get("id"))
                self._response(
                    id if id in self._waiting else next(iter(self._waiting), ""), table(answer.get("response"))
                )

    def _response(self, id: str, response: Record, failed: bool = False) -> None:
        text, failed = string(response.get("output")) or string(response.get("error")), failed or "error" in response
        if self._kind_of(id) != "shell":
            self._returned(id, text, failed=failed)
            return
        codes = _EXIT_CODE.findall(text[-500:])
        code = int(codes[-1]) if codes else None if failed else 0
        self._returned(id, _WRAPPING.sub("", text).strip(), exit_code=code, failed=failed)
