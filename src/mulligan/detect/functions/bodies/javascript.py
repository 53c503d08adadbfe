"""JavaScript and TypeScript: a hollow function gives undefined."""

from __future__ import annotations

import json
from itertools import takewhile
from typing import TYPE_CHECKING, NamedTuple

from mulligan.detect.functions.bodies.order import body_of, end_of, start_of
from mulligan.detect.syntax.parsing import parts, text_at

if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from ast_grep_py import SgNode

    from mulligan.detect.functions.bodies.order import Insertion, Order

_FILES = "(process.getBuiltinModule ? process.getBuiltinModule('fs') : process.mainModule.require('fs'))"


class Dialect(NamedTuple):
    typed: bool

    def has_a_body(self, function: SgNode) -> bool:
        return function.field("body") is not None

    def in_function(self, function: SgNode, order: Order) -> Iterator[Insertion]:
        body = body_of(function)
        is_constructor = text_at(function, "name") == "constructor"
        supers = [each for each in parts(body) if is_constructor and each.text().startswith("super(")]
        calls_super_further_in = is_constructor and not supers and "super(" in body.text()
        hollow = order.hollow and not calls_super_further_in
        record = _recording(order, hollow=hollow)
        # `never` leaves the inferred type of the result as it was, for the files that use it.
        nothing = " undefined as never" if self.typed and not is_constructor else ""
        code = f";if ({record}) return{nothing};" if hollow else f";{record};"
        if body.kind() != "statement_block":
            yield start_of(body), f"{{{code} return ("
            yield end_of(body), ");}"
        elif must_come_first := supers or list(takewhile(_is_directive, parts(body))):
            yield end_of(must_come_first[-1]), code
        else:
            yield start_of(body) + 1, code

    def in_file(self, root: SgNode, orders: Sequence[Order]) -> Iterator[Insertion]:
        """A test command often lints or checks types first."""
        shebang = next((each for each in parts(root) if each.kind() == "hash_bang_line"), None)
        yield end_of(shebang) + 1 if shebang else 0, "/* eslint-disable */ // @ts-nocheck\n"


def _is_directive(statement: SgNode) -> bool:
    return statement.kind() == "expression_statement" and [part.kind() for part in parts(statement)] == ["string"]


def _recording(order: Order, *, hollow: bool) -> str:
    """An expression that is true. As a string, it is the same in a script and a module, and no bundler touches it."""
    create = f"{_FILES}.writeFileSync({order.mark(hollow=hollow)}, '');"
    if not order.must_record:
        create = f"try {{ {create} }} catch (error) {{}}"
    seen = f"Function.{order.name}"
    return f"Function({json.dumps(f'if (!{seen}) {{ {create} {seen} = true; }} return true;')})()"
