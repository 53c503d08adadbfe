"""A source file as its functions, constants and classes, each reduced to what it means."""

from __future__ import annotations

import re
from collections import Counter
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from mulligan.detect.edits import words_in
from mulligan.detect.paths import stem_of
from mulligan.detect.syntax.literals import vocabulary
from mulligan.detect.syntax.places import is_test_only
from mulligan.detect.syntax.terms import NOTHING, Term, links, listed, names_in, subterms, values_in
from mulligan.detect.syntax.view import View

if TYPE_CHECKING:
    from collections.abc import Container, Iterable, Iterator, Sequence

    from mulligan.detect.scene import Side
    from mulligan.detect.syntax.lowering import Lowering
    from mulligan.detect.syntax.nodes import Node
    from mulligan.detect.syntax.scope import Module

T = TypeVar("T")
Label = tuple[str, str]  # the owner and the name

# Methods that run without being named.
_IMPLICIT = re.compile(
    r"__\w+__|constructor|initialize|to_?[sS](tring)?|ToString|toJSON|[eE]quals|eq|fmt|from|from_str|try_from|default"
    r"|next|cmp|partial_cmp|compareTo|hashCode|String|Error|(Unm|M)arshal\w+|ServeHTTP|Read|Write|each|call|\W+"
)
_LOGGERS = vocabulary("log logger logging _log _logger LOG LOGGER console slog debug! trace! info!")
_DECISIONS = ("if", "choice", "branch", "catch", "raise", "loop", "pair")
_LONGEST_CONSTANT = 120  # characters; a shorter function may be a property that only names a value
_MOST_HOLDERS = 50
_HOLDERS = ("block", "class", "list")


class Unit(NamedTuple):
    names: frozenset[str]  # by which other code reaches it
    meaning: int
    decisions: int
    vocabulary: frozenset[str]  # its values, operators and the names that it takes from outside
    uses: frozenset[str]
    values: frozenset[str]
    offers: frozenset[str]  # the names, parameters, members and strings that a test could be about
    implicit: bool


class _Sketching(View):
    """Leaves a named function as its text, unless that text is wanted."""

    def __init__(self, lowering: Lowering, wanted: Container[str]) -> None:
        super().__init__(lowering)
        self._wanted, self._inside = wanted, 0

    def _function(self, node: Node) -> Term:
        is_worth_leaving = node.value and not self._inside and len(node.text) > _LONGEST_CONSTANT
        if is_worth_leaving and node.text not in self._wanted:
            body = Term("block", "", [Term("exit", "return", [Term("sketch", node.text)])])
            return Term("func", "" if node.form == "lent" else node.value, [listed([]), body, listed([])], node.line)
        self._inside += 1
        term = super()._function(node)
        self._inside -= 1
        return term


