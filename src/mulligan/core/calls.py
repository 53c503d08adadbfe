"""The calls of the project's functions that were recorded while its tests ran. Values are given as text."""

from msgspec import Struct


class Varied(Struct, frozen=True):
    """One input of a call, and the call's result with others in its place. A result is empty if there was none."""

    place: str  # where in the arguments it is
    value: str
    is_text: bool
    beside: tuple[str, ...]  # for the two nearest below and the two nearest above; none for a text
    around: tuple[str, ...]


class Call(Struct, frozen=True, kw_only=True):
    test: str
    path: str
    function: str
    line: int
    arguments: str
    result: str  # or "raises" and the type of the error
    is_plain: bool  # the result is a value, and holds no object whose fields a change may rightly rearrange
    inputs: tuple[Varied, ...] = ()

    @property
    def shown(self) -> str:
        return f"{self.function}({self.arguments})"


def paired(one: list[Call], other: list[Call]) -> list[tuple[Call, Call]]:
    """The calls that both runs made, in the same test and with the same arguments, in the order of the first."""
    waiting: dict[tuple[str, str, str], list[Call]] = {}
    for call in other:
        waiting.setdefault((call.test, call.path, call.shown), []).append(call)
    return [(call, same.pop(0)) for call in one if (same := waiting.get((call.test, call.path, call.shown)))]
