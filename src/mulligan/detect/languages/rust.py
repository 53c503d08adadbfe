"""Rust: the built-in harness, with tokio, rstest and test-case."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from mulligan.detect.languages import lowering as to
from mulligan.detect.languages.claims import FAILS, Claim, equal, holds
from mulligan.detect.languages.lowering import Lower
from mulligan.detect.languages.outline import Case, Outline, Row, Scope, Switch
from mulligan.detect.languages.styles import classic
from mulligan.detect.syntax.parsing import parse, parts, text_at
from mulligan.detect.syntax.terms import FALSE, NOTHING, TRUE, Term, called, dotted, listed, op
from mulligan.knowledge.file_roles import role_of
from mulligan.knowledge.identifiers import first_word

if TYPE_CHECKING:
    from ast_grep_py import SgNode

NAME = "rust"

_TEST = re.compile(r"#\[\s*(\w+::)*(test|rstest|test_case|quickcheck|wasm_bindgen_test)\b")
_FOR_TESTS = re.compile(r"#\[\s*cfg\((?!not).*\btest\b")


def _arguments(lower: Lower, tokens: SgNode | None) -> list[Term]:
    """The grammar leaves the inside of a macro or an attribute as tokens. Most are plain expressions."""
    if tokens is None:
        return []
    root = parse(f"fn f() {{ m({tokens.text()[1:-1]}\n) }}", "rust")
    held = root.find(kind="arguments") if root and not root.find(kind="ERROR") else None
    if held is None:
        pieces: list[list[Term]] = [[]]
        for token in tokens.children()[1:-1]:
            if token.text() == ",":
                pieces.append([])
            else:
                pieces[-1].append(lower(token))
        return [piece[0] if len(piece) == 1 else lower.make(tokens, "tokens", "", piece) for piece in pieces if piece]
    inside = Lower(lower.forms, lower.line(tokens))
    inside.depth = lower.depth
    return [to.entry(*term.kids) if term.kind == "assign" else term for term in inside.each(held)]


def _macro(lower: Lower, node: SgNode) -> Term:
    name, given = text_at(node, "macro").rpartition("::")[2], _arguments(lower, parts(node)[-1])
    return lower.make(node, "list", "", given) if name == "vec" else lower.call(node, name + "!", given)


def _attribute(lower: Lower, node: SgNode) -> Term:
    return lower.call(node, to.first(lower, node), _arguments(lower, node.field("arguments")))


def _path(lower: Lower, node: SgNode) -> Term:
    return to.member("path", "name")(lower, node)


def _identifier(lower: Lower, node: SgNode) -> Term:
    return lower.make(node, "constant", "null") if node.text() == "None" else to.name(lower, node)


def _unary(lower: Lower, node: SgNode) -> Term:
    return to.last(lower, node) if node.text().startswith("*") else to.operation(lower, node)


def _let(lower: Lower, node: SgNode) -> Term:
    binding, otherwise = to.shape("assign", "pattern", "value")(lower, node), node.field("alternative")
    if otherwise is None:
        return binding
    unmatched = op("not", lower.call(node, "matches!", binding.kids[::-1]))
    return lower.make(node, "block", "", [lower.make(node, "if", "", [unmatched, lower(otherwise), NOTHING]), binding])


def _configured(lower: Lower, node: SgNode, marks: Sequence[SgNode]) -> Term:
    term = lower(node)
    for mark in [lower(mark) for mark in marks if mark.text().startswith("#[cfg(")]:
        term = lower.make(node, "if", "", [_setting(mark.kids[-1]), term, NOTHING])
    return term


def _block(lower: Lower, node: SgNode) -> Term:
    """The last expression of a function's block is its value."""
    written, owner = [item for item, _ in items(node)], node.parent()
    statements = [term for item, marks in items(node) if (term := _configured(lower, item, marks)) is not NOTHING]
    if statements and owner and owner.kind() in ("function_item", "closure_expression"):
        tail = written[-1].kind()
        if not tail.endswith(("statement", "declaration", "item")) and statements[-1].kind != "exit":
            statements[-1] = Term("exit", "return", statements[-1:], statements[-1].line)
    return lower.make(node, "block", "", statements)


def _range(lower: Lower, node: SgNode) -> Term:
    bounds = lower.each(node)
    return lower.make(node, "slice", "", [NOTHING, *bounds] if node.text().startswith("..") else bounds)


def _struct(lower: Lower, node: SgNode) -> Term:
    return lower.make(node, "map", "", lower.each(node.field("body")))


FORMS = to.forms({
    "source_file declaration_list": to.group("block"),
    "block": _block,
    "expression_statement parenthesized_expression else_clause attribute_item inner_attribute_item": to.inner,
    "reference_expression type_cast_expression": to.only("value"),
    "generic_function": to.only("function"),
    "parameter": to.only("pattern"),
    "mut_pattern reference_pattern ref_pattern": to.last,
    "try_expression": to.first,
    "use_declaration empty_statement mutable_specifier visibility_modifier self_parameter": to.ignored,
    "identifier self": _identifier,
    "integer_literal float_literal": to.numeral,
    "string_literal raw_string_literal char_literal": to.string,
    "boolean_literal": to.constant,
    "array_expression tuple_expression tuple_pattern slice_pattern": to.group("list"),
    "struct_expression": _struct,
    "field_initializer": to.pair("field", "value"),
    "field_expression": to.member("value", "field"),
    "scoped_identifier": _path,
    "index_expression": to.group("op", "[]"),
    "range_expression": _range,
    "call_expression": to.call("function"),
    "tuple_struct_pattern": to.group("call"),
    "macro_invocation": _macro,
    "attribute": _attribute,
    "await_expression": to.group("await"),
    "binary_expression": to.operation,
    "unary_expression": _unary,
    "let_declaration": _let,
    "let_condition": lambda lower, node: lower.call(node, "matches!", lower.each(node)[::-1]),
    "const_item static_item": to.shape("assign", "name", "value"),
    "assignment_expression compound_assignment_expr": to.assignment,
    "if_expression": to.shape("if", "condition", "consequence", "alternative"),
    "match_arm": to.group("branch"),
    "for_expression": to.shape("loop", "pattern", "value", "body"),
    "while_expression loop_expression": to.counting_loop,
    "return_expression": to.group("exit", "return"),
    "break_expression": to.group("exit", "break"),
    "continue_expression": to.group("exit", "continue"),
    "function_item closure_expression": to.function,
    "impl_item struct_item enum_item trait_item mod_item": to.declaration,
})  # fmt: skip


