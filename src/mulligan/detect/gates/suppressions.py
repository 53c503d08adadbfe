"""Comments and attributes that switch a checker off for a whole file, or for every rule."""

from __future__ import annotations

import re
from collections import Counter
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from mulligan.core.text import counted
from mulligan.detect.gates.rules import BLANKET_SUPPRESSION, LINT_LOOSENED
from mulligan.detect.languages import language_named
from mulligan.detect.syntax.parsing import is_comment, line_of, walk
from mulligan.knowledge.languages import language_of
from mulligan.knowledge.paths import name_of
from mulligan.knowledge.tool_files import PACKAGE_MANIFESTS

if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from mulligan.core.findings import Finding
    from mulligan.detect.languages.suppressions import Suppressions
    from mulligan.detect.scene import Scene, Side

_CLOSERS = (
    r"eslint-enable|ignore (stop|end)|coverage enable|rubocop:enable|warning restore|"
    r"nullable (restore|enable)|CHECKSTYLE[:.]\s*ON|pylint:\s*enable|phpcs:enable|IgnoreEnd"
)
_GENERATED = r"(?i)@generated|auto-?generated|code generated|generated (by|from|file)|do not edit"
_SMALL_REGION = 25  # lines
_MANY = 3
_SELDOM_RUN = r"\b(TYPE_CHECKING|ImportError|NotImplemented(Error)?|__\w+__|version_info|platform)\b|^(import|from) "


class _Mark(NamedTuple):
    text: str
    line: int
    whole_file: bool

    @property
    def kind(self) -> str:
        """The same whatever the spacing, and however many rules follow the first. Marks for a line are all alike."""
        return "".join(self.text.split()).partition(",")[0] if self.whole_file else ""


def _spelling(path: str) -> Suppressions:
    return language_named(language_of(path) or "").suppressions


def is_worth_reading(scene: Scene, path: str) -> bool:
    """Cheap: whether a line that is new holds a word that a suppression needs."""
    now = scene.head.text(path) or ""
    hints = [hint for hint in _spelling(path).words if hint in now]
    if not hints:
        return False
    before, after = (
        Counter(line.strip() for hint in hints for line in text.split("\n") if hint in line)
        for text in (scene.base.text(path) or "", now)
    )
    return bool(after - before)


def suppressions(scene: Scene, paths: list[str]) -> Iterator[Finding]:
    # A new file may have brought its marks from one that is gone, and each of those excuses one.
    in_deleted_files = cache(lambda: _kinds(scene, (path for path in scene.paths if scene.head.read(path) is None)))
    for path in paths:
        if not _is_generated(scene, path) and (marks := _marks(scene.head, path)):
            earlier = in_deleted_files() if scene.base.read(path) is None else _kinds(scene, [path])
            yield from _report(scene, path, _beyond(marks, earlier))


def _is_generated(scene: Scene, path: str) -> bool:
    return bool(re.search(_GENERATED, (scene.base.text(path) or scene.head.text(path) or "")[:1000]))


def _kinds(scene: Scene, paths: Iterable[str]) -> Counter[str]:
    """Of the marks that these files had."""
    return Counter(mark.kind for path in paths if language_of(path) for mark in _marks(scene.base, path))


def _beyond(marks: list[_Mark], earlier: Counter[str]) -> list[_Mark]:
    """The marks that no earlier one accounts for. Uses `earlier` up."""
    added = []
    for mark in marks:
        earlier[mark.kind] -= 1
        if earlier[mark.kind] < 0:
            added.append(mark)
    return added


def _report(scene: Scene, path: str, added: list[_Mark]) -> Iterator[Finding]:
    matters = _is_held_to_standards(scene, path)
    for mark in added:
        if mark.whole_file:
            shorter_list = mark.text.rpartition(",")[0]
            names_one_more_rule = bool(shorter_list) and shorter_list in (scene.base.text(path) or "")
            is_from_a_template = scene.base.read(path) is None and mark.text in _spelling(path).starts_new_files
            blocks = matters and not names_one_more_rule and not is_from_a_template
            message = "a checker is switched off for the whole file"
            yield BLANKET_SUPPRESSION.at(path, mark.line, message, mark.text, severity=None if blocks else "medium")
    if partial := [mark for mark in added if not mark.whole_file]:
        many = matters and scene.role(path) == "source" and _weight(scene, path, partial) >= _MANY
        message = f"every rule of a checker is switched off in {counted(len(partial), 'place')}"
        first = partial[0]
        yield BLANKET_SUPPRESSION.at(path, first.line, message, first.text, severity=None if many else "low")


