"""How a language's checkers are told to look away."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

NO_RULE_NAMED = r"\s*(\*/|--.*|#.*|//.*)?$"  # the rest of a suppression that holds for every rule


class Suppressions(NamedTuple):
    """The comments and attributes that switch a checker off."""

    words: tuple[str, ...]  # each holds one of these
    of_a_file: str  # or of a region, up to a closing one
    of_a_line: str  # for every rule
    carriers: tuple[str, ...] = ()  # the kinds of node, besides comments
    starts_new_files: tuple[str, ...] = ()  # those that templates and generators write
    holds_in_its_block: bool = False  # as opposed to the rest of the file
    # Whether one that is meant for a line covers the file by where it stands: its text, the lines, and its number.
    covers_file: Callable[[str, Sequence[str], int], bool] = lambda words, lines, line: False


def code_after(lines: Sequence[str], line: int) -> str:
    """What a suppression on this line stands before."""
    return next((text for text in lines[line:] if text.strip() and not text.lstrip().startswith(("@", "["))), "")


def is_on_a_class(words: str, lines: Sequence[str], line: int) -> bool:
    is_on_the_assembly = re.search(r"\[\s*assembly\b", lines[line - 1])
    return bool(is_on_the_assembly or re.match(r" {0,4}(\w+ )*class ", code_after(lines, line)))
