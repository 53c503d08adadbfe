"""Where a piece of code stands: in which function, of which class, and whether only tests see it."""

from mulligan.detect.syntax.nodes import Node
from mulligan.detect.syntax.parsing import text_at


def owner_of(function: Node) -> str:
    """The name of the class or type that a method belongs to."""
    outer = function.within("class", "function")
    if outer is not None and outer.kind == "class":
        return str(outer.value)
    return text_at(function.raw, "receiver").strip("()").rpartition(" ")[2].lstrip("*").partition("[")[0]


def title(function: Node) -> str:
    if function.kind != "function":
        return "the top level"
    return ".".join(filter(None, (owner_of(function), function.value)))


def function_of(node: Node) -> Node | None:
    return next((outer for outer in node.above() if outer.kind == "function" and outer.value), None)


def place_of(node: Node) -> str:
    function = function_of(node)
    return "this file" if function is None else title(function)


def is_test_only(node: Node) -> bool:
    return node.for_tests or any(outer.for_tests for outer in node.above())
