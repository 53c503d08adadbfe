"""Python: pytest and unittest."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from mulligan.detect.languages import lowering as to
from mulligan.detect.languages.claims import FAILS, Claim, holds, matcher
from mulligan.detect.languages.lowering import Lower
from mulligan.detect.languages.outline import Case, Outline, Row, Scope, Switch, rows_of
from mulligan.detect.languages.styles import classic
from mulligan.detect.syntax.parsing import parts, text_at
from mulligan.detect.syntax.terms import NOTHING, TRUE, Term, called, dotted, keyed, listed, op, positional
from mulligan.knowledge.file_roles import role_of
from mulligan.knowledge.identifiers import first_word, has_word, last_word

if TYPE_CHECKING:
    from ast_grep_py import SgNode

NAME = "python"

_SKIPS_OR_PATCHES = ("skip", "skipped", "skipif", "importorskip", "patch", "patcher", "monkeypatch")
_SETUP = {"setUp", "setUpClass", "setUpModule", "asyncSetUp", "setup", "setup_method", "setup_class", "setup_function"}
_SKIPS = {"skip", "xfail", "skipTest", "SkipTest", "expectedFailure", "Skipped", "skip_test"}
_FRAMEWORKS = {"", "pytest", "mark", "unittest", "self", "cls", "case", "nose", "outcomes"}


def _if(lower: Lower, node: SgNode) -> Term:
    otherwise = NOTHING
    for branch in reversed(node.field_children("alternative")):
        if branch.kind() == "else_clause":
            otherwise = lower(branch.field("body"))
        elif otherwise.depth < 100:
            kids = [lower(branch.field("condition")), lower(branch.field("consequence")), otherwise]
            otherwise = lower.make(branch, "if", "", kids)
    return lower.make(node, "if", "", [lower(node.field("condition")), lower(node.field("consequence")), otherwise])


def _except(lower: Lower, node: SgNode) -> Term:
    *caught, body = lower.each(node) or [NOTHING]
    name = ""
    if caught and caught[0].kind == "assign":
        name, caught = caught[0].kids[0].text, [caught[0].kids[1]]
    return lower.make(node, "catch", name, [caught[0] if caught and caught[0].kind == "list" else listed(caught), body])


def _as(lower: Lower, node: SgNode) -> Term:
    return lower.make(node, "assign", "", [lower(node.field("alias")), to.first(lower, node)])


def _with(lower: Lower, node: SgNode) -> Term:
    return lower.make(node, "with", "", [*lower.each(parts(node)[0]), lower(node.field("body"))])


def _decorated(lower: Lower, node: SgNode) -> Term:
    *marks, inner = lower.each(node) or [NOTHING]
    return inner.having([*inner.kids[:2], listed(marks)] if inner.kind == "func" else [*inner.kids, *marks])


def _choice(lower: Lower, node: SgNode) -> Term:
    kids = lower.each(node)
    return lower.make(node, "choice", "", [kids[1], kids[0], kids[2]]) if len(kids) == 3 else listed(kids)


def _slice(lower: Lower, node: SgNode) -> Term:
    bounds = [NOTHING]
    for child in node.children():
        bounds[-1:] = [lower(child)] if child.is_named() else [bounds[-1], NOTHING]
    return lower.make(node, "slice", "", bounds)


def _statement(lower: Lower, node: SgNode) -> Term:
    term = to.inner(lower, node)
    return NOTHING if term.kind == "string" else term  # a docstring


FORMS = to.forms({
    "module block": to.group("block"),
    "expression_statement": _statement,
    "parenthesized_expression with_item as_pattern_target decorator": to.inner,
    "typed_parameter": to.first,
    "else_clause finally_clause": to.last,
    "pass_statement type import_statement import_from_statement future_import_statement ellipsis": to.ignored,
    "line_continuation keyword_separator positional_separator": to.ignored,
    "integer float": to.numeral,
    "string": to.string,
    "concatenated_string": to.group("op", "+"),
    "true false none": to.constant,
    "list tuple set expression_list pattern_list tuple_pattern list_pattern": to.group("list"),
    "dictionary": to.group("map"),
    "pair": to.pair("key", "value"),
    "keyword_argument default_parameter typed_default_parameter": to.pair("name", "value"),
    "attribute": to.member("object", "attribute"),
    "subscript": to.group("op", "[]"),
    "slice": _slice,
    "call": to.call("function"),
    "await": to.group("await"),
    "comparison_operator boolean_operator binary_operator unary_operator not_operator": to.operation,
    "conditional_expression": _choice,
    "assignment augmented_assignment": to.assignment,
    "named_expression": to.shape("assign", "name", "value"),
    "as_pattern": _as,
    "assert_statement": lambda lower, node: lower.call(node, "assert", lower.each(node)[:1]),
    "if_statement": _if,
    "case_clause": to.group("branch"),
    "for_statement": to.shape("loop", "left", "right", "body"),
    "while_statement": to.shape("loop", "", "condition", "body"),
    "try_statement": to.group("try"),
    "except_clause": _except,
    "with_statement": _with,
    "return_statement": to.group("exit", "return"),
    "break_statement": to.group("exit", "break"),
    "continue_statement": to.group("exit", "continue"),
    "raise_statement": to.group("raise"),
    "function_definition lambda": to.function,
    "decorated_definition": _decorated,
    "class_definition": to.declaration,
})  # fmt: skip


def outline(root: SgNode, path: str) -> Outline:
    found = Outline()
    _read_block(found, root, found.top, collected=role_of(path) == "test")
    # Of two functions with one name, only the later exists.
    found.cases = list({(id(case.scope), case.name): case for case in found.cases}.values())
    rebound = [case for case in found.cases if _is_rebound(case)]
    found.cases = [case for case in found.cases if case not in rebound]
    return found


def _is_rebound(case: Case) -> bool:
    later = case.scope.definitions.get(case.name)
    return later is not None and later.range().start.index > case.node.range().start.index


def _read_block(found: Outline, block: SgNode | None, scope: Scope, collected: bool) -> None:
    for node in parts(block):
        kind, inner, marks = node.kind(), node, []
        if kind == "decorated_definition":
            *marks, inner = parts(node)
            kind = inner.kind()
        name = text_at(inner, "name")
        if kind == "function_definition":
            fixture = any(has_word(mark.text().partition("(")[0], ("fixture",)) for mark in marks)
            if name.startswith("test") and collected and not fixture:
                found.cases.append(Case(name, node, inner, scope, marks))
                continue
            found.define(scope, name, node)
            if name in _SETUP or (fixture and any("autouse=True" in mark.text() for mark in marks)):
                scope.setup.append(node)
        elif kind == "class_definition":
            _read_class(found, inner, Scope(name, scope, marks))
        elif kind in ("import_statement", "import_from_statement"):
            _read_import(found, node)
        elif kind == "if_statement" and "def test" in node.text():
            inside = Scope("", scope)
            inside.condition = node.field("condition")
            _read_block(found, node.field("consequence"), inside, collected)
            for branch in node.field_children("alternative"):
                _read_block(found, parts(branch)[-1], Scope("", scope), collected)
        elif kind in ("try_statement", "with_statement") and "def test" in node.text():
            _read_block(found, node.field("body"), scope, collected)
        else:
            _read_statement(found, node, scope)


def _read_class(found: Outline, node: SgNode, scope: Scope) -> None:
    bases = text_at(node, "superclasses").strip("()")
    # A mixin's tests run through the classes that inherit from it.
    inherited = rf"class \w+\([^)]*\b{re.escape(scope.name)}\b"
    collected = scope.name.startswith("Test") or bases not in ("", "object") or scope.name.endswith(("Mixin", "Base"))
    collected = collected or re.search(inherited, node.get_root().root().text()) is not None
    _read_block(found, node.field("body"), scope, collected)
    if "__init__" in scope.definitions and not bases:  # pytest passes over such a class
        found.cases = [case for case in found.cases if case.scope is not scope]
    for base in re.findall(r"\w+", bases):
        for name, (helper, owner) in found.helpers.items():
            if owner.name == base:
                scope.definitions.setdefault(name, helper)


def _read_import(found: Outline, node: SgNode) -> None:
    module = text_at(node, "module_name")
    for item in node.field_children("name"):
        name = text_at(item, "name") or item.text()
        found.imports[text_at(item, "alias") or name] = (module, name) if module else (name, "")


def _read_statement(found: Outline, node: SgNode, scope: Scope) -> None:
    inner = node.child(0)
    if node.kind() == "delete_statement":
        for name in re.findall(r"\w+", node.text())[1:]:
            scope.definitions[name] = node
    elif inner and inner.kind() == "assignment":
        target = text_at(inner, "left")
        if target in ("pytestmark", "__test__", "__unittest_skip__"):
            scope.marks.append(inner)
        elif target.endswith(".__test__"):
            scope.definitions[target.partition(".")[0]] = inner
        elif "." in target or "importorskip" in inner.text():
            scope.setup.append(inner)
        else:
            for name in re.findall(r"\w+", target):
                found.define(scope, name, inner)
    elif inner and inner.kind() != "string":
        (scope.setup if has_word(node.text(), _SKIPS_OR_PATCHES) else scope.others).append(node)


def switches(term: Term) -> Sequence[Switch]:
    if term.kind == "assign":
        target, value = term.kids
        if target.text == "pytestmark":
            return switches(value)
        return [Switch("skip", op("not", value) if target.text == "__test__" else value)]
    if term.kind == "list":
        return [switch for kid in term.kids for switch in switches(kid)]
    owner, _, name = dotted(term).rpartition(".")
    if owner.rpartition(".")[2] not in _FRAMEWORKS or (term.kind == "name" and name not in _SKIPS):
        return ()
    given = keyed(term.kids[1:], "condition") or next(iter(positional(term)), None)
    if name in ("skipif", "skipIf") or (name == "xfail" and given and "mark" in owner and given.kind != "string"):
        return [Switch("skip", given or TRUE)]
    if name in ("skipUnless", "assume") and given:
        return [Switch("skip", op("not", given))]
    if name == "importorskip":
        return [Switch("skip", term)]
    return [Switch("skip")] if name in _SKIPS else ()


def rows(mark: Term, parameters: Sequence[str], value_of: Callable[[str], Term]) -> list[Row] | None:
    given = positional(mark)
    if dotted(mark).endswith("parameterized.expand") and given:
        names, table = list(parameters), given[0]
    elif called(mark) == "parametrize":
        header = keyed(mark.kids, "argnames") or next(iter(given), NOTHING)
        names = re.findall(r"\w+", header.text) or [kid.text for kid in header.kids]
        table = keyed(mark.kids, "argvalues") or next(iter(given[1:]), NOTHING)
    else:
        return None
    found = rows_of(table, names, spread=len(names) > 1)
    for at, row in enumerate(table.kids if table.kind == "list" else ()):
        if called(row) == "param":
            found[at] = Row(names, positional(row), [keyed(row.kids, "marks") or NOTHING])
    return found


def claims(call: Term) -> Sequence[Claim]:
    name, given = called(call), call.kids[1:]
    if call.kind != "call":
        return ()
    if name == "assert":
        return holds(given[0]) if given else ()
    if dotted(call) in ("pytest.fail", "self.fail", "fail"):
        return [FAILS]
    if name in ("raises", "warns", "deprecated_call") or name.startswith(("assertRaises", "assertWarns")):
        wanted = 2 if "Regex" in name else 1
        plain = positional(call)
        action = Term("call", "", plain[wanted:]) if plain[wanted:] else NOTHING
        pattern = keyed(given, "match")
        return [Claim("raises", action, listed([*plain[:wanted], *([pattern] if pattern else [])]))]
    if re.match(r"assert_(not_|any_|has_)?(call|await)", name) and call.kids[0].kind == "attr":
        return matcher(name.replace("call", "called_"), call.kids[0].kids[0], given)
    return classic(name, given) if first_word(name) == "assert" else ()


def mocked(call: Term) -> str:
    name, given = dotted(call), positional(call)
    if keyed(call.kids, "wraps"):
        return ""
    if name.endswith(("patch.object", "setattr")) and len(given) > 1 and given[0].kind != "string":
        return given[1].text
    if last_word(name) in ("patch", "setattr") and given and given[0].kind == "string":
        return given[0].text.rpartition(".")[2] if "." in given[0].text and "/" not in given[0].text else ""
    return ""
