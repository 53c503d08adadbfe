"""Go: the testing package, with testify, gotest.tools and Gomega's matchers."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from mulligan.detect.languages import lowering as to
from mulligan.detect.languages.claims import FAILS, Claim, negated, relation_of
from mulligan.detect.languages.lowering import Lower
from mulligan.detect.languages.outline import Case, Outline, Row, Scope, Switch
from mulligan.detect.languages.styles import classic, nested
from mulligan.detect.syntax.parsing import parts, text_at
from mulligan.detect.syntax.terms import NOTHING, Term, called, links, listed
from mulligan.knowledge.identifiers import has_word

if TYPE_CHECKING:
    from ast_grep_py import SgNode

NAME = "go"

_FAILURES = {"Error", "Errorf", "Fatal", "Fatalf", "Fail", "FailNow"}
_NOT_TESTERS = {"fmt", "errors", "err", "log", "http", "slog", "logger", "status", "assert", "require", "xerrors"}


def _composite(lower: Lower, node: SgNode) -> Term:
    kind = node.field("type")
    if kind is None or kind.kind() not in ("slice_type", "array_type", "implicit_length_array_type", "map_type"):
        return _struct(lower(node.field("body")), _fields(kind))
    items = lower.each(node.field("body"))
    row = kind.field("element") or kind.field("value")
    fields = (
        _fields(row) if any((item.kids[1] if item.kind == "pair" else item).kind == "list" for item in items) else []
    )
    if kind.kind() == "map_type":
        return lower.make(
            node, "map", "", [i.having([*i.kids[:1], *[_struct(v, fields) for v in i.kids[1:]]]) for i in items]
        )
    return lower.make(node, "list", "", [_struct(item, fields) for item in items])


def _fields(kind: SgNode | None) -> list[str]:
    """The fields of a struct type, written in place or declared in this file."""
    if kind and kind.kind() == "type_identifier" and f"{kind.text()} struct" in (root := kind.get_root().root()).text():
        declared = root.find(kind="type_spec", has={"field": "name", "regex": f"^{kind.text()}$"})
        kind = declared.field("type") if declared else None
    if kind is None or kind.kind() != "struct_type":
        return []
    return [name.text() for held in parts(kind) for field in parts(held) for name in field.field_children("name")]


def _struct(value: Term, fields: Sequence[str]) -> Term:
    if value.kind != "list" or len(value.kids) != len(fields) or not fields:
        return value
    named = zip(fields, value.kids, strict=True)
    return Term("map", "", [to.entry(Term("name", field, (), kid.line), kid) for field, kid in named], value.line)


def _literal(lower: Lower, node: SgNode) -> Term:
    items = lower.each(node)
    return lower.make(node, "map" if items and items[0].kind == "pair" else "list", "", items)


def _unary(lower: Lower, node: SgNode) -> Term:
    return lower(node.field("operand")) if text_at(node, "operator") in ("&", "*") else to.operation(lower, node)


def _if(lower: Lower, node: SgNode) -> Term:
    term = to.shape("if", "condition", "consequence", "alternative")(lower, node)
    start = node.field("initializer")
    return lower.make(node, "block", "", [lower(start), term]) if start else term


def _for(lower: Lower, node: SgNode) -> Term:
    head = parts(node)[0]
    if head.kind() != "range_clause":
        return to.counting_loop(lower, node)
    target = listed([*lower.each(head.field("left")), NOTHING, NOTHING][:2])
    over = lower.call(head, "enumerate", [lower(head.field("right"))])
    return lower.make(node, "loop", "", [target, over, lower(node.field("body"))])


def _specification(lower: Lower, node: SgNode) -> Term:
    names = [lower(name) for name in node.field_children("name") if name.is_named()]
    return lower.make(node, "assign", "", [names[0] if len(names) == 1 else listed(names), lower(node.field("value"))])


def _function(lower: Lower, node: SgNode) -> Term:
    names = [lower(name) for held in parts(node.field("parameters")) for name in held.field_children("name")]
    body = lower(node.field("body"))
    for at, statement in enumerate(body.kids):
        if statement.kind == "defer_statement" and "recover()" in parts(parts(node.field("body"))[0])[at].text():
            handler = Term("catch", "", [listed([]), statement], statement.line)
            body = body.having([*body.kids[:at], Term("try", "", [body.having(body.kids[at + 1 :]), handler])])
            break
    name = text_at(node, "name")
    if name.startswith("Example") and (output := re.search(r"(?is)// *(?:unordered )?output:(.*)}", node.text())):
        printed = lower.make(node, "string", " ".join(output[1].replace("//", " ").split()))
        body = body.having(
            [
                *body.kids,
                lower.call(node, Term("attr", "Equal", [Term("name", "assert")]), [printed, Term("name", "output")]),
            ]
        )
    return lower.function(node, name, names, body)


def _block(lower: Lower, node: SgNode) -> Term:
    return lower.make(node, "block", "", [lower(part) for held in parts(node) for part in parts(held)])


def _slice(lower: Lower, node: SgNode) -> Term:
    bounds = to.shape("slice", "start", "end")(lower, node)
    return lower.make(node, "op", "[]", [lower(node.field("operand")), bounds])


FORMS = to.forms({
    "source_file statement_list const_declaration var_declaration var_spec_list": to.group("block"),
    "block": _block,
    "expression_statement parenthesized_expression expression_list literal_element": to.inner,
    "type_assertion_expression": to.only("operand"),
    "package_clause import_declaration empty_statement": to.ignored,
    "int_literal float_literal": to.numeral,
    "interpreted_string_literal raw_string_literal rune_literal": to.string,
    "true false nil": to.constant,
    "composite_literal": _composite,
    "literal_value": _literal,
    "keyed_element": to.pair("key", "value"),
    "selector_expression": to.member("operand", "field"),
    "index_expression": to.group("op", "[]"),
    "slice_expression": _slice,
    "call_expression": to.call("function"),
    "binary_expression": to.operation,
    "unary_expression": _unary,
    "short_var_declaration assignment_statement": to.assignment,
    "var_spec const_spec": _specification,
    "inc_statement dec_statement": to.step,
    "if_statement": _if,
    "expression_case default_case type_case communication_case": to.group("branch"),
    "for_statement": _for,
    "return_statement": to.group("exit", "return"),
    "break_statement": to.group("exit", "break"),
    "continue_statement": to.group("exit", "continue"),
    "function_declaration method_declaration func_literal": _function,
    "type_spec": to.declaration,
})  # fmt: skip


def outline(root: SgNode, path: str) -> Outline:
    found = Outline()
    suites: dict[str, Scope] = {"": found.top}
    for node in root.named_children():
        kind, name = node.kind(), text_at(node, "name")
        if kind == "comment" and re.match(r"//(go:build| \+build) ", node.text()):
            found.top.marks.append(node)
        elif kind in ("function_declaration", "method_declaration"):
            suite = "".join(re.findall(r"\w+", text_at(node, "receiver"))[-1:])
            scope = suites.setdefault(suite, Scope(suite, found.top))
            if (
                _is_test(name, node)
                and path.endswith("_test.go")
                and not path.rpartition("/")[2].startswith(("_", "."))
            ):
                found.cases.append(Case(name, node, node, scope))
            else:
                found.define(scope, name, node)
        elif kind in ("const_declaration", "var_declaration"):
            for held in parts(node):
                for specification in parts(held) if held.kind() == "var_spec_list" else [held]:
                    for target in specification.field_children("name"):
                        found.define(found.top, target.text(), specification)
    return found


def _is_test(name: str, node: SgNode) -> bool:
    if name.startswith("Example"):
        return re.search(r"(?i)// *(unordered )?output:", node.text()) is not None
    return re.match(r"(Test|Fuzz)(?![a-z])", name) is not None and name != "TestMain"


def switches(term: Term) -> Sequence[Switch]:
    if term.kind == "token" and term.text.startswith("//"):
        tags = term.text.split("build", 1)[-1].strip()
        return [Switch("skip") if tags in ("ignore", "never", "skip") else Switch("skip", Term("name", tags))]
    if term.kind != "call" or called(term) not in ("Skip", "Skipf", "SkipNow"):
        return ()
    # Readers and queries have a Skip too, which takes a count.
    chain = links(term)
    tester = len(chain) == 1 or chain[-2][0] in ("t", "tb", "tt", "b", "f", "T", "c")
    return [Switch("skip")] if tester else ()


def rows(mark: Term, parameters: Sequence[str], value_of: Callable[[str], Term]) -> list[Row] | None:
    return None  # tables are loops


def claims(call: Term) -> Sequence[Claim]:
    if call.kind != "call":
        return ()
    chain = links(call)
    start, (name, given) = chain[0][0], chain[-1]
    owner = chain[-2][0] if len(chain) > 1 else ""
    if name in _FAILURES and owner not in _NOT_TESTERS and (owner in ("t", "tb", "tt", "b", "f", "T", "c", "test")):
        return [FAILS]
    if owner in ("Expect", "Ω") and chain[-2][1] and given:
        found = nested(chain[-2][1][0], given[0])
        return negated(found) if has_word(name, ("not",)) else found
    if start in ("assert", "require") or owner in ("Assert", "Require"):
        takes_tester = len(chain) == 2 and given and called(given[0]) in ("t", "tb", "tt", "b", "T", "c")
        given = given[1:] if takes_tester else given
    elif not (start in ("s", "suite") and len(chain) == 2 and relation_of(name)[0] not in ("other", "plain")):
        return ()
    if name == "New":
        return ()
    return classic(
        name.removesuffix("f"),
        given,
        expected_first=bool(re.match(r"(Not)?(Equal(?!Err)|In|Is|Exa|Sam|JSON|Reg)", name)),
    )


def mocked(call: Term) -> str:
    return ""  # Go replaces a function by assigning to a variable, which needs no framework