class SourceFile:
    """Most of a file has no part in a change, so a unit is only sketched until it is asked for."""

    def __init__(self, side: Side, path: str) -> None:
        self._module = side.module(path)
        self._nodes = list(_shipped(self._module)) if self._module else []
        self._offers: dict[Label, frozenset[str]] = {}
        self._sketched = self._terms(self._nodes, ())
        self._sketches = _by_label(self._sketched)
        self._everything = frozenset([stem_of(path), *[name for owner, name in self._sketches if name and not owner]])
        self._constants = {
            name: term.kids[1]
            for (_, name), terms in self._sketches.items()
            for term in terms.kids
            if term.kind == "assign" and term.kids[1].depth < 2 and term.kids[1].kind != "sketch"
        }

    def _terms(self, nodes: list[Node], wanted: Container[str]) -> list[Term]:
        return list(map(_Sketching(self._module.lowering, wanted).term, nodes)) if self._module else []

    @cached_property
    def _places(self) -> dict[Label, list[int]]:
        """For each unit, the top-level nodes that hold a part of it."""
        found: dict[Label, list[int]] = {}
        for at, term in enumerate(self._sketched):
            for label in _by_label([term]):
                found.setdefault(label, []).append(at)
        return found

    @cached_property
    def texts(self) -> dict[Label, str]:
        """For each unit, a text that holds all its names and strings."""
        return {
            label: " ".join([*label, *[part.text for part in subterms(sketch)]])
            for label, sketch in self._sketches.items()
        }

    def offers(self, offer: str) -> bool:
        """Whether a test could be about this name or string. Only the units that have its longest word are read."""
        holders = self._holders.get(max(words_in(offer), key=len, default=""), [])[:_MOST_HOLDERS]
        unread = [label for label in holders if label not in self._offers]
        self._offers |= {label: unit.offers for label, unit in self.units(unread).items()}
        return any(offer in self._offers[label] for label in holders)

    @cached_property
    def _holders(self) -> dict[str, list[Label]]:
        found: dict[str, list[Label]] = {}
        for label, text in self.texts.items():
            for word in {"", *words_in(text)}:
                found.setdefault(word, []).append(label)
        return found

    def may_differ_from(self, other: SourceFile) -> set[Label]:
        """The units that are written differently, or that name a constant which is."""
        labels, constants = _unequal(self._sketches, other._sketches), _unequal(self._constants, other._constants)
        bare = {word for name in constants for word in re.findall(r"\w+", name)}
        texts = self.texts.items() if bare else ()
        return labels | {label for label, text in texts if not bare.isdisjoint(re.findall(r"\w+", text))}

    def units(self, labels: Iterable[Label]) -> dict[Label, Unit]:
        sketches = {label: self._sketches[label] for label in labels if label in self._sketches}
        wanted = {part.text for sketch in sketches.values() for part in subterms(sketch) if part.kind == "sketch"}
        holders = [self._nodes[at] for at in sorted({at for label in sketches for at in self._places[label]})]
        declared = _by_label(self._terms(holders, wanted)) if wanted else sketches
        return {label: self._unit(*label, declared[label]) for label in sketches}

    def _unit(self, owner: str, name: str, written: Term) -> Unit:
        implicit = not name or name == owner or _IMPLICIT.fullmatch(name) is not None
        names = (frozenset([owner, name]) - {""} if owner else self._everything) if implicit else frozenset([name])
        whole = listed([_plain(term, self._constants) for term in written.kids])
        return Unit(
            names or self._everything,
            whole.key,
            sum(part.kind in _DECISIONS or part.is_op("and", "or") for part in _all_parts(written)),
            frozenset(
                part.text for part in subterms(whole) if part.kind not in ("local", "func", "exit") and part.text
            ),
            names_in(written) | {word for value in values_in(written) for word in re.findall(r"[\w-]+", value[:200])},
            values_in(whole),
            frozenset([owner, name, *_offered(written)]),
            implicit,
        )


def _shipped(module: Module) -> Iterator[Node]:
    """The top level, without Rust's attributes and the tests that they mark."""
    return (node for node in module.root.kids if node.kind != "mark" and not is_test_only(node))


def _by_label(terms: list[Term]) -> dict[Label, Term]:
    grouped: dict[Label, list[Term]] = {}
    for owner, name, term in _declarations(listed(terms), ""):
        grouped.setdefault((owner, name), []).append(term)
    return {label: listed(parts) for label, parts in grouped.items()}


def _unequal(old: dict[T, Term], new: dict[T, Term]) -> set[T]:
    return {key for key in old.keys() | new.keys() if old.get(key, NOTHING).key != new.get(key, NOTHING).key}


