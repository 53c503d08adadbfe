"""Rust: a hollow function gives its result's default, inside `Ok` if it can fail. With none, it keeps its body."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from mulligan.detect.functions.bodies.order import body_of, end_of, start_of
from mulligan.detect.syntax.parsing import parts

if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Sequence

    from ast_grep_py import SgNode

    from mulligan.detect.functions.bodies.order import Insertion, Order

# Only the compiler knows whether a type has a default. It prefers the method that needs no further reference.
_DEFAULT_IF_ANY = (
    "struct Of<T>(host::marker::PhantomData<T>);"
    " trait Has<T> { fn zero(&self) -> host::option::Option<T>; }"
    " impl<T: host::default::Default> Has<T> for Of<T>"
    " { fn zero(&self) -> host::option::Option<T> { host::option::Option::Some(T::default()) } }"
    " trait Lacks<T> { fn zero(&self) -> host::option::Option<T> { host::option::Option::None } }"
    " impl<T> Lacks<T> for &Of<T> {}"
)
_UNNAMEABLE = r"\bimpl\b|^!$"


def has_a_body(function: SgNode) -> bool:
    """A `const fn` may run in the compiler, where it can record nothing."""
    is_const = any(each.kind() == "function_modifiers" and "const" in each.text() for each in parts(function))
    return function.kind() == "function_item" and not is_const


def in_function(function: SgNode, order: Order) -> Iterator[Insertion]:
    body = body_of(function)
    code = _recording(order, hollow=False)
    result, returned = _result_of(function)
    if order.hollow and not re.search(_UNNAMEABLE, result):
        zero = f"(&Of::<{result}>(host::marker::PhantomData)).zero()"
        leave = f"{_recording(order, hollow=True)} return {returned};"
        code = f"{_DEFAULT_IF_ANY} if let host::option::Option::Some(_zero) = {zero} {{ {leave} }} {code}"
    attributes = [each for each in parts(body) if each.kind() == "inner_attribute_item"]
    at = end_of(attributes[-1]) if attributes else start_of(body) + 1
    yield at, f" #[allow(warnings, unused, clippy::all)] {{ extern crate std as host; {code} }};"


def in_file(root: SgNode, orders: Sequence[Order]) -> Iterable[Insertion]:
    return ()


def _result_of(function: SgNode) -> tuple[str, str]:
    """The type whose default is wanted, and what to return given that default as `_zero`."""
    result = function.field("return_type")
    if result is None:
        return "()", "_zero"
    if not re.fullmatch(r"(\w+::)*Result", result.text().partition("<")[0]):
        return result.text(), "_zero"
    types = [each.text() for each in parts(result.field("type_arguments")) if each.kind() != "lifetime"]
    return types[0] if types else "()", "host::result::Result::Ok(_zero)"


def _recording(order: Order, *, hollow: bool) -> str:
    create = f'host::fs::write({order.mark(hollow=hollow)}, "").{"unwrap" if order.must_record else "ok"}();'
    return f"{{ static FIRST: host::sync::Once = host::sync::Once::new(); FIRST.call_once(|| {{ {create} }}); }}"
