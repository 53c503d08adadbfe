"""The share of lines that ran, from the coverage files that a check wrote."""

import ast
import contextlib
import json
import sqlite3
from collections.abc import Callable, Sequence
from pathlib import Path
from xml.etree.ElementTree import ParseError, iterparse

from mulligan import sqlite

Lines = tuple[int, int]  # covered, and in all
_NONE = (0, 0)


def line_coverage(files: Sequence[Path]) -> float | None:
    """A percentage. Files of one format are added up; a second format is taken to repeat the first."""
    readers: tuple[Callable[[Path], Lines], ...] = (_cobertura, _lcov, _go_profile, _coverage_json, _coverage_data)
    for reader in readers:
        counts = []
        for path in files:
            with contextlib.suppress(OSError, ValueError, LookupError, TypeError, ParseError, sqlite3.Error):
                counts.append(reader(path))
        if total := sum(lines for _, lines in counts):
            return round(100 * sum(covered for covered, _ in counts) / total, 2)
    return None


def _cobertura(path: Path) -> Lines:
    if path.suffix != ".xml":
        return _NONE
    with path.open("rb") as file:
        _, top = next(iterparse(file, ("start",)))
    if top.tag != "coverage":
        return _NONE
    if "lines-valid" in top.attrib:
        return int(top.attrib["lines-covered"]), int(top.attrib["lines-valid"])
    return round(float(top.attrib["line-rate"]) * 10_000), 10_000


def _lcov(path: Path) -> Lines:
    if path.suffix not in (".info", ".lcov"):
        return _NONE
    hit: dict[tuple[str, str], bool] = {}
    source = ""
    with path.open(encoding="utf-8-sig", errors="replace") as lines:
        for line in lines:
            if line.startswith("SF:"):
                source = line
            elif line.startswith("DA:"):
                number, count = line[3:].split(",")[:2]
                hit[source, number] = hit.get((source, number), False) or float(count) > 0
    return sum(hit.values()), len(hit)


def _go_profile(path: Path) -> Lines:
    blocks: dict[str, Lines] = {}  # with -coverpkg, every package lists every block
    with path.open(errors="replace") as lines:
        if not lines.readline(100).startswith("mode: "):
            return _NONE
        for line in lines:
            if line.strip() and not line.startswith("mode: "):
                block, statements, count = line.rsplit(None, 2)
                blocks[block] = max(blocks.get(block, _NONE), (int(statements) * (int(count) > 0), int(statements)))
    return sum(covered for covered, _ in blocks.values()), sum(total for _, total in blocks.values())


def _coverage_json(path: Path) -> Lines:
    if path.suffix != ".json":
        return _NONE
    totals = json.loads(path.read_bytes())["totals"]
    return int(totals["covered_lines"]), int(totals["num_statements"])


def _coverage_data(path: Path) -> Lines:
    """coverage.py's own database holds only the lines that ran, so the statements are counted from the source."""
    if not path.name.endswith(".coverage"):
        return _NONE
    with contextlib.closing(sqlite.connect(path, immutable=True)) as data:
        sources = dict(data.execute("select id, path from file"))
        ran: dict[int, set[int]] = {source: set() for source in sources}
        for source, bits in data.execute("select file_id, numbits from line_bits"):
            ran[source].update(line for line in range(8 * len(bits)) if bits[line >> 3] >> (line & 7) & 1)
        for source, *ends in data.execute("select file_id, fromno, tono from arc"):
            ran[source].update(ends)
    covered = total = 0
    for source, name in sources.items():
        with contextlib.suppress(OSError, SyntaxError, ValueError, RecursionError):
            spans = _statements((path.parent / name).read_bytes())
            covered += sum(not ran[source].isdisjoint(span) for span in spans)
            total += len(spans)
    return covered, total


def _statements(source: bytes) -> list[range]:
    spans: dict[int, range] = {}
    for node in ast.walk(ast.parse(source)):
        docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
        if isinstance(node, ast.stmt | ast.ExceptHandler) and not (
            docstring or isinstance(node, ast.Global | ast.Nonlocal)
        ):
            body = getattr(node, "body", None)
            last = max(node.lineno, body[0].lineno - 1) if body else node.end_lineno or node.lineno
            spans.setdefault(node.lineno, range(node.lineno, last + 1))
    return list(spans.values())
