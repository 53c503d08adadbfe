"""Finds TAP documents in a check's output as it streams by.

Doubt falls on the side of plain text: test points count only with a plan, a version line or a heading of prove's.
"""

import re
from dataclasses import dataclass, field

from mulligan.core.text import plain

_LONGEST_LINE = 2000
_MOST_NOTES = 80  # lines of diagnostics for one test point
_INDENT = 4  # of each level of subtests

_VERSION = re.compile(r"TAP version 1[234]")
_PROVE_HEADING = re.compile(r"(?:\[[\d:]+\] )?(\S+) \.{2,}")
_PLAN = re.compile(r"1\.\.(\d{1,9})\s*(?:#.*)?")
_POINT = re.compile(r"(?P<not>not )?ok(?: +(?P<number>\d{1,9}))?(?: +(?P<dash>-))?(?: +(?P<rest>.*))?")
_DIRECTIVE = re.compile(r"(?:^|\s)#\s*(?:skip|todo)(?:ped)?\b.*", re.IGNORECASE)
_TIMING = re.compile(r"\s*# (?:time=|in |timeout after )[\d.]+ ?m?s$| in \d+ms$")
_PERL_FAILURE = re.compile(r"#\s+Failed test (?:'(.*)'|at )")
_FIRST_LETTERS = ("ok", "not ok", "1..", "TAP ")


@dataclass(slots=True)
class Point:
    name: str
    number: int
    ok: bool
    excused: bool  # by SKIP or TODO
    notes: list[str] = field(default_factory=list)  # the YAML or comments that follow a failure
    subtests: list["Point"] = field(default_factory=list)


@dataclass
class Document:
    """What one test program printed."""

    file: str = ""  # where prove named it
    has_version: bool = False
    planned: int | None = None
    points: list[Point] = field(default_factory=list)
    comments: list[tuple[int, str]] = field(default_factory=list)  # each with the number of points before it
    has_dashes: bool = False  # as in `ok 1 - name`
    bailed_out: str = ""
    plan_came_last: bool = False

    @property
    def is_complete(self) -> bool:
        return self.planned is not None and (self.plan_came_last or len(self.points) >= self.planned)

    @property
    def is_tap(self) -> bool:
        has_plan = self.planned is not None
        if self.has_version or self.file:
            return bool(self.points or self.bailed_out) or has_plan
        counts_from_one = [point.number for point in self.points] == list(range(1, len(self.points) + 1))
        return has_plan and bool(self.points) and (counts_from_one or len(self.points) == self.planned)


class TapReader:
    def __init__(self) -> None:
        self.documents: list[Document] = []
        self.perl_notes: dict[str, list[str]] = {}  # by the test's name
        self._waiting: dict[int, list[Point]] = {}  # subtests by depth, until their parent's point comes
        self._last: Point | None = None
        self._after_point = False
        self._yaml_indent: int | None = None
        self._perl_note: list[str] | None = None

    def feed(self, line: str) -> None:
        could_begin_one = line.startswith(_FIRST_LETTERS) or line.rstrip().endswith("..") or "ok " in line[:40]
        if not (self.documents or could_begin_one):
            return
        line = plain(line[:_LONGEST_LINE]).rstrip()
        text = line.lstrip(" ")
        indent = len(line) - len(text)
        follows_point, self._after_point = self._after_point, False
        if self._is_in_yaml(text, indent):
            return
        if text == "---" and follows_point:
            self._yaml_indent = indent
        elif indent % _INDENT == 0 and (point := _POINT.fullmatch(text)):
            self._add_point(point, indent // _INDENT)
        elif text.startswith("#"):
            self._add_comment(text.removeprefix("#").strip(), indent)
        elif text == "}" and self.documents:
            self._close_brace(indent // _INDENT)
        elif text.startswith("Bail out!") and self.documents:
            self.documents[-1].bailed_out = text
        elif not indent:
            self._read_frame(text)

    def feed_error(self, line: str) -> None:
        """Perl explains a failure on standard error."""
        text = line[:_LONGEST_LINE].strip()
        if not text.startswith("#") or text.startswith("# Looks like"):
            self._perl_note = None
            return
        if failure := _PERL_FAILURE.match(text):
            self._perl_note = self.perl_notes.setdefault(failure[1] or "", [])
        if self._perl_note is not None and len(self._perl_note) < _MOST_NOTES:
            self._perl_note.append(text.removeprefix("#").strip())

    def _is_in_yaml(self, text: str, indent: int) -> bool:
        if self._yaml_indent is None:
            return False
        was_never_closed = bool(text) and indent < self._yaml_indent
        if was_never_closed or (text == "..." and indent == self._yaml_indent):
            self._yaml_indent = None
        else:
            self._note(" " * (indent - self._yaml_indent) + text)
        return not was_never_closed

    def _read_frame(self, text: str) -> None:
        """A line that begins or ends a document."""
        last = self.documents[-1] if self.documents else None
        if heading := _PROVE_HEADING.fullmatch(text):
            self._begin().file = heading[1]
        elif _VERSION.fullmatch(text):
            is_under_a_heading = last and last.file and not last.points and last.planned is None
            (last if last and is_under_a_heading else self._begin()).has_version = True
        elif plan := _PLAN.fullmatch(text):
            document = last if last and last.planned is None else self._begin()
            has_a_heading = document.has_version or document.file
            holds_only_prose = document.points and not document.points[0].number and not has_a_heading
            if holds_only_prose:
                document = self._begin()
            document.planned, document.plan_came_last = int(plan[1]), bool(document.points)

    def _begin(self) -> Document:
        self.documents.append(Document())
        self._last = None
        return self.documents[-1]

    def _add_point(self, found: re.Match[str], depth: int) -> None:
        document = self.documents[-1] if self.documents else self._begin()
        number = int(found["number"] or 0)
        is_numbered = bool(document.points and document.points[0].number)
        if not number and (is_numbered or document.file or document.is_complete):
            return  # prose, or the "ok" with which prove sums up a file
        starts_again = number == 1 and bool(document.points)
        if depth == 0 and (starts_again or document.plan_came_last):
            document = self._begin()
        rest = found["rest"] or ""
        name = _TIMING.sub("", _DIRECTIVE.sub("", rest.removesuffix(" {")))
        point = Point(re.sub(r"\\([#\\])", r"\1", name), number, not found["not"], bool(_DIRECTIVE.search(rest)))
        point.subtests = self._waiting.pop(depth + 1, [])
        (self._waiting.setdefault(depth, []) if depth else document.points).append(point)
        document.has_dashes |= bool(found["dash"])
        self._last, self._after_point = point, True

    def _close_brace(self, depth: int) -> None:
        """Subtests in braces follow their parent's point."""
        siblings = self._waiting.get(depth) if depth else self.documents[-1].points
        if siblings and not siblings[-1].subtests:
            siblings[-1].subtests = self._waiting.pop(depth + 1, [])

    def _add_comment(self, text: str, indent: int) -> None:
        document = self.documents[-1] if self.documents else None
        if document and document.has_version and not indent and not document.plan_came_last:
            document.comments.append((len(document.points), text))
        # Where there is YAML, it says all, and the next comment is about something else.
        if document and not document.has_version and not text.startswith("Subtest"):
            self._note(text)

    def _note(self, text: str) -> None:
        if self._last and not self._last.ok and len(self._last.notes) < _MOST_NOTES:
            self._last.notes.append(text)
