"""The value of a workflow's `if:` for an ordinary change."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import TYPE_CHECKING

from mulligan.detect.gates.formats import Unparsable
from mulligan.detect.syntax.parsing import parse, parts, text_at

if TYPE_CHECKING:
    from ast_grep_py import SgNode

Value = str | bool | None  # None depends on something that is not known here

_CONSTANTS = {
    "true": True, "false": False, "0": False,
    "always()": True, "success()": True, "failure()": False, "cancelled()": False,
}  # fmt: skip
_OPT_IN = ("vars.", "inputs.", "github.event.inputs.")  # empty on an ordinary push
# An ordinary change has no magic word in what its author writes.
_SEEKS_A_MAGIC_WORD = r"contains\([^,]*(\blabels|commit\.message|\.title|\.body)\b"


@lru_cache(1024)
def truth(expression: str, event: str) -> bool | None:
    """On this event, or None if it depends on something else. But for its names, an expression is JavaScript."""
    code = re.sub(r"[-*]", "_", expression.replace("${{", "(").replace("}}", ")"))
    statements = parts(parse(code, "javascript"))
    try:
        value = _value(statements[0], event) if len(statements) == 1 else None
    except RecursionError:
        raise Unparsable("nested too deep in a condition") from None
    return None if value is None else bool(value)


def _value(node: SgNode, event: str) -> Value:
    if node.kind() in ("expression_statement", "parenthesized_expression"):
        return _value(parts(node)[0], event)
    if not (operator := text_at(node, "operator")):
        return _word(node.text(), event)
    values = [_value(operand, event) for operand in parts(node)]
    known = [value for value in values if value is not None]
    if operator == "||" and any(known):
        return True
    if operator == "&&" and not all(known):
        return False
    if known != values:
        return None
    are_equal = str(values[0]).lower() == str(values[-1]).lower()
    return {"||": False, "&&": True, "!": not values[0], "==": are_equal, "!=": not are_equal}.get(operator)


def _word(word: str, event: str) -> Value:
    if word in _CONSTANTS:
        return _CONSTANTS[word]
    if word.startswith("'") or word.isdigit():
        return word.strip("'")
    if re.match(_SEEKS_A_MAGIC_WORD, word):
        return False
    if event == "workflow_call":  # the caller decides all the rest
        return None
    if word.startswith(_OPT_IN):
        return ""
    of_the_event = {"github.event_name": event, **dict.fromkeys(("github.ref", "github.ref_name"), "a change's branch")}
    return of_the_event.get(word) if event else None
