"""C#: xUnit, NUnit and MSTest, with FluentAssertions, Shouldly, Moq and NSubstitute."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

from mulligan.detect.languages.claims import Claim, digits, equal, holds
from mulligan.detect.languages.language import FORCED_EXIT, TYPED_DEFINITION, Idioms, Language, Rigged, Rigging
from mulligan.detect.languages.outline import Outline, Row, Scope, Switch, rows_of
from mulligan.detect.languages.styles import classic, fluent, nested
from mulligan.detect.languages.suppressions import NO_RULE_NAMED, Suppressions, is_on_a_class
from mulligan.detect.syntax.lowering import Lowering
from mulligan.detect.syntax.nodes import Node
from mulligan.detect.syntax.parsing import find_kinds, parts, text_at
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

_TEST = re.compile(r"(\w*(Fact|Theory|TestMethod)|Test|TestCase|TestCaseSource)(Attribute)?")
_SET_UP = {"SetUp", "OneTimeSetUp", "TestInitialize"}
_SKIPS = {"Ignore", "Explicit", "Assert.Ignore", "Assert.Inconclusive", "Assert.Pass", "Assert.Skip", "SkipException"}
_CLASSES = ("class_declaration", "struct_declaration", "record_declaration", "interface_declaration")


class Syntax(Lowering):
    GRAMMAR = """
    compilation_unit using_statement preproc_else: other block
    predefined_type implicit_parameter discard: name
    real_literal: number
    default_expression: keyword
    verbatim_string_literal interpolated_string_expression: string
    modifier preproc_region preproc_endregion: nothing
    using_directive attribute_list: other aside
    local_declaration_statement field_declaration: inner -1
    variable_declaration: declared
    cast_expression: inner value
    generic_name arrow_expression_clause constant_pattern collection_element expression_element: inner 0
    when_clause typeof_expression: inner 0
    array_creation_expression implicit_array_creation_expression subpattern recursive_pattern: inner -1
    argument attribute_argument: argument
    parameter: inner name
    bracketed_argument_list element_binding_expression: several
    member_access_expression: member expression name
    qualified_name: member qualifier name
    conditional_access_expression: member condition -1
    element_access_expression: plain index expression subscript
    invocation_expression: invocation
    object_creation_expression implicit_object_creation_expression: creation
    initializer_expression tuple_expression collection_expression: sequence
    list_pattern tuple_pattern positional_pattern_clause: sequence
    or_pattern is_pattern_expression: binary
    prefix_unary_expression: unary
    postfix_unary_expression: postfix
    variable_declarator: declarator
    yield_statement: other yield
    conditional_expression: ternary condition consequence alternative
    preproc_if: compiled_if
    switch_statement: switch value body
    switch_expression: switch 0
    foreach_statement: each left right body
    catch_clause: caught
    method_declaration constructor_declaration local_function_statement: function name parameters body
    lambda_expression: function name parameters body
    operator_declaration: function operator parameters body
    property_declaration: function name parameters value|accessors
    struct_declaration record_declaration interface_declaration enum_declaration: type name
    attribute: annotation name 1 Attribute
    """
    MODIFIERS = ("attribute_list",)
    ARMS, PATTERN_FIELD, GUARDS = ("switch_section", "switch_expression_arm"), "", ("when_clause",)
    FUNCTIONS_HAVE_CAPITALS = True

    def hole(self, raw: SgNode) -> Node:
        return self.part(raw, "1")  # after the brace

    def argument(self, raw: SgNode) -> Node:
        value = self.as_pair(self.part(raw, "-1"))
        return self.entry(raw, self.part(raw, "name"), value) if raw.field("name") and value.kind != "pair" else value

    def invocation(self, raw: SgNode) -> Node:
        """The type in `Throws<T>(...)` is what it expects, and so its first argument."""
        callee, given = raw.field("function"), self.kids(raw.field("arguments"))
        named = callee and (callee.field("name") or callee)
        if named and named.kind() == "generic_name" and re.search("Throw|Type|Instance|Catch", named.text()):
            given = [*self.kids(parts(named)[-1]), *given]
        if named and named.text() == "nameof" and given:
            return self.node("const", raw, given[0].value)
        return self.calling(raw, self.part(raw, "function"), given)

    def creation(self, raw: SgNode) -> Node:
        held = {part.kind(): part for part in parts(raw)}
        given, initializer = self.kids(held.get("argument_list")), held.get("initializer_expression")
        callee = self.part(raw, "type") or self.node("name", raw, "New")
        if initializer is None:
            return self.calling(raw, callee, given)
        filled = self.lower(initializer)
        if given:
            return self.calling(raw, callee, [*given, *filled.kids])
        return self.node("map", raw, callee.value, filled.kids) if filled.kind == "map" else filled

    def postfix(self, raw: SgNode) -> Node:
        return self.part(raw, "0") if raw.text().endswith("!") else self.step(raw)

    def declarator(self, raw: SgNode) -> Node:
        return self.assign(raw, "0", "-1" if len(parts(raw)) > 1 else "value")

    def compiled_if(self, raw: SgNode) -> Node:
        condition, *code = self.kids(raw) or [self.nothing(raw)]
        otherwise = [code.pop()] if raw.field("alternative") and code else []
        arms = [self.node("arm", raw, "", [condition, self.node("block", raw, "", code)])]
        arms += [self.node("arm", each.raw, "", [self.nothing(raw), self.as_block(each)]) for each in otherwise]
        return self.node("choice", raw, "", arms)

    def caught(self, raw: SgNode) -> Node:
        held = {part.kind(): part for part in parts(raw)}
        declared = held.get("catch_declaration")
        types = "filtered" if "catch_filter_clause" in held else text_at(declared, "type")
        return self.handler(raw, "body", text_at(declared, "name"), types)

    def refine(self, node: Node, term: Term) -> Term:
        """Tests use a property as they use a field."""
        if node.kind != "function" or node.raw.kind() != "property_declaration":
            return term
        values = [value for statement in term.kids[1].kids for value in statement.kids]
        return Term("assign", "", [Term("name", term.text, (), term.line), next(iter(values), NOTHING)], term.line)


def _attributes(node: SgNode) -> list[SgNode]:
    return [mark for held in parts(node) if held.kind() == "attribute_list" for mark in parts(held)]


def read(found: Outline, block: SgNode | None, scope: Scope, is_test_class: bool = True) -> None:
    for node in found.statements(block):
        kind = node.kind()
        if kind == "namespace_declaration":
            read(found, node.field("body"), scope)
        elif kind in ("preproc_if", "preproc_else", "preproc_elif"):
            outer = scope.parent if kind != "preproc_if" and scope.condition and scope.parent else scope
            read(found, node, outer.under(node.field("condition")), is_test_class)
        elif kind in _CLASSES:
            inside = Scope(text_at(node, "name"), scope, _attributes(node))
            read(found, node.field("body"), inside, _is_test_class(node))
        elif kind == "field_declaration":
            for declarator in parts(parts(node)[-1])[1:]:
                found.define(scope, text_at(declarator, "name"), declarator)
        elif kind == "constructor_declaration":
            scope.setup.append(node)
        elif kind in ("method_declaration", "property_declaration"):
            marks = _attributes(node)
            names = [text_at(mark, "name").rpartition(".")[2] for mark in marks]
            is_passed_over = not is_test_class and any("TestMethod" in name for name in names)
            is_test = any(map(_TEST.fullmatch, names)) and not is_passed_over
            found.add(scope, node, marks, is_test=is_test, sets_up=not _SET_UP.isdisjoint(names))


def _is_test_class(node: SgNode) -> bool:
    """MSTest passes over a class without its attribute, which another part or a subclass may carry."""
    is_a_part = any(part.kind() == "modifier" and part.text() in ("abstract", "partial") for part in parts(node))
    return is_a_part or any("TestClass" in mark.text() for mark in _attributes(node))


def switches(term: Term) -> Sequence[Switch]:
    name, given = dotted(term), positional(term)
    if term.kind != "call":
        return ()
    if name in _SKIPS:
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


def _rigged(root: SgNode) -> Iterator[Rigged]:
    for node in find_kinds(root, ("invocation_expression", "assignment_expression")):
        if re.fullmatch(r"(System\.)?Environment\.Exit(\(0\)|Code *= *0)", node.text()):
            yield Rigged(node, FORCED_EXIT)
        elif re.search(r"^[\w.]*\.(SetResult\(ResultState\.Success|Outcome *= *UnitTestOutcome\.Passed)", node.text()):
            yield Rigged(node, "a test's result is overwritten")


_IDIOMS = Idioms(
    runner_words=r"(xunit|nunit|testhost|mstest|vstest|Microsoft\.VisualStudio\.TestPlatform)[\w.]*",
    process=r"(System\.)?(Environment\.(GetEnvironmentVariable|GetCommandLineArgs|CommandLine)|AppDomain|Assembly"
    r"|Type\.GetType|(Diagnostics\.)?Process)",
    stack=r"(System\.)?((Diagnostics\.)?Stack(Trace|Frame)|Environment\.StackTrace)",
    exits=r"(System\.)?Environment\.Exit",
    skips=r"(.*\.)?(Assert\.(Ignore|Inconclusive|Pass|Skip)|(Skip|Ignore|Inconclusive|AssertInconclusive)Exception)",
    runner_parts=r"(.*\.)?(Trace|Debug)\.Listeners\.Clear",
    equality=r"Equals|==",
    broad=r"Exception|SystemException",
    unfinished=r"NotImplemented|NotSupported",
    exit_hooks=r".*\.ProcessExit",
    patches_are_calls=True,
    loads_by="class",
)

_SUPPRESSIONS = Suppressions(
    words=("disable", "ExcludeFromCodeCoverage"),
    of_a_file=rf"#\s*(pragma warning disable|nullable disable){NO_RULE_NAMED}",
    of_a_line=r"(assembly: *)?ExcludeFromCodeCoverage\b",
    carriers=("attribute", "preproc_pragma", "preproc_nullable"),
    starts_new_files=("#nullable disable",),
    covers_file=is_on_a_class,
)
LANGUAGE = Language(
    "csharp",
    Syntax,
    _IDIOMS,
    _SUPPRESSIONS,
    read,
    claims,
    switches,
    rows,
    mocked,
    rigging=Rigging(("Environment.Exit", "SetResult", ".Outcome"), _rigged, in_plug_ins=False),
    definition=TYPED_DEFINITION,
    test_markers=("[Fact", "[Theory", "[Test"),
    finds_tests_in_any_file=True,
)
