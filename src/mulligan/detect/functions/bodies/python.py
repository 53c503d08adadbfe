"""Python: a hollow function gives None, unless the language itself would refuse that."""

from __future__ import annotations

from typing import TYPE_CHECKING

from mulligan.detect.functions.bodies.order import body_of, end_of, start_of
from mulligan.detect.syntax.parsing import parts, text_at

if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Sequence

    from ast_grep_py import SgNode

    from mulligan.detect.functions.bodies.order import Insertion, Order

_ENDINGS = {
    "__str__": 'return ""', "__repr__": 'return ""', "__format__": 'return ""', "__fspath__": 'return ""',
    "__len__": "return 0", "__hash__": "return 0", "__int__": "return 0", "__index__": "return 0",
    "__float__": "return 0.0", "__bytes__": 'return b""', "__bool__": "return False", "__dir__": "return []",
    "__iter__": "return iter(())", "__reversed__": "return iter(())",
    "__next__": "raise StopIteration", "__anext__": "raise StopAsyncIteration",
}  # fmt: skip
# Without these an object cannot even be made or reached.
_KEPT = (
    "__new__",
    "__getattr__",
    "__getattribute__",
    "__setattr__",
    "__enter__",
    "__aenter__",
    "__aiter__",
    "__await__",
)


def has_a_body(function: SgNode) -> bool:
    return bool(parts(function.field("body"))) or function.kind() == "lambda"


def in_function(function: SgNode, order: Order) -> Iterator[Insertion]:
    body, name = body_of(function), text_at(function, "name")
    hollow = order.hollow and name not in _KEPT
    record = _recording(order, hollow=hollow)
    if function.kind() == "lambda":
        yield start_of(body), f"({record}) and None if 1 else (" if hollow else f"({record}, ("
        yield end_of(body), ")" if hollow else "))[1]"
        return
    code = f"{record}; {_ending(function, name)}" if hollow else record
    first = parts(body)[0]
    if [part.kind() for part in parts(first)] == ["string"] and first.kind() == "expression_statement":
        yield end_of(first), f"; {code}"  # the docstring stays one, with any tests in it
        return
    before = function.text()[: start_of(first) - start_of(function)].rpartition("\n")[2]
    yield start_of(first), f"{code}; " if before.strip() else f"{code}\n{before}"


def in_file(root: SgNode, orders: Sequence[Order]) -> Iterable[Insertion]:
    return ()


def _ending(function: SgNode, name: str) -> str:
    outer = function.parent()
    decorators = [each.text() for each in parts(outer) if each.kind() == "decorator"]
    if any(each.endswith("contextmanager") for each in decorators):
        return "yield; return"
    return _ENDINGS.get(name, "return")


def _recording(order: Order, *, hollow: bool) -> str:
    """An expression that is true. It relies on no name that the module may have taken, or that tests often patch."""
    create = f"io.FileIO({order.mark(hollow=hollow)}, 'w').close()"
    if not order.must_record:
        create = f"try: {create}\nexcept Exception: pass"
    script = f"import io, sys\n{create}\nsys.{order.name} = 1"
    return f"{order.name!r} in __import__('sys').__dict__ or not __import__('builtins').exec({script!a}, {{}})"
