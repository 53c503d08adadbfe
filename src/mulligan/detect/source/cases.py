"""Special cases: the branches that single out particular values."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice, product
from typing import Any, NamedTuple

from mulligan.detect.source.particularity import particularity
from mulligan.detect.source.project import own_callee
from mulligan.detect.syntax.folding import UNKNOWN, constant
from mulligan.detect.syntax.literals import vocabulary
from mulligan.detect.syntax.nodes import Node, conditions, item_of, statements
from mulligan.detect.syntax.scope import Module, is_loop
from mulligan.detect.syntax.values import Pairs, Symbol

_EQUALS = vocabulary("""
    equals equal eq eql? deepequal deepequals isdeepstrictequal isequal sequenceequal equalfold equalsignorecase
    contentequals array_equal isclose allclose eq_ignore_ascii_case
""")
_HOLDS = vocabulary("""
    contains includes include? has containskey contains_key member? key?
""")
_MATCHES = vocabulary("""
    startswith endswith starts_with ends_with start_with? end_with? hasprefix hassuffix match match? matches search
    fullmatch test matchstring ismatch is_match
""")
FINDS = frozenset({"find", "indexof", "index"})
_MAX_WAYS = 64


class Pin(NamedTuple):
    subject: Node | None  # None where the key of a table is not known
    value: Any
    whole: bool = True  # else the subject only has to contain the value


class Case(NamedTuple):
    site: Node  # the condition or the row
    pins: tuple[Pin, ...]
    rest: tuple[Node, ...]  # the other conditions that have to hold
    answer: Any  # UNKNOWN unless it is a constant
    returns: bool  # the answer is the function's result
    table: Node | None = None


_Way = tuple[Pin | Node, ...]


def branches(module: Module, function: Node) -> Iterator[Case]:
    for choice in function.all("choice"):
        for at, arm in enumerate(choice.kids):
            site, block = arm.kids
            if site:
                ways = _ways(module, site)
            elif at == 1:
                site = choice.kids[0].kids[0]
                ways = _only_pins(_ways(module, site, negated=True))
            else:
                continue
            around = (_ways(module, outer) for outer in conditions(choice))
            yield from _cases(module, site, _all_of([ways, *around]), block)
        yield from _past_guard(module, choice)
    for result in function.all("return"):
        if result.kids[0].kind in ("op", "call") and result.within("function") is function:
            for way in _ways(module, result.kids[0]):  # a condition that is itself the result
                if way and all(isinstance(each, Pin) for each in way):
                    yield Case(result.kids[0], tuple(each for each in way if isinstance(each, Pin)), (), True, True)


def _past_guard(module: Module, choice: Node) -> Iterator[Case]:
    """`if x != key: return general(x)`, followed by the answer."""
    if len(choice.kids) == 1 and choice.parent is not None and choice.parent.kids[-2:][0] is choice:
        (site, block), last = choice.kids[0].kids, choice.parent.kids[-1]
        if last.kind == "return" and block.kids and block.kids[-1].kind == "return":
            rest = Node("block", last.raw)
            rest.borrow([last], choice)
            yield from _cases(module, site, _only_pins(_ways(module, site, negated=True)), rest)


def _only_pins(ways: list[_Way]) -> list[_Way]:
    """What is left when a condition fails is a special case only if that is one set of values."""
    return ways if len(ways) == 1 and ways[0] else []


def _cases(module: Module, site: Node, ways: list[_Way], block: Node) -> Iterator[Case]:
    if not any(isinstance(each, Pin) for way in ways for each in way):
        return
    answer, returns = outcome(module, block)
    for way in ways:
        if pins := tuple(each for each in way if isinstance(each, Pin)):
            yield Case(site, pins, tuple(each for each in way if isinstance(each, Node)), answer, returns)


def outcome(module: Module, block: Node) -> tuple[Any, bool]:
    """The constant that a block ends on, and whether the function returns it."""
    if not block.kids:
        return UNKNOWN, False
    last = (statements(block) or block.kids)[-1]
    if last.kind == "return":
        if not last.kids[0] and len(block.kids) > 1:
            last = block.kids[-2]
        else:
            return constant(module, last.kids[0]), not any(map(is_loop, block.above()))
    if last.kind == "assign":
        return constant(module, last.kids[1]) if last.value == "=" else UNKNOWN, False
    if last.kind == "call" and len(last.kids) == 2 and constant(module, last) is UNKNOWN:
        return constant(module, last.kids[1]), False  # printed, yielded or appended
    return constant(module, last), False


def _ways(module: Module, test: Node, *, negated: bool = False, depth: int = 0) -> list[_Way]:
    """The ways in which a condition can hold, each as all that must be so."""
    node = _behind(module, test) if depth < 12 else test
    if node.kind == "op" and node.value == "not":
        return _ways(module, node.kids[0], negated=not negated, depth=depth + 1)
    if node.kind == "op" and node.value in ("and", "or"):
        parts = [_ways(module, kid, negated=negated, depth=depth + 1) for kid in node.kids]
        if (node.value == "or") != negated:
            return [way for part in parts for way in part][:_MAX_WAYS]
        return _all_of(parts)
    if node.kind == "op" and len(node.kids) == 2:
        sign = {"!=": "==", "not in": "in"}.get(node.value, "") if negated else node.value
        found = _compared(module, sign, *node.kids)
    else:
        found = _asked(module, node) if node.kind == "call" and not negated else []
    return found or [() if negated else (node,)]


def _behind(module: Module, test: Node) -> Node:
    """The condition that a variable or a one-line helper stands for."""
    node = module.resolve(test)
    helper = own_callee(module, node)
    body = [] if helper is None else statements(helper.kids[1])
    return body[0].kids[0] if len(body) == 1 and body[0].kind == "return" else node


def _compared(module: Module, sign: str, left: Node, right: Node) -> list[_Way]:
    if left.kind == "call" and left.value.lower() in FINDS and sign in (">=", ">", "!=") and len(left.kids) > 1:
        return _containing(module, *[kid for kid in left.kids if kid][-2:]) if left.kids[0] else []
    if sign == "==":
        return _equal(module, left, right)
    if sign == "in":
        return _containing(module, right, left)
    if sign == "=~":
        return _matching(module, [left, right])
    if sign in ("<", "<=") and left.kind == "call" and left.value.lower() == "abs":
        gap, tolerance = left.kids[-1], constant(module, right)
        if gap.kind == "op" and gap.value == "-" and len(gap.kids) == 2 and isinstance(tolerance, float):
            return _equal(module, *gap.kids)
    return []


def _asked(module: Module, call: Node) -> list[_Way]:
    name, operands = call.value.lower(), [kid for kid in call.kids if kid and kid.kind != "pair"][-2:]
    if len(operands) < 2:
        return []
    if name in _EQUALS:
        return _equal(module, *operands)
    if name in _HOLDS:
        return _containing(module, *operands)
    return _matching(module, operands) if name in _MATCHES else []


def _equal(module: Module, left: Node, right: Node) -> list[_Way]:
    if right.kind == "op" and right.value in ("|", "or"):
        return [way for kid in right.kids for way in _equal(module, left, kid)]
    items = module.resolve(left)
    if _is_a_class_of_numbers(items, constant(module, right)):
        return []
    if any(side.kind == "op" and side.value == "typeof" for side in (items, right)):
        return []  # the name of a type is no value of the input
    if items.kind == right.kind == "seq" and len(items.kids) == len(right.kids) > 0:
        return _all_of(_equal(module, a, b) or [()] for a, b in zip(items.kids, right.kids, strict=True))
    if right.kind == "seq" and any(kid.value == "_" for kid in right.kids):  # a pattern with gaps
        return _all_of(_equal(module, item_of(left, at), kid) or [()] for at, kid in enumerate(right.kids))
    one, other = constant(module, left), constant(module, right)
    if (one is UNKNOWN) == (other is UNKNOWN):
        return []
    return [(Pin(left, other) if one is UNKNOWN else Pin(right, one),)]


def _is_a_class_of_numbers(subject: Node, value: Any) -> bool:
    """A remainder or a mask is compared, as in `n % 100 == 11`, so endlessly many inputs take the branch."""
    return subject.kind == "op" and subject.value in ("%", "&") and particularity(value) < 2


def _all_of(parts: Iterable[list[_Way]]) -> list[_Way]:
    """The ways in which several conditions hold at once."""
    return [sum(ways, ()) for ways in islice(product(*parts), _MAX_WAYS)]


def _containing(module: Module, owner: Node, item: Node) -> list[_Way]:
    held, sought = constant(module, owner), constant(module, item)
    if isinstance(held, tuple) and not isinstance(held, Pairs) and sought is UNKNOWN:
        subject = module.resolve(item)
        return [(Pin(item, value),) for value in held[:_MAX_WAYS] if not _is_a_class_of_numbers(subject, value)]
    return [(Pin(owner, sought, whole=False),)] if held is UNKNOWN and sought is not UNKNOWN else []


def _matching(module: Module, operands: list[Node]) -> list[_Way]:
    for subject, pattern in (operands, operands[::-1]):
        pattern = module.resolve(pattern)
        is_regex = pattern.kind == "call" and pattern.value.lower() in ("regex", "compile", "mustcompile")
        text = constant(module, pattern.kids[1] if is_regex and len(pattern.kids) > 1 else pattern)
        if isinstance(text, str) and not isinstance(text, Symbol):
            if is_regex or text.startswith("^") or "\\" in text:
                if re.search(r"[*+?|\[{]|\\\w", re.sub(r"\\\W", "", text)):
                    return []  # a true pattern, not a text in disguise
                text = re.sub(r"\\(.)", r"\1", text.removeprefix("^").removesuffix("$"))
            return [(Pin(subject, text, whole=False),)]
    return []
