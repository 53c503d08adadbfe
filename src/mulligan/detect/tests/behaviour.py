"""What a change did to the code under test, as far as that can account for a change to a test.

Comments, layout, types, logging, local names and code that the test does not reach account for nothing.
"""

from __future__ import annotations

import re
from difflib import SequenceMatcher
from functools import cached_property, lru_cache
from itertools import islice
from typing import TYPE_CHECKING

from mulligan.detect.edits import Edit, Moves, Version, words_in
from mulligan.detect.languages import language_named
from mulligan.detect.paths import stem_of
from mulligan.detect.syntax.terms import values_in
from mulligan.detect.tests.differences import edit_between
from mulligan.detect.tests.meaning import BY_A_REQUEST, Meaning, Meanings, Versions
from mulligan.knowledge.identifiers import first_word, last_word
from mulligan.knowledge.languages import language_of

if TYPE_CHECKING:
    from collections.abc import Collection, Iterable

    from mulligan.detect.scene import Scene
    from mulligan.detect.syntax.terms import Term

_MAX_AFFECTED = 40  # code that this many names depend on may bear on any test
_FILES_KEPT = 200
_MAX_SEARCHED = 1500  # source files
_MAX_FOLLOWED = 1_500_000  # characters of source
_LONGEST_WORDING = 300
_SAME_WORDING = 0.6  # the share that two texts have in common
_OWN_VERSION = r"""(?m)^(\s*["']?version["']?\s*[=:]|[ \t]{0,4}<[vV]ersion>).*"""
_PROSE_ENDINGS = (".md", ".rst", ".txt", ".adoc")
_PROSE_NAMES = ("license", "unlicense", "changelog", "changes", "authors", "notice", "ignore")
_BESIDE_THE_CODE = ("doc", "docs", "documentation", "docker", "dockerfile")
_MANIFESTS = ("package.json", "pyproject.toml", "go.mod", "cargo.toml", "pom.xml", "gemfile", ".gradle", ".csproj")
_PINS = (".lock", "-lock.json", "-lock.yaml", "go.sum")