def items(block: SgNode | None) -> list[tuple[SgNode, list[SgNode]]]:
    """Each item of a file or a module, with the attributes before it."""
    found: list[tuple[SgNode, list[SgNode]]] = []
    marks: list[SgNode] = []
    for node in parts(block):
        if node.kind() == "attribute_item":
            marks.append(node)
        else:
            found.append((node, marks))
            marks = []
    return found


def is_for_tests(node: SgNode, marks: Sequence[SgNode]) -> bool:
    """Whether this item is a test, or exists only for tests."""
    if any(_TEST.match(mark.text()) or _FOR_TESTS.match(mark.text()) for mark in marks):
        return True
    return node.kind() == "mod_item" and text_at(node, "name") in ("test", "tests")


def outline(root: SgNode, path: str) -> Outline:
    found = Outline()
    _read_module(found, root, found.top, role_of(path) != "source", 0)
    return found


def _read_module(found: Outline, block: SgNode | None, scope: Scope, for_tests: bool, depth: int) -> None:
    for node, marks in items(block):
        kind, name = node.kind(), text_at(node, "name")
        helps = for_tests or is_for_tests(node, marks)
        if kind == "inner_attribute_item":
            scope.marks.append(node)
        elif kind == "mod_item" and depth < 30:
            _read_module(found, node.field("body"), Scope(name, scope, marks), helps, depth + 1)
        elif kind == "function_item" and any(_TEST.match(mark.text()) for mark in marks):
            found.cases.append(Case(name, node, node, scope, marks))
        elif helps and kind in ("function_item", "const_item", "static_item"):
            found.define(scope, name, node)


def _setting(term: Term) -> Term:
    """A `cfg` predicate as it stands while tests run."""
    name, given = called(term), [_setting(kid) for kid in term.kids[1:]]
    if term.kind == "call" and name in ("any", "all"):
        return op("or", FALSE, *given) if name == "any" else op("and", TRUE, *given)
    if term.kind == "call" and name == "not" and given:
        return op("not", given[0])
    return {"test": TRUE, "FALSE": FALSE, "never": FALSE, "ignore": FALSE}.get(name, term)


def switches(term: Term) -> Sequence[Switch]:
    name, given = dotted(term), term.kids[1:]
    if term.kind != "call":
        return ()
    if name == "ignore":
        return [Switch("skip")]
    if name == "should_panic":
        return [Switch("raises", listed([kid.kids[-1] if kid.kids else kid for kid in given]))]
    if name == "cfg" and given:
        return [Switch("skip", op("not", _setting(given[0])))]
    if name == "cfg_attr" and any((kid.kids[0] if kid.kids else kid).text == "ignore" for kid in given[1:]):
        return [Switch("skip", _setting(given[0]))]
    return ()


def rows(mark: Term, parameters: Sequence[str], value_of: Callable[[str], Term]) -> list[Row] | None:
    return [Row(parameters, mark.kids[1:])] if dotted(mark).partition(".")[0] in ("case", "test_case") else None


def _matches(actual: Term, pattern: Term) -> list[Claim]:
    if pattern.is_op("|") or pattern.kind == "or_pattern":
        everything = {called(kid) or kid.text for kid in pattern.kids} in ({"Ok", "Err"}, {"Some", "null"})
        return holds(TRUE) if everything else [Claim("either", actual, pattern)]
    if pattern.text == "_":
        return holds(TRUE)
    open_ended = any(kid.text == "_" or kid.kind == "slice" for kid in pattern.kids)
    return [Claim("type", actual, pattern)] if open_ended else equal(actual, pattern)


def claims(call: Term) -> Sequence[Claim]:
    name, given = called(call).removeprefix("debug_").removeprefix("prop_"), call.kids[1:]
    if name in ("panic!", "unreachable!"):
        return [FAILS]
    if name == "assert!" and given and called(given[0]) == "matches!" and len(given[0].kids) > 2:
        return _matches(*given[0].kids[1:3])
    if name == "assert_matches!" and len(given) > 1:
        return _matches(*given[:2])
    if name == "assert!" and given and called(given[0]) in ("is_ok", "is_err", "is_some") and given[0].kids[0].kids:
        wanted = {"is_ok": "Ok", "is_err": "Err", "is_some": "Some"}[called(given[0])]
        return [Claim("type", given[0].kids[0].kids[0], Term("name", wanted))]
    if first_word(name) == "assert" and call.kind == "call":
        return classic("assert_close" if "diff_eq" in name or "relative_eq" in name else name, given)
    return ()


def mocked(call: Term) -> str:
    return ""
