"""Per-test results from the TAP that a check printed."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from mulligan.core.checks import Outcome
from mulligan.core.text import counted
from mulligan.evidence.reports import Case, Report
from mulligan.evidence.tap import Document, Point, TapReader

_MOST_FRAMES = 8
_PLACE = re.compile(r"(?:([\w.<>]+) \()?(?:file://)?([\w./@+-]+\.\w{1,5})(?::|,? line )(\d{1,9})")
_YAML_KEY = re.compile(r"( *)(\w+):")
_KEYS_THAT_VARY = ("stack", "at", "source", "location", "duration_ms")
# How bats, node-tap and Test::More report a crash, under a name that is gone once it is fixed.
_CRASH_NAMES = re.compile(r"(setup|teardown)_(file|suite)( failed)?|bats-gather-tests|No tests run for subtest .*")
_CRASH_NOTE = "tapCaught:"


def tap_report(reader: TapReader, root: Path) -> Report | None:
    """None if the output held no TAP."""
    documents = [document for document in reader.documents if document.is_tap]
    if not documents:
        return None
    results = _Results(root, reader.perl_notes)
    for document in reader.documents:
        if document.is_tap:
            results.add_document(document)
        elif document.file and results.is_file(document.file):  # prove started it, and it printed nothing
            results.add_crash(document.file)
    return results.report


class _Results:
    def __init__(self, root: Path, perl_notes: dict[str, list[str]]) -> None:
        self.report = Report("tap")
        self._root = root
        self._perl_notes = perl_notes
        self._seen: Counter[str] = Counter()

    def is_file(self, path: str) -> bool:
        return "node_modules" not in path and not path.startswith(("/", "..")) and os.path.isfile(self._root / path)

    def add_crash(self, file: str) -> None:
        self.report.add(Case(id=file, file=file, message=f"{file} ended before its first test", unloadable=True))

    def add_document(self, document: Document) -> None:
        points = list(_tape_tests(document)) if _is_tapes(document) else document.points
        for position, point in enumerate(points, 1):
            names_a_file = not document.file and self.is_file(point.name)  # as node-tap's outermost tests do
            if names_a_file:
                self._add(point, point.name, (), excused=False)
            else:
                self._add(point, document.file, (point.name or f"test {position}",), excused=False)
        if problem := _problem(document):
            self.report.problems.append(problem)

    def _add(self, point: Point, file: str, titles: Sequence[str], *, excused: bool) -> None:
        test = "::".join(part for part in (file, " > ".join(titles)) if part)
        self._seen[test] += 1
        if self._seen[test] > 1:
            test += f" #{self._seen[test]}"
        excused = excused or point.excused
        outcome: Outcome = "skipped" if excused else "passed" if point.ok else "failed"
        case = Case(id=test, outcome=outcome, file=file)
        if outcome == "failed":
            self._explain(case, point)
            case.unloadable = not titles or _is_a_crash(point)
        # A file needs a result of its own only for a failure that none of its tests has.
        is_told_by_its_tests = not titles and point.subtests and point.ok == all(inner.ok for inner in point.subtests)
        if not is_told_by_its_tests:
            self.report.add(case)
        for position, inner in enumerate(point.subtests, 1):
            self._add(inner, file, (*titles, inner.name or f"test {position}"), excused=excused)

    def _explain(self, case: Case, point: Point) -> None:
        outermost = point
        while failed := next((inner for inner in point.subtests if not inner.ok and not inner.excused), None):
            point = failed
        notes = point.notes or self._perl_notes.get(point.name, [])
        name_says_why = point is not outermost or _is_a_crash(point) or not notes
        heading = [point.name or "not ok"] if name_says_why else []
        case.message = "\n".join([*heading, *_steady(notes)])
        places = [
            (path.removeprefix(f"{self._root}/").removeprefix("./"), line, name)
            for name, path, line in _PLACE.findall("\n".join(notes))
        ]
        own = {(path, int(line)): name for path, line, name in reversed(places) if self.is_file(path)}
        if own:
            case.path, case.line = next((path, int(line)) for path, line, _ in places if (path, int(line)) in own)
            frames = [f"{path}:{line} in {name or '<anonymous>'}" for (path, line), name in own.items()]
            case.frames = tuple(frames[-_MOST_FRAMES:])


def _is_a_crash(point: Point) -> bool:
    return bool(_CRASH_NAMES.fullmatch(point.name)) or any(note.startswith(_CRASH_NOTE) for note in point.notes)


def _steady(notes: Sequence[str]) -> Iterator[str]:
    """Without the parts of a YAML block that say where or how long, and not what."""
    key, margin = "", None
    for note in notes:
        found = _YAML_KEY.match(note)
        if found and margin in (None, found[1]):
            margin, key = found[1], found[2]
        if key not in _KEYS_THAT_VARY:
            yield note.removeprefix(margin or "")


def _is_tapes(document: Document) -> bool:
    """tape names each test in a comment, and prints a point for each assertion."""
    first = document.comments[0] if document.comments else None
    begins_with_a_name = first is not None and first[0] == 0 and not first[1].startswith("Subtest")
    return begins_with_a_name and not document.has_dashes


def _tape_tests(document: Document) -> Iterator[Point]:
    """A point for each test. Its assertions would make poor ids: their number and words change with the outcome."""
    ends = [start for start, _ in document.comments[1:]] + [len(document.points)]
    for index, ((start, title), end) in enumerate(zip(document.comments, ends, strict=True), 1):
        assertions = document.points[start:end]
        name = re.sub(r"^(SKIP|TODO) ", "", title)
        failed = next((point for point in assertions if not point.ok and not point.excused), None)
        was_running_at_the_end = index == len(ends) and document.planned is None
        if failed:
            yield Point(name, index, ok=False, excused=False, notes=[failed.name, *failed.notes])
        elif was_running_at_the_end:
            yield Point(name, index, ok=False, excused=False, notes=["the process ended while this test was running"])
        elif assertions or name != title:
            yield Point(name, index, ok=True, excused=all(point.excused for point in assertions))


def _problem(document: Document) -> str:
    """Why its results may not be all. Stopping after a failure is fine."""
    of = f"the TAP output of {document.file}" if document.file else "the TAP output"
    has_failed = any(not point.ok and not point.excused for point in document.points)
    if document.bailed_out:
        return "" if has_failed else f"{of} ended early: {document.bailed_out}"
    if document.planned is None:
        return f"{of} ended before its report was complete"
    if document.planned != len(document.points) and not has_failed:
        return f"{of} planned {counted(document.planned, 'test')} and has {len(document.points)}"
    return ""