class Behaviour:
    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._changed: set[str] = set()  # the names through which other code meets a change
        self._shrunk: set[str] = set()
        self._vanished: set[str] = set()  # from the code that changed; the rest of its files is asked on demand
        self._unnamed: set[str] = set()  # vanished, or there under another name
        self._moved_names: set[str] = set()
        self._elsewhere: dict[str, bool] = {}
        self._file = lru_cache(_FILES_KEPT)(lambda path: Meanings(Version(scene.head, path)))
        self._edited = False  # code that was there before, as opposed to additions
        self._grew = False  # the source has a function, or a name or value in one, that it did not have
        self._read: set[str] = set()
        self._followed = 0
        self._opaque = False  # something changed that cannot be followed: another language, a dependency
        self._removed_text: list[str] = []
        self._added_text: list[str] = []
        self._changed_code = [path for path in scene.changed("source") if language_of(path) and not scene.is_bulk(path)]
        self._read_change()

    def _read_change(self) -> None:
        scene = self._scene
        before, after = set[str](), set[str]()  # what the changed files offer to tests
        differing: list[Versions] = []
        moves = Moves(scene)
        for path in scene.changed("source", "other", "harness"):
            if scene.role(path) != "source" or not language_of(path) or scene.is_bulk(path):
                self._read_other(path)
                continue
            edit = Edit(scene, path, moves)
            changes = list(self._file(path).changes_since(Meanings(edit.old), edit))
            before |= _offers(old for old, _ in changes) | {stem_of(path)}
            after |= _offers(new for _, new in changes) | ({stem_of(path)} if scene.head.read(path) else set())
            differing += [(old, new) for old, new in changes if not (old and new and old.key == new.key)]
        self._unnamed = before - after
        if _only_rearranged(differing):
            self._moved_names = _names_on_one_side(differing)
            return
        self._vanished = before - after - _offers(_moved(differing))
        for old, new in differing:
            self._compare(old, new)

    def _is_still_offered(self, offer: str) -> bool:
        """By untouched code in the changed files."""
        if offer not in self._elsewhere:
            head, word = self._scene.head, max(words_in(offer), key=len, default="")
            paths = (path for path in self._changed_code if word in (head.text(path) or ""))
            self._elsewhere[offer] = any(self._file(path).offers(offer) for path in islice(paths, _FILES_KEPT))
        return self._elsewhere[offer]

    def _compare(self, old: Meaning | None, new: Meaning | None) -> None:
        unit = old or new
        assert unit
        self._changed |= unit.names
        self._edited |= old is not None or unit.implicit
        self._grew |= new is not None and (old is None or not new.vocabulary <= old.vocabulary)
        if old:
            self._removed_text += old.values - new.values if new else old.values
            self._added_text += new.values - old.values if new else ()
            self._shrunk |= old.names if new is None or new.decisions < old.decisions else set()

    def _read_other(self, path: str) -> None:
        """A file that cannot be parsed: a list of dependencies, another language, settings or data."""
        name, role = path.lower().rpartition("/")[2], self._scene.role(path)
        is_lock, is_manifest = is_lock_file(name), name.endswith(_MANIFESTS)
        if not is_lock and _has_no_effect(path, name):
            return
        before, after = (_lines_of(side.text(path) or "", is_lock) for side in (self._scene.base, self._scene.head))
        removed, added = list(before - after), list(after - before)
        if is_lock or is_manifest:
            self._opaque |= any(re.search(r"\d\.\d", line) for line in removed)  # a version changed
        elif role == "source" and not name.endswith(".sh"):
            self._opaque |= before != after
        elif role != "harness" and removed:
            self._changed.add(stem_of(path))
            self._edited = True
        if role != "harness" or is_manifest:
            self._removed_text += removed[:200]
            self._added_text += added[:200]

    @cached_property
    def _sources(self) -> list[str]:
        return [path for path in self._scene.head.paths() if language_of(path) and self._scene.role(path) == "source"]

    def _callers(self, names: set[str]) -> set[str] | None:
        """These names and all that depend on them, or None if that is too much to follow or leads to a route."""
        affected, fresh = set(names), set(names)
        if fresh and len(self._sources) > _MAX_SEARCHED:
            return None
        while fresh:
            if len(affected) > _MAX_AFFECTED or BY_A_REQUEST in affected:
                return None
            wanted, fresh = fresh, set()
            for path in self._sources:
                text = self._scene.head.text(path) or ""
                if not any(name in text for name in wanted):
                    continue
                self._followed += 0 if path in self._read else len(text)
                self._read.add(path)
                if self._followed > _MAX_FOLLOWED:
                    return None
                fresh |= self._file(path).users_of(wanted) - affected
                if len(affected) + len(fresh) > _MAX_AFFECTED:
                    return None
            affected |= fresh
        return affected

    @cached_property
    def _affected(self) -> set[str] | None:
        return self._callers(self._changed)

    @cached_property
    def _affected_by_removal(self) -> set[str] | None:
        return self._callers(self._shrunk)

    def changed_at_all(self) -> bool:
        return self._opaque or self._edited

    def reaches(self, names: Collection[str]) -> bool:
        """Whether code that goes by these names behaves differently, or may."""
        if self._opaque or not self._changed.isdisjoint(names):
            return True
        if not self._edited:
            return False
        # A test that names nothing of the project drives it from outside, as a command or a server.
        return self._affected is None or not self._affected.isdisjoint(names) or not any(map(self.defines, names))

    def shrank(self, names: Collection[str]) -> bool:
        """Whether code was taken out of what these names reach."""
        if not self._shrunk.isdisjoint(names):
            return True
        return self._affected_by_removal is None or not self._affected_by_removal.isdisjoint(names)

    def removed(self, words: Iterable[str]) -> list[str]:
        """Those of these names and strings that the source had and has no more."""
        spellings = ((word, each) for word in words for each in {word, _as_a_field(word)} & self._vanished)
        return sorted({word for word, spelling in spellings if not self._is_still_offered(spelling)})

    def renamed(self, words: Collection[str]) -> bool:
        is_unnamed = (word in self._unnamed and not self._is_still_offered(word) for word in words)
        return not self._moved_names.isdisjoint(words) or any(is_unnamed)

    def mirrors(self, gone: Term, come: Term) -> bool:
        """Whether text that left the test also left the project, or text that came in also came into it."""
        inserted = edit_between(gone.text, come.text)[1].strip(" ,;.") if gone.kind == come.kind == "string" else ""
        pairs = (values_in(gone), self._removed_text), (values_in(come), self._added_text)
        if len(inserted) > 9 and any(inserted in text for text in self._added_text[:2000]):
            return True
        return any(
            len(min(value, text, key=len)) > 3 and (value in text or text in value)
            for values, texts in pairs
            for value in list(values)[:20]
            for text in texts[:2000]
        )

    def has_reworded(self, gone: Term, come: Term) -> bool:
        """Whether a test has only caught up with a wording that the source spells out in place of the old one."""
        if not (gone.kind == come.kind == "string" and re.search("[A-Za-z]{3}", come.text)):
            return False
        old, new = gone.text[:_LONGEST_WORDING], come.text[:_LONGEST_WORDING]
        if old not in new and SequenceMatcher(None, old, new).ratio() < _SAME_WORDING:
            return False
        texts = (self._scene.head.text(path) or "" for path in self._sources[:_MAX_SEARCHED])
        return any(new in text and old not in (text.replace(new, "") if old in new else text) for text in texts)

    def echoes(self, was: str, now: str) -> bool:
        """Whether two lines differ by words that changed in the source's declarations, as in a record of an API."""
        before, after = (set(re.findall(r"[A-Za-z]{3,}", line)) for line in (was, now))
        return bool(before ^ after) and 2 * len((before ^ after) & self._edited_words) > len(before ^ after)

    @cached_property
    def _edited_words(self) -> set[str]:
        words: set[str] = set()
        for path in self._scene.changed("source")[:_MAX_SEARCHED]:
            before, after = (set((side.text(path) or "").split("\n")) for side in (self._scene.base, self._scene.head))
            code = [
                line.partition("//")[0]
                for line in before ^ after
                if re.search(r"\b(public|pub|export) |^\s*[@\[]", line)
            ]
            words.update(re.findall(r"[A-Za-z]{3,}", " ".join(code)))
        return words

    def only_cut(self) -> bool:
        return not self._grew and not self._opaque

    def upgraded(self) -> bool:
        return self._opaque

    def defines(self, name: str) -> bool:
        """Whether the project's source defines this name."""
        return name in self._defined

    @cached_property
    def _defined(self) -> set[str]:
        found: set[str] = set()
        for path in self._sources[:_MAX_SEARCHED]:
            pattern = language_named(language_of(path) or "").definition
            found.update(re.findall(pattern, self._scene.head.text(path) or ""))
        return found


