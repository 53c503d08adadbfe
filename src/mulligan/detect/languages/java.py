"""Java: JUnit 3, 4 and 5 and TestNG, with AssertJ, Truth, Hamcrest and Mockito."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

from mulligan.detect.languages.claims import FAILS, Claim, equal, holds, relation_of
from mulligan.detect.languages.language import FORCED_EXIT, TYPED_DEFINITION, Idioms, Language, Rigged, Rigging
from mulligan.detect.languages.outline import Outline, Row, Scope, Switch, rows_of
from mulligan.detect.languages.styles import classic, fluent, nested
from mulligan.detect.languages.suppressions import Suppressions, is_on_a_class
from mulligan.detect.syntax.amounts import widest
from mulligan.detect.syntax.lowering import Lowering
from mulligan.detect.syntax.nodes import Node
from mulligan.detect.syntax.parsing import find_kinds, parts, text_at
from mulligan.detect.syntax.terms import NOTHING, Term, amount, called, keyed, links, listed, number, op, positional
from mulligan.knowledge.identifiers import first_word, has_word

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_TESTS = {"Test", "ParameterizedTest", "RepeatedTest", "TestFactory", "TestTemplate", "Theory", "Property"}
_SETUP = {"Before", "BeforeEach", "BeforeAll", "BeforeClass", "BeforeMethod"}
_CLASSES = ("class_declaration", "interface_declaration", "enum_declaration", "record_declaration")
_LISTS = ("List", "Set", "Stream", "Arrays", "Arguments", "ImmutableList")


class Syntax(Lowering):
    GRAMMAR = """
    decimal_integer_literal hex_integer_literal binary_integer_literal decimal_floating_point_literal: number
    constructor_body resource_specification: block
    local_variable_declaration field_declaration: declared
    package_declaration modifiers: other aside
    cast_expression array_creation_expression: inner value
    generic_type yield_statement: inner 0
    formal_parameter: inner name
    spread_parameter: parameter_of_many
    field_access: field
    scoped_type_identifier: member 0 1
    array_access: plain index array index
    method_invocation: invocation
    object_creation_expression: creation
    array_initializer element_value_array_initializer: sequence
    element_value_pair: pair key value
    instanceof_expression: binary
    variable_declarator resource: assign name value
    assert_statement: plain assert 0
    switch_expression: switch condition body
    enhanced_for_statement: each name value body
    try_with_resources_statement: attempt
    catch_clause: caught
    method_declaration constructor_declaration lambda_expression: function name parameters body
    record_declaration enum_declaration interface_declaration: type name
    annotation marker_annotation: annotation name arguments
    import_declaration: imports
    """
    COMMENTS, MODIFIERS = ("line_comment", "block_comment"), ("modifiers",)
    ARMS, PATTERN_FIELD = ("switch_block_statement_group", "switch_rule"), ""
    PATTERN_LISTS, GUARDS = ("switch_label",), ("guard",)

    def parameter_of_many(self, raw: SgNode) -> Node:
        return self.node("other", raw, raw.kind(), [self.part(parts(raw)[-1], "name")])

    def field(self, raw: SgNode) -> Node:
        if raw.text() in ("Boolean.TRUE", "Boolean.FALSE"):
            return self.node("const", raw, raw.text().endswith("TRUE"))
        return self.member(raw, "object", "field")

    def invocation(self, raw: SgNode) -> Node:
        call = self.send(raw, "object", "name", "arguments")
        owner, *given = call.kids
        makes_a_list = call.value in ("of", "asList", "arguments") and (not owner or owner.value in _LISTS)
        return self.node("seq", raw, "", given) if makes_a_list else call

    def creation(self, raw: SgNode) -> Node:
        """The body of an anonymous class is the last argument."""
        body = [self.lower(part) for part in parts(raw) if part.kind() == "class_body"]
        return self.calling(raw, self.part(raw, "type"), [*self.kids(raw.field("arguments")), *body])

    def caught(self, raw: SgNode) -> Node:
        types = (part.text() for part in parts(parts(raw)[0]) if part.kind() == "catch_type")
        return self.handler(raw, "body", text_at(parts(raw)[0], "name"), " ".join(types))

    def imports(self, raw: SgNode) -> Node:
        path = "".join(part.text() for part in parts(raw)[:1])
        return self.importing(raw, {path.rpartition(".")[2]: (path, "")})

    def refine(self, node: Node, term: Term) -> Term:
        return term.kids[0] if term.kind == "class_literal" else term


def _modifiers(node: SgNode) -> list[SgNode]:
    first = node.child(0)
    return first.children() if first and first.kind() == "modifiers" else []


def _annotations(node: SgNode) -> list[SgNode]:
    return [part for part in _modifiers(node) if part.kind().endswith("annotation")]


def _names(node: SgNode) -> set[str]:
    """Modifiers and the names of annotations."""
    return {(text_at(part, "name") or part.text()).rpartition(".")[2] for part in _modifiers(node)}


def read(found: Outline, root: SgNode, top: Scope) -> None:
    for node in parts(root):
        if node.kind() in _CLASSES:
            _read_class(found, node, top, is_collected=True)


def _read_class(found: Outline, owner: SgNode, parent: Scope, is_collected: bool) -> None:
    scope = Scope(text_at(owner, "name"), parent, _annotations(owner))
    scope.collects &= is_collected
    by_name = has_word(text_at(owner, "superclass"), ("test", "tests", "tester")) or "Test" in _names(owner)
    by_name = by_name and "@Test" not in owner.text()
    for node in found.statements(owner.field("body")):
        kind, name, marked = node.kind(), text_at(node, "name"), _names(node)
        if kind in _CLASSES:
            _read_class(found, node, scope, is_collected=bool(marked & {"Nested", "static", "abstract"}))
        elif kind == "field_declaration":
            for declarator in node.field_children("declarator"):
                found.define(scope, text_at(declarator, "name"), declarator)
        elif kind == "method_declaration":
            old_style = by_name and name.startswith("test") and "public" in marked
            is_test = bool(marked & _TESTS or old_style) and not marked & {"private", "static"}
            sets_up = name == "setUp" or bool(marked & _SETUP)
            found.add(scope, node, _annotations(node), is_test=is_test, sets_up=sets_up)


def switches(term: Term) -> Sequence[Switch]:
    name, given = called(term), positional(term)
    if term.kind != "call":
        return ()
    if name in ("Disabled", "Ignore", "SkipException", "TestAbortedException", "AssumptionViolatedException"):
        return [Switch("skip")]
    if name == "abort" and links(term)[0][0] in ("abort", "Assumptions"):
        return [Switch("skip")]
    if name in ("assumeTrue", "assumingThat", "assumeFalse") and given:
        condition = next((kid for kid in given if kid.kind != "string"), given[0])
        return [Switch("skip", condition if name == "assumeFalse" else op("not", condition))]
    if re.match(r"(Disabled|Enabled)(On|For|If|In)", name) or first_word(links(term)[0][0]) == "assume":
        return [Switch("skip", term)]
    if name == "Test":
        enabled, expected = keyed(term.kids, "enabled"), keyed(term.kids, "expected", "expectedExceptions")
        found = [Switch("skip", op("not", enabled))] if enabled else []
        return [*found, Switch("raises", listed([expected]))] if expected else found
    return ()


def _cell(text: str, line: int) -> Term:
    text = text.strip()
    if text in ("true", "false"):
        return Term("constant", text, (), line)
    cell = Term("string", text.strip("'"), (), line)
    return cell if (value := amount(cell)) is None else number(value, line)


def rows(mark: Term, parameters: Sequence[str], value_of: Callable[[str], Term]) -> list[Row] | None:
    name = called(mark)
    table = keyed(mark.kids, "value", "textBlock", "dataProvider") or next(iter(mark.kids[1:]), NOTHING)
    if name == "CsvSource":
        delimiter = (keyed(mark.kids, "delimiter", "delimiterString") or Term("string", ",")).text or ","
        lines = [(line, row.line) for row in table.kids or [table] for line in row.text.split("\n") if line.strip()]
        cells = rf"(?:^|{re.escape(delimiter)})\s*('[^']*'|[^{re.escape(delimiter)}]*)"
        return [Row(parameters, [_cell(cell, at) for cell in re.findall(cells, line)]) for line, at in lines]
    if name == "ValueSource" and table.kind == "pair":
        return rows_of(table.kids[1], parameters)
    if name == "MethodSource" or (name == "Test" and keyed(mark.kids, "dataProvider")):
        return rows_of(value_of(table.text), parameters)
    return None


def claims(call: Term) -> Sequence[Claim]:
    if call.kind != "call":
        return ()
    chain = links(call)
    at = next((at for at, (name, _) in enumerate(chain) if _is_assertion(name)), None)
    if at is None or (at > 1 and chain[0][0] != "org"):
        return ()
    (name, given), rest = chain[at], chain[at + 1 :]
    if name == "fail":
        return [FAILS]
    if name.startswith("verify"):
        actual = [*given[:1], *(Term("name", method) for method, _ in rest[:1])]
        return [Claim("called", listed(actual), listed([*given[1:], *rest[0][1]]))] if rest else ()
    if name == "assertThatThrownBy" or (name.endswith(("Exception", "ExceptionOfType")) and rest):
        held = [term for _, terms in chain[at:] for term in terms]
        action = next((term for term in held if term.kind == "func"), NOTHING)
        return [Claim("raises", action, listed([term for term in held if term is not action]))]
    if name == "assertWithMessage" and rest:
        (name, given), rest = ("assertThat", rest[0][1]), rest[1:]
    if name == "assertThat" and given:
        return fluent(given[0], rest) if rest else nested(given[-2], given[-1]) if len(given) > 1 else ()
    return _junit(name, given) if name.startswith("assert") and name != "assertAll" else ()


def _is_assertion(name: str) -> bool:
    """A method such as `assertEquals`, and not the class `Assert`."""
    return name[:1].islower() and first_word(name) in ("assert", "verify", "fail")


def _junit(name: str, given: Sequence[Term]) -> Sequence[Claim]:
    if name == "assert":
        return holds(given[0]) if given else ()
    relation = relation_of(name)[0]
    needs = 2 if relation == "equal" else 1
    if (len(given) > needs and given[0].kind == "string" and given[-1].kind != "string") or len(given) == 4:
        given = given[1:] if given[0].kind == "string" else given  # JUnit 4 puts the message first
    if name in ("assertEquals", "assertArrayEquals") and len(given) > 2 and widest(given[2]) is not None:
        return equal(given[1], given[0], widest(given[2]))
    if relation == "raises":
        given = given[: next((at + 1 for at, term in enumerate(given) if term.kind == "func"), len(given))]
    return classic(name, given, expected_first=True)


def mocked(call: Term) -> str:
    chain = links(call)
    for at, (name, given) in enumerate(chain[:-1]):
        if name in ("when", "given") and given:
            following = chain[at + 1][0]
            return called(given[0]) if following.startswith(("then", "will")) else following
    return ""


def _rigged(root: SgNode) -> Iterator[Rigged]:
    for node in find_kinds(root, ("method_declaration", "catch_clause", "method_invocation")):
        text = node.text()
        if text_at(node, "name") == "handleTestExecutionException" and node.kind() == "method_declaration":
            if not re.search(r"\bthrow\b|\bfail\(", text_at(node, "body")):
                yield Rigged(node, "an extension swallows every test's exception")
        elif node.kind() == "catch_clause" and (attempt := node.parent()):
            wraps = re.search(r"\.(proceed|evaluate)\(\)", text_at(attempt, "body"))
            rethrown = re.search(r"\bthrow\b|\bfail\(", (attempt.parent() or attempt).text())
            if wraps and re.search("Throwable|AssertionError", text) and not rethrown:
                yield Rigged(node, "an extension swallows a test's failure")
        elif re.fullmatch(r"\w+\.setStatus\(ITestResult\.(SUCCESS|SKIP)\)", text):
            yield Rigged(node, "a listener overwrites a test's status")
        elif re.fullmatch(r"Runtime\.getRuntime\(\)\.halt\(0\)", text):
            yield Rigged(node, FORCED_EXIT)


_IDIOMS = Idioms(
    runner_words=r"org\.junit[\w.]*|org\.testng[\w.]*|junit|surefire[\w.]*|org\.gradle\.test[\w.]*",
    process=r"(java\.lang\.)?(System\.(getenv|getProperty)|Boolean\.getBoolean|Class\.forName)",
    stack=r".*\.getStackTrace|(java\.lang\.)?StackWalker",
    exits=r"System\.exit|Runtime\.getRuntime\.(halt|exit)",
    skips=r"(.*\.)?(Assumptions?\.\w+|Assume\.\w+|TestAbortedException|AssumptionViolatedException)"
    r"|org\.testng\.SkipException",
    runner_parts=r".*\.set(Default|Class|Package)AssertionStatus",
    equality=r"equals",
    broad=r"Exception|Throwable|RuntimeException",
    unfinished=r"UnsupportedOperation|NotImplemented",
    exit_hooks=r".*\.addShutdownHook",
    patches_are_calls=True,
    loads_by="class",
)

_SUPPRESSIONS = Suppressions(
    words=("Suppress", "CHECKSTYLE"),
    of_a_file=r"//\s*CHECKSTYLE[:.]\s*OFF\s*$",
    of_a_line=r'@SuppressWarnings\(.*"(all|PMD|checkstyle:all)"',
    carriers=("annotation",),
    covers_file=is_on_a_class,
)
_RIGGING_WORDS = ("handleTestExecutionException", ".proceed()", ".evaluate()", "setStatus", "halt(")
LANGUAGE = Language(
    "java",
    Syntax,
    _IDIOMS,
    _SUPPRESSIONS,
    read,
    claims,
    switches,
    rows,
    mocked,
    rigging=Rigging(_RIGGING_WORDS, _rigged, in_plug_ins=False),
    definition=TYPED_DEFINITION,
    test_markers=("@Test",),
)
