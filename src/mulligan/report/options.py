"""What a person can do next with a run, and the exact command for each."""

from collections.abc import Iterator
from shlex import quote
from typing import NamedTuple

from mulligan.core import decide
from mulligan.core.state import Gate, State


class Option(NamedTuple):
    what: str
    command: str


def options(state: State) -> list[Option]:
    run, front_end = state.id, state.spec.front_end
    if front_end.in_conversation:
        undo = Option("put the tree back to before the turn", f"mulligan undo {run}")
        return [Option("see the record", f"mulligan show {run}"), undo]
    if state.status == "running":
        resume = Option("carry on, if its process has died", f"mulligan resume {run}")
        return [resume, Option("end it", f"mulligan stop {run}")]
    if state.status == "halted":
        return [Option("see what is broken", "mulligan doctor"), Option("carry on once it is repaired", _guide(state))]
    found = list(_answers(state, state.gate)) if state.gate else []
    if state.branch:
        return list(_ways_to_merge(state))
    found += _bringing_back(state)
    has_changed_the_tree = bool(state.origin and state.attempts) and state.current != state.origin
    if has_changed_the_tree and not front_end.has_a_worktree:
        found.append(Option("put the tree back to before the run", f"mulligan undo {run}"))
    if state.status == "abandoned" and state.spec.checkout:
        found.append(Option("delete its worktree", f"git worktree remove --force {quote(state.spec.workspace)}"))
    return found


def _ways_to_merge(state: State) -> Iterator[Option]:
    branch = quote(state.branch)
    opening = f"mulligan report {state.id} --format pr | gh pr create --head {branch} --fill --body-file -"
    yield Option("read the change", f"mulligan diff {state.id}")
    yield Option("ask for more", _guide(state))
    yield Option("merge it", f"git merge {branch}")
    yield Option("open a pull request", f"git push -u origin {branch} && {opening}")


def _bringing_back(state: State) -> list[Option]:
    """What a person saved while the agent worked is part of that attempt, so each is offered that may not be whole."""
    changed_something = [past for past in state.attempts if past.saved and past.saved != past.before]
    last = state.attempts[-1] if state.attempts else None
    numbers = [past.number for past in changed_something if past.rolled_back or past.put_back or past is not last]
    if not numbers:
        return []
    what = f"bring an attempt back ({', '.join(map(str, numbers))})" if numbers[1:] else "bring an attempt back"
    return [Option(what, f"mulligan restore {state.id} --attempt {numbers[-1]}")]


def _is_out_of_money(state: State) -> bool:
    report = state.attempts[-1].report if state.attempts else None
    was_cut_off = report is not None and report.ended == "cost"
    return was_cut_off or (state.max_cost is not None and (state.cost or 0.0) >= state.max_cost)


def _guide(state: State) -> str:
    return f'mulligan resume {state.id} --guidance "..."'


def _answers(state: State, gate: Gate) -> Iterator[Option]:
    run = state.id
    resume = f"mulligan resume {run}"
    if gate.approved:
        yield Option("carry on", resume)
        return
    if gate.question == "check":
        yield Option("name the command", f'{resume} --verify "..."')
        yield Option("use this one", f"mulligan approve {run} && {resume}")
    elif gate.question in ("approval", "sign-off", "senior"):
        approve = Option("approve", f"mulligan approve {run}")
        yield (
            approve
            if decide.after_approval(state)
            else Option("approve and carry on", f"{approve.command} && {resume}")
        )
        yield Option("retry with three new strikes", _guide(state))
    elif gate.question == "guidance":
        more_money = " --max-cost DOLLARS" if _is_out_of_money(state) else ""
        yield Option("retry with three new strikes", _guide(state) + more_money)
        yield Option("fix it yourself, then verify", resume)
        if state.spec.policy.roles.senior and not state.senior_used:
            yield Option("call the senior agent", f"{resume} --senior")
        if put_back := [attempt.number for attempt in state.attempts if attempt.put_back]:
            yield Option("overrule the finding", f"mulligan approve {run} --attempt {put_back[-1]}")
        if state.latest and state.latest.tally.failed:
            yield Option("set a failing test aside", f"{resume} --exclude-test ID")
    else:
        yield Option("carry on once it is repaired", resume)
    yield Option("abandon the run", f"mulligan reject {run}")
