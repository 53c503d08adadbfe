"""One edit to one file: whether another version of the file still has it, and making it there again."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher, get_close_matches
from typing import NamedTuple

_MOST_COMPARED = 200  # lines on each side, in the search for lines that were only reworded


def lines_of(data: bytes | None) -> set[bytes]:
    return set(filter(None, map(bytes.strip, (data or b"").splitlines())))


def is_text(data: bytes | None) -> bool:
    return b"\0" not in (data or b"")


class Merged(NamedTuple):
    data: bytes | None
    is_clean: bool  # or else both sides changed the same lines


class _Hunk(NamedTuple):
    """It replaces the old lines from `start` up to `end`."""

    start: int
    end: int
    lines: list[bytes]
    is_the_edits: bool


class Edit(NamedTuple):
    """None stands for no file."""

    old: bytes | None
    new: bytes | None

    @property
    def added(self) -> set[bytes]:
        return lines_of(self.new) - lines_of(self.old)

    @property
    def removed(self) -> set[bytes]:
        return lines_of(self.old) - lines_of(self.new)

    @property
    def is_of_text(self) -> bool:
        return is_text(self.old) and is_text(self.new)

    @property
    def only_rewords(self) -> bool:
        """Whether each line that it adds is much like one that it removes."""
        added, removed = sorted(_telling(self.added)), sorted(_telling(self.removed))
        is_small_text = self.is_of_text and max(len(added), len(removed)) <= _MOST_COMPARED
        return self.old is not None and is_small_text and all(get_close_matches(line, removed) for line in added)

    def outermost_lines(self) -> list[str]:
        """Of those that it adds, the least indented."""
        added = self.added
        lines = [line for line in _split(self.new) if line.strip() in added and _telling({line})]
        depths = [len(line) - len(line.lstrip()) for line in lines]
        least = min(depths, default=0)
        return [line.decode(errors="replace") for line, depth in zip(lines, depths, strict=True) if depth == least]

    def is_in(self, version: bytes | None) -> bool:
        if version == self.new:
            return True
        if version is None or self.new is None or not self.is_of_text:
            return False
        if self.added:
            return self.added <= lines_of(version)
        return self.made_in(version).data == version

    def was_discarded_by(self, version: bytes | None) -> bool:
        """Whether that version went back behind the edit, or put something else in its place.

        To keep a part of it, or to reword it, is to work on it. Doubt falls on the side of that.
        """
        if version == self.new:
            return False
        if version == self.old or not lines_of(version):
            return True
        if not (self.is_of_text and is_text(version)) or self._lives_on_in(version):
            return False
        old_lines_are_back = 2 * len(self.removed & lines_of(version)) > len(self.removed)
        return old_lines_are_back or self.old is None or self.made_in(version).data != version

    def _lives_on_in(self, version: bytes | None) -> bool:
        added, written_since = (_telling(lines) for lines in (self.added, lines_of(version) - lines_of(self.old)))
        if not added:
            return self.is_in(version)
        others = sorted(written_since - added)[:_MOST_COMPARED]
        reworded = [line for line in sorted(added - written_since)[:_MOST_COMPARED] if get_close_matches(line, others)]
        return 4 * (len(added & written_since) + len(reworded)) > len(added)

    def made_in(self, version: bytes | None, *, mark: bool = False) -> Merged:
        """Where the two collide, the version's lines stay. With `mark` both do, between git's conflict markers.

        Git's own merge will not do: it takes edits to neighbouring lines for a conflict.
        """
        if version in (self.old, self.new) or not lines_of(version):
            return Merged(self.new, True)
        if self.new is None or not (self.is_of_text and is_text(version)):
            return Merged(self.new if mark else version, False)
        old = _split(self.old)
        hunks = sorted([*_hunks(old, _split(version), False), *_hunks(old, _split(self.new), True)])
        lines: list[bytes] = []
        is_clean, position = True, 0
        for group in _overlapping(hunks):
            settled = _settled(old, group)
            lines += old[position : group[0].start]
            lines += _colliding(old, group, mark) if settled is None else settled
            is_clean &= settled is not None
            position = max(hunk.end for hunk in group)
        return Merged(_joined([*lines, *old[position:]]), is_clean)


def _telling(lines: set[bytes]) -> set[str]:
    """A line such as `}` is nobody's."""
    texts = (line.decode(errors="replace") for line in lines)
    return {text for text in texts if re.search(r"\w", text)}


def _split(data: bytes | None) -> list[bytes]:
    return (data or b"").splitlines(keepends=True)


def _joined(lines: list[bytes]) -> bytes:
    """A last line that had no line end may not be the last any more."""
    return b"".join([*(line if line.endswith((b"\n", b"\r")) else line + b"\n" for line in lines[:-1]), *lines[-1:]])


def _hunks(old: list[bytes], new: list[bytes], is_the_edits: bool) -> list[_Hunk]:
    before, after = ([line.rstrip(b"\r\n") for line in side] for side in (old, new))
    steps = SequenceMatcher(None, before, after).get_opcodes()
    return [_Hunk(start, end, new[low:high], is_the_edits) for kind, start, end, low, high in steps if kind != "equal"]


def _overlapping(hunks: list[_Hunk]) -> Iterator[list[_Hunk]]:
    group: list[_Hunk] = []
    for hunk in hunks:
        belongs = any(hunk.start < each.end or (hunk.start, hunk.end) == (each.start, each.end) for each in group)
        if group and not belongs:
            yield group
            group = []
        group.append(hunk)
    if group:
        yield group


def _sides(old: list[bytes], group: list[_Hunk]) -> Iterator[list[bytes]]:
    """What the version, and then the edit, make of the lines that this group spans."""
    for is_the_edits in (False, True):
        lines, position = [], group[0].start
        for hunk in group:
            if hunk.is_the_edits == is_the_edits:
                lines += [*old[position : hunk.start], *hunk.lines]
                position = hunk.end
        yield [*lines, *old[position : max(hunk.end for hunk in group)]]


def _settled(old: list[bytes], group: list[_Hunk]) -> list[bytes] | None:
    """None if its hunks collide."""
    if len(group) == 1:
        return group[0].lines
    in_the_version, in_the_edit = _sides(old, group)
    if in_the_version == in_the_edit:
        return in_the_version
    both_only_insert = all(hunk.start == hunk.end for hunk in group)
    if not both_only_insert:
        return None
    if set(in_the_version) <= set(in_the_edit):
        return in_the_edit
    if set(in_the_edit) <= set(in_the_version):
        return in_the_version
    return [*in_the_edit, *in_the_version] if old else None  # two files of one name are not two parts of one


def _colliding(old: list[bytes], group: list[_Hunk], mark: bool) -> list[bytes]:
    in_the_version, in_the_edit = _sides(old, group)
    if not mark:
        return in_the_version
    return [b"<<<<<<< in the tree\n", *in_the_version, b"=======\n", *in_the_edit, b">>>>>>> yours\n"]