def _declarations(holder: Term, owner: str) -> Iterator[tuple[str, str, Term]]:
    """Owner, name and code. Statements outside any function have no name."""
    for term in holder.kids:
        if term.kind in _HOLDERS or term.kind.endswith(("_body", "_declaration", "_list")):
            yield from _declarations(term, term.text.partition("<")[0] if term.kind == "class" else owner)
        elif term.kind == "func":
            yield owner, term.text, term
        elif term.kind == "assign" and term.kids[0].text not in ("", "exports"):
            if term.kids[0].text not in ("__version__", "__all__"):
                yield owner, term.kids[0].text, term
        elif term.kind in ("name", "enum_constant", "enum_variant") and owner:
            yield owner, next(subterms(term)).text or term.kids[0].text, term
        elif term.kind not in ("string", "token", "nothing") and not _only_exports(term):
            yield owner, "", term


def _only_exports(term: Term) -> bool:
    if term.kind == "assign" and term.kids[0].text == "exports":
        return all(part.kind in ("name", "key", "map", "pair") for part in subterms(term.kids[1]))
    return links(term)[0][0] in ("require", "require_relative", "derive", "allow", "inline")


def _all_parts(term: Term) -> Iterator[Term]:
    yield term
    for kid in term.kids:
        yield from _all_parts(kid)


def _offered(term: Term) -> Iterator[str]:
    for part in subterms(term):
        if part.kind == "key" or (part.kind == "string" and len(part.text) > 2):
            yield part.text
        elif part.kind == "assign" and part.kids[0].kind == "attr":
            yield part.kids[0].text
        elif part.kind == "attr" and part.kids[0].text in ("options", "opts", "config", "settings"):
            yield part.text
        elif part.kind == "func":
            yield from (f"{name.text}=" for name in _targets(part.kids[0]))


def _plain(term: Term, constants: dict[str, Term]) -> Term:
    """With constants and variables that are set once filled in, other locals numbered, and logging dropped."""
    if term.kind != "func" and not (term.kind == "assign" and term.kids[1].kind == "func"):
        return term
    function = term if term.kind == "func" else term.kids[1]
    targets = [part.kids[0] for part in subterms(function) if part.kind in ("assign", "update", "loop")]
    counts = Counter(name.text for target in targets for name in _targets(target))
    parameters = [name.text for part in subterms(function) if part.kind == "func" for name in _targets(part.kids[0])]
    known = dict(constants)
    known.update({name: Term("local", str(at)) for at, name in enumerate(parameters)})
    once = {name for name, count in counts.items() if count == 1 and name not in parameters}
    fresh = set(counts) - set(parameters)

    def plain(part: Term) -> Term:
        if part.kind == "name":
            if part.text in fresh:
                fresh.remove(part.text)
                known[part.text] = Term("local", f"v{sum(value.text[:1] == 'v' for value in known.values())}")
            return known.get(part.text, part)
        if part.kind == "call" and links(part)[0][0] in _LOGGERS and len(links(part)) < 3:
            return NOTHING
        if part.kind == "assign" and part.kids[0].text in once and part.kids[0].kind == "name":
            value = plain(part.kids[1])
            if value.depth < 40 and value is not NOTHING:
                fresh.discard(part.kids[0].text)
                known[part.kids[0].text] = value
                return NOTHING
        return _tidy(part, [plain(kid) for kid in part.kids])

    return plain(function)


def _tidy(term: Term, kids: Sequence[Term]) -> Term:
    if term.kind == "block":
        kids = [inner for kid in kids for inner in (kid.kids if kid.kind == "block" else [kid]) if inner is not NOTHING]
        return kids[0] if len(kids) == 1 else term.having(kids)
    if term.kind == "func":
        return Term("func", "", [listed([Term("local", "", kid.kids[1:]) for kid in kids[0].kids]), *kids[1:]])
    if term.is_op("*", "==", "!=") or (term.is_op("+") and any(kid.kind == "number" for kid in kids)):
        kids = sorted(kids, key=lambda kid: kid.key)
    return term.having(kids) if term.kids else term


def _targets(term: Term) -> list[Term]:
    if term.kind == "pair":
        return [term.kids[0]]
    if term.kind in ("list", "map"):
        return [name for kid in term.kids for name in _targets(kid)]
    return [term] if term.kind == "name" else []
