"""What a room is told: how the run ended, its task and what to do next, and nothing that the agent said.

It is made from the JSON document when it is sent, so a document that an earlier version left undelivered reaches the
room too, and nothing in the journal depends on the address.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import msgspec
from msgspec import Struct

from mulligan.core.text import counted, one_line
from mulligan.report.markup import span

_LONGEST_TEXT = 2000  # Discord's limit, the lowest of all
_QUOTE_LENGTHS = (400, 200, 100)  # with the last, any message fits and every command is still whole
_LONGEST_HEADLINE = 400
_MOST_FINDINGS = 3


class Fact(NamedTuple):
    label: str  # in Mulligan's own words
    quote: str  # one line, which may be anybody's


class Message(NamedTuple):
    delivery: str
    event: str
    run: str
    task: str
    headline: str  # in Mulligan's own words
    facts: tuple[Fact, ...]


class _Finding(Struct):
    rule: str
    path: str
    line: int
    test: str = ""


class _Option(Struct):
    what: str
    command: str


class _Run(Struct):
    id: str
    task: str
    options: list[_Option]
    proven: bool
    doubts: list[object] = []
    branch: str | None = None


class _Document(Struct):
    delivery: str
    event: str
    text: str
    findings: list[_Finding]
    run: _Run


def message_of(payload: str) -> Message:
    document = msgspec.json.decode(payload, type=_Document)
    facts = [Fact(label, one_line(quote, _QUOTE_LENGTHS[0])) for label, quote in _facts(document)]
    return Message(
        delivery=document.delivery,
        event=document.event,
        run=document.run.id,
        task=one_line(document.run.task, _QUOTE_LENGTHS[0]),
        headline="\n".join([one_line(document.text, _LONGEST_HEADLINE), *_caveats(document)]),
        facts=tuple(fact for fact in facts if fact.quote),
    )


def as_text(message: Message, quoted: Callable[[str], str]) -> str:
    """A line for each fact. `quoted` makes a quote harmless on one service, which can lengthen it."""
    for length in _QUOTE_LENGTHS:
        lines = [f"{fact.label}: {quoted(one_line(fact.quote, length))}" for fact in message.facts]
        text = "\n".join([message.headline, *lines])
        if _utf16_units(text) <= _LONGEST_TEXT:
            break
    return text


def code(quote: str) -> str:
    """Chat services know no longer fence for code that holds a backtick."""
    return span(quote.replace("`", "'"))


def _caveats(document: _Document) -> Iterator[str]:
    """A room must not take a green run for more than it showed."""
    if document.event != "resolved":
        return
    if not document.run.proven:
        yield "The checks pass, but none shows that the task is done."
    if document.run.doubts:
        yield f"The details hold {counted(len(document.run.doubts), 'doubt')} about the change."


def _facts(document: _Document) -> Iterator[Fact]:
    yield Fact("Task", document.run.task)
    yield Fact("Branch", document.run.branch or "")
    for finding in document.findings[:_MOST_FINDINGS]:  # its message and evidence can quote the agent
        place = f"{finding.path}:{finding.line}" if finding.line else finding.path
        yield Fact(f"Found {finding.rule}", f"{place} {finding.test}")
    for option in document.run.options:
        yield Fact(option.what[:1].upper() + option.what[1:], option.command)


def _utf16_units(text: str) -> int:
    """Discord does not say what a character is, and this is the stricter count."""
    return len(text.encode("utf-16-le")) // 2