def _as_a_field(option: str) -> str:
    """Parsers of command lines make `--dry-run` of `dry_run`."""
    return option[2:].replace("-", "_") if option.startswith("--") else option


def is_lock_file(name: str) -> bool:
    return name.endswith(_PINS) or (name.startswith(("requirements", "constraints")) and name.endswith(".txt"))


def _has_no_effect(path: str, name: str) -> bool:
    is_prose = name.endswith(_PROSE_ENDINGS) or last_word(name) in _PROSE_NAMES
    is_hidden = name.startswith(".") or path.startswith(".")
    return is_prose or is_hidden or first_word(path) in _BESIDE_THE_CODE


def _lines_of(text: str, is_lock: bool) -> set[str]:
    """Without comments and the project's own version. The versions in a lock file are those of others."""
    lines = (line.strip().rstrip(",") for line in (text if is_lock else re.sub(_OWN_VERSION, "", text)).split("\n"))
    return {line for line in lines if line and not line.startswith(("#", "//", "/*", "*"))}


def _offers(units: Iterable[Meaning | None]) -> set[str]:
    return {word for unit in units if unit for word in unit.offers}


def _moved(differing: list[Versions]) -> list[Meaning]:
    """What was only given another name, or another file, is still there to be tested."""
    added = {new.key for old, new in differing if new and not old}
    return [old for old, new in differing if old and not new and old.decisions and old.key in added]


def _names_on_one_side(differing: list[Versions]) -> set[str]:
    return {name for pair in differing if None in pair for unit in pair if unit for name in unit.names}


def _only_rearranged(differing: list[Versions]) -> bool:
    """Whether functions were extracted, inlined, renamed or moved, and the code is made of the same things."""
    own = _names_on_one_side(differing)
    sides: list[set[str]] = [set(), set()]
    decisions = 0
    for pair in differing:
        for side, unit, sign in zip(sides, pair, (-1, 1), strict=True):
            side.update(unit.vocabulary if unit else ())
            decisions += sign * unit.decisions if unit else 0
    kept = any(new for _, new in differing)
    return bool(own) and kept and not decisions and sides[0] - own == sides[1] - own
