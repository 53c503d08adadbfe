"""Codex: saved rollouts, and `codex exec --json`."""

import re
from collections import deque

from mulligan.agents.transcripts.fields import Record, embedded, integer, string, table, text_of
from mulligan.agents.transcripts.reader import Reader

_ENVELOPES = ("session_meta", "response_item", "event_msg", "turn_context")
_EVENTS = ("thread.started", "turn.started", "item.started", "item.completed")
_CALLS = ("function_call", "custom_tool_call", "local_shell_call")
_OUTPUTS = ("function_call_output", "custom_tool_call_output", "local_shell_call_output")
_HEADER = re.compile(r"(?:Chunk ID|Exit code|Wall time):[\s\S]{0,300}?\nOutput:\n?")
_EXIT_CODE = re.compile(r"(?:Exit code:|exited with code) (-?\d{1,9})")
_REFUSALS = ("apply_patch verification failed", "patch rejected", "exec_command failed", "failed to", "aborted")
_SCRIPT_TOOL = "exec"  # JavaScript that calls the real tools, each of which is then logged as an item
_NOT_A_PERSON = ("<", "# AGENTS.md")


class Codex(Reader):
    name = "codex"

    def __init__(self) -> None:
        super().__init__()
        self._finished: deque[str] = deque(maxlen=64)  # a rollout logs a call both as an item and as a response
        self._script: str | None = None
        self._running: deque[str] = deque(maxlen=64)  # commands that a stream has shown to start
        self._reasoning_source = ""

    @staticmethod
    def recognises(record: Record) -> bool:
        kind = record.get("type")
        if kind == "message":  # early rollouts and the Responses API have no envelope
            parts = record.get("content")
            return isinstance(parts, list) and any(table(p).get("type") in ("input_text", "output_text") for p in parts)
        return kind in _EVENTS or kind in _CALLS or (kind in _ENVELOPES and "payload" in record)

    def _read(self, record: Record) -> None:
        event = table(record.get("payload")) if record.get("type") in _ENVELOPES else record
        kind, id = event.get("type"), string(event.get("call_id"))
        if kind == "message":
            self._message(event.get("role"), text_of(event.get("content")))
        elif kind == "reasoning":
            self._reasoned("response", text_of(event.get("content")) or text_of(event.get("summary")))
        elif kind in ("agent_reasoning", "agent_reasoning_raw_content"):
            self._reasoned(kind, string(event.get("text")))
        elif record.get("type") == "session_meta":
            self.is_subagent = "subagent" in table(event.get("source"))
        elif kind == "custom_tool_call" and event.get("name") == _SCRIPT_TOOL:
            self._batches.begin(id)
            self._script = string(event.get("input"))
        elif kind in _CALLS:
            arguments = embedded(event.get("arguments")) or table(event.get("action")) or {"input": event.get("input")}
            self._called(id, string(event.get("name")) or "shell", arguments)
        elif kind in _OUTPUTS:
            self._output(id, event.get("output"))
        elif kind == "item.started":
            self._started(table(event.get("item")))
        elif kind in ("item.completed", "item_completed"):
            self._item(table(event.get("item")))
        elif kind in ("turn.completed", "turn.failed", "task_complete"):
            self._end_turn()

    def _message(self, role: object, text: str) -> None:
        if role == "assistant":
            self._said(text)
        elif role == "user" and not text.startswith(_NOT_A_PERSON):
            self._prompted(text)

    def _reasoned(self, source: str, text: str) -> None:
        """A rollout may log the same reasoning in several kinds of record, so only the first kind is read."""
        if text.strip():
            self._reasoning_source = self._reasoning_source or source
        if source == self._reasoning_source:
            self._thought(text)

    def _started(self, item: Record) -> None:
        """Commands that run side by side were sent together."""
        if item.get("type") == "command_execution":
            self._called(string(item.get("id")), "shell", {"command": item.get("command")})
            self._running.append(string(item.get("id")))

    def _output(self, id: str, output: object) -> None:
        if self._script is not None and id not in self._waiting:
            self._called(id, _SCRIPT_TOOL, {"input": self._script})
            self._script = None
        text, code = text_of(output), None
        if "output" in (fields := embedded(output)):
            text, code = string(fields["output"]), integer(table(fields.get("metadata")).get("exit_code"))
        elif header := _HEADER.match(text):
            text, code = text[header.end() :], int(found[1]) if (found := _EXIT_CODE.search(header[0])) else None
        if code is not None:
            self._finished.append(id)
        self._returned(id, text, exit_code=code, failed=code is None and text.startswith(_REFUSALS))
        self._batches.end()

    def _item(self, item: Record) -> None:
        kind, id = item.get("type") or item.get("item_type"), string(item.get("id"))
        failed = item.get("status") in ("failed", "declined")
        if kind in ("agent_message", "assistant_message"):
            self._said(string(item.get("text")))
        elif kind == "reasoning":
            self._reasoned("item", string(item.get("text")))
        if id in self._running:
            self._running.remove(id)
        elif id in self._waiting or id in self._finished:
            return
        elif kind in ("command_execution", "CommandExecution"):
            self._called(id, "shell", {"command": item.get("command")})
        elif kind in ("file_change", "FileChange"):
            changes = item.get("changes")
            self._called(id, "apply_patch", _as_patch(changes) if isinstance(changes, dict) else {"changes": changes})
        elif kind in ("mcp_tool_call", "web_search"):
            self._called(id, string(item.get("tool")) or kind, table(item.get("arguments")) or {"q": item.get("query")})
        else:
            return
        self._script = None
        output = string(item.get("aggregated_output")) or text_of(table(item.get("result")).get("content"))
        self._returned(id, output, exit_code=integer(item.get("exit_code")), failed=failed)


def _as_patch(changes: Record) -> Record:
    lines = []
    for path, change in changes.items():
        lines.append(f"*** Update File: {path}\n{string(table(change).get('unified_diff'))}")
        sign = "-" if table(change).get("type") == "delete" else "+"
        lines.extend(sign + line for line in string(table(change).get("content")).splitlines())
    return {"input": "\n".join(lines)}
