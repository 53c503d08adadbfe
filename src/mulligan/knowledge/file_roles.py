"""What a file is to a project's checks, judged by its path alone."""

from typing import Literal

from mulligan.knowledge import build_folders
from mulligan.knowledge.languages import LANGUAGES, SCRIPT_TESTS, Naming, fits, language_of
from mulligan.knowledge.shell_words import names
from mulligan.knowledge.tool_files import is_harness

Role = Literal["test", "fixture", "harness", "source", "other"]

TEST_FOLDERS = names("test tests __tests__ __test__ unittests unit_tests integration_tests e2e")
_TEST_PROJECT_ENDS = ("Tests", ".Test", ".Specs", ".tests")
_SPEC_FOLDERS = names("spec specs")
_DATA_FOLDERS = names("testdata test_data test-data __snapshots__ __fixtures__ __mocks__ test-fixtures testfixtures")
_DATA_FOLDERS_IN_TESTS = names("fixtures fixture snapshots golden goldens cassettes")
_HELPER_NAMES = names("helper helpers util utils support setup common mock mocks fixture fixtures factories")
_SNAPSHOT_ENDS = (".snap", ".golden", ".ambr", ".snapshot")
_INSTALLED_OR_COMPILED = build_folders.INSTALLED | {"__pycache__"}
_FOREIGN = build_folders.INSTALLED | build_folders.VENDORED | {"testdata", "fixtures", "__fixtures__"}
_OTHER_CODE = names("c h cc cpp hpp cxx kt kts scala swift m mm lua ex exs erl hs ml dart zig vue svelte pyx sh")
_OTHER_SCRIPTS = names("""
    pl r R jl tcl nim clj cljs cljc groovy bash zsh fish ps1 sql fs vb cr elm gleam purs rkt el lisp sol f90 coffee cu
""")
_OTHER_TESTS = f"{SCRIPT_TESTS} test_* test-* *_tests *_unittest *Test *Tests *Spec *Suite *_SUITE *.t tests"
_ONLY_FOR_TESTS = names("t bats feature phpt robot")
_HEADERS = names("h hpp")
_SAMPLE_FOLDERS = _DATA_FOLDERS | _DATA_FOLDERS_IN_TESTS | names("data resources samples inputs")

CODE = ("source", "test", "harness")  # the roles of what is written by hand and run


def role_of(path: str) -> Role:
    """`fixture` is the data, snapshots and helpers that tests use; `harness` is whatever runs or configures a check."""
    *folders, name = path.lower().split("/")
    if not _INSTALLED_OR_COMPILED.isdisjoint(folders):
        return "other"
    language = language_of(path)
    in_tests = _in_test_folder(path, folders, language)
    in_data = _in_data_folder(folders, language, in_tests)
    if name == "conftest.py":  # pytest loads it from a folder of data too
        return "harness"
    if is_harness(path) and not in_data:
        return "harness"
    if is_snapshot(name) or "testdata" in folders:  # Go never builds what is in there
        return "fixture"
    if language and _is_test(path, LANGUAGES[language], folders, in_tests):
        return "test"
    if in_tests or in_data:
        return "other" if name.startswith(("readme", ".git")) else "fixture"
    return "source" if language or name.rpartition(".")[2] in _OTHER_CODE else "other"


def is_foreign(path: str) -> bool:
    """Someone else's code, or a sample project that tests read."""
    return not _FOREIGN.isdisjoint(path.split("/"))


def is_prose(path: str) -> bool:
    return path.lower().endswith((".md", ".rst", ".adoc"))


def is_document(path: str) -> bool:
    """Prose for people, in the places where a project keeps that."""
    *folders, name = path.lower().split("/")
    is_among_documents = not folders or folders[0] in ("doc", "docs") or name.startswith("readme")
    return is_among_documents and is_prose(name)


def may_be_named_as_test(path: str) -> bool:
    """In a language that has no rules here, so that the name is a hint and no more."""
    stem, _, ending = path.rpartition("/")[2].rpartition(".")
    has_no_rules = ending in _OTHER_CODE or ending in _OTHER_SCRIPTS
    return ending in _ONLY_FOR_TESTS or (has_no_rules and fits(stem, _OTHER_TESTS) and not _in_main_sources(path))


def may_hold_unread_tests(path: str) -> bool:
    """Code in a language that has no rules here, which is named or placed as tests are."""
    *folders, name = path.lower().split("/")
    ending = name.rpartition(".")[2]
    if ending not in _OTHER_CODE and ending not in _OTHER_SCRIPTS and ending not in _ONLY_FOR_TESTS:
        return False
    if is_foreign(path) or ending in _HEADERS:
        return False
    return may_be_named_as_test(path) or (is_in_test_folder(path) and _SAMPLE_FOLDERS.isdisjoint(folders))


def is_in_test_folder(path: str) -> bool:
    folders = path.lower().split("/")[:-1]
    return _in_test_folder(path, folders, None) or not _SPEC_FOLDERS.isdisjoint(folders[:1])


def is_helper_by_name(path: str) -> bool:
    *folders, name = path.lower().split("/")
    stem = name.rpartition(".")[0]
    words = stem.replace("-", "_").split("_")
    only_starts_tests = words[0] == "run" or words[-1] in ("main", "runner", "lib")
    return only_starts_tests or words[-1] in _HELPER_NAMES or _is_helper(stem, folders)


def _in_main_sources(path: str) -> bool:
    """Maven and Gradle ship all that is under `src/main`, whatever it is called."""
    return "/src/main/" in "/" + path


def _in_test_folder(path: str, folders: list[str], language: str | None) -> bool:
    if _in_main_sources(path):
        return False
    if not TEST_FOLDERS.isdisjoint(folders) or folders[:1] == ["testing"]:
        return True
    if not _SPEC_FOLDERS.isdisjoint(folders):
        holds_specs = language is not None and LANGUAGES[language].has_spec_folders
        return holds_specs or not _DATA_FOLDERS_IN_TESTS.isdisjoint(folders)
    return any(folder.endswith(_TEST_PROJECT_ENDS) for folder in path.split("/")[:-1])


def _in_data_folder(folders: list[str], language: str | None, in_tests: bool) -> bool:
    if not _DATA_FOLDERS.isdisjoint(folders):
        return True
    may_be_a_package = language is not None and not in_tests  # the product's own code may be called `snapshots`
    return not may_be_a_package and not _DATA_FOLDERS_IN_TESTS.isdisjoint(folders)


def is_snapshot(path: str) -> bool:
    """Expected output that a test runner records."""
    name = path.lower().rpartition("/")[2]
    return name.endswith(_SNAPSHOT_ENDS) or ".approved." in name or ".verified." in name


def _is_test(path: str, naming: Naming, folders: list[str], in_tests: bool) -> bool:
    stem = path.rpartition("/")[2].rpartition(".")[0]
    if naming.ships_src_main and _in_main_sources(path):
        return False
    if fits(stem, naming.tests) or (in_tests and fits(stem, naming.among_tests)):
        return True
    only_declares_types = stem.endswith(".d")
    return in_tests and fits(stem, naming.unless_a_helper) and not (_is_helper(stem, folders) or only_declares_types)


def _is_helper(stem: str, folders: list[str]) -> bool:
    """`_shared.py`, `test_utils.py`, or anything in a folder such as `support` below the folder of tests."""
    innermost = max((at for at, folder in enumerate(folders) if folder in TEST_FOLDERS), default=0)
    subject = stem.lower().removeprefix("test").lstrip("-_")
    return stem.startswith("_") or subject in _HELPER_NAMES or not _HELPER_NAMES.isdisjoint(folders[innermost:])
