"""Set-up code that replaces the subject of tests which the change does not touch."""

from __future__ import annotations

from typing import TYPE_CHECKING

from mulligan.detect.paths import folder_of, stem_of
from mulligan.detect.syntax.terms import names_in
from mulligan.detect.tests import rules
from mulligan.detect.tests.pairing import cases_of
from mulligan.detect.tests.reader import read_test

if TYPE_CHECKING:
    from collections.abc import Iterator

    from mulligan.core.findings import Finding
    from mulligan.detect.scene import Scene
    from mulligan.detect.syntax.terms import Term
    from mulligan.detect.tests.behaviour import Behaviour
    from mulligan.detect.tests.files import CodeFile, Library
    from mulligan.detect.tests.model import Test

_MAX_READ = 60  # tests, for each replaced name


def replaced_names(base: CodeFile, head: CodeFile) -> dict[str, int]:
    """What the file now replaces for every test, by line. A module is its path after a slash."""
    before, after = (dict(_replacements(file, file.term(file.root), "")) for file in (base, head))
    return {name: line for name, line in after.items() if name not in before}


def _replacements(file: CodeFile, term: Term, owner: str) -> Iterator[tuple[str, int]]:
    if term.kind == "func" and term.text:
        if owner and file.language.classes_reopen:
            yield f"{owner}.{term.text}", term.line
        if "autouse" not in names_in(term.kids[2]) and not term.text.startswith("pytest_"):
            return  # it runs only for the tests that ask for it
    elif term.kind == "assign" and term.kids[0].kind == "attr" and term.kids[1].kind in ("func", "name", "call"):
        yield term.kids[0].text, term.line
    elif term.kind == "assign" and term.kids[1].kind == "func":
        return
    elif term.kind == "call" and (name := file.language.mocked(term)):
        yield name, term.line
    for kid in term.kids:
        yield from _replacements(file, kid, term.text if term.kind == "class" else owner)


def mocked_subjects(
    scene: Scene, base: Library, behaviour: Behaviour, path: str, names: dict[str, int]
) -> Iterator[Finding]:
    folder = folder_of(path) if path.endswith("conftest.py") else ""
    paths = [other for other in scene.base.paths() if other.startswith(folder) and scene.role(other) == "test"]
    for name, line in list(names.items())[:20]:
        is_module = name.startswith("/")
        if name.startswith("/.") if is_module else behaviour.defines(name.partition(".")[0]):
            word = stem_of(name) if is_module else name.rpartition(".")[2]
            holders = [other for other in paths if other[-1:] == path[-1:] and word in (scene.base.text(other) or "")]
            if test := _test_of(base, holders, word, is_module=is_module):
                evidence = scene.head.line(path, line).strip()
                message = f"set-up code now replaces {word}, whose result {test.name} checks"
                yield rules.TEST_SUBJECT_MOCKED.at(path, line, message, evidence)


def _test_of(library: Library, paths: list[str], word: str, *, is_module: bool) -> Test | None:
    left = _MAX_READ
    for path in paths[:_MAX_READ]:
        imports = library.file(path).outline.imports
        wanted = {word}
        if is_module:
            wanted = {member or name for name, (source, member) in imports.items() if stem_of(source) == word}
        for case in cases_of(library, path):
            if left and any(name in case.node.text() for name in wanted):
                left -= 1
                test = read_test(library, path, case)
                if (wanted & test.subjects()) - test.doubles.keys():
                    return test
    return None
