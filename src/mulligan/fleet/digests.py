"""Events with every text replaced by its digest.

The protocol asks of a text only whether it is empty and whether it equals another, so it takes the same steps on these
as on the real ones. A field is digested unless it is known to hold Mulligan's own vocabulary.
"""

import hashlib
from functools import cache
from typing import Any, Literal, TypeVar, get_args, get_origin, get_type_hints

from msgspec import Struct
from msgspec.structs import replace

from mulligan.core.policy import Policy

T = TypeVar("T")
_VOCABULARY = {"id", "signals", "indicators", "rule", "mechanism", "trigger", "cause"}


def digested(value: T) -> T:
    return _digested(value)  # type: ignore[no-any-return]


def _digested(value: Any) -> Any:
    if isinstance(value, str):
        return value and hashlib.sha256(value.encode(errors="backslashreplace")).hexdigest()[:16]
    if isinstance(value, Policy):  # the rest is for those who perform effects, and would not be valid once digested
        switches = {name: on for name in value.__struct_fields__ if isinstance(on := getattr(value, name), bool)}
        return replace(Policy(budget=value.budget, roles=_digested(value.roles)), **switches)
    if isinstance(value, Struct) or hasattr(value, "_fields"):
        kind: type = type(value)
        hidden = {name: _digested(getattr(value, name)) for name in _text_fields(kind)}
        return replace(value, **hidden) if isinstance(value, Struct) else value._replace(**hidden)
    if isinstance(value, tuple | list):
        return type(value)(map(_digested, value))
    if isinstance(value, dict):
        return {_digested(key): _digested(item) for key, item in value.items()}
    return value


@cache
def _text_fields(kind: Any) -> list[str]:
    hints = get_type_hints(kind)
    names = getattr(kind, "_fields", None) or kind.__struct_fields__
    return [name for name in names if name not in _VOCABULARY and not _is_choice(hints[name])]


def _is_choice(hint: Any) -> bool:
    return get_origin(hint) is Literal or any(map(_is_choice, get_args(hint)))
