"""The rows of literal tables, as special cases."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from mulligan.detect.edits import Edit
from mulligan.detect.source.cases import FINDS, Case, Pin
from mulligan.detect.syntax.folding import UNKNOWN, constant
from mulligan.detect.syntax.nodes import Node
from mulligan.detect.syntax.scope import Module, variable

_LOOKUPS = frozenset({"get", "fetch", "getordefault", "trygetvalue", "getvalueordefault"})
_NAMING = ("const", "import", "name", "attr")
_MAX_USES = 5  # of a table that many functions share
_PUTS = frozenset({"put", "set", "insert", "add", "setdefault"})


def rows(module: Module, function: Node, uses: Counter[Node]) -> Iterator[Case]:
    """The rows of the tables that a function holds or names. `uses` counts how often each table has been given."""
    seen: set[Node] = set()
    keys = _keys(function)
    for node in function.walk():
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
                if key is not None or name or _is_a_field(holder):
                    uses[table] += 1
                    yield from _rows_of(module, table, key) if uses[table] <= _MAX_USES else ()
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


def _is_a_field(holder: Node | None) -> bool:
    """Stored for another method to use."""
    return holder is not None and holder.kids[0].text.startswith(("@", "self.", "this."))


def looked_up(node: Node) -> tuple[Node, Node] | None:
    """The table and the key of `table[key]` or `table.get(key)`."""
    if node.kind == "index" or (node.kind == "call" and node.value.lower() in _LOOKUPS and len(node.kids) > 1):
        return node.kids[0], node.kids[1]
    return None


def _keys(function: Node) -> dict[str | Node, Node]:
    """What is first looked up in each table, by the table's name or else its node."""
    return {
        variable(owner) or (owner.value if owner.kind == "attr" else owner): key
        for owner, key in filter(None, map(looked_up, reversed(function.all("index", "call"))))
        if key.kind != "const"
    }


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
            pins = (
                _pins(module, key, values[0]) if len(values) == 2 else tuple(Pin(None, value) for value in values[:-1])
            )
            yield Case(row, pins, (), values[-1], True, table)


def _pins(module: Module, key: Node | None, value: Any) -> tuple[Pin, ...]:
    """`table[a, b]` compares two subjects, and not one with a list."""
    parts = None if key is None else module.resolve(key)
    if parts is not None and parts.kind == "seq" and isinstance(value, tuple) and len(value) == len(parts.kids):
        return tuple(map(Pin, parts.kids, value))
    return (Pin(key, value),)


def _cells(row: Node) -> list[Node]:
    if row.kind == "map":
        return [kid.kids[1] for kid in row.kids if kid.kind == "pair"]
    return list(row.kids[1:] if row.kind == "call" else row.kids)


def _stored(module: Module, scope: Node, keys: dict[str | Node, Node]) -> Iterator[Case]:
    """Rows put into a table one by one."""
    for name, subject in keys.items():
        for node, key, value in _stores(module, scope).get(name, ()):
            if UNKNOWN not in (row := (constant(module, key), constant(module, value))):
                yield Case(node, (Pin(subject, row[0]),), (), row[1], False, scope)


@lru_cache(2)
def _stores(module: Module, scope: Node) -> dict[str | Node, list[tuple[Node, Node, Node]]]:
    found: dict[str | Node, list[tuple[Node, Node, Node]]] = {}
    for node in module.steps(scope):
        if node.kind == "assign" and node.kids[0].kind == "index":
            owner, key, value = *node.kids[0].kids, node.kids[1]
        elif node.kind == "call" and node.value.lower() in _PUTS and len(node.kids) == 3:
            owner, key, value = node.kids
        else:
            continue
        found.setdefault(variable(owner), []).append((node, key, value))
    return found


def imported_rows(edit: Edit, function: Node) -> tuple[list[Case], list[Case]]:
    """The old and the new rows of the tables that a changed function takes from other changed files."""
    old: list[Case] = []
    new: list[Case] = []
    owners = (lookup[0] for lookup in map(looked_up, function.all("index", "call")) if lookup)
    parts = [part for owner in owners for part in edit.module.reach(owner, 2)] if function in edit.earlier else []
    places = {word: part for part in parts if part.kind in _NAMING for word in re.split(r"[./]", str(part.value))}
    for word, place in places.items():
        for path in [path for path in edit.moves.by_stem.get(word, ()) if path != edit.path][:3]:
            before, after = edit.moves.tables_in(path)
            for name in sorted(after.keys() & {"", *places}):
                known = set(before.get(name, ()))
                for row in after[name]:
                    (old if row in known else new).append(Case(place, (Pin(None, row[0]),), (), row[1], True, place))
    return old, new
