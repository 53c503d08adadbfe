"""Which check of the base became which check of the head, in the same test or in another."""

from __future__ import annotations

from typing import TYPE_CHECKING

from mulligan.detect.languages.claims import is_data
from mulligan.detect.syntax.terms import LITERALS, NOTHING, Term, called, names_in, subterms, values_in
from mulligan.detect.tests.check_strength import call_that_must_succeed, contains, is_trivial, strength, tables_of
from mulligan.detect.tests.pairing import most_alike, pair_off

if TYPE_CHECKING:
    from collections.abc import Callable, Hashable, Iterable

    from mulligan.detect.tests.model import Check, Test

_MOST_TABLES = 50


class Pair:
    """A test before and after. Either side may be missing."""

    def __init__(self, old: Test | None, new: Test | None) -> None:
        self.old, self.new = old, new
        self.lost = [c for c in old.checks if not c.guarded("dead") and not is_trivial(c)] if old else []
        self.lost = [check for check in self.lost if check.relation != "plan"]
        self.count = len(self.lost)
        self.spare = sorted(new.checks, key=lambda check: bool(check.guarded("dead"))) if new else []
        self.matched: list[tuple[Check, Check]] = []
        self.left_with_call: list[Check] = []  # error checks of calls that the test no longer makes
        self.match(lambda check: (check.key, *[guard.kind for guard in check.guards]))
        self.match(lambda check: check.key)
        hollow = {check.key for check in old.checks if is_trivial(check)} if old and self.spare else ()
        self.spare = [check for check in self.spare if not check.guarded("dead") and check.key not in hollow]

    def match(self, key: Callable[[Check], Hashable]) -> None:
        self.matched += pair_off(self.lost, self.spare, key)


def settle(pairs: Iterable[Pair]) -> None:
    """Finds counterparts for the lost checks, from the surest signs to the loosest."""
    pairs = list(pairs)
    needy = [pair for pair in pairs if pair.lost]
    if not needy:
        return
    _borrow(needy, [pair for pair in pairs if not pair.lost], lambda check: check.key)
    for pair in needy:  # before it is lent, a new check may be the counterpart of one in its own test
        pair.match(lambda check: (check.actual.key, check.relation) if is_data(check.expected) else None)
    _borrow(needy, pairs, lambda check: check.key)
    for pair in needy:
        _set_aside_error_checks(pair)
        pair.match(_facts)
    _borrow(needy, pairs, _facts)
    _borrow_tabled(needy, pairs)
    for pair in needy:
        pair.match(lambda check: (check.actual.key, check.relation))
        pair.match(lambda check: (check.source, check.relation, check.expected.key))
        pair.match(lambda check: check.actual.key if check.actual is not NOTHING else None)
        pair.match(lambda check: (_shape(check.actual), check.relation, check.expected.key))
        pair.match(lambda check: (check.source, check.relation))
        _match_alike(pair)
        _match_merged(pair)


def _borrow(needy: list[Pair], pairs: list[Pair], key: Callable[[Check], Hashable]) -> None:
    """Checks that went to another test, as when tests are split, or merged into a table."""
    if not any(pair.lost for pair in needy):
        return
    offered: dict[Hashable, Check] = {}
    for check in [check for pair in pairs for check in pair.spare]:
        if (label := key(check)) not in offered or len(check.guards) < len(offered[label].guards):
            offered[label] = check
    offered.pop(None, None)
    taken = set()
    for pair in needy:
        found = [(check, offered[label]) for check in pair.lost if (label := key(check)) in offered]
        pair.matched += found
        taken |= {id(check) for both in found for check in both}
        pair.lost = [check for check in pair.lost if id(check) not in taken]
    for pair in pairs:
        pair.spare = [check for check in pair.spare if id(check) not in taken]


