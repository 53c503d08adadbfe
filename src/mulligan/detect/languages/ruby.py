"""Ruby: RSpec, Minitest (tests and specs), test-unit and Rails."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from mulligan.detect.languages import lowering as to
from mulligan.detect.languages.claims import Claim, holds, negated
from mulligan.detect.languages.lowering import Lower
from mulligan.detect.languages.outline import Case, Outline, Row, Scope, Switch
from mulligan.detect.languages.styles import classic, fluent, nested
from mulligan.detect.syntax.parsing import parts, text_at
from mulligan.detect.syntax.terms import NOTHING, Term, called, links, listed, op, owner_of
from mulligan.knowledge.identifiers import first_word, has_word

if TYPE_CHECKING:
    from ast_grep_py import SgNode

NAME = "ruby"

_GROUPS = {"describe", "context", "feature", "shared_examples", "shared_examples_for", "shared_context"}
_EXAMPLES = {"it", "specify", "example", "scenario", "test", "its", "should"}
_PREFIXED = _GROUPS | _EXAMPLES - {"test"}


def _call(lower: Lower, node: SgNode) -> Term:
    name, receiver, block = text_at(node, "method"), node.field("receiver"), node.field("block")
    given = [*lower.each(node.field("arguments")), *([lower(block)] if block else [])]
    if name in ("let", "let!", "subject", "subject!") and block and not receiver:
        return given[-1]
    if name == "raise" and not receiver:
        return lower.make(node, "raise", "", given)
    if name == "new" and receiver:
        return lower.call(node, lower(receiver), given)
    return lower.call(node, lower.make(node, "attr", name, [lower(receiver)]) if receiver else name, given)


def _identifier(lower: Lower, node: SgNode) -> Term:
    name = node.text()
    if name == "is_expected":
        return lower.call(node, "expect", [lower.make(node, "name", "subject")])
    return lower.call(node, name, []) if name in ("skip", "pending", "flunk", "omit") else to.name(lower, node)


def _body(lower: Lower, node: SgNode) -> Term:
    statements = lower.each(node)
    handlers = [term for term in statements if term.kind == "catch"]
    block = lower.make(node, "block", "", [term for term in statements if term.kind != "catch"])
    return lower.make(node, "block", "", [lower.make(node, "try", "", [block, *handlers])]) if handlers else block


def _function(lower: Lower, node: SgNode) -> Term:
    """The last expression is the value."""
    body = lower(node.field("body"))
    if body.kind == "func":  # a lambda holds a block
        body = body.kids[1]
    elif body.kind == "block" and body.kids and body.kids[-1].kind not in ("exit", "if", "try", "loop", "assign"):
        body = body.having([*body.kids[:-1], Term("exit", "return", body.kids[-1:], body.kids[-1].line)])
    return lower.function(node, text_at(node, "name"), lower.each(node.field("parameters")), body)


def _if(lower: Lower, node: SgNode) -> Term:
    condition = lower(node.field("condition"))
    condition = op("not", condition) if node.kind().startswith("unless") else condition
    then = lower(node.field("consequence") or node.field("body"))
    return lower.make(node, "if", "", [condition, then, lower(node.field("alternative"))])


def _rescue(lower: Lower, node: SgNode) -> Term:
    name = text_at(node, "variable").lstrip("=> ")
    return lower.make(node, "catch", name, [listed(lower.each(node.field("exceptions"))), lower(node.field("body"))])


def _rescued(lower: Lower, node: SgNode) -> Term:
    handler = lower.make(node, "catch", "", [listed([]), lower(node.field("handler"))])
    return lower.make(node, "try", "", [lower(node.field("body")), handler])


def _word(lower: Lower, node: SgNode) -> Term:
    return lower.make(node, "string", node.text().lstrip(":"))


def _heredoc(lower: Lower, node: SgNode) -> Term:
    """The text comes after the statement that opens it."""
    for holder in [node, *node.ancestors()[:8]]:
        after = holder.next()
        if after and after.kind() == "heredoc_body":
            return lower.make(after, "string", re.sub(r"\n[ \t]+", "\n", after.text()).rpartition("\n")[0])
    return lower.make(node, "string")


FORMS = to.forms({
    "program then else do ensure block_body": to.group("block"),
    "body_statement begin": _body,
    "parenthesized_statements argument_list in": to.inner,
    "empty_statement heredoc_body": to.ignored,
    "identifier": _identifier,
    "constant instance_variable class_variable global_variable self hash_key_symbol": to.name,
    "integer float": to.numeral,
    "string regex": to.string,
    "simple_symbol bare_string bare_symbol": _word,
    "heredoc_beginning": _heredoc,
    "true false nil": to.constant,
    "array string_array symbol_array left_assignment_list right_assignment_list": to.group("list"),
    "destructured_parameter": to.group("list"),
    "hash": to.group("map"),
    "pair": to.pair("key", "value"),
    "optional_parameter keyword_parameter": to.pair("name", "value"),
    "scope_resolution": to.member("scope", "name"),
    "element_reference": to.group("op", "[]"),
    "call": _call,
    "binary unary": to.operation,
    "conditional": to.shape("choice", "condition", "consequence", "alternative"),
    "assignment operator_assignment": to.assignment,
    "if elsif unless if_modifier unless_modifier": _if,
    "when in_clause": to.group("branch"),
    "for": to.shape("loop", "pattern", "value", "body"),
    "while until": to.counting_loop,
    "rescue": _rescue,
    "rescue_modifier": _rescued,
    "return next": to.group("exit", "return"),
    "break": to.group("exit", "break"),
    "method singleton_method block do_block lambda": _function,
    "class module": to.declaration,
})  # fmt: skip


def outline(root: SgNode, path: str) -> Outline:
    found = Outline()
    _read_body(found, root, found.top, 0)
    found.cases = list({(id(c.scope), c.name if c.node is c.body else id(c)): c for c in found.cases}.values())
    return found


def _read_body(found: Outline, body: SgNode | None, scope: Scope, depth: int) -> None:
    hidden = False
    for node in parts(body) if depth < 30 else ():
        kind, name = node.kind(), text_at(node, "name")
        if kind in ("class", "module"):
            _read_body(found, node.field("body"), Scope(name, scope), depth + 1)
        elif kind == "identifier" and node.text() in ("private", "protected", "public"):
            hidden = node.text() != "public"
        elif kind == "method" and name.startswith("test_") and not hidden:
            found.cases.append(Case(name, node, node, scope))
        elif kind in ("method", "singleton_method"):
            found.define(scope, name, node)
            if name == "setup":
                scope.setup.append(node)
        elif kind == "assignment":
            found.define(scope, text_at(node, "left"), node)
        elif kind in ("if", "unless", "if_modifier", "unless_modifier"):
            inside = Scope("", scope)
            inside.condition = node.field("condition")
            _read_body(found, node.field("consequence") or node, inside, depth + 1)
            _read_body(found, node.field("alternative"), Scope("", scope), depth + 1)
        elif kind == "call":
            _read_call(found, node, scope, depth)


def _read_call(found: Outline, node: SgNode, scope: Scope, depth: int) -> None:
    method, block, given = node.field("method"), node.field("block"), parts(node.field("arguments"))
    name = method.text() if method else ""
    plain = name[1:] if name[:1] in "xf" and name[1:] in _PREFIXED else name
    title = given[0].text().strip("'\"") if given else ""
    marks = [method, *given[1:]] if method else []
    if plain in _GROUPS and block:
        inside = Scope(title, scope, marks)
        if given and given[0].kind() in ("constant", "scope_resolution"):
            inside.definitions["described_class"] = given[0]
        _read_body(found, block.field("body"), inside, depth + 1)
    elif (plain in _EXAMPLES or name in ("skip", "pending", "focus")) and not node.field("receiver"):
        found.cases.append(Case(title, node, block, scope, marks))
    elif name in ("it_behaves_like", "include_examples"):
        found.cases.append(Case(f"behaves like {title}", node, node, scope))
    elif name.rstrip("!") in ("let", "subject") and block:
        for defined in {title.lstrip(":"), "subject" if first_word(name) == "subject" else ""} - {""}:
            found.define(scope, defined, node)
    elif name in ("before", "setup", "around") and block:
        scope.setup.append(block)
    elif block and name.startswith("each"):
        inside = Scope("", scope)
        inside.loop = block.field("parameters"), node.field("receiver")
        _read_body(found, block.field("body"), inside, depth + 1)
    elif block and name not in ("after", "teardown"):
        _read_body(found, block.field("body"), Scope("", scope), depth + 1)


def switches(term: Term) -> Sequence[Switch]:
    if term.kind == "pair":
        key, value = term.kids[0].text, term.kids[1]
        if key in ("if", "unless"):
            return [Switch("skip", value if key == "unless" else op("not", value))]
        return [Switch("focus" if key == "focus" else "skip", value)] if key in ("skip", "pending", "focus") else ()
    name = term.text if term.kind in ("name", "string") else called(term) if len(links(term)) == 1 else ""
    if name in ("skip", "pending", "omit", "pend") or (name[:1] == "x" and name[1:] in _PREFIXED):
        return [Switch("skip")]
    return [Switch("focus")] if name == "focus" or (name[:1] == "f" and name[1:] in _PREFIXED) else ()


def rows(mark: Term, parameters: Sequence[str], value_of: Callable[[str], Term]) -> list[Row] | None:
    return None  # tables are loops


def claims(call: Term) -> Sequence[Claim]:
    if call.kind != "call":
        return ()
    chain = links(call)
    (start, held), (name, given) = chain[0], chain[-1]
    if name in ("to", "not_to", "to_not", "should", "should_not") and given and first_word(start) != "allow":
        if first_word(start) == "expect" and held:
            actual = held[0]
        else:
            actual = owner_of(call, name) if len(chain) > 1 else Term("name", "subject")
        found = _matched(actual, given[0], given[1:])
        return negated(found) if "not" in name else found
    if name.startswith(("must_", "wont_")) and len(chain) > 1:
        actual = held[0] if start in ("_", "expect", "value") and held else owner_of(call, name)
        return fluent(actual, [(name, given)])
    if len(chain) > 1 or not re.match(r"(assert|refute)(_|$)|flunk$", name):
        return ()
    if name in ("assert_operator", "refute_operator") and len(given) > 2:
        return holds(op(given[1].text, given[0], given[2]), name == "assert_operator")
    return classic(name, given, expected_first="include" not in name)


def _matched(actual: Term, wanted: Term, rest: Sequence[Term]) -> list[Claim]:
    if wanted.kind == "op" and len(wanted.kids) == 2 and wanted.kids[0].text == "be":
        return holds(wanted.having([actual, wanted.kids[1]]))
    name, given = links(wanted)[0]
    if "or" in dict(links(wanted)) or wanted.is_op("|"):
        return [Claim("either", actual, wanted)]
    if name in ("be_a", "be_an"):
        return [Claim("type", actual, given[0] if given else NOTHING)]
    if name in ("receive", "have_received", "change", "output"):
        return [Claim("called" if has_word(name, ("receive", "received")) else "other", actual, wanted)]
    if name in ("contain_exactly", "match_array"):
        return [Claim("equal", actual, given[0] if name == "match_array" and given else listed(given))]
    return nested(actual, wanted)


def mocked(call: Term) -> str:
    chain = links(call)
    name, given = chain[-1]
    if name == "to" and given and first_word(chain[0][0]) in ("allow", "expect"):
        stub = dict(links(given[0]))
        replaces = "and_call_original" not in stub and (first_word(chain[0][0]) == "allow" or "and_return" in stub)
        held = stub.get("receive") or stub.get("receive_messages")
        return (held[0].kids[0] if held[0].kind == "pair" else held[0]).text if held and replaces else ""
    for name, given in chain[1:]:
        if name in ("stub", "stubs", "define_singleton_method") and given:
            return given[0].text
    return ""
