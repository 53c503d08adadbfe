"""PHP: PHPUnit, with its own doubles and Mockery's."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

from mulligan.detect.languages.claims import FAILS, Claim, matcher, negated, relation_of
from mulligan.detect.languages.language import FORCED_EXIT, Idioms, Language, Rigged, Rigging
from mulligan.detect.languages.outline import Outline, Row, Scope, Switch, rows_of
from mulligan.detect.languages.suppressions import NO_RULE_NAMED, Suppressions
from mulligan.detect.syntax.lowering import Lowering
from mulligan.detect.syntax.nodes import Node
from mulligan.detect.syntax.parsing import find_kinds, is_comment, parts, text_at
from mulligan.detect.syntax.terms import NOTHING, Term, called, links, listed, op
from mulligan.knowledge.identifiers import first_word

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_SET_UP = ("setUp", "setUpBeforeClass", "Before", "BeforeClass", "before", "beforeClass")
_ON_ONE_VALUE = ("true", "false", "null", "exists")  # every other assertion takes what it expects first


class Syntax(Lowering):
    GRAMMAR = """
    name: name
    relative_scope: own_class
    variable_name: variable
    boolean: keyword
    string nowdoc_body: literal
    encapsed_string heredoc_body: string
    heredoc nowdoc: inner value
    php_tag declare_statement visibility_modifier final_modifier static_modifier: nothing
    attribute_list: other aside
    compound_statement colon_block namespace_definition: block
    qualified_name named_type error_suppression_expression by_ref: inner -1
    cast_expression: inner value
    argument: argument
    member_access_expression nullsafe_member_access_expression: member object name
    class_constant_access_expression scoped_property_access_expression: member 0 1
    subscript_expression: plain index 0 1
    function_call_expression: call function arguments
    object_creation_expression: creation
    member_call_expression nullsafe_member_call_expression: send object name arguments
    scoped_call_expression: send scope name arguments
    exit_statement: ending
    array_creation_expression list_literal: sequence
    array_element_initializer pair: several pair
    unary_op_expression: unary
    augmented_assignment_expression: assign left right
    const_element property_element: assign 0 1
    const_declaration property_declaration: declared
    unset_statement: other delete_statement
    yield_expression: other yield
    if_statement else_if_clause: branch condition body alternative
    conditional_expression: conditional
    switch_statement match_expression: switch condition body
    foreach_statement: foreach
    catch_clause: catch body name type
    function_definition method_declaration anonymous_function arrow_function: function name parameters body
    simple_parameter property_promotion_parameter: parameter name default_value
    trait_declaration enum_declaration interface_declaration: type name
    attribute: annotation 0 parameters
    namespace_use_declaration: imports
    """
    INTERPOLATIONS = ("variable_name", "member_access_expression", "member_call_expression", "subscript_expression")
    MODIFIERS = ("attribute_list",)
    ARMS = ("case_statement", "default_statement", "match_conditional_expression", "match_default_expression")
    PATTERN_LISTS = ("match_condition_list",)

    def own_class(self, raw: SgNode) -> Node:
        return self.node("name", raw, "parent" if raw.text() == "parent" else "self")

    def variable(self, raw: SgNode) -> Node:
        """The `$` keeps a variable apart from the function of that name."""
        return self.node("name", raw, "this" if raw.text() == "$this" else raw.text())

    def literal(self, raw: SgNode) -> Node:
        """Between single quotes, a backslash escapes only itself and the quote."""
        text = re.sub(r"\\([\\'])", r"\1", raw.text()[1:-1]) if raw.kind() == "string" else raw.text()
        return self.node("const", raw, text)

    def hole(self, raw: SgNode) -> Node:
        return self.lower(raw)

    def binary(self, raw: SgNode) -> Node:
        operation = super().binary(raw)
        operation.value = {".": "+", "<>": "!="}.get(operation.value, operation.value)
        return operation

    def argument(self, raw: SgNode) -> Node:
        return self.pair(raw, "name", "-1") if raw.field("name") else self.part(raw, "-1")

    def creation(self, raw: SgNode) -> Node:
        """An anonymous class is its base class, with its body as the last argument."""
        anonymous = next((part for part in parts(raw) if part.kind() == "anonymous_class"), None)
        if anonymous is None:
            return self.call(raw, "0", "1")
        held = {part.kind(): part for part in parts(anonymous)}
        base = self.part(held["base_clause"], "0") if "base_clause" in held else self.node("name", raw, "Anonymous")
        return self.calling(raw, base, [*self.kids(held.get("arguments")), self.part(anonymous, "body")])

    def ending(self, raw: SgNode) -> Node:
        return self.node("call", raw, "exit", [self.nothing(raw), *self.kids(raw)])

    def conditional(self, raw: SgNode) -> Node:
        if raw.field("body") is None:  # a ?: b
            return self.node("op", raw, "or", self.kids(raw))
        return self.ternary(raw, "condition", "body", "alternative")

    def foreach(self, raw: SgNode) -> Node:
        """With a key, it runs over the items; without, over the values."""
        items, target = self.part(raw, "0"), self.part(raw, "1")
        if target.kind == "pair":
            target = self.node("seq", raw, "", target.kids)
            items = self.node("call", raw, "enumerate", [self.nothing(raw), items])
        return self.node("each", raw, "", [target, items, self.body(raw, "body|-1")])

    def imports(self, raw: SgNode) -> Node:
        prefix = [part.text() for part in parts(raw) if part.kind() == "namespace_name"]
        bound = {}
        for clause in find_kinds(raw, ("namespace_use_clause",)):
            path = ".".join([*prefix, parts(clause)[0].text()]).replace("\\", ".")
            bound[text_at(clause, "alias") or path.rpartition(".")[2]] = path, ""
        return self.importing(raw, bound)

    def refine(self, node: Node, term: Term) -> Term:
        if node.kind == "attr" and node.value == "class":
            return term.kids[0]
        if node.kind == "call" and node.value == "count" and not node.kids[0] and len(term.kids) == 2:
            return op("len", term.kids[1])
        return _expecting(term) if node.kind == "block" else term


_EXPECTS = ("expectException", "expectError", "expectWarning", "expectNotice", "expectDeprecation")


def _expecting(block: Term) -> Term:
    """`expectException` and its kin hold for the rest of their block, as a `with` would."""
    announced = [kid for kid in block.kids if kid.kind == "call" and called(kid).startswith(_EXPECTS)]
    if not announced:
        return block
    start, line = block.kids.index(announced[0]), announced[0].line
    expected = [value for call in announced for value in call.kids[1:]]
    rest = Term("block", "", [kid for kid in block.kids[start:] if kid not in announced], line)
    raises = Term("call", "", [Term("name", "expectException"), *expected], line)
    return block.having([*block.kids[:start], Term("with", "", [raises, rest], line)])


def read(found: Outline, block: SgNode | None, scope: Scope) -> None:
    for node in found.statements(block):
        kind, name = node.kind(), text_at(node, "name")
        if kind in ("class_declaration", "trait_declaration"):
            inside = Scope(name, scope, _marks(node))
            inside.collects = kind == "trait_declaration" or any(part.kind() == "base_clause" for part in parts(node))
            read(found, node.field("body"), inside)
        elif kind in ("namespace_definition", "if_statement"):
            read(found, node.field("body"), scope.under(node.field("condition")))
        elif kind == "function_definition":
            found.define(scope, name, node)
        elif kind == "method_declaration":
            marks = _marks(node)
            words = {word for mark in marks for word in re.findall(r"(?:@|^(?:\\?\w+\\)*)(\w+)", mark.text())}
            is_hidden = any(part.text() in ("private", "protected") for part in parts(node))
            is_test = not is_hidden and (name.startswith("test") or not words.isdisjoint(("test", "Test")))
            found.add(scope, node, marks, is_test=is_test, sets_up=not {name, *words}.isdisjoint(_SET_UP))
        elif kind in ("const_declaration", "property_declaration"):
            for element in (part for part in parts(node) if part.kind().endswith("_element")):
                name = parts(element)[0].text()
                for spelling in (name, name.removeprefix("$")):  # self::$rate, $this->rate
                    found.define(scope, spelling, element)


def _marks(node: SgNode) -> list[SgNode]:
    """Its attributes, and its doc comment if that holds annotations."""
    attributes = [attribute for group in parts(node.field("attributes")) for attribute in parts(group)]
    comment = node.prev()
    is_annotated = comment is not None and is_comment(comment) and re.match(r"(?s)/\*\*.*@", comment.text())
    return [*attributes, comment] if comment and is_annotated else attributes


def switches(term: Term) -> Sequence[Switch]:
    if term.kind == "token":
        return [Switch("skip", Term("name", needed)) for needed in re.findall(r"@requires +(.*\w)", term.text)]
    if term.kind == "call" and called(term) in ("markTestSkipped", "markTestIncomplete"):
        return [Switch("skip")]
    return [Switch("skip", term)] if term.kind == "call" and called(term).startswith("Requires") else ()


def rows(mark: Term, parameters: Sequence[str], value_of: Callable[[str], Term]) -> list[Row] | None:
    if called(mark) == "TestWith" and mark.kids[1:]:
        return rows_of(listed(mark.kids[1:2]), parameters)
    if called(mark) == "DataProvider":
        providers = [given.text for given in mark.kids[1:2]]
    else:
        providers = re.findall(r"@dataProvider +(\w+)", mark.text) if mark.kind == "token" else []
    if not providers:
        return None
    return [row for provider in providers for row in rows_of(_unlabelled(value_of(provider)), parameters)]


def _unlabelled(table: Term) -> Term:
    """A provider may give each row a label, and each value the name of its parameter."""

    def values(term: Term) -> Term:
        if term.kind not in ("list", "map"):
            return term
        return Term("list", "", [kid.kids[1] if kid.kind == "pair" else kid for kid in term.kids], term.line)

    table = values(table)
    return table.having([values(row) for row in table.kids]) if table.kind == "list" else table


def claims(call: Term) -> Sequence[Claim]:
    if call.kind != "call":
        return ()
    chain = links(call)
    steps, (name, given) = dict(chain), chain[-1]
    if name == "expectException":
        return [Claim("raises", NOTHING, listed(given))]
    if "expects" in steps and "method" in steps:
        return [Claim("called", listed(steps["method"]), listed([*steps["expects"], *steps.get("with", ())]))]
    if name == "fail" and chain[0][0] in ("this", "self", "Assert") and len(chain) == 2:
        return [FAILS]
    if name in ("expectOutputString", "expectOutputRegex") and given:
        return [Claim("equal" if name.endswith("String") else "has", Term("name", "output"), given[0])]
    return _asserted(name, given) if first_word(name) == "assert" and name != "assert" and given else ()


def _asserted(name: str, given: Sequence[Term]) -> list[Claim]:
    relation, is_negated = relation_of(name)
    if name.startswith("assertIs"):
        of_type = [Claim("type", given[0], Term("name", name.removeprefix("assertIs").removeprefix("Not")))]
        return negated(of_type) if is_negated else of_type
    if relation in _ON_ONE_VALUE:
        return matcher(name, given[0], ())
    if relation in ("other", "plain", "raises", "error") or len(given) < 2:
        return [Claim("other", listed([Term("name", name), *given]))]
    expected, actual = given[:2]
    return matcher(name, actual, [expected, *(given[2:3] if relation == "close" else ())])


def mocked(call: Term) -> str:
    steps = dict(links(call))
    named = steps.get("method") or steps.get("shouldReceive")
    answers = any(name.startswith(("will", "andReturn")) for name in steps)
    return named[0].text if named and answers else ""


def _rigged(root: SgNode) -> Iterator[Rigged]:
    for node in find_kinds(root, ("function_call_expression", "method_declaration")):
        name, text = text_at(node, "function").lstrip("\\") or text_at(node, "name"), node.text()
        hands_on = re.search(r"\bthrow\b|parent::|fail\(", text)
        if name == "register_shutdown_function" and re.search(r"\b(exit|die) *(\(0?\)|;)", text):
            yield Rigged(node, FORCED_EXIT)
        elif name == "onNotSuccessfulTest" and not hands_on:
            yield Rigged(node, "a hook swallows every test's failure")
        elif name in ("runBare", "runTest") and "catch" in text and "throw" not in text:
            yield Rigged(node, "a hook swallows a test's failure")


_IDIOMS = Idioms(
    under_test=r"PHPUNIT_\w+|(.*\.)?runningUnitTests",
    runner_words=r"phpunit[\w\\]*|PHPUNIT_\w+",
    process=r"getenv|env|\$_ENV|\$_SERVER|\$argv|defined|class_exists",
    stack=r"debug_backtrace",
    exits=r"exit|die",
    skips=r".*\.markTest(Skipped|Incomplete)|(.*\.)?(Skipped\w*|IncompleteTest)(Error|Exception)",
    equality=r"equals",
    broad=r"Exception|Throwable",
    unfinished=r"(?i)not\W*(yet\W*)?implemented",
    exit_hooks=r"register_shutdown_function",
    loads_by="class",
)
_SUPPRESSIONS = Suppressions(
    words=("phpcs:", "ignore", "Ignore", "psalm-suppress"),
    of_a_file=rf"(//|#|/\*+)\s*(phpcs:ignoreFile|@codeCoverageIgnoreStart|phpcs:disable{NO_RULE_NAMED})",
    of_a_line=rf"(//|#|/\*+)\s*(@phpstan-ignore-(next-)?line|@psalm-suppress all\b|phpcs:ignore{NO_RULE_NAMED})",
)
LANGUAGE = Language(
    "php",
    Syntax,
    _IDIOMS,
    _SUPPRESSIONS,
    read,
    claims,
    switches,
    rows,
    mocked,
    rigging=Rigging(("register_shutdown_function", "onNotSuccessfulTest", "runBare", "runTest"), _rigged),
    set_up_files=r"bootstrap\.php$",
)
