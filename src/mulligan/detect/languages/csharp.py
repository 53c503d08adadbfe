"""C#: xUnit, NUnit and MSTest, with FluentAssertions, Shouldly, Moq and NSubstitute."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from mulligan.detect.languages import lowering as to
from mulligan.detect.languages.claims import Claim, digits, equal, holds
from mulligan.detect.languages.lowering import Lower
from mulligan.detect.languages.outline import Case, Outline, Row, Scope, Switch, rows_of
from mulligan.detect.languages.styles import classic, fluent, nested
from mulligan.detect.syntax.parsing import parts, text_at
from mulligan.detect.syntax.terms import (
    NOTHING,
    Term,
    amount,
    called,
    dotted,
    keyed,
    links,
    listed,
    op,
    owner_of,
    positional,
)
from mulligan.knowledge.identifiers import first_word

if TYPE_CHECKING:
    from ast_grep_py import SgNode

NAME = "csharp"

_TEST = re.compile(r"(\w*(Fact|Theory|TestMethod)|Test|TestCase|TestCaseSource)(Attribute)?")
_CLASSES = ("class_declaration", "struct_declaration", "record_declaration", "interface_declaration")


def _invocation(lower: Lower, node: SgNode) -> Term:
    callee = node.field("function")
    named = (callee.field("name") if callee else None) or callee
    given = lower.each(node.field("arguments"))
    if named and named.kind() == "generic_name" and re.search("Throw|Type|Instance|Catch", named.text()):
        given = [*lower.each(parts(named)[-1]), *given]
    if named and named.text() == "nameof" and given:
        return lower.make(node, "string", called(given[0]))
    return lower.call(node, lower(callee), given)


def _member(lower: Lower, node: SgNode) -> Term:
    owner = lower(node.field("expression") or node.field("condition"))
    return lower.make(node, "attr", parts(node)[-1].text().lstrip(".").partition("<")[0], [owner])


def _argument(lower: Lower, node: SgNode) -> Term:
    value, name = to.last(lower, node), node.field("name")
    if value.kind == "assign":
        return to.entry(*value.kids)
    return to.entry(lower(name), value) if name else value


def _initializer(lower: Lower, node: SgNode) -> Term:
    items = [to.entry(*item.kids) if item.kind == "assign" else item for item in lower.each(node)]
    return lower.make(node, "map" if items and items[0].kind == "pair" else "list", "", items)


def _creation(lower: Lower, node: SgNode) -> Term:
    held = {part.kind(): part for part in parts(node)}
    given, filled = lower.each(held.get("argument_list")), lower(held.get("initializer_expression"))
    if filled.kind == "list" and not given:
        return filled
    name = text_at(node, "type").partition("<")[0] or "New"
    return lower.call(node, name, [*given, *filled.kids])


def _declarator(lower: Lower, node: SgNode) -> Term:
    target, *value = lower.each(node) or [NOTHING]
    return lower.make(node, "assign", "", [target, value[-1] if value else NOTHING])


def _catch(lower: Lower, node: SgNode) -> Term:
    declared = next((part for part in parts(node) if part.kind() == "catch_declaration"), None)
    types = [lower(declared.field("type"))] if declared else []
    return lower.make(node, "catch", text_at(declared, "name"), [listed(types), lower(node.field("body"))])


def _attribute(lower: Lower, node: SgNode) -> Term:
    name = text_at(node, "name").rpartition(".")[2].removesuffix("Attribute")
    return lower.call(node, name, lower.each(parts(node)[-1]) if len(parts(node)) > 1 else [])


def _conditional(lower: Lower, node: SgNode) -> Term:
    condition, *body = lower.each(node) or [NOTHING]
    otherwise = body.pop() if node.field("alternative") and body else NOTHING
    return lower.make(node, "if", "", [condition, lower.make(node, "block", "", body), otherwise])


def _property(lower: Lower, node: SgNode) -> Term:
    value = node.field("value") or node.field("accessors")
    return lower.make(node, "assign", "", [lower(node.field("name")), lower(value)])


FORMS = to.forms({
    "compilation_unit block declaration_list using_statement preproc_else": to.group("block"),
    "variable_declaration": lambda lower, node: lower.make(node, "block", "", lower.each(node)[1:]),
    "expression_statement parenthesized_expression finally_clause arrow_expression_clause": to.inner,
    "collection_element expression_element constant_pattern typeof_expression bracketed_argument_list": to.inner,
    "local_declaration_statement field_declaration array_creation_expression": to.last,
    "implicit_array_creation_expression cast_expression": to.last,
    "generic_name": to.first,
    "parameter": to.only("name"),
    "using_directive modifier attribute_list interpolation_brace empty_statement preproc_region": to.ignored,
    "this implicit_parameter predefined_type": to.name,
    "integer_literal real_literal": to.numeral,
    "string_literal verbatim_string_literal raw_string_literal character_literal": to.string,
    "interpolated_string_expression": to.string,
    "boolean_literal null_literal": to.constant,
    "collection_expression tuple_expression tuple_pattern": to.group("list"),
    "initializer_expression": _initializer,
    "argument attribute_argument": _argument,
    "member_access_expression conditional_access_expression": _member,
    "element_access_expression": to.group("op", "[]"),
    "invocation_expression": _invocation,
    "object_creation_expression implicit_object_creation_expression": _creation,
    "attribute": _attribute,
    "await_expression": to.group("await"),
    "binary_expression prefix_unary_expression is_pattern_expression": to.operation,
    "postfix_unary_expression": lambda lower, node: (to.first if node.text()[-1] == "!" else to.step)(lower, node),
    "conditional_expression": to.shape("choice", "condition", "consequence", "alternative"),
    "variable_declarator": _declarator,
    "property_declaration": _property,
    "assignment_expression": to.assignment,
    "if_statement": to.shape("if", "condition", "consequence", "alternative"),
    "preproc_if": _conditional,
    "switch_section": to.group("branch"),
    "foreach_statement": to.shape("loop", "left", "right", "body"),
    "for_statement while_statement": to.counting_loop,
    "try_statement": to.group("try"),
    "catch_clause": _catch,
    "return_statement": to.group("exit", "return"),
    "yield_statement": to.group("yield"),
    "break_statement": to.group("exit", "break"),
    "continue_statement": to.group("exit", "continue"),
    "throw_statement": to.group("raise"),
    "method_declaration constructor_declaration local_function_statement lambda_expression": to.function,
    " ".join(_CLASSES) + " enum_declaration namespace_declaration": to.declaration,
})  # fmt: skip


def _attributes(node: SgNode) -> list[SgNode]:
    return [mark for held in parts(node) if held.kind() == "attribute_list" for mark in parts(held)]


def outline(root: SgNode, path: str) -> Outline:
    found = Outline()
    _read_members(found, root, found.top, 0)
    return found


def _read_members(found: Outline, block: SgNode | None, scope: Scope, depth: int) -> None:
    for node in parts(block) if depth < 30 else ():
        kind, name = node.kind(), text_at(node, "name")
        if kind == "namespace_declaration":
            _read_members(found, node.field("body"), scope, depth + 1)
        elif kind in ("preproc_if", "preproc_else", "preproc_elif"):
            inside = Scope("", scope.parent if kind != "preproc_if" and scope.condition else scope)
            inside.condition = node.field("condition")
            _read_members(found, node, inside, depth + 1)
        elif kind in _CLASSES:
            _read_class(found, node, Scope(name, scope, _attributes(node)), depth)
        elif kind == "field_declaration":
            for declarator in parts(parts(node)[-1])[1:]:
                found.define(scope, text_at(declarator, "name"), declarator)
        elif kind == "constructor_declaration":
            scope.setup.append(node)
        elif kind in ("method_declaration", "property_declaration"):
            marks = _attributes(node)
            names = [text_at(mark, "name").rpartition(".")[2] for mark in marks]
            if any(map(_TEST.fullmatch, names)):
                found.cases.append(Case(name, node, node, scope, marks))
                continue
            found.define(scope, name, node)
            if not {"SetUp", "OneTimeSetUp", "TestInitialize"}.isdisjoint(names):
                scope.setup.append(node)


def _read_class(found: Outline, node: SgNode, scope: Scope, depth: int) -> None:
    before = len(found.cases)
    _read_members(found, node.field("body"), scope, depth + 1)
    modifiers = {part.text() for part in parts(node) if part.kind() == "modifier"}
    marked = any("TestClass" in mark.text() for mark in scope.marks) or modifiers & {"abstract", "partial"}
    if not marked:  # MSTest passes over a class without its attribute
        found.cases[before:] = [
            case
            for case in found.cases[before:]
            if case.scope is not scope or not any("TestMethod" in mark.text() for mark in case.marks)
        ]


def switches(term: Term) -> Sequence[Switch]:
    name, given = dotted(term), positional(term)
    if term.kind != "call":
        return ()
    if name in (
        "Ignore",
        "Explicit",
        "Assert.Ignore",
        "Assert.Inconclusive",
        "Assert.Pass",
        "Assert.Skip",
        "SkipException",
    ):
        return [Switch("skip")]
    if name in ("Skip.If", "Assert.SkipWhen") and given:
        return [Switch("skip", given[0])]
    if name in ("Skip.IfNot", "Assert.SkipUnless", "Assume.That") and given:
        return [Switch("skip", op("not", given[0]))]
    if name in ("Platform", "OSCondition"):
        return [Switch("skip", term)]
    if name == "ExpectedException":
        return [Switch("raises", listed(given))]
    if _TEST.fullmatch(name) or name in ("InlineData", "DataRow", "TestFixture"):
        reason = keyed(term.kids, "Skip", "Ignore", "IgnoreReason", "IgnoreMessage", "Explicit")
        return [Switch("skip", (keyed(term.kids, "SkipWhen", "SkipUnless") and term) or reason)] if reason else ()
    return ()


def rows(mark: Term, parameters: Sequence[str], value_of: Callable[[str], Term]) -> list[Row] | None:
    name, given = called(mark), positional(mark)
    if name in ("InlineData", "TestCase", "DataRow"):
        return [Row([*parameters, "return"], [*given, keyed(mark.kids, "ExpectedResult") or NOTHING], [mark])]
    if name in ("MemberData", "TestCaseSource", "DynamicData") and given:
        return rows_of(value_of(given[0].text), parameters)
    return None


def claims(call: Term) -> Sequence[Claim]:
    if call.kind != "call" or switches(call):
        return ()
    chain = links(call)
    start, (name, given) = chain[0][0], chain[-1]
    for at, (link, _) in enumerate(chain):
        if at and first_word(link) == "should":
            return fluent(owner_of(call, link), chain[at + (link == "Should") :])
    if (name == "Verify" and given) or "Received" in dict(chain) or "DidNotReceive" in dict(chain):
        return [Claim("called", call)]
    if not (start.endswith("Assert") and len(chain) > 1) and first_word(name) != "assert":
        return ()
    if name == "That" and given:
        return nested(given[0], given[1]) if len(given) > 1 and given[1].kind != "string" else holds(given[0])
    if name in ("Multiple", "All", "Collection"):
        return ()
    if name in ("Equal", "AreEqual") and len(given) > 2:
        margin = keyed(given, "precision", "tolerance", "delta") or given[2]
        if (slack := amount(margin)) is not None and margin.kind == "number":
            places = name == "Equal" and slack.is_integer() and not keyed(given, "tolerance")
            return equal(given[1], given[0], digits(slack) if places else slack)
    return classic(name, given, expected_first=True)


def mocked(call: Term) -> str:
    chain = links(call)
    for at, (name, given) in enumerate(chain):
        if name == "Setup" and given and given[0].kind == "func":
            return next((called(value) for value in given[0].kids), "")
        if name == "Returns" and at > 1 and "Setup" not in dict(chain):
            return chain[at - 1][0]
    return ""
