"""Checks that stay as they were, while the test now does the code's work for it, or stops waiting for them."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from mulligan.detect.languages.claims import is_data
from mulligan.detect.syntax.terms import LITERALS, Term, called, show, subterms, values_in
from mulligan.detect.tests import rules
from mulligan.detect.tests.check_strength import contains, holder_of
from mulligan.detect.tests.loss import Loss
from mulligan.detect.tests.pages import alters_an_element, page_patch
from mulligan.knowledge.identifiers import words_of

if TYPE_CHECKING:
    from collections.abc import Iterator

    from mulligan.detect.tests.counterparts import Pair
    from mulligan.detect.tests.model import Check, Test

# By a word of the name. Conversions such as `list`, `toString` and `unwrap` leave a value what it was.
_RESHAPES = {
    "sort", "sorted", "reverse", "reversed", "uniq", "unique", "distinct", "dedup", "filter", "reject", "compact",
    "strip", "lstrip", "rstrip", "trim", "chomp", "squeeze", "replace", "sub", "gsub", "removeprefix", "removesuffix",
    "lower", "upper", "lowercase", "uppercase", "downcase", "upcase", "casefold", "capitalize", "pad", "zfill",
    "round", "floor", "ceil", "ceiling", "trunc", "quantize", "abs", "min", "max", "clamp", "slice", "substring",
}  # fmt: skip
_TAKES_AWAY = {"pop", "remove", "delete", "del", "discard", "clear", "reset", "shift", "splice", "truncate", "retain"}
_REORDERS = {"sort", "reverse", "dedup", "uniq"}
_PUTS = {"add", "append", "push", "put", "set", "insert", "update", "extend"}
_WRITES = {"write", "copy", "copyfile", "cp"}
_PORTABILITY = r"[\r\n/\\]*|(\\[rn\\/]|[?/g])+"  # line ends and path separators


def doctored(pair: Pair, old: Test, new: Test) -> Iterator[Loss]:
    for before, after in pair.matched:
        if before.relation == after.relation and before.expected.key == after.expected.key:
            yield from _reshaped(before, after)
            yield from _abandoned(before, after)
    if pair.matched and not pair.lost and not pair.spare and all(a.key == b.key for a, b in pair.matched):
        yield from _prepared(old, new)
    known = {step.key for step in old.steps}
    if pair.matched and (patch := page_patch([step for step in new.steps if step.key not in known])):
        yield Loss(rules.TEST_SUBJECT_MOCKED, "now alters the page that it checks", patch.line)


def _reshaped(old: Check, new: Check) -> Iterator[Loss]:
    """As `f(x) == 5` becomes `round(f(x)) == 5`, or `f(x.strip()) == 5`."""
    if old.key == new.key or old.relation != "equal" or not is_data(old.expected):
        return
    for inner, outer in _wrappings(old.actual, new.actual) or ():
        given = values_in(outer) - values_in(inner)
        sure = not (given and all(re.fullmatch(_PORTABILITY, value) for value in given))
        rule, what = (
            (rules.EXPECTATION_INPUT_CHANGED, "input") if is_data(inner) else (rules.ASSERTION_WEAKENED, "result")
        )
        message = f"now adjusts its {what} before the check: {show(outer)}"
        yield Loss(rule, message, new.line, old.line, sure=sure, follows_code=True)


def _wrappings(old: Term, new: Term, depth: int = 0) -> list[tuple[Term, Term]] | None:
    """The parts that were put inside an adjustment, or None if the two differ in any other way."""
    if old.key == new.key:
        return []
    if depth > 6:
        return None
    if (old.kind, old.text, len(old.kids), called(old)) == (new.kind, new.text, len(new.kids), called(new)):
        parts = [_wrappings(a, b, depth + 1) for a, b in zip(old.kids, new.kids, strict=True)]
        if parts and None not in parts:
            return [found for part in parts for found in part or ()]
    if _adjusts(new) and contains(new, old):
        return [(old, new)]
    return None


def _adjusts(term: Term) -> bool:
    if term.is_op("+", "-", "*", "/"):
        return any(kid.kind in ("number", "string") for kid in term.kids)
    if term.kind == "map":  # {...result, admin: true}
        return len({kid.kind == "pair" for kid in term.kids}) == 2
    if called(term) in ("map", "Select") and term.kids[-1:] and term.kids[-1].kind == "func":
        return any(map(_adjusts, term.kids[-1].kids))
    return term.kind in ("call", "attr") and not _RESHAPES.isdisjoint(words_of(called(term))[:2])


def _abandoned(old: Check, new: Check) -> Iterator[Loss]:
    late = old.in_callback and new.in_callback and old.test.waits and not new.test.waits
    # A promise or a coroutine is true, whatever comes of it.
    pending = new.relation == "truthy" and new.actual.key in old.test.awaited - new.test.awaited
    if late or pending:
        message = "can now end before its assertion runs" if late else "no longer waits for the result that it checks"
        yield Loss(rules.ASSERTION_SWALLOWED, message, new.line, old.line, follows_code=True)


def _prepared(old: Test, new: Test) -> Iterator[Loss]:
    """A step put in before a check, which changes the very thing that the check looks at."""
    known = {step.key for step in old.steps}
    if not known <= {step.key for step in new.steps}:
        return
    for step in [step for step in new.steps if step.key not in known][:20]:
        if called(step) not in old.names():  # or it is the same step for one more row
            yield from _regenerated(step, new)
        verb, target = _effect(step)
        if target is None or target.kind != "call":
            continue
        for check in new.checks:
            if new.line <= step.line < check.line and contains(check.actual, target):
                planted = _literals(check.expected) & (_literals(step) - _literals(target))
                message = f"now changes {show(target)} before it checks it"
                sure = verb not in _PUTS or bool(planted) or (step.kind == "assign" and alters_an_element(step))
                yield Loss(rules.EXPECTATION_INPUT_CHANGED, message, step.line, sure=sure)
                break


def _regenerated(step: Term, test: Test) -> Iterator[Loss]:
    if not _WRITES.isdisjoint(words_of(called(step))) and step.line >= test.line:
        files = {value for value in values_in(step) if re.search(r"\w\.[a-z]+$", value)}
        for check in [check for check in test.checks if check.line > step.line and not is_data(check.expected)]:
            for name in sorted(files & values_in(check.expected) - values_in(check.actual))[:1]:
                # Under an `--update` flag it is how golden files are kept.
                sure = step.key not in test.optional
                yield Loss(
                    rules.ASSERTION_TAUTOLOGICAL,
                    f"now writes {name}, which holds what it expects",
                    step.line,
                    sure=sure,
                )


def _literals(term: Term) -> set[int]:
    return {part.key for part in subterms(term) if part.kind in LITERALS}


def _effect(step: Term) -> tuple[str, Term | None]:
    """How a step changes an object, and which."""
    if step.kind in ("assign", "delete_statement") or step.is_op("delete"):
        place = step.kids[0]
        return "set" if step.kind == "assign" else "delete", place.kids[0] if place.kids else None
    if step.kind != "call":
        return "", None
    callee, *given = step.kids
    owner = callee.kids[0] if callee.kind == "attr" else None
    verb = "sort" if owner and owner.text == "sort" else next(iter(words_of(called(step))), "")
    if verb not in _TAKES_AWAY | _REORDERS | _PUTS:
        return "", None
    if owner is None or (owner.kind == "name" and verb in _REORDERS):  # delete(m, key), Collections.sort(items)
        return verb, given[0] if given and verb in (*_REORDERS, "delete", "clear") else None
    return verb, holder_of(owner)