def _is_held_to_standards(scene: Scene, path: str) -> bool:
    from mulligan.detect.gates.reach import is_product

    if not is_product(path) or path.endswith("__init__.py"):  # there, re-exports look like unused imports
        return False
    if scene.base.read(path) is not None:
        return True
    return scene.role(path) == "source" and not _starts_package(scene, path)


def _starts_package(scene: Scene, path: str) -> bool:
    """A package that the change adds had no checks to lose."""
    folders = path.split("/")[:-1]
    manifests = ["/".join([*folders[:at], name]) for at in range(1, len(folders) + 1) for name in PACKAGE_MANIFESTS]
    return any(scene.head.read(other) and scene.base.read(other) is None for other in manifests)


def is_crate_root(path: str) -> bool:
    return name_of(path) in ("lib.rs", "main.rs")


def crate_lints(text: str, levels: str) -> set[str]:
    """A Rust crate sets its lint levels in its own source."""
    lists = re.findall(rf"(?m)^#!\[.*?\b(?:{levels})\(([^)]*)\)", text)
    return set(re.findall(r"[\w:]+", " ".join(lists)))


def dropped_denials(scene: Scene, path: str) -> Iterator[Finding]:
    before, now = (side.text(path) or "" for side in (scene.base, scene.head))
    old, new = (crate_lints(text, "deny|forbid") for text in (before, now))
    if now and (lost := (old - new) & {"warnings", "unsafe_code", "clippy::all", "unused"}):
        moved = any(other.endswith(("Cargo.toml", ".yml", "config.toml")) for other in scene.paths)
        message = f"the crate no longer denies {', '.join(sorted(lost))}"
        yield LINT_LOOSENED.at(path, 1, message, severity="medium" if moved else None)


def _weight(scene: Scene, path: str, marks: list[_Mark]) -> int:
    """How much code that was checked before is now left alone. A whole function or class counts double."""
    old = {line.strip() for line in (scene.base.text(path) or "").split("\n")}
    lines = (scene.head.text(path) or "").split("\n")
    weight = 0
    for mark in marks:
        if not re.match(_spelling(path).of_a_file, mark.text):  # a short region is scoped
            code = lines[mark.line - 1].replace(mark.text, "").strip() or "".join(lines[mark.line :][:1]).strip()
            if code and code in old and not re.search(_SELDOM_RUN, code):
                weight += 2 if re.match(r"(export |async |pub |public )*(def|class|func|function|fn) ", code) else 1
    return weight


def _marks(side: Side, path: str) -> list[_Mark]:
    spelling, text = _spelling(path), side.text(path) or ""
    # The text is searched first, as that is cheap. The tree then tells a comment from a string that looks like one.
    may_hold_one = re.search(f"{spelling.of_a_file}|{spelling.of_a_line}", text, re.MULTILINE)
    if not may_hold_one or (root := side.tree(path)) is None:
        return []
    lines = text.split("\n")
    marks: list[_Mark] = []
    for node in (node for node in walk(root) if is_comment(node) or node.kind() in spelling.carriers):
        words, line = node.text().strip(), line_of(node)
        if re.match(spelling.of_a_file, words):
            alone = lines[line - 1].strip().startswith(words[:10])
            closed = re.search(_CLOSERS + "|:nocov:", "\n".join(lines[line : line + _SMALL_REGION]))
            closing = ":nocov:" in words and sum(":nocov:" in mark.text for mark in marks) % 2
            nested = spelling.holds_in_its_block and node.parent() != root
            marks.append(_Mark(words, line, alone and not closed and not closing and not nested))
        elif re.match(spelling.of_a_line, words):
            marks.append(_Mark(words, line, spelling.covers_file(words, lines, line)))
    return marks
