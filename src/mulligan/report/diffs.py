"""A patch as a report shows it: by file, redacted, and bounded."""

import codecs
import re
from typing import NamedTuple

from mulligan.core.text import clip, counted, plain
from mulligan.redact import MASK, redact
from mulligan.report.safe import safe

_MOST_FILES = 40
_MOST_IN_A_STAT = 15
_MOST_LINES = 400  # of one file
_LONGEST_LINE = 500
_ROOM = 60_000  # characters, for one attempt
_MARGIN = 200  # lines read past the cut, so that a secret which spans it is still recognised


class File(NamedTuple):
    path: str
    change: str  # added, deleted, binary, or empty for an edit
    added: int
    removed: int
    lines: tuple[str, ...]  # its hunks
    hidden: int  # lines left out


class Diff(NamedTuple):
    files: tuple[File, ...]
    hidden: int  # files left out
    caption: str  # what it is the difference between

    @property
    def text(self) -> str:
        lines = []
        for file in self.files:
            lines += [f"diff {file.path}{f' ({file.change})' if file.change else ''}", *file.lines]
            lines += [f"... {counted(file.hidden, 'more line')}"] if file.hidden else []
        return "\n".join([*lines, *([f"... {counted(self.hidden, 'more file')}"] if self.hidden else [])])


def read_patch(patch: bytes, caption: str, first: frozenset[str] = frozenset()) -> Diff:
    """The files in `first` lead, so that a flood of other changes cannot push them out."""
    named = sorted(((_path(section), section) for section in _sections(patch)), key=lambda pair: pair[0] not in first)
    files, room = [], _ROOM
    for path, section in named[:_MOST_FILES]:
        files.append(_file(path, section, min(room, _ROOM // 3)))
        room -= sum(map(len, files[-1].lines))
    return Diff(tuple(files), len(named) - len(files), caption)


def stat_of(patch: bytes) -> list[str]:
    """A line for each of the first files, and one that sums up all. None if the patch is empty."""
    files = [_file(_path(section), section, room=0) for section in _sections(patch)]
    if not files:
        return []
    width = max(len(file.path) for file in files[:_MOST_IN_A_STAT])
    lines = [f"{file.path:{width}}  +{file.added} -{file.removed}  {file.change}".rstrip() for file in files]
    more = [f"and {len(files) - _MOST_IN_A_STAT} more"] if len(files) > _MOST_IN_A_STAT else []
    added, removed = sum(file.added for file in files), sum(file.removed for file in files)
    total = [f"{counted(len(files), 'file')}, +{added} -{removed}"] if len(files) > 1 else []
    return [*lines[:_MOST_IN_A_STAT], *more, *total]


def _sections(patch: bytes) -> list[str]:
    return re.split(r"\n(?=diff --git )", patch.decode(errors="replace").removesuffix("\n")) if patch else []


def _path(section: str) -> str:
    """The patches hold no renames, so the header gives one name twice."""
    names = section.partition("\n")[0].removeprefix("diff --git ")
    name = names[: len(names) // 2]
    if len(name) > 1 and name[0] == name[-1] == '"':
        name = codecs.escape_decode(name[1:-1].encode())[0].decode(errors="replace")
    return name[2:]


def _file(path: str, section: str, room: int) -> File:
    head, mark, hunks = section.partition("\n@@")
    kinds = {"\nGIT binary patch": "binary", "\nBinary files": "binary", "\nnew file": "added", "\ndeleted": "deleted"}
    change = next((kind for sign, kind in kinds.items() if sign in head), "")
    lines = f"@@{hunks}".split("\n") if mark else re.findall(r"(?m)^(?:old|new) mode .*", head)
    shown = []
    for line in _redacted(lines[: _MOST_LINES + _MARGIN] if room > 0 else [])[:_MOST_LINES]:
        shown.append(clip(line, _LONGEST_LINE))
        if (room := room - len(shown[-1])) <= 0:
            break
    name = " ".join(safe(path).splitlines())
    return File(name, change, hunks.count("\n+"), hunks.count("\n-"), tuple(shown), len(lines) - len(shown))


def _redacted(lines: list[str]) -> list[str]:
    """A secret of several lines is broken up by the signs in the margin, so it is looked for without them."""
    lines = [plain(line) for line in lines]
    bodies = [line[1:] for line in lines]
    whole = redact("\n".join(bodies)).split("\n")
    if len(whole) == len(lines):
        return [line[:1] + body for line, body in zip(lines, whole, strict=True)]
    kept = set(whole)
    return [line[:1] + (body if (body := redact(line[1:])) in kept else MASK) for line in lines]
