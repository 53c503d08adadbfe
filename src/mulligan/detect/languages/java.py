"""Java: JUnit 3, 4 and 5 and TestNG, with AssertJ, Truth, Hamcrest and Mockito."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from mulligan.detect.languages import lowering as to
from mulligan.detect.languages.claims import FAILS, Claim, equal, holds, relation_of
from mulligan.detect.languages.lowering import Lower
from mulligan.detect.languages.outline import Case, Outline, Row, Scope, Switch, rows_of
from mulligan.detect.languages.styles import classic, fluent, nested
from mulligan.detect.syntax.parsing import parts, text_at
from mulligan.detect.syntax.terms import NOTHING, Term, amount, called, keyed, links, listed, number, op, positional
from mulligan.knowledge.identifiers import first_word, has_word

if TYPE_CHECKING:
    from ast_grep_py import SgNode

NAME = "java"

_TESTS = {"Test", "ParameterizedTest", "RepeatedTest", "TestFactory", "TestTemplate", "Theory", "Property"}
_SETUP = {"Before", "BeforeEach", "BeforeAll", "BeforeClass", "BeforeMethod"}
_CLASSES = ("class_declaration", "interface_declaration", "enum_declaration", "record_declaration")


def _invocation(lower: Lower, node: SgNode) -> Term:
    callee = to.member("object", "name")(lower, node) if node.field("object") else lower(node.field("name"))
    given = lower.each(node.field("arguments"))
    if (callee.text in ("of", "asList", "arguments") and callee.kind == "name") or (
        callee.text in ("of", "asList", "arguments")
        and called(callee.kids[0]) in ("List", "Set", "Stream", "Arrays", "Arguments", "ImmutableList")
    ):
        return lower.make(node, "list", "", given)
    return lower.call(node, callee, given)


def _field(lower: Lower, node: SgNode) -> Term:
    if node.text() in ("Boolean.TRUE", "Boolean.FALSE"):
        return lower.make(node, "constant", text_at(node, "field").lower())
    return to.member("object", "field")(lower, node)


def _creation(lower: Lower, node: SgNode) -> Term:
    body = [lower(part) for part in parts(node) if part.kind() == "class_body"]
    return lower.call(node, text_at(node, "type").partition("<")[0], [*lower.each(node.field("arguments")), *body])


def _annotation(lower: Lower, node: SgNode) -> Term:
    return lower.call(node, text_at(node, "name").rpartition(".")[2], lower.each(node.field("arguments")))


def _catch(lower: Lower, node: SgNode) -> Term:
    parameter = parts(node)[0]
    types = [term for part in parts(parameter) if part.kind() == "catch_type" for term in lower.each(part)]
    return lower.make(node, "catch", text_at(parameter, "name"), [listed(types), lower(node.field("body"))])


def _try_with(lower: Lower, node: SgNode) -> Term:
    resources, body, *rest = [*lower.each(node), NOTHING, NOTHING]
    return lower.make(node, "try", "", [body.having([resources, *body.kids]), *rest[:-2]])


def _declarators(lower: Lower, node: SgNode) -> Term:
    return lower.make(node, "block", "", [lower(part) for part in node.field_children("declarator") if part.is_named()])


def _method(lower: Lower, node: SgNode) -> Term:
    method = to.function(lower, node)
    return method.having([*method.kids[:2], listed([lower(mark) for mark in _annotations(node)])])


FORMS = to.forms({
    "program block class_body constructor_body resource_specification": to.group("block"),
    "expression_statement parenthesized_expression finally_clause class_literal": to.inner,
    "cast_expression array_creation_expression": to.only("value"),
    "formal_parameter": to.only("name"),
    "import_declaration package_declaration modifiers": to.ignored,
    "this": to.name,
    "decimal_integer_literal hex_integer_literal binary_integer_literal decimal_floating_point_literal": to.numeral,
    "string_literal character_literal": to.string,
    "true false null_literal": to.constant,
    "array_initializer element_value_array_initializer": to.group("list"),
    "element_value_pair": to.pair("key", "value"),
    "field_access": _field,
    "array_access": to.group("op", "[]"),
    "method_invocation": _invocation,
    "object_creation_expression": _creation,
    "annotation marker_annotation": _annotation,
    "binary_expression unary_expression instanceof_expression": to.operation,
    "ternary_expression": to.shape("choice", "condition", "consequence", "alternative"),
    "local_variable_declaration field_declaration": _declarators,
    "variable_declarator resource": to.shape("assign", "name", "value"),
    "assignment_expression": to.assignment,
    "update_expression": to.step,
    "assert_statement": lambda lower, node: lower.call(node, "assert", lower.each(node)[:1]),
    "if_statement": to.shape("if", "condition", "consequence", "alternative"),
    "switch_block_statement_group switch_rule": to.group("branch"),
    "enhanced_for_statement": to.shape("loop", "name", "value", "body"),
    "for_statement while_statement": to.counting_loop,
    "try_statement": to.group("try"),
    "try_with_resources_statement": _try_with,
    "catch_clause": _catch,
    "return_statement": to.group("exit", "return"),
    "break_statement": to.group("exit", "break"),
    "continue_statement": to.group("exit", "continue"),
    "throw_statement": to.group("raise"),
    "lambda_expression": to.function,
    "method_declaration constructor_declaration": _method,
    " ".join(_CLASSES): to.declaration,
})  # fmt: skip


def _modifiers(node: SgNode) -> list[SgNode]:
    first = node.child(0)
    return first.children() if first and first.kind() == "modifiers" else []


def _annotations(node: SgNode) -> list[SgNode]:
    return [part for part in _modifiers(node) if part.kind().endswith("annotation")]


def _names(node: SgNode) -> set[str]:
    """Modifiers and the names of annotations."""
    return {(text_at(part, "name") or part.text()).rpartition(".")[2] for part in _modifiers(node)}


def outline(root: SgNode, path: str) -> Outline:
    found = Outline()
    for node in parts(root):
        if node.kind() in _CLASSES:
            _read_class(found, node, found.top, collected=True)
    return found


def _read_class(found: Outline, owner: SgNode, parent: Scope, collected: bool) -> None:
    scope = Scope(text_at(owner, "name"), parent, _annotations(owner))
    by_name = has_word(text_at(owner, "superclass"), ("test", "tests", "tester")) or "Test" in _names(owner)
    for node in parts(owner.field("body")):
        kind, name, marked = node.kind(), text_at(node, "name"), _names(node)
        if kind in _CLASSES:
            _read_class(found, node, scope, collected and bool(marked & {"Nested", "static", "abstract"}))
        elif kind == "field_declaration":
            for declarator in node.field_children("declarator"):
                found.define(scope, text_at(declarator, "name"), declarator)
        elif kind == "method_declaration":
            old_style = by_name and name.startswith("test") and "public" in marked and "@Test" not in owner.text()
            if collected and (marked & _TESTS or old_style) and not marked & {"private", "static"}:
                found.cases.append(Case(name, node, node, scope, _annotations(node)))
                continue
            found.define(scope, name, node)
            if marked & _SETUP or name == "setUp":
                scope.setup.append(node)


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
        return (
            [Claim("called", listed([*given[:1], Term("name", rest[0][0])]), listed([*given[1:], *rest[0][1]]))]
            if rest
            else ()
        )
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
    if name in ("assertEquals", "assertArrayEquals") and len(given) > 2 and amount(given[2]) is not None:
        return equal(given[1], given[0], amount(given[2]))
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
