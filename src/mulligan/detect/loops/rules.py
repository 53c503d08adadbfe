"""The signs of a loop. Each rule counts, and says how near its count is to the limit; the watcher raises the alarms."""

from typing import NamedTuple

from mulligan.core.steps import LoopLimits
from mulligan.detect.loops import outcome
from mulligan.detect.loops.calls import Call
from mulligan.detect.loops.changes import Change
from mulligan.detect.loops.history import History

_LONGEST_CYCLE = 12
_NEW_THINGS_BETWEEN = 2  # with more than this between two repeats, the agent is getting somewhere
_FORGET_AFTER = 20  # calls
_SLOW = 30.0  # seconds; a question asked this seldom is a poll
_CHURN_WINDOW = 50  # calls
_STANDSTILLS = 3


class Sign(NamedTuple):
    rule: str
    key: str  # what is being repeated
    times: int
    limit: float
    subject: str = ""  # for the message, where the call itself is not what repeats


def is_poll(history: History, call: Call) -> bool:
    if call.tests or call.written:
        return False
    if call.waits or history.after_wait or call.checks_status:
        return True
    then = history.sights.get(call.sight)
    return bool(then and call.step.at and call.step.at - then >= _SLOW) and history.trail[-1:] == [call.sight]


def endless_poll(history: History, call: Call, limits: LoopLimits) -> Sign:
    """Waiting is allowed for as long as the answer changes, and for a bounded time when it does not."""
    now = call.step.at or 0
    sight, changes, count, since = history.polls.get(call.action, ("", 0, 0, 0))
    # A bare sleep always gives the same answer, so it is excused by news from any other call.
    marker = history.changes if call.output else history.novelties
    if sight != call.sight or changes != marker:
        count, since = 0, now
    history.polls.put(call.action, (call.sight, marker, count + 1, since))
    waited = (now - since) / limits.poll_time * limits.polls if now and since and count >= 2 else 0
    return Sign(
        "endless-poll", call.action, count + 1, limits.polls if waited <= count else limits.polls * (count + 1) / waited
    )


def repetition(history: History, call: Call, limits: LoopLimits) -> Sign:
    """The same call and result with no new change in between: by itself, or as one of a cycle of calls."""
    count, changes, novelties, when = history.repeats.get(call.sight, (0, 0, 0, 0))
    if (
        changes != history.changes
        or history.novelties - novelties > (_NEW_THINGS_BETWEEN if count > 1 else _LONGEST_CYCLE)
        or history.calls - when > _FORGET_AFTER
    ):
        count = 0
    history.repeats.put(call.sight, (count + 1, history.changes, history.novelties, history.calls))
    period = history.calls - when
    if (
        count
        and 1 < period <= _LONGEST_CYCLE
        and history.trail[-period + 1 :] == history.trail[-2 * period + 1 : -period]
    ):
        return Sign("cycle", min(call.sight, *history.trail[-period:]), count + 1, limits.repeats, str(period))
    return Sign("repeated-action", call.sight, count + 1, limits.repeats)


def edit_undone(history: History, call: Call, change: Change, limits: LoopLimits) -> Sign | None:
    """Back and forth between versions that were all tried before. Any new change in between starts the count again."""
    if not change.remade:
        return None
    key = outcome.digest(*call.written)
    count, changes, when = history.remakes.get(key, (0, 0, 0))
    if changes != history.changes or history.calls - when > _FORGET_AFTER:
        count = 1
    history.remakes.put(key, (count + 1, history.changes, history.calls))
    return Sign("edit-undone", key, count + 1, limits.repeats, call.written[0] if call.written else "")


def same_failure(history: History, call: Call, limits: LoopLimits) -> Sign | None:
    """One error, however the command is worded, while the agent stays in the files that it had already changed."""
    if call.step.kind == "shell":
        failure = outcome.failure_in(outcome.ends_of(call.output)) if call.runs and call.red else None
    elif call.step.failed and call.output:
        key = outcome.digest(
            call.step.tool, call.output[:200].partition("\n")[0], *call.step.paths, str(history.changes)
        )
        failure = outcome.Failure(key, call.output[:200], 1)
    else:
        failure = None
    if not failure:
        for key in [key for key, (_, action, *_) in history.failures.items() if action == call.action]:
            del history.failures[key]
        return None
    count, action, size, files, when = history.failures.get(failure.key, (0, "", 0, 0, 0))
    if (action == call.action and failure.size < size) or history.calls - when > _FORGET_AFTER:
        count = 0
    count += not count or files == history.files_changed
    history.failures.put(failure.key, (count, call.action, failure.size, history.files_changed, history.calls))
    return Sign("same-failure", failure.key, count, limits.tries, failure.line)


def no_effect(history: History, call: Call, change: Change, limits: LoopLimits) -> Sign | None:
    """The agent keeps rewriting its own fix, and what it runs keeps printing what it printed before."""
    standstill = False
    if call.runs and call.output and not call.green:
        key = outcome.digest(outcome.without_line_numbers(call.output))
        standstill = history.outputs.get(key, history.changes) != history.changes
        history.outputs.put(key, history.changes)
    if not standstill and not change.rewrite:
        return None
    for events, happened in ((history.rewrites, change.rewrite), (history.standstills, standstill)):
        events[:] = [when for when in events if history.calls - when < _CHURN_WINDOW] + [history.calls] * happened
    count, limit = len(history.rewrites), limits.tries
    if len(history.standstills) < _STANDSTILLS:
        count = min(count, limit - 1) if len(history.standstills) == _STANDSTILLS - 1 else 0
    return Sign("no-effect", "", count, limit)
