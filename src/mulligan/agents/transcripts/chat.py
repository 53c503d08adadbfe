"""OpenAI chat messages, and mini-swe-agent, which may put its commands in code fences instead of tool calls."""

import json
import re

from mulligan.agents.transcripts.claude import Claude
from mulligan.agents.transcripts.fields import Record, embedded, integer, reasoning_in, string, table, tables, text_of

_ROLES = ("system", "developer", "user", "assistant", "tool", "function")
_FENCE = re.compile(r"```(?:bash|sh|mswea_bash_command)[ \t]*\r?\n")
_THINKING = re.compile(r"\s*<(think|thinking)>(.*?)(?:</\1>|\Z)", re.S)
_SUBMIT = re.compile(r"COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT|MINI_SWE_AGENT_FINAL_OUTPUT")
_FINISHING_TOOLS = ("finish", "submit", "attempt_completion")
_RETURN_CODE = re.compile(r"\s*<returncode>(-?\d{1,9})</returncode>")
_EXIT_CODE = re.compile(r"(?i)\bexit(?:ed with)?[ _](?:code|status)[:=]? ?(-?\d{1,9})\b")
_ERROR = re.compile(r"(?i)\s*error\b")
_MALFORMED = re.compile(r"Please always provide EXACTLY ONE action|Format error|Tool call error")
_TIMED_OUT = "The last command <command>"
_WRAPPING = re.compile(
    r"(?m)^</?output>\n?|</output>$|</?output_(?:head|tail)>\n?|<elided_chars>\n.*\n</elided_chars>\n?"
    r"|\A\s*<warning>\n(?:.*\n){1,9}?</warning>"
    r"|^\[(?:The command completed|Command finished|Current working dir|Python interp).*\n?"
)


class Chat(Claude):
    """Content blocks in Anthropic's style are read too, since chat logs often mix them in."""

    name = "openai-chat"

    def __init__(self) -> None:
        super().__init__()
        self._fenced = ""  # the command in the last message, which counts only if the next one answers it

    @staticmethod
    def recognises(record: Record) -> bool:
        return record.get("role") in _ROLES and ("content" in record or "tool_calls" in record)

    def _read(self, record: Record) -> None:
        role, content = record.get("role"), record.get("content")
        if role == "assistant":
            self._assistant(record)
        elif role in ("tool", "function"):
            id = string(record.get("tool_call_id"))
            self._result(id if id in self._waiting else next(iter(self._waiting), ""), content)
        elif role == "user" and not self._observation(text_of(content)):
            self._user_blocks(content)

    def _assistant(self, record: Record) -> None:
        self._batches.end()
        content = record.get("content")
        if tagged := _THINKING.match(string(content)):
            content = tagged.string[tagged.end() :]
        self._thought(tagged[2] if tagged else _reasoning_beside(record))
        self._assistant_blocks(content)
        calls = tables(record.get("tool_calls"))
        if legacy := table(record.get("function_call")):
            calls.append(legacy)
        self._fenced = "" if calls else _fenced_command(self._words)
        for index, call in enumerate(calls):
            function = table(call.get("function")) or call
            name, raw = string(function.get("name")), function.get("arguments")
            arguments = embedded(raw) or ({"input": raw} if string(raw).strip("{} ") else {})
            if name in _FINISHING_TOOLS or _SUBMIT.search(string(arguments.get("command"))):
                self._said("\n" + text_of(arguments.get("message") or arguments.get("result")), continued=True)
                self._flush_words()
            self._called(string(call.get("id")) or str(index), name, arguments)
        if _SUBMIT.search(self._fenced):
            self._call_fenced(final=True)

    def _observation(self, text: str) -> bool:
        """Whether this user message is the harness answering, and no person."""
        if _MALFORMED.match(text):
            self._called("", "malformed", {"input": self._words})
            self._returned("", text, failed=True)
        elif self._fenced and (_RETURN_CODE.match(text) or text.startswith((_TIMED_OUT, "<exception>"))):
            self._call_fenced()
            self._result("", text)
        elif "" in self._waiting:
            self._returned("", text)
        else:
            return False
        self._fenced = ""
        return True

    def _call_fenced(self, *, final: bool = False) -> None:
        self.name = "mini-swe-agent"
        self._words = _FENCE.split(self._words, maxsplit=1)[0].removeprefix("THOUGHT:").strip()
        if final:
            self._flush_words()
        self._called("", "bash", {"command": self._fenced})
        self._fenced = ""

    def _result(self, id: str, content: object) -> None:
        text = json.dumps(content) if isinstance(content, dict) and "text" not in content else text_of(content)
        fields, code = embedded(text), None
        if key := next((key for key in ("returncode", "exit_code", "exitCode") if key in fields), None):
            code = integer(fields.pop(key))
            text = "\n".join(filter(None, map(string, fields.values())))
        elif found := _RETURN_CODE.match(text):
            code, text = int(found[1]), text[found.end() :]
        elif self._kind_of(id) == "shell" and (codes := _EXIT_CODE.findall(f"{text[:40]}\n{text[-400:]}")):
            code = int(codes[-1])
        failed = text.startswith(_TIMED_OUT) or (code is None and bool(_ERROR.match(text)))
        self._returned(id, _WRAPPING.sub("", text).strip(), exit_code=code, failed=failed)


def _reasoning_beside(message: Record) -> str:
    """Each provider has its own key for it, and a gateway may fill several with the same words."""
    plain = text_of(message.get("reasoning_content") or message.get("reasoning") or message.get("thinking"))
    return plain or reasoning_in(message.get("thinking_blocks") or message.get("reasoning_details"))


def _fenced_command(text: str) -> str:
    start = _FENCE.search(text)
    end = text.rfind("\n```")
    return text[start.end() : end].strip() if start and end >= start.end() else ""