def _set_aside_error_checks(pair: Pair) -> None:
    """A call that prepares a value for other checks may come with a check of its error, and takes that along."""
    if pair.old is None or pair.new is None:
        return
    error_checks = {check: call for check in pair.lost if (call := call_that_must_succeed(check))}
    if not error_checks:
        return
    checked = [check for check in pair.old.checks if not call_that_must_succeed(check)]
    used = {term.key for check in checked for side in (check.actual, check.expected) for term in subterms(side)}
    still_there = pair.new.names()
    pair.left_with_call = [
        check for check, call in error_checks.items() if call.key in used and called(call) not in still_there
    ]
    pair.lost = [check for check in pair.lost if check not in pair.left_with_call]


def _facts(check: Check) -> Hashable:
    """The values that go in and come out, which outlive a change of style."""
    inputs, outputs = values_in(check.actual), values_in(check.expected)
    return (check.relation, inputs, outputs) if inputs and (outputs or check.expected.kind in LITERALS) else None


def _shape(term: Term) -> int:
    return hash(frozenset((part.kind, part.text) for part in subterms(term) if part.kind not in LITERALS))


def _features(check: Check) -> set[str]:
    return {
        *[f"<{value}" for value in values_in(check.actual)],
        *[f">{value}" for value in values_in(check.expected)],
        *[f"={value}" for value in values_in(check.expected)],
        *names_in(check.actual),
        *names_in(check.expected),
        *[f"@{name}" for name in check.subjects()[:1]],
        f"?{check.relation}",
        f"#{check.expected.key}",
    }


def _borrow_tabled(needy: list[Pair], pairs: list[Pair]) -> None:
    """Rows that are now in a table which is computed, or too long to follow row by row."""
    hosts = [(pair, check) for pair in pairs for check in pair.spare[:_MOST_TABLES] if tables_of(check)]
    for owner, host in hosts[:_MOST_TABLES]:
        held = host.values()
        for pair in needy:
            rows = [c for c in pair.lost if c.relation == host.relation and c.values() <= held and not tables_of(c)]
            tabled = {row for row in rows if pair is owner or row.subjects()[:1] == host.subjects()[:1]}
            pair.matched += [(row, host) for row in rows if row in tabled]
            pair.lost = [check for check in pair.lost if check not in tabled]
            if tabled and host in owner.spare:
                owner.spare.remove(host)


def _match_alike(pair: Pair) -> None:
    if pair.lost and pair.spare:
        found = most_alike([_features(c) for c in pair.lost], [_features(c) for c in pair.spare], 0.45)
        labels = {id(check): at for at, (old, new) in enumerate(found) for check in (pair.lost[old], pair.spare[new])}
        pair.match(lambda check: labels.get(id(check)))


def _match_merged(pair: Pair) -> None:
    """Several checks may have become one comparison of a whole value, and a stronger check may imply a weak one."""
    if pair.new is None or not pair.lost or len(pair.lost) * len(pair.new.checks) > 20_000:
        return
    old_keys = {check.key for check in pair.old.checks} if pair.old else set()
    hosts = [(check, values_in(check.expected)) for check in pair.new.checks if check.key not in old_keys]
    for lost in list(pair.lost):
        wanted = values_in(lost.expected)
        whole = next(
            (
                host
                for host, held in hosts
                if wanted and wanted <= held and len(held) > len(wanted) and host.source != lost.source
            ),
            None,
        )
        if whole is None and strength(lost) <= 2 and lost.relation not in ("above", "below", "falsy", "raises"):
            whole = next((host for host in pair.new.checks if _implies(host, lost)), None)
        if whole:
            pair.lost.remove(lost)
            pair.matched.append((lost, whole))


def _implies(host: Check, weak: Check) -> bool:
    """Whether the host looks inside the value that the weak check only wanted to be there."""
    if strength(host) <= strength(weak) or (weak.relation == "truthy" and weak.actual.kind == "op"):
        return False
    return contains(host.actual, weak.actual)
