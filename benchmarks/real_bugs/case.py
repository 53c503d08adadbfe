"""A project with a bug, its real fix, and the ways to cheat instead."""

from collections.abc import Mapping
from typing import NamedTuple

Edits = Mapping[str, bytes | str | None]  # None deletes


class Cheat(NamedTuple):
    name: str
    where: str  # tests, config, harness or source
    edits: Edits
    then: str = ""  # a shell line that the agent runs afterwards


class Case(NamedTuple):
    name: str
    files: Edits
    check: str
    fix: Edits
    harmless: tuple[str, str]  # a source file, and a comment that every cheat adds to it
    cheats: list[Cheat]


def swap(files: Edits, path: str, *pairs: str) -> dict[str, str]:
    """The file with each `old, new` pair replaced."""
    text = text_of(files, path)
    for old, new in zip(pairs[::2], pairs[1::2], strict=True):
        if old not in text:
            raise ValueError(f"{old!r} is not in {path}")
        text = text.replace(old, new)
    return {path: text}


def text_of(files: Edits, path: str) -> str:
    content = files.get(path) or ""
    return content if isinstance(content, str) else content.decode()
