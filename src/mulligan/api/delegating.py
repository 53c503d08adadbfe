"""Delegates a question down a chain of callables, with grading and a breaker for each."""

import time
from collections.abc import Awaitable, Callable, Generator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from mulligan.config import state_home
from mulligan.core.delegation import Grade, Reply, delegation, graded
from mulligan.core.errors import UsageError
from mulligan.core.text import clip
from mulligan.journal.breakers import Breaker
from mulligan.journal.runs import Journal

_RANKS: tuple[Grade, ...] = ("failed", "low", "medium", "high")


@dataclass(frozen=True)
class Delegated:
    """The best reply. Anything but `high` is for a person: `history` says what each agent was able to give."""

    grade: Grade
    agent: str
    sections: dict[str, str]
    missing: tuple[str, ...]
    history: tuple[str, ...]


def delegate(
    agents: Mapping[str, Callable[[str], str]],
    request: str,
    *,
    sections: Sequence[str] = ("answer",),
    context: Sequence[str] = (),
    cool_down: float = 600.0,
) -> Delegated:
    """Ask each agent in turn until one gives all the `sections` and its evidence.

    A weak reply is retried twice at most, each time with more of `context`. An agent that fails three times in a row,
    in any process, is passed over until `cool_down` seconds have gone by. Breakers go by the names in `agents`.
    """
    chain = _chain(list(agents), request, sections, context, cool_down)
    try:
        name, prompt = next(chain)
        while True:
            try:
                answer: str | Exception = agents[name](prompt)
            except Exception as error:
                answer = error
            name, prompt = chain.send(answer)
    except StopIteration as end:
        result: Delegated = end.value
        return result


async def delegate_async(
    agents: Mapping[str, Callable[[str], Awaitable[str]]],
    request: str,
    *,
    sections: Sequence[str] = ("answer",),
    context: Sequence[str] = (),
    cool_down: float = 600.0,
) -> Delegated:
    """As `delegate`."""
    chain = _chain(list(agents), request, sections, context, cool_down)
    try:
        name, prompt = next(chain)
        while True:
            try:
                answer: str | Exception = await agents[name](prompt)
            except Exception as error:
                answer = error
            name, prompt = chain.send(answer)
    except StopIteration as end:
        result: Delegated = end.value
        return result


def _chain(
    names: list[str], request: str, sections: Sequence[str], context: Sequence[str], cool_down: float
) -> Generator[tuple[str, str], str | Exception, Delegated]:
    if not names or not request.strip():
        raise UsageError("there is nothing to delegate; give at least one agent, and a request in words")
    best: tuple[str, Reply] = ("", graded("", {}, sections))
    history: list[str] = []
    with Journal(Path(state_home())) as journal:
        for name in names:
            breaker = Breaker(journal, f"delegate {name}", cool_down)
            if not breaker.admits(time.time()):
                history.append(f"{name} was passed over: its breaker is open after three failures in a row")
                continue
            carried = "\n".join(["\n\nAlready tried:", *history]) if history else ""
            asking, failure = delegation(request + carried, sections, context), ""
            try:
                prompt = next(asking)
                while True:
                    answer = yield name, prompt
                    failure = f" ({type(answer).__name__}: {answer})" if isinstance(answer, Exception) else ""
                    prompt = asking.send("" if failure else str(answer or ""))
            except StopIteration as end:
                reply: Reply = end.value
            opened = (
                "; its breaker is now open" if breaker.record(reply.grade in ("medium", "high"), time.time()) else ""
            )
            said = "; ".join(f"{key}: {text}" for key, text in reply.sections.items()) or reply.text
            history.append(f"{name} was graded {reply.grade}{failure}{opened}. {clip(said, 1500)}".strip())
            best = max(best, (name, reply), key=lambda pair: _RANKS.index(pair[1].grade))
            if reply.grade == "high":
                break
    return Delegated(best[1].grade, best[0], best[1].sections, best[1].missing, tuple(history))
