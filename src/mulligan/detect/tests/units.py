"""A source file as its functions, constants and classes, each reduced to what it means."""

from __future__ import annotations

import re
from collections import Counter
from typing import TYPE_CHECKING, NamedTuple

from mulligan.detect.languages import language_for
from mulligan.detect.paths import stem_of
from mulligan.detect.syntax.terms import NOTHING, Term, links, listed, names_in, subterms, values_in
from mulligan.detect.syntax.view import View

if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from mulligan.detect.scene import Side

# Methods that run without being named.
_IMPLICIT = re.compile(
    r"__\w+__|constructor|initialize|to_?[sS](tring)?|ToString|toJSON|[eE]quals|eq|fmt|from|from_str|try_from|default"
    r"|next|cmp|partial_cmp|compareTo|hashCode|String|Error|(Unm|M)arshal\w+|ServeHTTP|Read|Write|each|call|\W+"
)
_LOGGERS = {
    "log",
    "logger",
    "logging",
    "_log",
    "_logger",
    "LOG",
    "LOGGER",
    "console",
    "slog",
    "debug!",
    "trace!",
    "info!",
}
_DECISIONS = ("if", "choice", "branch", "catch", "raise", "loop", "pair")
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


def units_of(side: Side, path: str) -> dict[str, Unit]:
    language, root = language_for(path), side.tree(path)
    if language is None or root is None:
        return {}
    syntax = language.syntax()
    view = View(syntax)
    top = listed([view.term(syntax.lower(node)) for node in language.shipped(root)])
    found = list(_declarations(top, ""))
    constants = {name: term.kids[1] for owner, name, term in found if term.kind == "assign" and term.kids[1].depth < 2}
    everything = frozenset([stem_of(path), *[name for owner, name, _ in found if not owner and name]])
    grouped: dict[tuple[str, str], list[Term]] = {}
    for owner, name, term in found:
        grouped.setdefault((owner, name), []).append(term)
    units = {}
    for (owner, name), terms in grouped.items():
        implicit = not name or name == owner or _IMPLICIT.fullmatch(name) is not None
        names = (frozenset([owner, name]) - {""} if owner else everything) if implicit else frozenset([name])
        whole = listed([_plain(term, constants) for term in terms])
        written = listed(terms)
        units[f"{owner}.{name}"] = Unit(
            names or everything,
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
    return units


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
    return term.kind.startswith("export") or links(term)[0][0] in (
        "require",
        "require_relative",
        "derive",
        "allow",
        "inline",
    )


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
