"""Copilot CLI: saved sessions, and `--output-format json`. Both hold the same events."""

import re

from mulligan.agents.transcripts.fields import Record, string, table
from mulligan.agents.transcripts.reader import Reader

_KINDS = ("session.start", "user.message", "assistant.message", "tool.execution_start")
_SHELL_ENDED = r"\n?<shellId: [^\n<>]{1,100} completed with exit code (-?\d{1,9})>\Z"


def arguments_of(given: object) -> Record:
    """A patch comes as bare text."""
    return {"patch": given} if isinstance(given, str) else table(given)


def output_and_exit_code(result: str) -> tuple[str, int | None]:
    """Without its last line, which numbers each command and so would make no two results alike."""
    ended = re.search(_SHELL_ENDED, result)
    return (result[: ended.start()], int(ended[1])) if ended else (result, None)


class Copilot(Reader):
    name = "copilot"

    @staticmethod
    def recognises(record: Record) -> bool:
        return record.get("type") in _KINDS and "data" in record

    def _read(self, record: Record) -> None:
        data, subagent = table(record.get("data")), string(record.get("agentId"))
        call = string(data.get("toolCallId"))
        match record.get("type"):
            case "user.message" if data.get("content") and not subagent:  # autopilot's own prompts are empty
                self._prompted(string(data.get("content")))
            case "assistant.message":
                self._batches.begin(string(data.get("messageId")))
                if not subagent:
                    self._thought(string(data.get("reasoningText")))
                    self._said(string(data.get("content")))
            case "tool.execution_start":
                self._called(call, string(data.get("toolName")), arguments_of(data.get("arguments")), subagent)
            case "tool.execution_complete":
                error = string(table(data.get("error")).get("message"))
                output, exit_code = output_and_exit_code(string(table(data.get("result")).get("content")))
                self._returned(call, error or output, exit_code=exit_code, failed=not data.get("success"))
            case "session.task_complete" if not subagent:  # how it ends in autopilot mode
                self._said(string(data.get("summary")))
