"""Go: a hollow function gives the zero value of each result."""

from __future__ import annotations

from typing import TYPE_CHECKING

from mulligan.detect.functions.bodies.order import body_of, end_of, start_of
from mulligan.detect.syntax.parsing import parts

if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from ast_grep_py import SgNode

    from mulligan.detect.functions.bodies.order import Insertion, Order


def has_a_body(function: SgNode) -> bool:
    return function.field("body") is not None


def in_function(function: SgNode, order: Order) -> Iterator[Insertion]:
    create = f"_mulligan_os.WriteFile({order.mark(hollow=order.hollow)}, nil, 0600)"
    create = f"if err := {create}; err != nil {{ panic(err) }}" if order.must_record else f"_ = {create}"
    leave = " if true { return };" if order.hollow else ""
    yield start_of(body_of(function)) + 1, f" {order.name}.Do(func() {{ {create} }});{leave}"
    if order.hollow and (result := function.field("result")):
        yield from _with_names(result)


def _with_names(result: SgNode) -> Iterator[Insertion]:
    """Only named results allow a bare `return`, which needs no type that a parameter's name might hide."""
    if result.kind() != "parameter_list":
        yield start_of(result), " (_ "
        yield end_of(result), ")"
    else:
        yield from ((start_of(each), "_ ") for each in parts(result) if each.field("name") is None)


def in_file(root: SgNode, orders: Sequence[Order]) -> Iterator[Insertion]:
    for clause in (each for each in parts(root) if each.kind() == "package_clause"):
        yield end_of(clause), '; import _mulligan_os "os"; import _mulligan_sync "sync"'
    yield end_of(root), "".join(f"\nvar {order.name} _mulligan_sync.Once\n" for order in orders)
