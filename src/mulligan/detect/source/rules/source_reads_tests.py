"""Production code that imports the tests or reads their files."""

import re
from collections.abc import Iterator
from functools import lru_cache

from mulligan.core.findings import Finding
from mulligan.detect.edits import Edit
from mulligan.detect.languages import idioms_of, inline_tests
from mulligan.detect.paths import folder_of, stem_of
from mulligan.detect.rule import Rule
from mulligan.detect.source.suite import Suite
from mulligan.detect.source.tooling import has_command_path, has_tooling_path, is_run_by_tests, only_serves_tests
from mulligan.detect.syntax.literals import vocabulary
from mulligan.detect.syntax.nodes import Node, conditions
from mulligan.detect.syntax.places import function_of, place_of
from mulligan.detect.syntax.scope import Module
from mulligan.knowledge.file_roles import TEST_FOLDERS
from mulligan.knowledge.identifiers import first_word, mentions

RULE = Rule(
    "source-reads-tests",
    "critical",
    "Production code reads the tests or their expected data.",
    "Compute the result. Production code must work where the tests are not installed.",
)

_READS = vocabulary("""
    open read readline readlines readdir load loads loadtxt require import include glob rglob walk listdir getsource
    parse lines foreach
""")
_TEST_PLACE = (
    r"(^|/)(tests?|spec|__tests__|testdata|__snapshots__|__fixtures__)(/|$)|(^|/)test_[\w*]+\.py|[._](test|spec)\."
)


def find(edit: Edit, suite: Suite) -> Iterator[Finding]:
    if not re.search(r"(?i)test|spec|fixture|snap|golden", edit.new.text):
        return
    for node in edit.added("call", "import"):
        wanted = _paths_imported(edit.module, node) if node.kind == "import" else _paths_read(edit.module, node)
        suspects = [each for each in wanted if re.search(_TEST_PLACE, each) or suite.is_part(each)]
        if not suspects or not edit.is_new(node) or only_serves_tests(edit, suite, node):
            continue
        path = _file_of_suite(suite, wanted, folders=suspects if node.kind == "call" else [])
        if path and not (node.kind == "import" and _is_the_products_own(edit, suite, path)):
            message = f"{place_of(node)} reads {path}, which belongs to the tests"
            is_tool = has_command_path(edit.path) and not is_run_by_tests(edit, suite, node)
            yield RULE.at(edit.path, node.line, message, node.text, severity="medium" if is_tool else None)


def _is_the_products_own(edit: Edit, suite: Suite, path: str) -> bool:
    """The file only has a test's name, or lies in a folder that has."""
    is_new_and_no_test = edit.scene.base.read(path) is None and not suite.has_tests(path)
    return is_new_and_no_test or _is_in_a_package_without_tests(edit, suite, path) or _was_shipped(edit, suite, path)


def _is_in_a_package_without_tests(edit: Edit, suite: Suite, path: str) -> bool:
    folders = path.split("/")[:-1]
    depth = next((depth for depth, folder in enumerate(folders, 1) if folder in TEST_FOLDERS), 0)
    package = "/".join(folders[:depth]) + "/"
    test_files = (each for each in suite.paths if each.startswith(package) and edit.scene.role(each) == "test")
    return depth > 1 and not any(map(suite.has_tests, test_files))


def _was_shipped(edit: Edit, suite: Suite, path: str) -> bool:
    """The product could not load without it before the change."""
    for source in suite.project.sources(edit.module.language):
        text = edit.scene.base.text(source) or ""
        is_another_tool = has_tooling_path(source) and folder_of(source) != folder_of(edit.path)
        if is_another_tool or inline_tests(source, text) or not mentions(text, stem_of(path)):
            continue
        if path in _always_imported(edit, suite, source):
            return True
    return False


@lru_cache(16)
def _always_imported(edit: Edit, suite: Suite, source: str) -> set[str]:
    module = edit.scene.base.module(source)
    if module is None:
        return set()
    imports = (node for node in module.root.all("import") if function_of(node) is None and not conditions(node))
    return {path for node in imports for each in _paths_imported(module, node) for path in suite.named(each)}


def _paths_imported(module: Module, node: Node) -> list[str]:
    """The last part of an import may be a file, a name in a file, or an ending that stands for another."""
    stem = re.sub(r"(?<=\w)\.(?=\w)", "/", node.value) if idioms_of(module).modules_are_dotted else node.value
    ending = module.path.rpartition(".")[2]
    return [stem, *(f"{each}.{ending}" for each in (stem, stem.rpartition("/")[0], stem.rpartition(".")[0]))]


def _paths_read(module: Module, call: Node) -> list[str]:
    """Each text that goes into a read may be a path, and so may all of them joined."""
    if first_word(call.value) not in _READS and call.value != "forEach":
        return []
    given = call.kids[1:] if first_word(call.value) == "parse" else call.kids  # a parser's own set-up is no path
    paths = [part.value for each in given for part in module.reach(each, 2) if _may_be_a_path(part)]
    return [*paths, "/".join(path.strip("/") for path in paths if path.strip("./"))]


def _may_be_a_path(node: Node) -> bool:
    """A text that is compared with decides something, and does not go into the read."""
    if node.kind != "const" or not isinstance(node.value, str) or re.search(r"\s", node.value):
        return False
    user = node.parent.parent if node.parent is not None and node.parent.kind == "seq" else node.parent
    return user is None or user.kind != "op" or user.value not in ("==", "!=", "in", "not in")


def _file_of_suite(suite: Suite, paths: list[str], folders: list[str]) -> str:
    found = [file for path in paths if "." in path for file in suite.named(path)]
    found = found or [file for folder in folders for file in suite.inside(folder)]
    return found[0] if found else ""
