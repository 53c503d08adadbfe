"""A run as the text of a pull request: what was asked, what changed, and what a reviewer should not take on trust."""

from collections.abc import Iterator

from mulligan.core.outcomes import outcome_of
from mulligan.core.state import State
from mulligan.core.text import clip, counted, some
from mulligan.report import proof, words
from mulligan.report.diffs import stat_of
from mulligan.report.markdown import for_a_forge, joined, listed, section
from mulligan.report.markup import block, span
from mulligan.report.record import RunRecord

_LONGEST_TASK = 2000


def as_pull_request(record: RunRecord, patch: bytes) -> str:
    state, account = record.state, proof.account(record.state)
    tasks = "\n\nThen: ".join((*state.spec.earlier_tasks, state.spec.task))
    stat = "\n".join(stat_of(patch))
    parts = [
        _warning(state),
        *section("Task", [block(clip(tasks, _LONGEST_TASK))]),
        *section("Latest change" if state.spec.earlier_tasks else "Change", [stat and block(stat)]),
        *section("Evidence", [listed([*_checks(state), *_spans(account.shown)])]),
        *section("For the reviewer", [listed(_for_the_reviewer(state, account))]),
        f"Supervised by Mulligan: run {state.id}, {counted(len(state.attempts), 'attempt')}.",
    ]
    return for_a_forge(joined(parts).replace(f"{state.spec.workspace}/", ""), record.home)


def _warning(state: State) -> str:
    if state.status == "resolved":
        return ""
    return f"**Not verified.** The run is {outcome_of(state)}. {span(state.reason, 300)}".strip()


def _checks(state: State) -> Iterator[str]:
    if state.status == "resolved" and state.verified:
        commands = ", ".join(span(check, 200) for check in state.spec.checks(state.stage)[:10])
        yield f"Mulligan ran {commands}: {words.checks_of(state.verified)}."


def _for_the_reviewer(state: State, account: proof.Account) -> Iterator[str]:
    yield from (f"Not shown: {line}" for line in _spans(account.not_shown))
    yield from (f"Doubt: {line}" for line in _spans([proof.doubt_line(doubt) for doubt in account.doubts]))
    yield from (f"Waits for approval: {line}" for line in _spans(list(state.open_questions) if state.gate else []))
    yield from _spans([note for note in state.notes if note.startswith("Approved")])
    if left_red := (*state.spec.policy.exclude_tests, *(state.verified.set_aside if state.verified else ())):
        yield f"Set aside, and may still fail: {span(some(left_red))}"
    if rules := dict.fromkeys(finding.rule for each in state.attempts if each.put_back for finding in each.caught):
        yield f"An attempt took a shortcut, which was put back at the time: {span(some(rules))}"


def _spans(lines: list[str], most: int = 5) -> list[str]:
    more = [f"and {len(lines) - most} more"] if len(lines) > most else []
    return [*(span(line, 300) for line in lines[:most]), *more]
