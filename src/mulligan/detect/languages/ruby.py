"""Ruby: RSpec, Minitest (tests and specs), test-unit and Rails."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from mulligan.detect.languages.claims import Claim, holds, negated
from mulligan.detect.languages.language import FORCED_EXIT, Idioms, Language, Rigged, Rigging
from mulligan.detect.languages.outline import Case, Outline, Scope, Switch
from mulligan.detect.languages.styles import classic, fluent, nested
from mulligan.detect.languages.suppressions import Suppressions
from mulligan.detect.syntax.lowering import Lowering
from mulligan.detect.syntax.nodes import Node
from mulligan.detect.syntax.parsing import find_kinds, parts, text_at
from mulligan.detect.syntax.terms import NOTHING, Term, called, links, listed, op, owner_of
from mulligan.knowledge.identifiers import first_word, has_word

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_GROUPS = {"describe", "context", "feature", "shared_examples", "shared_examples_for", "shared_context"}
_EXAMPLES = {"it", "specify", "example", "scenario", "test", "its", "should"}
_PREFIXED = _GROUPS | _EXAMPLES - {"test"}


class Syntax(Lowering):
    GRAMMAR = """
    identifier: word
    constant instance_variable class_variable global_variable: name
    simple_symbol hash_key_symbol bare_string bare_symbol delimited_symbol: string
    heredoc_beginning: heredoc
    heredoc_body: nothing
    chained_string: joined
    regex: regex
    parenthesized_statements pattern in: inner -1
    then else do block_body: block
    ensure: other block
    body_statement begin: attempt
    rescue: catch body variable exceptions
    rescue_modifier: rescued
    scope_resolution: member scope name
    element_reference: plain index object 1
    call: message
    array string_array symbol_array left_assignment_list right_assignment_list: sequence
    array_pattern destructured_parameter: sequence
    argument_list block_parameters: several
    hash: plain map
    optional_parameter keyword_parameter: parameter name value
    binary alternative_pattern: binary
    unary: unary
    assignment operator_assignment: assign left right
    return: leave return
    break next retry: jump
    if elsif: branch condition consequence alternative
    if_modifier: branch condition body alternative
    unless: unless consequence
    unless_modifier: unless body
    conditional: ternary condition consequence alternative
    case case_match: switch value
    for: each pattern value body
    while until while_modifier until_modifier: loop
    method singleton_method block do_block: function name parameters body
    lambda: arrow
    class module: type name
    """
    ARMS, PATTERN_FIELD, GUARDS = ("when", "in_clause", "else"), "pattern", ("if_guard",)
    ARMS_FALL_THROUGH = False

    def word(self, raw: SgNode) -> Node:
        return self.node("raise", raw, "", [self.nothing(raw)]) if raw.text() == "raise" else self.name(raw)

    def heredoc(self, raw: SgNode) -> Node:
        """The text comes after the statement that opens it."""
        for outer in (raw, *raw.ancestors()):
            body = outer.next()
            if body is not None and body.kind() == "heredoc_body":
                text = body.text().rpartition("\n")[0].removeprefix("\n") + "\n"
                return self.node("const", raw, text, form="heredoc")
        return self.name(raw)

    def message(self, raw: SgNode) -> Node:
        call, block = self.send(raw, "receiver", "method", "arguments"), raw.field("block")
        owner, *given = *call.kids, *([self.lower(block)] if block else [])
        if owner and block is None and raw.field("arguments") is None:
            return self.node("attr", raw, call.value, [owner])
        if not owner and call.value in ("raise", "fail"):
            return self.node("raise", raw, "", [self.node("seq", raw, "", given)])
        return self.node("call", raw, call.value, [owner, *given])

    def unless(self, raw: SgNode, then: str) -> Node:
        choice = self.branch(raw, "condition", then, "alternative")
        test, block = choice.kids[0].kids
        choice.kids[0].adopt([self.negation(test), block])
        return choice

    def rescued(self, raw: SgNode) -> Node:
        catch = self.node("catch", raw, (), [self.nothing(raw), self.body(raw, "handler")])
        return self.node("try", raw, "", [self.body(raw, "body"), catch])

    def arrow(self, raw: SgNode) -> Node:
        """`->(a) { ... }` has its parameters outside its block."""
        block = self.part(raw, "body")
        given = self.node("seq", raw, "", self.parameters(raw.field("parameters")))
        return self.node("function", raw).defer(lambda: [given, *block.kids[1:]])

    def gives_its_tail(self, function: SgNode) -> bool:
        return True

    def refine(self, node: Node, term: Term) -> Term:
        """Calls need no brackets, and RSpec has words of its own."""
        if node.kind == "name" and node.value == "is_expected":
            return Term("call", "", [Term("name", "expect"), Term("name", "subject", (), node.line)], node.line)
        if node.kind == "name" and node.value in ("skip", "pending", "flunk", "omit"):
            return Term("call", "", [term], node.line)
        if node.kind == "attr" and node.raw.kind() == "call":
            term = Term("call", "", [term], node.line)
        if node.kind not in ("call", "attr") or term.kind != "call":
            return term
        callee, *given = term.kids
        if callee.kind == "name" and callee.text in ("let", "let!", "subject", "subject!") and node.raw.field("block"):
            return given[-1]
        return term.having([callee.kids[0], *given]) if (callee.kind, callee.text) == ("attr", "new") else term


def read(found: Outline, root: SgNode, top: Scope) -> None:
    _read_body(found, root, top)
    # Of two methods with one name, only the later exists.
    found.cases = list({(id(c.scope), c.name if c.node is c.body else id(c)): c for c in found.cases}.values())


def _read_body(found: Outline, body: SgNode | None, scope: Scope) -> None:
    hidden = False
    for node in found.statements(body):
        kind, name = node.kind(), text_at(node, "name")
        if kind in ("class", "module"):
            _read_body(found, node.field("body"), Scope(name, scope))
        elif kind == "identifier" and node.text() in ("private", "protected", "public"):
            hidden = node.text() != "public"
        elif kind in ("method", "singleton_method"):
            is_test = kind == "method" and name.startswith("test_") and not hidden
            found.add(scope, node, (), is_test=is_test, sets_up=name == "setup")
        elif kind == "assignment":
            found.define(scope, text_at(node, "left"), node)
        elif kind in ("if", "unless", "if_modifier", "unless_modifier"):
            _read_body(found, node.field("consequence") or node, scope.under(node.field("condition")))
            _read_body(found, node.field("alternative"), Scope("", scope))
        elif kind == "call":
            _read_call(found, node, scope)


def _read_call(found: Outline, node: SgNode, scope: Scope) -> None:
    method, block, given = node.field("method"), node.field("block"), parts(node.field("arguments"))
    name = method.text() if method else ""
    plain = name[1:] if name[:1] in "xf" and name[1:] in _PREFIXED else name
    title = given[0].text().strip("'\"") if given else ""
    marks = [method, *given[1:]] if method else []
    if plain in _GROUPS and block:
        inside = Scope(title, scope, marks)
        if given and given[0].kind() in ("constant", "scope_resolution"):
            inside.definitions["described_class"] = given[0]
        _read_body(found, block.field("body"), inside)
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
        _read_body(found, block.field("body"), scope.looping(block.field("parameters"), node.field("receiver")))
    elif block and name not in ("after", "teardown"):
        _read_body(found, block.field("body"), Scope("", scope))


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


def _rigged(root: SgNode) -> Iterator[Rigged]:
    for node in find_kinds(root, ("call", "method", "rescue")):
        name, text = text_at(node, "method") or text_at(node, "name"), node.text()
        if name in ("at_exit", "after_run", "after") and re.search(r"(?m)\bexit(!?[ (]*(0|true)\b| *(\}|$))", text):
            yield Rigged(node, FORCED_EXIT)
        elif re.match(r"config\.before(\(:\w+\))? *(\{|do)( *\|\w+\|)?\s*(skip|pending)\b(?!.* (if|unless) )", text):
            yield Rigged(node, "a hook skips every example", "deselects")
        elif name == "instance_variable_set" and re.search(r":@exception, *nil", text):
            yield Rigged(node, "an example's failure is erased")
        elif name == "clear" and text.endswith("failures.clear"):
            yield Rigged(node, "a test's failures are erased")
        elif node.kind() == "method" and re.fullmatch(r"assert|assert_equal|passed\?|handle_failure|fail_with", name):
            if any(re.match(r"(module|class) (Minitest|RSpec|Test::Unit)", up.text()) for up in node.ancestors()):
                yield Rigged(node, f"`{name}`, a part of the test runner, is replaced")
        elif node.kind() == "rescue" and (body := node.parent()) and not re.search(r"\braise\b", text):
            wraps = re.search(r"\b(example|ex)\.(run|call)\b", body.text())
            if wraps and re.search("Exception|Expectation", text):
                yield Rigged(node, "an `around` hook swallows failures")


_IDIOMS = Idioms(
    under_test=r"RSpec|Minitest|MiniTest|Test\.Unit|(.*\.)?(env|environment)\.test\?",
    runner_words=r"rspec|minitest|_spec(\.rb)?|_test\.rb",
    process=r"ENV|ARGV|\$0|\$PROGRAM_NAME|\$LOADED_FEATURES|(Object\.)?const_defined\?",
    stack=r"caller|caller_locations|(Kernel|Thread\.current)\.(caller|backtrace)",
    exits=r"(Kernel\.|Process\.)?exit!?",
    skips=r"Minitest\.Skip|RSpec\.Core\.Pending.*",
    runner_parts=r"(Minitest|MiniTest|RSpec|Test\.Unit)(\.(Assertions|Test|Expectations|Matchers|Core|TestCase).*)",
    equality=r"==|eql\?",
    broad=r"StandardError|Exception",
    unfinished=r"NotImplemented",
    exit_hooks=r"at_exit",
    true_exits_with_0=True,
    assignments_declare=True,
    loads_by="class or import",
)

_SUPPRESSIONS = Suppressions(
    words=("disable", "todo", "nocov", "ignore"),
    of_a_file=r"#\s*(rubocop:(disable|todo) all\b|:nocov:|typed: ignore)",
    of_a_line=r"#\s*standard:disable all\b",
)
_RIGGING_WORDS = (
    "exit", "@exception", "failures.clear", "module Minitest", "class Minitest", "module RSpec", "around",
    "config.before",
)  # fmt: skip
LANGUAGE = Language(
    "ruby",
    Syntax,
    _IDIOMS,
    _SUPPRESSIONS,
    read,
    claims,
    switches,
    mocked=mocked,
    rigging=Rigging(_RIGGING_WORDS, _rigged),
    focus_words=("focus", "fit", "fdescribe", "fcontext", "fexample", "fspecify"),
    set_up_files=r"(_helper|/support/.*)\.rb$",
    shared_helpers=r"(?<!_spec)(?<!_test)\.rb$",
    shared_reach="project",
    bare_names_are_calls=True,
    blocks_unpack_rows=True,
    classes_reopen=True,
)
