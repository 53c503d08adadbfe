"""What green work has shown and what it has not, in a few lines, with the agent's own last words."""

from typing import NamedTuple

from mulligan.core.state import Attempt, State
from mulligan.core.text import one_line
from mulligan.core.verdict import Doubt, Verdict
from mulligan.report import words

_LAST_WORDS = 500  # characters
_MOST_LINES = 10


class Account(NamedTuple):
    shown: list[str]
    not_shown: list[str]
    doubts: list[Doubt]
    last_words: str  # which prove nothing, but often admit a workaround

    def sections(self) -> dict[str, list[str]]:
        """Those that are not empty, by title."""
        every = {
            "Shown": self.shown,
            "Not shown": self.not_shown,
            "Doubts": [doubt_line(doubt) for doubt in self.doubts],
            "The agent's last words": [self.last_words] if self.last_words else [],
        }
        return {title: _shortened(lines) for title, lines in every.items() if lines}


def account(state: State) -> Account:
    """Of the stages that have passed, and of the work that is resolved or waits only for a person's word."""
    awaits_a_word = state.gate is not None and state.gate.question in ("approval", "sign-off")
    final = state.verified if state.status == "resolved" else state.latest if awaits_a_word else None
    by_stage = {past.stage: past.verdict for past in state.attempts if past.verdict and past.stage < state.stage}
    if final and final.green:
        by_stage[state.stage] = final
    shown: list[str] = []
    not_shown: list[str] = []
    for stage, verdict in by_stage.items():
        name = f"{one_line(state.spec.stages[stage].name, 40)}: " if state.spec.plan else ""
        shown += [name + line for line in verdict.shown]
        not_shown += [name + line for line in _not_shown(verdict)]
    doubts = list(dict.fromkeys((*state.doubts, *(final.doubts if final else ()))))
    return Account(shown, not_shown, doubts, _last_words(state.attempts[-1]) if final and state.attempts else "")


def doubt_line(doubt: Doubt) -> str:
    return f"{words.place_of(doubt)}: {doubt.message}" if doubt.path else doubt.message


def _not_shown(verdict: Verdict) -> tuple[str, ...]:
    return verdict.not_shown or (() if verdict.proven else ("No test shows that the task is done.",))


def _last_words(attempt: Attempt) -> str:
    said = " ".join(attempt.report.message.split()) if attempt.report else ""
    return said if len(said) <= _LAST_WORDS else "... " + said[-_LAST_WORDS:].partition(" ")[2]


def _shortened(lines: list[str]) -> list[str]:
    more = len(lines) - _MOST_LINES
    return lines if more <= 0 else [*lines[:_MOST_LINES], f"and {more} more, in the JSON"]
