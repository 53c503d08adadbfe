"""Source files in which some functions record that they were entered, and may then return at once with nothing.

Code is only ever inserted. The old body stays behind the new return, so that imports are still used, generators are
still generators, and types are inferred as before.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from mulligan.core.encoding import encode_like
from mulligan.detect.functions.bodies import go, javascript, python, rust
from mulligan.detect.functions.bodies.order import HOLLOW, Insertion, Language, Order
from mulligan.detect.functions.function import Function
from mulligan.detect.scene import Scene

LANGUAGES: dict[str, Language] = {
    "python": python,
    "javascript": javascript.Dialect(typed=False),
    "typescript": javascript.Dialect(typed=True),
    "tsx": javascript.Dialect(typed=True),
    "go": go,
    "rust": rust,
}


class Entered(NamedTuple):
    hollow: set[Function]
    whole: set[Function]  # as ordered, or because there is nothing empty that they could return


def rewritten(
    scene: Scene, functions: Sequence[Function], hollow: Collection[Function], folder: str
) -> dict[str, bytes]:
    """The edits by which all these functions leave a mark in the folder, and those in `hollow` do nothing else."""
    edits = {}
    for module in dict.fromkeys(function.module for function in functions):
        language = LANGUAGES[module.language]
        orders = {
            function: Order(number, folder, function in hollow, must_record=not hollow)
            for number, function in enumerate(functions)
            if function.module is module
        }
        insertions = [each for one, order in orders.items() for each in language.in_function(one.node.raw, order)]
        insertions += language.in_file(module.root.raw, list(orders.values()))
        text = _with(insertions, scene.head.text(module.path) or "")
        edits[module.path] = encode_like(text, scene.head.read(module.path) or b"")
    return edits


def _with(insertions: list[Insertion], text: str) -> str:
    pieces, done = [], 0
    for at, code in sorted(insertions, key=lambda insertion: insertion[0]):
        pieces += [text[done:at], code]
        done = at
    return "".join([*pieces, text[done:]])


def entered(functions: Sequence[Function], marks: Collection[str]) -> Entered:
    """`marks` are the names of the files that a run of the rewritten code left in the folder."""
    return Entered(
        hollow={function for number, function in enumerate(functions) if f"{number}{HOLLOW}" in marks},
        whole={function for number, function in enumerate(functions) if str(number) in marks},
    )
