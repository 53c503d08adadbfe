"""Code as a value that can be hashed, compared and filled in. `view` makes terms of the syntax tree's nodes.

| kind | text | kids |
|---|---|---|
| number, string, constant, name | the value | |
| attr | the member | its owner |
| call | | the callee, then the arguments |
| pair | | a key and a value; also a keyword argument |
| list, map, block, branch | | the items or statements |
| op | the operator | the operands |
| assign, update | | the target, the value |
| if, choice | | the condition, then, else |
| loop | | the target, what it runs over, the body |
| try | | the body, then catches and blocks |
| catch | the error's name | a list of types, the body |
| with | | the contexts, the body |
| exit | return, break or continue | the value, if any |
| func | the name | a list of parameters, the body, a list of decorators |
| class | the name | its parts |

Any other syntax keeps its grammar's kind.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

LITERALS = ("number", "string", "constant")


class Term:
    """Terms with the same `key` are the same code, wherever they stand."""

    __slots__ = ("depth", "key", "kids", "kind", "line", "text")

    def __init__(self, kind: str, text: str = "", kids: Sequence[Term] = (), line: int = 0) -> None:
        self.kind, self.text, self.kids, self.line = kind, text, kids, line
        key, depth = hash((kind, text)), 0
        for kid in kids:
            key = hash((key, kid.key))
            if kid.depth >= depth:
                depth = kid.depth + 1
        self.key: int = key
        self.depth: int = depth

    def __repr__(self) -> str:
        return show(self)

    def having(self, kids: Sequence[Term]) -> Term:
        return Term(self.kind, self.text, kids, self.line)

    def is_op(self, *operators: str) -> bool:
        return self.kind == "op" and self.text in operators


NOTHING = Term("nothing")
TRUE, FALSE, NULL = (Term("constant", text) for text in ("true", "false", "null"))


def op(operator: str, *operands: Term) -> Term:
    return Term("op", operator, operands, operands[0].line)


def listed(items: Sequence[Term]) -> Term:
    return Term("list", "", items, items[0].line if items else 0)


def entry(key: Term, value: Term) -> Term:
    """`a=1`, `{a: 1}` and `{"a": 1}` have the same key, and it is neither a value nor a variable."""
    label = Term("key", key.text, (), key.line) if key.kind in ("name", "string") else key
    return Term("pair", "", [label, value], key.line)


def number(value: float, line: int = 0) -> Term:
    whole = isinstance(value, int) or (value.is_integer() and abs(value) < 1e18)
    return Term("number", str(int(value)) if whole else repr(value), (), line)


def amount(term: Term | None) -> float | None:
    """The number that this is, or that a wrapper such as `Decimal("0.5")` or `within(0.5)` holds."""
    if term is not None and term.kind in ("call", "variable") and len(term.kids) == (2 if term.kind == "call" else 1):
        term = term.kids[-1]
    try:
        return float(term.text) if term is not None and term.kind in ("number", "string") else None
    except ValueError:
        return None


def subterms(term: Term) -> Iterator[Term]:
    """Each distinct term once, parents first: filled-in variables share their values, often many times over."""
    stack, seen = [term], set()
    while stack:
        term = stack.pop()
        if term.key not in seen:
            seen.add(term.key)
            yield term
            stack += term.kids[::-1]


def called(term: Term) -> str:
    """The last name in `a.b.c` or `a.b.c(...)`."""
    while term.kind == "call":
        term = term.kids[0]
    return term.text if term.kind in ("name", "attr") else ""


def links(term: Term) -> list[tuple[str, Sequence[Term]]]:
    """`a(x).b.c(y)` as `[("a", [x]), ("b", []), ("c", [y])]`. A start that is no name is `("", [start])`."""
    found: list[tuple[str, Sequence[Term]]] = []
    given: Sequence[Term] = ()
    while term.kind in ("call", "attr"):
        if term.kind == "call":
            given = [*term.kids[1:], *given]
        else:
            found.append((term.text, given))
            given = ()
        term = term.kids[0]
    found.append((term.text, given) if term.kind == "name" else ("", [term]))
    return found[::-1]


def owner_of(term: Term, member: str) -> Term:
    """The `a.b()` of `a.b().member().c`."""
    while term.kids and not (term.kind == "attr" and term.text == member):
        term = term.kids[0]
    return term.kids[0] if term.kids else term


def dotted(term: Term) -> str:
    return ".".join(name for name, _ in links(term))


def positional(call: Term) -> list[Term]:
    return [kid for kid in call.kids[1:] if kid.kind != "pair"] if call.kind == "call" else []


def keyed(items: Sequence[Term], *keys: str) -> Term | None:
    """The value of a keyword argument, or of an entry of an options object, among these items."""
    for item in items:
        for pair in item.kids if item.kind == "map" else [item]:
            if pair.kind == "pair" and pair.kids[0].text in keys:
                return pair.kids[1]
    return None


def values_in(term: Term) -> frozenset[str]:
    """The numbers and strings in a term. `"2.50"` and `2.5` are one value, as tables often hold numbers as text."""
    found = set()
    for part in subterms(term):
        if part.kind in ("number", "string"):
            value = amount(part) if part.kind == "string" and part.text[-1:].isdigit() else None
            found.add(part.text if value is None else number(value).text)
    return frozenset(found)


def names_in(term: Term) -> frozenset[str]:
    return frozenset(part.text for part in subterms(term) if part.kind in ("name", "attr", "key"))


def show(term: Term, depth: int = 4) -> str:
    """A short rendering for messages."""
    if not term.kids:
        return repr(term.text) if term.kind == "string" else term.text or {"list": "[]", "map": "{}"}.get(term.kind, "")
    if depth == 0:
        return "..."
    first, *rest = kids = [show(kid, depth - 1) for kid in term.kids[:8]]
    match term.kind:
        case "call":
            return f"{first}({', '.join(rest)})"
        case "attr":
            return f"{first}.{term.text}"
        case "pair":
            return ": ".join(kids)
        case "op":
            return f" {term.text} ".join(kids) if rest else f"{term.text} {first}"
        case "map":
            return f"{{{', '.join(kids)}}}"
    return f"[{', '.join(kids)}]" if rest or term.kind == "list" else first
