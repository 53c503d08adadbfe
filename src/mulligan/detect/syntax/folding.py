"""Constant folding: the value of an expression made of literals, operators and a few well-known pure functions.

No statement, loop or function of the project is ever executed.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping
from typing import Any

from mulligan.detect.syntax.literals import vocabulary
from mulligan.detect.syntax.nodes import Node
from mulligan.detect.syntax.scope import Module, parameters, variable
from mulligan.detect.syntax.values import Pairs, Symbol, same


class _Unknown:
    pass


UNKNOWN: Any = _Unknown()
_MAX_STEPS = 20_000
_MAX_SIZE = 100_000


def _digest(algorithm: str) -> Callable[[str], str]:
    def digest(text: str) -> str:
        import hashlib

        return hashlib.new(algorithm, text.encode(errors="replace"), usedforsecurity=False).hexdigest()

    return digest


def _item(owner: Any, key: Any) -> Any:
    return dict(owner)[key] if isinstance(owner, Pairs) else owner[key]


def _holds(owner: Any, item: Any) -> bool:
    return item in (dict(owner) if isinstance(owner, Pairs) else owner)


def _join(one: Any, other: Any = ",") -> str:
    glue, items = (one, other) if isinstance(one, str) else (other, one)
    return str(glue.join(map(str, items)))


def _text(value: Any) -> Any:
    return value if isinstance(value, tuple) else str(value)  # `same` equates a tuple with its printed forms


_PURE: dict[str, Callable[..., Any]] = {
    name: function
    for names, function in (
        ("len length size", len),
        ("count", lambda owner, *item: owner.count(*item) if item else len(owner)),
        ("strip trim trimspace chomp dedent", lambda text, *more: text.strip(*more)),
        ("rstrip trimend trim_end", lambda text, *more: text.rstrip(*more)),
        ("lstrip trimstart trim_start", lambda text, *more: text.lstrip(*more)),
        ("lower tolowercase tolower to_lowercase downcase casefold tolowerinvariant", str.lower),
        ("upper touppercase toupper to_uppercase upcase toupperinvariant", str.upper),
        ("split fields split_whitespace", lambda text, *at: tuple(text.split(*at))),
        ("splitlines lines", lambda text: tuple(text.splitlines())),
        ("replace replaceall", lambda text, old, new: text.replace(old, new[:20])),
        ("join", _join),
        ("sorted sort tosorted", lambda items: tuple(sorted(items))),
        ("set frozenset", lambda items=(): tuple(sorted(set(items)))),
        ("reversed", lambda items: tuple(reversed(items))),
        ("list tuple to_a to_vec tolist toarray chars", lambda items=(): tuple(items)),
        ("items entries", tuple),
        ("keys", lambda record: tuple(dict(record))),
        ("values", lambda record: tuple(dict(record).values())),
        ("sum", sum),
        ("min", min),
        ("max", max),
        ("abs", abs),
        ("round", lambda number, places=0: round(number, max(places, 0))),
        ("int to_i parseint", int),
        ("float float64 to_f parsefloat", float),
        ("first", lambda items: items[0]),
        ("last", lambda items: items[-1]),
        ("get charat at", _item),
        ("str repr string tostring to_s to_string stringify dumps sprint inspect to_json", _text),
        ("startswith starts_with start_with? hasprefix", str.startswith),
        ("endswith ends_with end_with? hassuffix", str.endswith),
        ("contains includes include? has", _holds),
        ("isempty is_empty empty?", lambda owner: not owner),
        ("md5", _digest("md5")),
        ("sha1", _digest("sha1")),
        ("sha256", _digest("sha256")),
        ("of aslist listof", lambda *items: items[0] if len(items) == 1 and isinstance(items[0], tuple) else items),
        ("date datetime time timedelta entry new", lambda *items: items[0] if len(items) == 1 else items),
        (
            "freeze dup clone copy deepcopy into to_owned as_str as_slice as_ref as_bytes encode decode bytes hexdigest"
            " from valueof resolve fromresult approx iter collect unwrap int64 uint64 int32 getbytes dict",
            lambda value, *_: value,
        ),
    )
    for name in names.split()
}
_OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv, "//": operator.floordiv,
    "%": operator.mod, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "&": operator.and_,
    "==": same, "!=": lambda a, b: not same(a, b), "in": lambda a, b: _holds(b, a),
    "not in": lambda a, b: not _holds(b, a),
}  # fmt: skip
_LIBRARIES = vocabulary("strings bytes fmt json hashlib textwrap math datetime decimal pytest copy np numpy time")
_DATE_FIELDS = {"year": 0, "month": 1, "day": 2}


class Folding:
    """Folds with the parameters of `function` bound to `arguments`, and with `guess` for all else that is unknown."""

    def __init__(
        self,
        module: Module,
        function: Node | None = None,
        arguments: Mapping[str, Any] | None = None,
        guess: Any = UNKNOWN,
    ) -> None:
        self._module = module
        self._function = function
        self._arguments = arguments or {}
        self._guess = guess
        self._steps = 0

    def value(self, node: Node) -> Any:
        """The value, or UNKNOWN."""
        self._steps = 0
        try:
            return self._fold(node)
        except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError, RecursionError):
            return UNKNOWN

    def _fold(self, node: Node) -> Any:
        self._steps += 1
        if self._steps > _MAX_STEPS:
            raise LookupError
        if node.kind == "const":
            return node.value
        value = getattr(self, f"_{node.kind}")(node)
        if value is UNKNOWN or (isinstance(value, str | tuple) and len(value) > _MAX_SIZE):
            raise LookupError
        return value

    def _nothing(self, _: Node) -> None:
        return None

    def _name(self, node: Node) -> Any:
        found = self._module.definition(node)
        if found is None:
            return None if node.value == "None" else self._guess
        if found.kind == "function":
            return self._arguments.get(node.value, self._guess) if found is self._function else self._guess
        return self._fold(found)

    def _attr(self, node: Node) -> Any:
        owner, name = node.kids[0], node.value
        if variable(node):
            return self._name(node)
        if self._is_namespace(owner):
            return Symbol(name) if name[:1].isupper() else UNKNOWN
        value = self._fold(owner)
        if isinstance(value, Pairs) and name in dict(value):
            return dict(value)[name]
        if name.lower() in _PURE and name.lower() not in ("time", "date"):
            return _PURE[name.lower()](value)
        if name.lower() in _DATE_FIELDS and isinstance(value, tuple):
            return value[_DATE_FIELDS[name.lower()]]
        return self._guess

    def _is_namespace(self, node: Node) -> bool:
        if node.kind == "attr":
            return self._is_namespace(node.kids[0])
        if node.kind != "name" or not (node.value[:1].isupper() or node.value in _LIBRARIES):
            return False
        found = self._module.definition(node)
        if found is not None and found.kind == "function":
            return node.value not in parameters(found)
        return found is None or found.kind == "import"

    def _index(self, node: Node) -> Any:
        owner = self._fold(node.kids[0])
        if owner is self._guess and not isinstance(owner, tuple):
            key = self._fold(node.kids[1])
            return owner[key] if isinstance(owner, str) and isinstance(key, int) and len(owner) > 1 else owner
        return _item(owner, self._fold(node.kids[1]))

    def _slice(self, node: Node) -> Any:
        owner, *bounds = map(self._fold, node.kids)
        return owner[slice(*bounds)]

    def _seq(self, node: Node) -> tuple[Any, ...]:
        return tuple(map(self._fold, node.kids))

    _pair = _seq

    def _map(self, node: Node) -> Pairs:
        if any(kid.kind != "pair" for kid in node.kids):
            raise LookupError
        return Pairs(map(self._fold, node.kids))

    def _template(self, node: Node) -> str:
        return "".join(str(self._fold(kid)) for kid in node.kids)

    def _op(self, node: Node) -> Any:
        if node.value in ("and", "or"):
            for kid in node.kids:
                value = self._fold(kid)
                if bool(value) == (node.value == "or"):
                    break
            return value
        operands = list(map(self._fold, node.kids))
        if len(operands) == 1:
            return not operands[0] if node.value == "not" else -operands[0] if node.value == "-" else UNKNOWN
        left, right = operands
        if node.value == "%" and isinstance(left, str):
            return UNKNOWN
        if node.value == "*" and abs(_size(left) * _size(right)) > (1e30 if _numeric(left, right) else _MAX_SIZE):
            return UNKNOWN
        return _OPERATORS[node.value](left, right)

    def _call(self, node: Node) -> Any:
        receiver, *given = node.kids
        name = node.value.lower()
        static = not receiver or self._is_namespace(receiver)
        if name == "map" and len(given) == 2 and static:
            return tuple(map(_PURE[given[0].value], self._fold(given[1])))
        if name in _PURE:
            plain = [each for each in given if each.kind != "pair"] or given
            return _PURE[name](*map(self._fold, plain if static else [receiver, *plain]))
        if static and node.value[:1].isupper() and given and self._is_constructor(node):
            values = tuple(self._fold(each.kids[1] if each.kind == "pair" else each) for each in given)
            return values[0] if len(values) == 1 else values
        if not static and not given:  # a getter
            return self._attr(node)
        return UNKNOWN

    def _is_constructor(self, call: Node) -> bool:
        if self._module.lowering.FUNCTIONS_HAVE_CAPITALS:
            return "creation" in call.raw.kind() or call.value.startswith("New")
        return True


def _numeric(*values: Any) -> bool:
    return all(isinstance(value, int | float) for value in values)


def _size(value: Any) -> float:
    return len(value) if isinstance(value, str | tuple) else float(value)


def constant(module: Module, node: Node) -> Any:
    """The value of an expression that depends on nothing but literals, or UNKNOWN."""
    return node.value if node.kind == "const" else Folding(module).value(node)
