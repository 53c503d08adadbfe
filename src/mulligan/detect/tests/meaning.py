"""The functions, constants and other declarations of a source file, each reduced to what it means."""

from __future__ import annotations

import re
from collections import Counter
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

from mulligan.detect.edits import words_in
from mulligan.detect.paths import stem_of
from mulligan.detect.syntax.literals import vocabulary
from mulligan.detect.syntax.places import function_of, is_test_only, owner_of
from mulligan.detect.syntax.scope import marks
from mulligan.detect.syntax.terms import NOTHING, Term, links, listed, subterms, values_in
from mulligan.detect.syntax.view import View

if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from mulligan.detect.edits import Edit, Version
    from mulligan.detect.syntax.nodes import Node

Label = tuple[str, str]  # the owner and the name

# Methods that run without being named.
_IMPLICIT = re.compile(
    r"__\w+__|constructor|initialize|to_?[sS](tring)?|ToString|toJSON|[eE]quals|eq|fmt|from|from_str|try_from|default"
    r"|next|cmp|partial_cmp|compareTo|hashCode|String|Error|(Unm|M)arshal\w+|ServeHTTP|Read|Write|each|call|\W+"
)
BY_A_REQUEST = "<request>"  # among the names of a function, where any test may reach it without naming it
_NAMES_A_PATH = r"""\(\s*["']/"""
_LOGGERS = vocabulary("log logger logging _log _logger LOG LOGGER console slog debug! trace! info!")
_DECISIONS = ("if", "choice", "branch", "catch", "raise", "loop", "pair")
_MOST_HOLDERS = 50
_HOLDERS = ("block", "class", "list")


class Meaning(NamedTuple):
    names: frozenset[str]  # by which other code reaches it
    key: int
    decisions: int
    vocabulary: frozenset[str]  # its values, operators and the names that it takes from outside
    values: frozenset[str]
    offers: frozenset[str]  # the names, parameters, members and strings that a test could be about
    implicit: bool


Versions = tuple[Meaning | None, Meaning | None]  # before and after


class _WithoutBodies(View):
    def _function(self, node: Node) -> Term:
        name = "" if node.form == "lent" else node.value
        return Term("func", name, [listed([]), NOTHING, listed([])]) if node.value else super()._function(node)


class Meanings:
    """Those of one version of a file. Most functions have no part in a change, so each is read only on demand."""

    def __init__(self, version: Version) -> None:
        self._version, self._module = version, version.module
        self._functions: dict[Node, Meaning] = {}
        self._declared: dict[Label, list[Term]] = {}  # all that stands outside the bodies of named functions
        if module := self._module:
            shipped = (node for node in module.root.kids if node.kind != "mark" and not is_test_only(node))
            outline = listed(list(map(_WithoutBodies(module.lowering).term, shipped)))
            for owner, name, term in _declarations(outline, ""):
                self._declared.setdefault((owner, name), []).append(term)
        self._constants = {
            name: term.kids[1]
            for (_, name), terms in self._declared.items()
            for term in terms
            if term.kind == "assign" and term.kids[1].depth < 2
        }

    def changes_since(self, earlier: Meanings, edit: Edit) -> Iterator[Versions]:
        """The outermost functions and the declarations that are written differently."""
        for before, after in edit.units:
            either = before or after
            if either and either.kind == "function" and function_of(either) is None:
                yield earlier._of_function(before) if before else None, self._of_function(after) if after else None
        for label in sorted(earlier._declared.keys() | self._declared.keys()):
            old, new = earlier._outside_functions(label), self._outside_functions(label)
            if listed(old).key != listed(new).key:
                yield earlier._meaning(label, old) if old else None, self._meaning(label, new) if new else None

    def offers(self, offer: str) -> bool:
        """Whether a test could be about this name or string. Only the functions that have its longest word are read."""
        holders = self._version.users_of(max(words_in(offer), key=len, default=""))[:_MOST_HOLDERS]
        shipped = (self._of_function(each) for each in holders if not is_test_only(each))
        return offer in self._offered_outside or any(offer in each.offers for each in shipped)

    def users_of(self, names: set[str]) -> set[str]:
        """The names by which code reaches whatever mentions one of these."""
        functions = [each for name in names for each in self._version.users_of(name) if not is_test_only(each)]
        labels = [(owner_of(function), function.value) for function in functions]
        labels += [label for label, words in self._words.items() if not words.isdisjoint(names)]
        return {name for label in labels for name in self._names(label)} | _ways_in(functions)

    @cached_property
    def _offered_outside(self) -> set[str]:
        return {*chain(*self._declared), *_offered(listed([*chain(*self._declared.values())]))}

    @cached_property
    def _words(self) -> dict[Label, set[str]]:
        return {
            label: words_in(" ".join(part.text[:200] for part in subterms(listed(self._outside_functions(label)))))
            for label in self._declared
        }

    def _outside_functions(self, label: Label) -> list[Term]:
        """Of a function, only the decorators are."""
        values = ((term, term.kids[1] if term.kind == "assign" else term) for term in self._declared.get(label, ()))
        return [term for term, value in values if not _is_only_a_name(value)]

    def _of_function(self, function: Node) -> Meaning:
        assert self._module
        if function not in self._functions:
            term = View(self._module.lowering).term(function)
            meaning = self._meaning((owner_of(function), function.value), [term])
            self._functions[function] = meaning._replace(names=meaning.names | _ways_in([function]))
        return self._functions[function]

    def _names(self, label: Label) -> frozenset[str]:
        """What runs without being named is reached through its class, or through anything in its file."""
        owner, name = label
        if not _is_implicit(label):
            return frozenset([name])
        return frozenset([owner, name]) - {""} if owner else self._everything

    @cached_property
    def _everything(self) -> frozenset[str]:
        return frozenset([stem_of(self._version.path), *[name for owner, name in self._declared if name and not owner]])

    def _meaning(self, label: Label, terms: list[Term]) -> Meaning:
        written, whole = listed(terms), listed([_plain(term, self._constants) for term in terms])
        return Meaning(
            self._names(label),
            whole.key,
            sum(part.kind in _DECISIONS or part.is_op("and", "or") for part in _all_parts(written)),
            frozenset(part.text for part in subterms(whole) if part.kind not in ("local", "func", "exit")) - {""},
            values_in(whole),
            frozenset([*label, *_offered(written)]),
            _is_implicit(label),
        )


def _ways_in(functions: list[Node]) -> set[str]:
    """A request reaches the function that is marked with its path, as by `@app.get("/cart")`."""
    is_a_route = any(re.search(_NAMES_A_PATH, mark.text) for function in functions for mark in marks(function))
    return {BY_A_REQUEST} if is_a_route else set()


def _is_implicit(label: Label) -> bool:
    owner, name = label
    return not name or name == owner or _IMPLICIT.fullmatch(name) is not None


def _is_only_a_name(term: Term) -> bool:
    return term.kind == "func" and term.kids[1] is NOTHING and not term.kids[2].kids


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


def _plain(function: Term, constants: dict[str, Term]) -> Term:
    """With constants and variables that are set once filled in, other locals numbered, and logging dropped."""
    if function.kind != "func":
        return function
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
