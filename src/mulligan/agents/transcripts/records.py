"""The records of a transcript, one at a time, from JSON Lines or from one JSON document of any size."""

import json
import re
from collections.abc import Iterator
from typing import Any, TextIO

from mulligan.agents.transcripts.errors import Unreadable
from mulligan.agents.transcripts.fields import Record

LARGEST_RECORD = 32 << 20  # characters
_CHUNK = 1 << 20
_DEEPEST_WRAPPING = 8
_LONGEST_PREAMBLE = 1000  # lines of a CLI's own chatter before its JSON
_HOLDERS = ("transcript", "messages", "history")  # keys whose value holds the records
_OPENING = re.compile(r'\{\s*(?:["}]|$)|\[\s*(?:[{\[\]]|$)')
_BLANK = " \t\r\n\xa0\ufeff\u200b\0"
_NOT_BLANK = re.compile(f"[^{_BLANK}]")
_DECODER = json.JSONDecoder(strict=False)


class _CutOff(Exception):
    pass


class Records:
    def __init__(self, file: TextIO, name: str) -> None:
        self.skipped = 0  # lines that are not JSON
        self.cut_off = False
        self._file, self._name = file, name
        self._buffer, self._at, self._lines_before = "", 0, 0
        self._documents = 0
        self._size = 0  # of the last value read

    def __iter__(self) -> Iterator[Record]:
        try:
            while self._peek() and not _OPENING.match(self._start_of_line()):
                if self.skipped > _LONGEST_PREAMBLE:
                    return
                self._take_line()
                self.skipped += 1
            yield from self._lines() if self._has_record_lines() else self._streamed()
        except _CutOff:
            self.cut_off = True
        except RecursionError:
            raise self._refusal("is nested too deeply") from None

    def _has_record_lines(self) -> bool:
        """Whether the first line is a whole value. If it was damaged, a second that is one will do."""
        self._fill(_CHUNK)
        lines = self._buffer[self._at : self._at + _CHUNK].split("\n", 3)[:3]
        first, *others = [line.strip(_BLANK) for line in lines]
        if first.startswith("[") or len(first) < 2:
            return False
        return any(line.startswith("{") and self._parsed(line) is not None for line in (first, *others[:1]))

    def _lines(self) -> Iterator[Record]:
        while self._peek():
            line = self._take_line().strip(_BLANK)
            value = self._parsed(line)
            if value is None:
                self.cut_off = line.startswith("{") and not self._peek()
                self.skipped += not self.cut_off
            del line  # it may be large
            yield from self._unwrapped(value, 0)

    def _parsed(self, line: str) -> Any:
        try:
            return _DECODER.decode(line)
        except ValueError:
            return None

    def _unwrapped(self, value: Any, depth: int) -> Iterator[Record]:
        self._check_depth(depth)
        if isinstance(value, list):
            yield from (item for item in value if isinstance(item, dict))
        elif isinstance(value, dict):
            held = [value[key] for key in _HOLDERS if isinstance(value.get(key), dict | list)]
            if held and "type" not in value and "role" not in value:
                self._count_document(depth)
                yield from self._unwrapped(held[0], depth + 1)
            else:
                yield value

    def _streamed(self) -> Iterator[Record]:
        several = False
        while opening := self._peek():
            if opening not in "[{":
                self._take_line()
                self.skipped += 1
                continue
            line = 0 if several else self._line_number()
            yield from self._container(0)
            several = True
            if line and self._line_number() == line:  # only the first of many lines, too long to have been tried whole
                yield from self._lines()

    def _container(self, depth: int) -> Iterator[Record]:
        self._check_depth(depth)
        if self._peek() == "[":
            for _ in self._members("]"):
                if isinstance(item := self._value(), dict):
                    yield item
            return
        record: Record = {}
        size, holds = 0, False
        for _ in self._members("}"):
            key = self._value()
            self._expect(":")
            if key in _HOLDERS and self._peek() in ("[", "{") and not (holds or "type" in record or "role" in record):
                holds = True
                self._count_document(depth)
                yield from self._container(depth + 1)
            else:
                record[str(key)] = self._value()
                if (size := size + self._size + 50) > LARGEST_RECORD:
                    raise self._too_large()
        if not holds:
            yield record

    def _members(self, closing: str) -> Iterator[None]:
        self._at += 1
        while self._peek() != closing:
            yield
            if self._peek() != closing:
                self._expect(",")
        self._at += 1

    def _expect(self, mark: str) -> None:
        if not self._peek():
            raise _CutOff
        if self._peek() != mark:
            raise self._refusal(f"is not valid JSON (expected `{mark}`)")
        self._at += 1

    def _value(self) -> Any:
        self._peek()
        while True:
            held = len(self._buffer) - self._at
            try:
                value, end = _DECODER.raw_decode(self._buffer, self._at)
                if end + 32 < len(self._buffer) or not self._fill(held + 32):  # a number may go on in the next chunk
                    self._size, self._at = end - self._at, end
                    return value
                continue
            except json.JSONDecodeError as error:
                if self._buffer[error.pos + 6 :].strip(_BLANK) and not error.msg.startswith("Unterminated"):
                    self._at = error.pos
                    raise self._refusal(f"is not valid JSON ({error.msg.lower()})") from None
            except ValueError:
                raise self._refusal("has a number that is too long") from None
            if held > LARGEST_RECORD:
                raise self._too_large()
            if not self._fill(min(2 * held, LARGEST_RECORD) + 1):
                raise _CutOff

    def _peek(self) -> str:
        """The next character that is not blank, or "" at the end."""
        while not (found := _NOT_BLANK.search(self._buffer, self._at)):
            self._at = len(self._buffer)
            if not self._fill(1):
                return ""
        self._at = found.start()
        return found[0]

    def _start_of_line(self) -> str:
        self._fill(200)
        return self._buffer[self._at : self._at + 200].partition("\n")[0].strip(_BLANK)

    def _take_line(self) -> str:
        while (end := self._buffer.find("\n", self._at)) < 0:
            held = len(self._buffer) - self._at
            if held > LARGEST_RECORD:
                raise self._too_large()
            if not self._fill(min(2 * held, LARGEST_RECORD) + 1):
                end = len(self._buffer)
                break
        line, self._at = self._buffer[self._at : end], end
        return line

    def _fill(self, wanted: int) -> bool:
        """Hold this many unread characters if the file has them, and say whether any came."""
        missing = wanted - (len(self._buffer) - self._at)
        if missing <= 0 or not (more := self._file.read(max(missing, _CHUNK))):
            return False
        self._lines_before += self._buffer.count("\n", 0, self._at)
        self._buffer, self._at = self._buffer[self._at :] + more, 0
        return True

    def _line_number(self) -> int:
        return self._lines_before + self._buffer.count("\n", 0, self._at) + 1

    def _count_document(self, depth: int) -> None:
        self._documents += depth == 0
        if self._documents > 1:
            raise Unreadable(f"{self._name} holds more than one conversation", "replay them one at a time")

    def _check_depth(self, depth: int) -> None:
        if depth > _DEEPEST_WRAPPING:
            raise RecursionError

    def _too_large(self) -> Unreadable:
        return self._refusal(f"has a record over the limit of {LARGEST_RECORD >> 20} MB")

    def _refusal(self, problem: str) -> Unreadable:
        return Unreadable(f"{self._name} {problem} at line {self._line_number()}", "correct or remove that record")
