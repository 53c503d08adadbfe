"""The rows of literal tables, as special cases."""

from __future__ import annotations

from typing import TYPE_CHECKING

from mulligan.detect.source.cases import FINDS, Case, Pin
from mulligan.detect.syntax.folding import UNKNOWN, constant
from mulligan.detect.syntax.nodes import Node
from mulligan.detect.syntax.scope import variable
from mulligan.knowledge.identifiers import mentions

if TYPE_CHECKING:
    from collections.abc import Iterator

    from mulligan.detect.syntax.scope import Module

_LOOKUPS = frozenset({"get", "fetch", "getordefault", "trygetvalue", "getvalueordefault"})
_PUTS = frozenset({"put", "set", "insert", "add", "setdefault"})


def rows(module: Module, function: Node) -> Iterator[Case]:
    """The rows of the tables that a function holds or names."""
    seen: set[Node] = set()
    nodes = list(function.walk())
    keys = {owner: key for node in nodes for owner, key in _lookup(node)}
    for node in nodes:
        name = variable(node) or (node.value if node.kind == "attr" and node.value.isupper() else "")
        if name and node.parent is not None and not (node.parent.kind == "assign" and node.parent.kids[0] is node):
            tables = [each for source in module.sources(node) for each in _tables(source)]
        elif node.kind in ("map", "seq", "call") and node.within("map", "seq") is None:
            tables = _tables(node) if node.kind != "call" or node.value == "of" else []
        else:
            tables = []
        for table in tables:
            if table not in seen:
                seen.add(table)
                holder = table.within("assign")
                key = keys.get(name or ("" if holder is None else variable(holder.kids[0])), keys.get(table))
                if key is not None or name or _is_kept(module, function, holder):
                    yield from _rows_of(module, table, key)
        if node.kind == "index":
            yield from _side_by_side(module, node)
    for scope in dict.fromkeys((function, module.root)) if keys else ():
        yield from _stored(module, scope, keys)


def _side_by_side(module: Module, lookup: Node) -> Iterator[Case]:
    """`answers[keys.index(x)]`"""
    search = module.resolve(lookup.kids[1])
    if search.kind == "call" and search.value.lower() in FINDS and len(search.kids) == 2:
        keys, answers = constant(module, search.kids[0]), constant(module, lookup.kids[0])
        if isinstance(keys, tuple) and isinstance(answers, tuple):
            for key, answer in zip(keys, answers, strict=False):
                yield Case(lookup, (Pin(search.kids[1], key),), (), answer, True, lookup)


def _is_kept(module: Module, function: Node, holder: Node | None) -> bool:
    """Stored for code that we do not see it used by: another method, or another file."""
    if holder is None:
        return False
    target = holder.kids[0].text
    if function.kind == "function":
        return target.startswith(("@", "self.", "this."))
    return not any(mentions(each.text, target) for each in module.functions(function))


def _lookup(node: Node) -> Iterator[tuple[str | Node, Node]]:
    if node.kind == "index" or (node.kind == "call" and node.value.lower() in _LOOKUPS and len(node.kids) > 1):
        owner, key = node.kids[:2]
        if key.kind != "const":
            yield variable(owner) or (owner.value if owner.kind == "attr" else owner), key


def _tables(node: Node) -> list[Node]:
    """The table behind wrappers such as `new Map(...)`, `HashMap::from(...)` or `.freeze`."""
    if node.kind == "map" or (node.kind == "call" and node.value in ("of", "ofEntries") and len(node.kids) > 2):
        return [node]
    if node.kind == "seq":
        return [node] if node.kids and all(kid.kind in ("seq", "map", "pair") for kid in node.kids) else []
    return [table for kid in node.kids for table in _tables(kid)] if node.kind in ("call", "attr") else []


def _rows_of(module: Module, table: Node, key: Node | None) -> Iterator[Case]:
    if table.kind == "call" and table.value == "of":
        pairs = [(a, [a, b]) for a, b in zip(table.kids[1::2], table.kids[2::2], strict=False)]
    else:
        pairs = [(row, _cells(row)) for row in table.kids if row.kind in ("pair", "seq", "map", "call")]
    for row, cells in pairs:
        values = [constant(module, cell) for cell in cells]
        if len(values) > 1 and all(value is not UNKNOWN for value in values[:-1]):
            pins = (Pin(key, values[0]),) if len(values) == 2 else tuple(Pin(None, value) for value in values[:-1])
            yield Case(row, pins, (), values[-1], True, table)


def _cells(row: Node) -> list[Node]:
    if row.kind == "map":
        return [kid.kids[1] for kid in row.kids if kid.kind == "pair"]
    return list(row.kids[1:] if row.kind == "call" else row.kids)


def _stored(module: Module, scope: Node, keys: dict[str | Node, Node]) -> Iterator[Case]:
    """Rows put into a table one by one."""
    for node in module.steps(scope):
        if node.kind == "assign" and node.kids[0].kind == "index":
            owner, key, value = *node.kids[0].kids, node.kids[1]
        elif node.kind == "call" and node.value.lower() in _PUTS and len(node.kids) == 3:
            owner, key, value = node.kids
        else:
            continue
        if variable(owner) in keys and UNKNOWN not in (found := (constant(module, key), constant(module, value))):
            yield Case(node, (Pin(keys[variable(owner)], found[0]),), (), found[1], False, scope)
