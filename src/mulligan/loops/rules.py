"""The signs of a loop. Each rule counts, and gives its count with a limit; the watcher raises the alarms.

A count is held against `repeats` while nothing new has been changed, since the outcome then cannot differ, and against
the wider `tries` while the agent is at least trying something.
"""

from typing import NamedTuple

from mulligan.core.steps import LoopLimits
from mulligan.loops import outcome
from mulligan.loops.calls import ToolCall
from mulligan.loops.changes import Change
from mulligan.loops.history import History

_LONGEST_CYCLE = 12
_NEW_THINGS_BETWEEN = 2  # with more than this between two repeats, the agent is getting somewhere
_FORGET_AFTER = 20  # calls
_SLOW = 30.0  # seconds; a question asked this seldom is a poll


class Sign(NamedTuple):
    rule: str
    key: str  # what is being repeated
    times: int
    limit: float
    subject: str = ""  # for the message, where the call itself is not what repeats

    @property
    def id(self) -> str:
        return f"{self.rule} {self.key}"


def nearest(*signs: Sign) -> Sign:
    return max(signs, key=lambda sign: sign.times / sign.limit)


def is_poll(history: History, call: ToolCall) -> bool:
    if call.asks_for_tests or call.written or call.step.kind == "edit":
        return False
    if call.waits or history.follows_a_wait or call.checks_status:
        return True
    if call.tests or call.only_reads:  # these are no questions, however slowly they come
        return False
    then = history.sights.get(call.sight)
    return bool(then and call.step.at and call.step.at - then >= _SLOW and not call.step.failed)


def endless_poll(history: History, call: ToolCall, limits: LoopLimits) -> Sign:
    """Waiting is allowed for as long as the answer changes, and for a bounded count and time when it does not."""
    now = call.step.at or 0
    # A bare sleep always gives the same answer, so news from any other call excuses it.
    state = [call.sight, history.changes if call.output else history.novelties]
    earlier, count, since = history.polls.get(call.action, (None, 0, 0))
    if earlier != state:
        count, since = 0, now
    if history.counts(f"poll {call.action}") or not count:
        count += 1
    history.polls.put(call.action, (state, count, since))
    share_of_time = (now - since) / limits.poll_time if since and count > 2 else 0
    share_spent = max(count / limits.polls, share_of_time)
    return Sign("endless-poll", call.action, count, limit=count / share_spent)


def repetition(history: History, call: ToolCall, limits: LoopLimits) -> Sign | None:
    """The same call and result with no new change in between: by itself, or as one of a cycle of calls."""
    count, changes, novelties, when = history.repeats.get(call.sight, (0, 0, 0, 0))
    was_in_this_message = when >= history.try_began
    if was_in_this_message:
        history.repeats.put(call.sight, (count, changes, novelties, history.calls))
        return None
    period, news = history.calls - when, history.novelties - novelties
    news_allowed = _NEW_THINGS_BETWEEN if count > 1 else _LONGEST_CYCLE  # all of a cycle's first round is new
    if changes != history.changes or news > news_allowed or period > _FORGET_AFTER:
        count = 0
    is_a_cycle = count > 0 and _came_round(history.trail, period)
    # Between discoveries, a call that works is a habit, such as `git status`.
    is_a_habit = count > 1 and news > 0 and not call.red and not call.step.failed
    if is_a_cycle or not is_a_habit:
        count += 1
    history.repeats.put(call.sight, (count, history.changes, history.novelties, history.calls))
    if is_a_cycle:
        return Sign("cycle", min(history.trail[-period:]), count, limits.repeats, str(period))
    return Sign("repeated-action", call.sight, count, limits.repeats)


def _came_round(trail: list[str], period: int) -> bool:
    """Whether the calls since this one was last made are those that led up to it then."""
    return 1 < period <= _LONGEST_CYCLE and trail[1 - period :] == trail[1 - 2 * period : -period]


def edit_undone(history: History, call: ToolCall, change: Change, limits: LoopLimits) -> Sign | None:
    """Back and forth between versions of a file that were tried before."""
    if not change.swings and not change.discards:
        return None
    key, path = outcome.digest(*call.written), call.written[0] if call.written else ""
    swings, changes = history.swings.get(key, (0, -1))
    if changes != history.changes:  # something new was tried in between
        swings = 1
    if change.swings and history.counts(f"swing {key}"):
        swings += 1
    history.swings.put(key, (swings, history.changes))
    undone = history.tally(f"undone {key}", change.discards)
    return nearest(
        Sign("edit-undone", key, swings, limits.repeats, path), Sign("edit-undone", key, undone, limits.tries, path)
    )


def same_failure(history: History, call: ToolCall, limits: LoopLimits) -> Sign | None:
    """One error, however the command is worded, while the agent stays in the files that it had already changed."""
    if not call.failure:
        for key in [key for key, (action, *_) in history.failures.items() if action == call.action]:
            del history.failures[key]
        return None
    key, line, size = call.failure
    now = (call.action, size, history.files_changed, history.changes, history.calls)
    action, size_then, files, changes, when, tries, repeats = history.failures.get(key, (*now, 0, 0))
    less_is_wrong = action == call.action and size < size_then
    if less_is_wrong or history.calls - when > _FORGET_AFTER:
        tries = repeats = 0
    is_another_try = history.counts(f"failure {key}")
    stays_in_its_files = files == history.files_changed
    if not tries or (is_another_try and stays_in_its_files):
        tries += 1
    repeats = repeats + is_another_try if repeats and changes == history.changes else 1
    history.failures.put(key, (*now, tries, repeats))
    return nearest(  # the first sighting is what there is to fix, and no try
        Sign("same-failure", key, tries, limits.tries + 1, line),
        Sign("same-failure", key, repeats, limits.repeats, line),
    )


def edit_refused(history: History, call: ToolCall, limits: LoopLimits) -> Sign | None:
    """Edits to one file keep failing to apply: the agent has lost track of what is in it."""
    if call.step.kind != "edit" or not call.step.failed:
        return None
    key = outcome.digest(*call.step.paths)
    return Sign("edit-refused", key, history.tally(f"refused {key}"), limits.tries, " ".join(call.step.paths))
