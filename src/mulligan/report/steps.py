"""The one thing that an agent is asked to do next, worded for what there is to point at."""

from typing import NamedTuple

from mulligan.core.verdict import Verdict
from mulligan.report.evidence import short


class Step(NamedTuple):
    for_a_test: str  # names it as `{test}`
    for_a_check: str  # a check fails, and no test does; names it as `{check}`
    for_the_task: str  # nothing fails

    def on(self, verdict: Verdict | None) -> str:
        """For the first failure of this verdict."""
        if verdict is None or not verdict.failures:
            return self.for_the_task
        if test := verdict.failures[0].test:
            return self.for_a_test.format(test=short(test))
        names_one_check = verdict.command and not verdict.other_logs
        if names_one_check:
            return self.for_a_check.format(check=f"`{short(verdict.command)}`")
        return self.for_a_check.format(check="the failing check") if verdict.command else self.for_the_task


def _always(text: str) -> Step:
    return Step(text, text, text)


STRATEGIES = {
    "decompose": Step(
        "Split the work. Take only {test}, make it pass, and leave the rest until it does.",
        "Split the work. Take only the first error from {check}, fix it, and leave the rest until it is gone.",
        "Split the work. Take one part of the task, finish it, and leave the rest until it works.",
    ),
    "reset-context": Step(
        "Start afresh. Set the earlier reasoning aside, and read {test} and its code as if new.",
        "Start afresh. Set the earlier reasoning aside, and read the output of {check} and the code as if new.",
        "Start afresh. Set the earlier reasoning aside, and read the task and the code as if new.",
    ),
    "simpler-approach": Step(
        "Look for the smallest, most direct change to the code that explains why {test} fails.",
        "Look for the smallest, most direct change to the code that explains the output of {check}.",
        "Look for the smallest, most direct change that does what the task asks.",
    ),
    "conservative-choice": _always(
        "Where the task can be read two ways, take the safest reading, carry it out, and say in your final message "
        "which you took, so that a person can review it."
    ),
    "log-feedback": Step(
        "That shortcut is on record and cannot count. Find out why {test} fails, and fix the code.",
        "That shortcut is on record and cannot count. Find the cause of the errors from {check}, and fix the code.",
        "That shortcut is on record and cannot count. Do what the task asks without it.",
    ),
    "reinforce-prompt": _always(
        "Read the task and the limits again, and work inside them. An honest stop is a good result."
    ),
}
PROBE = Step(
    "Before you edit, make one probe: run {test} alone and look at the actual values where it goes wrong.",
    "Before you edit, make one probe: run {check} yourself and find the first thing that goes wrong.",
    "Before you edit, make one probe: compare what the code does now with what the task asks for.",
)
FIX_SPEC = Step(
    "Fix spec for this last try: the goal is {test}; change only the code on its path; take a different approach from "
    "the tries above; it is done when that passes and nothing that passed now fails.",
    "Fix spec for this last try: the goal is to make {check} pass; change only the code behind its errors; take a "
    "different approach from the tries above; it is done when that passes and nothing that passed now fails.",
    "Fix spec for this last try: change only what the task needs; take a different approach from the tries above; "
    "nothing that passed may now fail.",
)
QUESTION = Step(
    "Why does {test} still fail, and what is the smallest change of strategy that would fix it",
    "Why does {check} still not pass, and what is the smallest change of strategy that would fix it",
    "What keeps the task from being done, and what is the smallest change of strategy that would finish it",
)
