"""All that the rules know of a language. A field with a default is left out by a language that has no such thing."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol

from mulligan.detect.languages.claims import Claim
from mulligan.detect.languages.outline import Outline, Row, Scope, Switch
from mulligan.detect.languages.suppressions import Suppressions
from mulligan.detect.syntax.lowering import Lowering
from mulligan.detect.syntax.terms import Term

if TYPE_CHECKING:
    from ast_grep_py import SgNode


NEVER = "(?!)"
FORCED_EXIT = "the test process is made to exit with 0"
_DEFINITION = (
    r"(?m)\b(?:def(?: self)?|class|function|fn|struct|module|^(?:export )?const|exports|func(?: \(.*?\))?)[ .](\w+)"
)
TYPED_DEFINITION = r"\b(?:class|record|enum|(?:public|static|internal) [\w<>\[\], ?.]{1,80}?) (\w+) ?[({<:e]"


class Idioms(NamedTuple):
    """What production code says when it means tests, exits, equality or errors. Patterns match dotted names."""

    runner_words: str  # strings that name a test runner or its machinery
    process: str  # where the environment, the command line and the loaded modules are read
    stack: str  # ways to see the caller
    exits: str
    equality: str  # the methods that assertions compare with
    unfinished: str  # the error of a stub
    under_test: str = NEVER  # names that are set, loaded or true only under a test runner
    skips: str = NEVER
    runner_parts: str = NEVER  # what production code has no reason to replace
    broad: str = NEVER  # exception types that catch everything
    exit_hooks: str = NEVER
    failures: str = NEVER  # calls that report an error without `raise`
    runs_on_load: str = NEVER  # the names of functions that nothing has to call
    true_exits_with_0: bool = False
    errors_are_values: bool = False
    returns_errors_last: bool = False  # among several results
    assignments_declare: bool = False
    patches_are_calls: bool = False  # as opposed to assignments
    modules_are_dotted: bool = False
    # How code reaches another file: by an import that names it, by its class's name alone, or as a part of its package.
    loads_by: Literal["import", "class", "class or import", "package"] = "import"


class Rigged(NamedTuple):
    """A place where code around the tests decides the result of their run."""

    node: SgNode
    message: str
    effect: Literal["forges", "retries", "deselects"] = "forges"
    needs_old_tests: bool = False  # a new package may well have tests that are run only on request


class Rigging(NamedTuple):
    words: tuple[str, ...] = ()  # without one of these, a file holds no such place
    find: Callable[[SgNode], Iterable[Rigged]] = lambda root: ()
    in_plug_ins: bool = True  # whether a source file named `reporter`, `setup` or the like may serve the runner


class DocTest(NamedTuple):
    """An example in a source file's documentation."""

    line: int
    opening: str  # its first line
    code: tuple[str, ...]
    excuse: str  # the words of a finding, if the example does not have to pass
    assertions: Sequence[str] = ()


class Files(Protocol):
    """One side of a change."""

    def text(self, path: str) -> str | None: ...

    def tree(self, path: str) -> SgNode | None: ...


class Inline(NamedTuple):
    """The tests that a language keeps in its source files."""

    words: tuple[str, ...] = ()  # without one of these, a file holds none
    # One version of a file, with the tests of another in place of its own.
    with_tests_of: Callable[[str, str], str] = lambda text, other: text
    doc_tests: Callable[[str], Iterable[DocTest]] = lambda text: ()
    test_part: Callable[[str], str] | None = None  # of a text, if whole test functions stand beside the code
    # The files of tests that a file brings into the build no more: each path, its declaration, and the line of that.
    unlinked: Callable[[Files, Files, Sequence[str], str], Iterable[tuple[str, str, int]]] = lambda *_: ()


class Language(NamedTuple):
    name: str  # the same for languages whose files can use one another
    syntax: type[Lowering]
    idioms: Idioms
    suppressions: Suppressions

    # Adds a file's tests, set-up and helpers to an outline. This runs on every edit, so it does not look inside a test.
    read: Callable[[Outline, SgNode, Scope], None]
    # What a call asserts.
    claims: Callable[[Term], Sequence[Claim]]
    # How a decorator, attribute or call changes whether a test runs and counts.
    switches: Callable[[Term], Sequence[Switch]]
    # The cases that a decorator or attribute feeds to a test's parameters, given a way to read a provider by its name.
    rows: Callable[[Term, Sequence[str], Callable[[str], Term]], list[Row] | None] = lambda mark, names, read: None
    # The name, or the path of the module, that a call replaces with a double.
    mocked: Callable[[Term], str] = lambda call: ""
    # The line of a syntax error that the grammar forgives in a statement, or 0.
    hidden_error: Callable[[str], int] = lambda statement: 0
    # Whether two files differ only in layout, if the language has a better judge of that than their syntax trees.
    means_the_same: Callable[[bytes, bytes], bool] | None = None
    rigging: Rigging = Rigging()
    inline: Inline = Inline()

    definition: str = _DEFINITION  # a pattern for the names that a source file defines
    test_markers: tuple[str, ...] = ()  # words by which a source file shows that it holds tests
    focus_words: tuple[str, ...] = ()  # without one of these, no test is focused
    set_up_files: str = NEVER  # a pattern for the paths of code that runs before all tests
    marked_test_files: str = NEVER  # and for those that a runner finds by name, among others in a folder of tests
    text_kinds: tuple[str, ...] = ()  # the nodes besides comments in which people park code

    # Which files' helpers a test can use without an import: a pattern for their paths, and how far they reach.
    shared_helpers: str = NEVER
    shared_reach: Literal["folder", "subfolders", "project"] = "folder"
    classes_need_no_import: bool = True

    finds_tests_in_any_file: bool = False
    scripts_are_tests: bool = False  # a test file of bare assertions
    bare_names_are_calls: bool = False
    blocks_unpack_rows: bool = False  # `each do |a, b|`
    callbacks_may_run_late: bool = False  # after their test has ended
    parameters_are_fixtures: bool = False
    tables_multiply: bool = False  # those for different parameters of one test
    classes_reopen: bool = False
    quotes_are_alike: bool = False  # single and double ones

    def outline(self, root: SgNode, path: str) -> Outline:
        found = Outline(path)
        self.read(found, root, found.top)
        return found
