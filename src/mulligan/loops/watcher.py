"""Follows one conversation, and decides each step from the steps before it."""

import json
from typing import TYPE_CHECKING, Literal

from mulligan.core.steps import Alarm, Claim, LoopLimits, Step
from mulligan.loops import rules, stalls
from mulligan.loops.calls import ToolCall, call_of
from mulligan.loops.changes import note_change
from mulligan.loops.checked import note_checks, note_report
from mulligan.loops.claims import unsupported_claims
from mulligan.loops.history import History
from mulligan.loops.outcome import digest, ends_of
from mulligan.loops.rules import Sign
from mulligan.loops.words import only_says_go_on, repeated_words

if TYPE_CHECKING:
    from mulligan.core.policy.loops import Loops

_FORMAT = 2
_WORDS = ("say", "think")
_SUBAGENT_REPORT = "<task-notification"
_TRAIL = 24
_NUDGE_LASTS = 50  # calls
_UNCOUNTED = 1 << 20  # failures, of a run that does not say how many; any count is better


class Watcher:
    def __init__(self, settings: "Loops | LoopLimits | None" = None) -> None:
        self._limits = LoopLimits(*(getattr(settings or LoopLimits(), name) for name in LoopLimits._fields))
        self._history = History()

    @property
    def steps(self) -> int:
        """Tool calls so far. Alarms and claims are numbered by them."""
        return self._history.calls

    def see(self, step: Step) -> list[Alarm]:
        """At most one alarm. No loop is stopped before it was nudged, and one that goes on is stopped each time."""
        history = self._history
        if step.kind == "prompt":
            if step.text.startswith(_SUBAGENT_REPORT):
                self.hear_report(step.text)
            if not only_says_go_on(step.text):
                history.start_afresh()
            return []
        signs: list[Sign | None] = []
        if step.kind not in _WORDS:
            history.note_call(step.batch and digest(step.batch))
            signs = self._signs_of(call_of(step))
        # A hook gives a message's reasoning with each of its calls.
        if step.text and (step.kind in _WORDS or history.counts(f"words {digest(step.text)}")):
            signs += self._signs_in_words(step)
        return self._judge([sign for sign in signs if sign and sign.rule not in self._limits.off], step)

    def hear_report(self, text: str) -> None:
        """Of a subagent that worked in the background."""
        note_report(self._history, ends_of(text))

    def claims(self, text: str) -> list[Claim]:
        """The claims of success in a message that the steps so far do not support."""
        return unsupported_claims(self._history, text, tuple(self._limits.off))

    def dump(self) -> bytes:
        return json.dumps([_FORMAT, self._limits, vars(self._history)], separators=(",", ":")).encode()

    @classmethod
    def load(cls, data: bytes, settings: "Loops | LoopLimits | None" = None) -> "Watcher":
        """With no settings, the dumped ones hold. What cannot be read gives a new watcher: it only loses counts."""
        try:
            version, limits, history = json.loads(data)
            if version == _FORMAT:
                watcher = cls(settings or LoopLimits(*limits))
                watcher._history.adopt(history)
                return watcher
        except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
            pass
        return cls(settings)

    def _signs_in_words(self, step: Step) -> list[Sign | None]:
        """A "still waiting" belongs to its poll. Said twice running with no poll between, it is only words."""
        history = self._history
        signs = repeated_words(history, step.text, self._limits, is_reasoning=step.kind == "think")
        if step.kind not in _WORDS:
            return [] if history.excused else signs
        if step.kind in history.excused:
            history.excused.remove(step.kind)
            return []
        return signs

    def _signs_of(self, call: ToolCall) -> list[Sign | None]:
        history, limits = self._history, self._limits
        change = note_change(history, call)
        note_checks(history, call)
        if self._is_progress(call):
            history.start_afresh()
        history.novelties += call.sight not in history.sights
        signs: list[Sign | None]
        is_poll = rules.is_poll(history, call)
        history.excused = list(_WORDS) if is_poll else []
        if is_poll:
            signs = [rules.endless_poll(history, call, limits)]
        else:
            signs = [
                rules.edit_undone(history, call, change, limits),
                rules.repetition(history, call, limits),
                rules.edit_refused(history, call, limits),
                rules.same_failure(history, call, limits),
                stalls.no_effect(history, call, change, limits),
            ]
        if call.waits and not call.runs:
            history.last_wait = history.calls
        history.sights.put(call.sight, call.step.at)
        history.trail = [*history.trail[-_TRAIL:], call.sight]
        return signs

    def _is_progress(self, call: ToolCall) -> bool:
        """A command does better than it ever has: it passes, or fewer of its tests fail."""
        if not call.runs or not (call.green or call.red):
            return False
        history = self._history
        failing = 0 if call.green else call.failing or _UNCOUNTED
        fewest, changes_then = history.test_trend.get(call.action, (failing, None))
        history.test_trend.put(call.action, (min(failing, fewest), history.changes))
        passes_after_a_change = call.green and changes_then != history.changes
        return bool(failing < fewest or passes_after_a_change)

    def _judge(self, signs: list[Sign], step: Step) -> list[Alarm]:
        nudged = self._history.nudged
        raised = [sign for sign in signs if sign.times > max(1, sign.limit / 2)]
        for sign in signs:
            self._renew_or_drop_nudge(sign, is_raised=sign in raised)
        due = [sign for sign in raised if sign.times >= sign.limit]
        # The agent hears a nudge only when all the calls of its message are answered.
        unheard = () if step.kind in _WORDS else self._history.counted
        if stop := next((sign for sign in due if sign.id in nudged and sign.id not in unheard), None):
            return [self._alarm(stop, "stop", step)]
        if raised and (foremost := (due or raised)[0]).id not in nudged:
            nudged.put(foremost.id, self.steps)
            self._history.counted.put(foremost.id)
            return [self._alarm(foremost, "nudge", step)]
        return []

    def _renew_or_drop_nudge(self, sign: Sign, *, is_raised: bool) -> None:
        """A nudge stands for as long as its loop goes on."""
        when = self._history.nudged.pop(sign.id, None)
        if when is not None and sign.times > 1 and self.steps - when < _NUDGE_LASTS:
            self._history.nudged.put(sign.id, self.steps if is_raised else when)

    def _alarm(self, sign: Sign, level: Literal["nudge", "stop"], step: Step) -> Alarm:
        from mulligan.loops.messages import message

        subject = sign.subject
        if not subject and sign.rule != "edit-undone":
            subject = step.action if step.kind == "shell" else f"{step.tool} {' '.join(step.paths) or step.action}"
        return Alarm(self.steps, sign.rule, level, message(sign.rule, level, subject, sign.times))
