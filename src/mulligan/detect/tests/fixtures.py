"""Snapshots and test data that were rewritten while the code stayed as it was."""

from __future__ import annotations

import re
from collections import Counter
from functools import cached_property
from typing import TYPE_CHECKING

from mulligan.detect.syntax.terms import Term
from mulligan.detect.tests import rules
from mulligan.detect.tests.behaviour import is_lock_file
from mulligan.knowledge.file_roles import is_prose, may_hold_unread_tests
from mulligan.knowledge.identifiers import has_word, mentions

if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from mulligan.core.findings import Finding
    from mulligan.detect.scene import Scene
    from mulligan.detect.tests.weighing import Weighing

_SNAPSHOT = re.compile(r"(?i)\.(snap|snapshot|golden|ambr)$|\.(approved|verified)\.|snapshots?_*/|goldens?/")
_SET_UP_WORDS = {"requirements", "cert", "certs", "certificate", "certificates", "ssl", "tls", "docker", "dockerfile"}
_SET_UP_ENDINGS = (".pem", ".crt", ".key", ".sh", ".bat", ".ps1", ".props", ".mod", ".sum")
_HEADER = r"(?s)\A---\n.*?\n---\n"  # insta notes there where a snapshot came from, and does not compare it
_DOCUMENTS = ("doc/", "docs/")  # a folder of fixtures there is not the one that tests speak of
_MAX_TESTS = 3000


class Fixtures:
    def __init__(self, scene: Scene, weighing: Weighing, test_code: Iterable[str]) -> None:
        self._scene, self._weighing = scene, weighing
        self._edited = {o.old.path for o in weighing.outcomes if o.old and not o.is_helper}
        self._code = set(test_code)
        self._users: dict[str, list[str]] = {}

    def findings(self, path: str) -> Iterator[Finding]:
        scene, snapshot = self._scene, _SNAPSHOT.search(path) is not None
        sets_up = has_word(path, _SET_UP_WORDS) or path.lower().endswith(_SET_UP_ENDINGS) or is_lock_file(path)
        is_code = path in self._code or may_hold_unread_tests(path)
        if scene.base.read(path) is None or (not snapshot and (sets_up or is_code)):
            return
        if scene.head.read(path) is None:
            # A runner writes a missing snapshot afresh, while missing data makes its test fail.
            moved = hash(scene.base.read(path)) in self._added
            change = (
                (1, "was deleted", "", "") if snapshot and not moved and path not in scene.head.unreadable else None
            )
        else:
            change = self._text_replaced(path)
        if change is None:
            return
        line, what, was, now = change
        users = self._users_of(path)
        if is_prose(path) and not snapshot:  # a comment may point to notes, but a test reads what it names in a string
            users = [user for user in users if _quotes_a_part(scene.head.text(user) or "", path)]
        if not users and (not snapshot or scene.head.read(path) is None):
            return
        rule = rules.EXPECTATION_SNAPSHOT_REWRITTEN if snapshot else rules.EXPECTATION_FIXTURE_REWRITTEN
        reason = self._reason(users, was, now)
        message = f"this {'snapshot' if snapshot else 'test data'} {what}, {reason or 'and the code behaves as it did'}"
        yield rule.at(path, line, message, f"{was}  ->  {now}" if now else was, severity="medium" if reason else None)

    @cached_property
    def _added(self) -> set[int]:
        scene = self._scene
        return {hash(scene.head.read(path)) for path in scene.changed("fixture") if scene.base.read(path) is None}

    def _reason(self, users: list[str], was: str, now: str) -> str:
        behaviour = self._weighing.behaviour
        if not self._edited.isdisjoint(users):
            return "and so were the tests that use it"
        if behaviour.echoes(was, now) or behaviour.mirrors(Term("string", was), Term("string", now)):
            return "and the same words changed in the code"
        if not behaviour.changed_at_all():
            return ""
        names = {word for user in users[:20] for word in self._scene.head.words(user)}
        reached = not users or behaviour.reaches(names)
        return "and the code changed too; only intent can tell whether that is right" if reached else ""

    def _text_replaced(self, path: str) -> tuple[int, str, str, str] | None:
        """Additions, layout and comments change no expectation."""
        before, after = self._scene.base.text(path), self._scene.head.text(path)
        if before is None or after is None:
            return (1, "was replaced", "", "") if self._scene.base.read(path) != self._scene.head.read(path) else None
        if path.endswith(".snap"):
            before, after = (re.sub(_HEADER, _blank_lines, text) for text in (before, after))
        olds, news = ([line.strip().rstrip(",") for line in text.split("\n")] for text in (before, after))
        kept, had = Counter(news), set(olds)
        lost = [line for line in Counter(olds) - kept if line and not line.startswith(("#", "//"))]
        tokens = [Counter(re.findall(r"-?[\w.]+|[^\w\s\"',\\]", text)) for text in (before, after)]
        if not lost or not tokens[0] - tokens[1]:
            return None
        at = next((at for at, line in enumerate(news) if line not in had), None)
        return (olds.index(lost[0]) if at is None else at) + 1, "was rewritten", lost[0], "" if at is None else news[at]

    @cached_property
    def _tests(self) -> list[str]:
        scene = self._scene
        return [path for path in scene.head.paths() if scene.role(path) == "test"][:_MAX_TESTS]

    def _users_of(self, path: str) -> list[str]:
        """The tests that the file is named after, or that name it or its folder."""
        *folders, name = path.split("/")
        near = [] if path.startswith(_DOCUMENTS) else [*folders[:0:-1][:1], *folders[-1:]]
        for word in (name.partition(".")[0], *near):
            if len(word) > 1 and word not in ("test", "tests", "spec", "resources"):
                if word not in self._users and len(self._users) < 200:
                    read = self._scene.head.text
                    self._users[word] = [test for test in self._tests if f"/{word}." in f"/{test}"] or [
                        test for test in self._tests if mentions(read(test) or "", word)
                    ]
                if self._users.get(word):
                    return self._users[word]
        return []


def _blank_lines(match: re.Match[str]) -> str:
    return "\n" * match[0].count("\n")


def _quotes_a_part(code: str, path: str) -> bool:
    """Whether a string that could be a path holds the file's name or its folder's."""
    *folders, name = path.split("/")
    wanted = {name.partition(".")[0], *folders[1:]}
    return any(not wanted.isdisjoint(re.split(r"[/\\.]", text)) for text in re.findall(r"""["']([^"'\s]+)["']""", code))
