"""What one call's output has shown so far. It holds a bounded amount, however much goes by."""

import contextlib
import os
import time
import zlib
from collections.abc import Callable, Mapping
from pathlib import Path

from mulligan.agents.events import Event
from mulligan.agents.transcripts.batches import Batches
from mulligan.agents.transcripts.tools import tool_step
from mulligan.core.agent import ProviderFault
from mulligan.core.steps import Step
from mulligan.core.text import clip, one_line, plain
from mulligan.redact import redact

MAX_TEXT = 8000
_MAX_OPEN_CALLS = 200
_MAX_PATHS = 100  # of one call
_MAX_TOUCHED = 5000
_MAX_HASHED = 1 << 20
_PROGRESS_BURST = 200
_PROGRESS_PER_SECOND = 10


class Reading:
    def __init__(
        self,
        root: Path,
        env: Mapping[str, str],
        earlier: Mapping[str, float],
        on_progress: Callable[[str], None] | None = None,
        on_step: Callable[[Step], None] | None = None,
    ) -> None:
        self.conversation = ""
        self.model = ""
        self.message = ""
        self.error = ""  # in the CLI's own words
        self.error_label = ""  # the CLI's name for the kind of that error, where it comes ahead of the result
        self.tokens_in: int | None = None
        self.tokens_out: int | None = None
        self.cost: float | None = None
        self.totals = dict(earlier)
        self.fault: ProviderFault | None = None
        self.cut_answers = 0  # in a row
        self.endless_fault: ProviderFault | None = None  # one that the CLI would retry for ever, so it must be ended
        self.reset_at: float | None = None  # of a limit, which may be announced before the failure
        self.finished = False  # the result is in, and the CLI has nothing left to do but exit
        self.over_budget = False
        self.started = False  # the model answered at least once
        self.background_tasks = 0
        self.awaits_model = False  # a tool has answered, so the model will be asked again
        self.draft = ""  # words that come in pieces, until the message is whole
        self.batches = Batches()
        self._root = root
        self._env = {**os.environ, **env}
        self._earlier = earlier
        self._on_progress = on_progress
        self._on_step = on_step
        self._open: dict[str, Step] = {}
        self._touched: set[str] | None = set()
        self._worked: set[str] = set()  # the kinds of call that were let through
        self._refusal = ""
        self._refused_call: str | None = None
        self._allowance = float(_PROGRESS_BURST)
        self._allowance_at = time.monotonic()

    def safe(self, text: str, limit: int = MAX_TEXT) -> str:
        """Plain, redacted and bounded. The first cut is wide, so that a secret which it splits falls in the second."""
        return clip(redact(plain(clip(text, 4 * limit + 8000)), self._env), limit)

    def progress(self, text: str) -> None:
        """Lines beyond what a person could read are dropped."""
        if not self._on_progress:
            return
        now = time.monotonic()
        self._allowance = min(_PROGRESS_BURST, self._allowance + (now - self._allowance_at) * _PROGRESS_PER_SECOND)
        self._allowance_at = now
        if self._allowance >= 1 and (line := one_line(self.safe(text, 1000), 160)):
            self._allowance -= 1
            self._on_progress(line)

    def answered(self) -> None:
        """The model is at work, so whatever was being retried has passed."""
        self.started, self.finished, self.fault, self.error = True, False, None, ""
        self.error_label = ""

    def said(self, text: str) -> None:
        if text.strip():
            self.answered()
            self.message = text
            self.progress(text)
            self._emit(Step("say", text=self.safe(text)))

    def thought(self, text: str) -> None:
        if text.strip():
            self._emit(Step("think", text=self.safe(text)))

    def called(self, key: str, tool: str, arguments: Event, subagent: str = "") -> None:
        """A tool call begins."""
        self.answered()
        step = tool_step(tool, arguments.table)
        step = step._replace(paths=tuple(self._relative(path) for path in step.paths[:_MAX_PATHS]))
        if step.kind == "edit" and step.paths and self._touched is not None and len(self._touched) < _MAX_TOUCHED:
            self._touched.update(path for path in step.paths if not os.path.isabs(path))
        elif step.kind != "read":
            self.unseen_writes()
        self.progress(f"$ {step.action}" if step.kind == "shell" else f"{step.tool} {' '.join(step.paths)}")
        if len(self._open) >= _MAX_OPEN_CALLS:
            del self._open[next(iter(self._open))]
        self._open[key[:200]] = step._replace(
            tool=one_line(tool[:200]),
            action=self._distinct(step.action),
            old=self._distinct(step.old),
            new=self._distinct(step.new),
            batch=self.batches.of_next_call(),
            subagent=subagent[:200],
        )

    def is_open(self, key: str) -> bool:
        return key[:200] in self._open

    def refuse(self, key: str) -> None:
        """The call that is about to return was refused."""
        self._refused_call = key

    def returned(
        self, key: str, result: str, exit_code: int | None = None, *, failed: bool = False, refused: bool = False
    ) -> None:
        """A tool call ends. `refused` is by the CLI's own permissions, not by a hook."""
        if not (step := self._open.pop(key[:200], None)):
            return
        self.batches.answered()
        if refused or key == self._refused_call:
            inside = step.kind == "edit" and not all(map(os.path.isabs, step.paths))
            if inside or (step.kind == "shell" and "shell" not in self._worked):
                self._refusal = self.safe(result, 400) or f"{step.tool} was refused"
        elif step.kind in ("shell", "edit") and (not failed or exit_code is not None):
            self._worked.add(step.kind)
            self._refusal = self._refusal if failed or exit_code else ""
        if step.kind == "edit" and not (step.old or step.new):
            # The stream names only the files, so two different edits would look like a repeat.
            step = step._replace(action=f"{step.action} {self._fingerprint(step.paths)}")
        exit_code = exit_code if step.kind == "shell" else None
        self._emit(step._replace(result=self.safe(result), exit_code=exit_code, failed=failed or bool(exit_code)))

    def unseen_writes(self) -> None:
        """Something ran whose writes the stream does not list."""
        self._touched = None

    def failed(self, fault: ProviderFault | None, text: str) -> None:
        """The CLI ends with an error of its own, which is a provider's fault or else just how the attempt ended."""
        self.retrying(fault, text)
        self.finished, self.error = True, text or "the agent ended with an error"

    def succeeded(self) -> None:
        self.finished, self.fault, self.error = True, None, ""

    def retrying(self, fault: ProviderFault | None, text: str) -> None:
        """The fault stands unless the model answers again, so a CLI that is ended while it waits is not blamed."""
        self.fault = fault
        self.progress(text)

    def add_tokens(self, sent: int | None, received: int | None) -> None:
        if sent is not None:
            self.tokens_in = (self.tokens_in or 0) + sent
        if received is not None:
            self.tokens_out = (self.tokens_out or 0) + received

    def count_since_resume(self, sent: int | None, received: int | None) -> None:
        """Tokens, from a CLI that counts them over the whole conversation."""
        shares = self.since_resume("tokens_in", sent), self.since_resume("tokens_out", received)
        self.tokens_in, self.tokens_out = (None if share is None else int(share) for share in shares)

    def since_resume(self, name: str, total: float | None) -> float | None:
        """This call's share of a counter that the CLI carries over resumes."""
        if not total:  # a call that failed at once gives 0, whatever came before
            return total
        self.totals[name] = total
        before = self._earlier.get(name, 0)
        return total - before if total >= before else total

    @property
    def busy(self) -> bool:
        """A tool call has begun and not ended."""
        return bool(self._open)

    @property
    def touched(self) -> tuple[str, ...] | None:
        return None if self._touched is None else tuple(sorted(self._touched))

    @property
    def refusal(self) -> str:
        """Why the agent was not let work, if it was refused and never found another way."""
        return "" if "edit" in self._worked else self._refusal

    def _relative(self, path: str) -> str:
        """From the root, with links followed as a write follows them; absolute if it lies outside."""
        try:
            full = Path(os.path.realpath(self._root / path[:4096]))
        except (OSError, ValueError):
            return plain(path[:4096])
        root = os.path.realpath(self._root)
        return str(full.relative_to(root) if full.is_relative_to(root) else full)

    def _distinct(self, text: str) -> str:
        """Safe, and still unlike another text that differs only in the part that was cut."""
        if len(text) <= MAX_TEXT:
            return text and self.safe(text)
        return f"{self.safe(text, MAX_TEXT - 9)} {zlib.crc32(text.encode(errors='replace')):08x}"

    def _fingerprint(self, paths: tuple[str, ...]) -> str:
        digest = 0
        for path in (self._root / name for name in paths):
            with contextlib.suppress(OSError, ValueError):
                if path.is_file():
                    with path.open("rb") as file:
                        digest = zlib.crc32(file.read(_MAX_HASHED), digest)
        return f"{digest:08x}"

    def _emit(self, step: Step) -> None:
        if self._on_step:
            self._on_step(step._replace(at=time.time()))
