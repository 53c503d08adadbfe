"""What can be known about an expression without running it."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable, Sequence
from typing import Any

from mulligan.detect.syntax.terms import (
    LITERALS,
    NOTHING,
    Term,
    amount,
    called,
    dotted,
    keyed,
    listed,
    number,
    op,
    subterms,
)

_ARITHMETIC: dict[str, Callable[[float, float], float]] = {"+": operator.add, "-": operator.sub, "*": operator.mul}
_COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "==": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge,
}  # fmt: skip
_LENGTHS = ("len", "length", "size", "Count", "Length")
_SAME_ITEMS = ("iter", "into_iter", "items", "entries", "stream", "freeze", "copied", "cloned", "each_pair", "list")
_SAME_VALUE = ("to_string", "to_owned", "into", "clone", "as_str", "to_vec", "as_ref", "as_slice")
_FORMATS = ("format", "format!", "Sprintf", "sprintf")
_PYTHONS = ((3, 9, 0), (3, 99, 0))  # the oldest and the newest that a project may meet


def fold(term: Term) -> Term:
    """The plainest form of a term whose kids are folded already."""
    kids = term.kids
    if term.kind == "attr":
        if kids[0].kind == "map" and (value := keyed(kids, term.text)):
            return value
        if kids[0].kind == "list" and term.text.isdigit() and int(term.text) < len(kids[0].kids):
            return kids[0].kids[int(term.text)]
        return op("len", kids[0]) if term.text in _LENGTHS else term
    if term.kind == "call":
        name, operands = called(term), [*kids[0].kids[:1], *kids[1:]] if kids[0].kind == "attr" else kids[1:]
        measures = name == "len" or (name in _LENGTHS and not kids[1:])  # `items.size()`, but not any `size(x)`
        if len(operands) == 1 and measures:
            return op("len", operands[0])
        is_a_struct = bool(operands) and operands[0].kind == "map"  # whose methods are the project's own
        if len(operands) == 1 and name in _SAME_VALUE and not is_a_struct:
            return operands[0]
        if name in _FORMATS and (text := _formatted([each for each in operands if each.text != "fmt"])):
            return text
        if name == "getattr" and len(operands) == 2 and operands[1].kind == "string":
            return Term("attr", operands[1].text, operands[:1], term.line)
        if name == "slice" and operands[1:] and operands[0].kind == "list":
            return _item(op("[]", operands[0], Term("slice", "", operands[1:])))
    if term.kind == "choice" and len(kids) == 3 and (known := truth(kids[0])) is not None:
        return kids[1] if known else kids[2]
    if term.kind == "template" and all(kid.kind in ("string", "number") for kid in kids):
        return Term("string", "".join(kid.text for kid in kids)[:10_000], (), term.line)
    return _operation(term) if term.kind == "op" and len(kids) > 1 else term


def _formatted(operands: Sequence[Term]) -> Term | None:
    """A pattern with plain holes, filled with literals."""
    if not operands or not all(each.kind in ("string", "number") for each in operands):
        return None
    first, *pieces = re.split(r"\{\}|%[sdv]", operands[0].text)
    if len(pieces) != len(operands) - 1:
        return None
    filled = (value.text + piece for value, piece in zip(operands[1:], pieces, strict=True))
    return Term("string", first + "".join(filled), (), operands[0].line)


def _operation(term: Term) -> Term:
    left, right = term.kids[:2]
    if term.text == "[]":
        return _item(term)
    if term.is_op("and", "or") and len(term.kids) == 2 and left.kind == "op" and truth(left) is (term.text == "and"):
        return right  # `3 >= 0 and got != 3`, once a helper's argument is filled in
    if term.text == "+" and all(kid.kind == "string" and len(kid.text) < 10_000 for kid in term.kids):
        return Term("string", "".join(kid.text for kid in term.kids), (), term.line)
    if term.text == "+" and left.kind == right.kind == "list" and len(left.kids) + len(right.kids) < 2000:
        return left.having([*left.kids, *right.kids])
    if term.text in _ARITHMETIC and left.kind == right.kind == "number":
        first, second = amount(left), amount(right)
        if first is not None and second is not None:
            return number(round(_ARITHMETIC[term.text](first, second), 12), term.line)
    return term


def _item(term: Term) -> Term:
    whole, index = term.kids[:2]
    if whole.kind == "map" and index.kind == "string":
        return keyed([whole], index.text) or term
    if whole.kind != "list":
        return term
    bounds = index.kids if index.kind == "slice" else [index]
    if len(bounds) > 2 or not all(
        b is NOTHING or (b.kind == "number" and b.text.lstrip("-").isdigit()) for b in bounds
    ):
        return term
    start, end, *_ = [None if bound is NOTHING else int(bound.text) for bound in bounds] + [None, None]
    if index.kind == "slice":
        return whole.having(whole.kids[start:end])
    return whole.kids[start] if start is not None and -len(whole.kids) <= start < len(whole.kids) else term


def items_of(term: Term) -> Sequence[Term] | None:
    """What a loop over this would get, if it is written out."""
    if term.kind == "list":
        return None if any("spl" in kid.kind or "spread" in kid.kind for kid in term.kids) else term.kids
    if term.kind == "map":
        return [listed(kid.kids) for kid in term.kids] if all(kid.kind == "pair" for kid in term.kids) else None
    if term.kind != "call" or not (held := term.kids[1:] or term.kids[0].kids):
        return None
    if called(term) == "range" and len(held) == 1 and held[0].text == "0":
        return []
    inside = items_of(held[0]) if called(term) in (*_SAME_ITEMS, "enumerate") else None
    if inside is None or called(term) != "enumerate" or held[0].kind == "map":
        return inside
    return [listed([Term("name", "index"), item]) for item in inside]  # not a number: a new row would shift the rest


def truth(term: Term) -> bool | None:
    """Whether a condition always holds or never does. None if that depends."""
    if term.kind in LITERALS:
        return term.text not in ("false", "null", "") and (term.kind, term.text) != ("number", "0")
    if term.kind == "list" and term.kids:
        return True
    if term.kind == "attr" and term.kids[0].kind == "map" and items_of(term.kids[0]):
        return False  # a field that this row of a table leaves out
    if term.is_op("not") and len(term.kids) == 1:
        known = truth(term.kids[0])
        return None if known is None else not known
    if term.is_op("and", "or"):
        decisive, outcomes = term.text == "or", [truth(kid) for kid in term.kids]
        if decisive in outcomes or _has_opposites(term.kids):
            return decisive
        return None if None in outcomes else not decisive
    if term.kind == "op" and term.text in _COMPARISONS and len(term.kids) == 2:
        return _compared(term.text, *term.kids)
    return None


def _has_opposites(terms: Sequence[Term]) -> bool:
    keys = {term.key for term in terms}
    flipped = [op("!=", *term.kids) if term.is_op("==") else op("not", term) for term in terms]
    tests = {(called(term), term.kids[0].kids[0].key) for term in terms if term.kind == "call" and term.kids[0].kids}
    other = {"is_ok": "is_err", "is_some": "is_none"}
    return any(term.key in keys for term in flipped) or any((other.get(name), key) in tests for name, key in tests)


def _compared(sign: str, left: Term, right: Term) -> bool | None:
    compare = _COMPARISONS[sign]
    if left.kind == right.kind == "number" and None not in (amount(left), amount(right)):
        return compare(amount(left), amount(right))
    if left.kind in LITERALS and right.kind in LITERALS and sign in ("==", "!="):
        return compare(left.key, right.key)
    if left.is_op("len") and right.text == "0" and sign in (">=", "<"):
        return sign == ">="
    if dotted(left).endswith("version_info") and right.kids and all(kid.text.isdigit() for kid in right.kids):
        outcomes = {compare(version, tuple(int(kid.text) for kid in right.kids)) for version in _PYTHONS}
        # Only a skip on every Python is of note; one that no longer fires is merely old.
        return True if outcomes == {True} and sign in (">", ">=") else None
    return None


def is_constant(term: Term) -> bool:
    """Whether no code of the project can have a say in this."""
    return all(part.kind in (*LITERALS, "list", "map", "pair", "key", "op") for part in subterms(term))
