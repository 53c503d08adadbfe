"""What every format shares: calls wait for their results, and words wait to see whether a call follows."""

from abc import ABC, abstractmethod

from mulligan.agents.transcripts.batches import Batches
from mulligan.agents.transcripts.fields import Record, moment
from mulligan.agents.transcripts.tools import tool_step
from mulligan.core.steps import Step
from mulligan.core.text import clip

_MOST_WAITING = 256
_LONGEST_TEXT = 200_000


class Reader(ABC):
    """Turns the records of one conversation into steps. Records that it does not know are passed over."""

    name: str
    is_subagent = False  # the conversation is one that another agent started

    def __init__(self) -> None:
        self._waiting: dict[str, Step] = {}
        self._ready: list[Step] = []
        self._batches = Batches()
        self._words = ""
        self._now: float | None = None

    @staticmethod
    @abstractmethod
    def recognises(record: Record) -> bool: ...

    @abstractmethod
    def _read(self, record: Record) -> None: ...

    def feed(self, record: Record) -> list[Step]:
        """The steps that this record completes."""
        self._now = moment(record.get("timestamp"))
        self._read(record)
        return self._take()

    def finish(self) -> list[Step]:
        """What is left at the end: calls that never got a result, and the last words."""
        self._end_turn()
        return self._take()

    def _take(self) -> list[Step]:
        steps, self._ready = self._ready, []
        return steps

    def _said(self, text: str, *, continued: bool = False) -> None:
        if continued:
            self._words += text if len(self._words) < _LONGEST_TEXT else ""
        elif text.strip():
            self._flush_words()
            self._words = clip(text, _LONGEST_TEXT)

    def _thought(self, text: str) -> None:
        if text.strip():
            self._ready.append(Step("think", text=clip(text, _LONGEST_TEXT), at=self._now))

    def _prompted(self, text: str) -> None:
        self._end_turn()
        self._ready.append(Step("prompt", text=clip(text, _LONGEST_TEXT), at=self._now))

    def _called(self, id: str, name: str, arguments: Record, subagent: str = "") -> None:
        if id in self._waiting:
            self._ready.append(self._waiting.pop(id))
        elif len(self._waiting) >= _MOST_WAITING:
            self._ready.append(self._waiting.pop(next(iter(self._waiting))))
        step = tool_step(name, arguments, text=self._words, at=self._now)
        self._waiting[id] = step._replace(batch=self._batches.of_next_call(), subagent=subagent, id=id)
        self._words = ""

    def _returned(self, id: str, result: str, *, exit_code: int | None = None, failed: bool = False) -> None:
        self._batches.answered()
        if step := self._waiting.pop(id, None):
            exit_code = exit_code if step.kind == "shell" or exit_code else None
            failed = failed or bool(exit_code)
            self._ready.append(
                step._replace(result=result, exit_code=exit_code, failed=failed, at=self._now or step.at)
            )

    def _kind_of(self, id: str) -> str:
        return step.kind if (step := self._waiting.get(id)) else ""

    def _flush_words(self) -> None:
        if self._words.strip():
            self._ready.append(Step("say", text=self._words, at=self._now))
        self._words = ""

    def _end_turn(self) -> None:
        self._ready.extend(self._waiting.values())
        self._waiting.clear()
        self._batches.end()
        self._flush_words()
