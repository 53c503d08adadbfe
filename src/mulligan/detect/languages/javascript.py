"""JavaScript: Jest, Vitest, Mocha, Jasmine, node:test, tap, AVA and Playwright, with Chai and Sinon."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import cycle
from typing import TYPE_CHECKING

from mulligan.detect.languages.claims import FAILS, Claim, relation_of
from mulligan.detect.languages.language import FORCED_EXIT, Idioms, Inline, Language, Rigged, Rigging
from mulligan.detect.languages.outline import Case, Imports, Outline, Row, Scope, Switch, rows_of
from mulligan.detect.languages.styles import classic, fluent
from mulligan.detect.languages.suppressions import NO_RULE_NAMED, Suppressions
from mulligan.detect.syntax.lowering import Lowering
from mulligan.detect.syntax.nodes import Node
from mulligan.detect.syntax.parsing import find_kinds, parse, parts, span_of, spliced, text_at
from mulligan.detect.syntax.terms import NOTHING, TRUE, Term, called, entry, keyed, links, listed, op, owner_of
from mulligan.knowledge.identifiers import has_word

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_SUITES = {"describe", "xdescribe", "fdescribe", "context", "xcontext", "suite"}
_TESTS = {"it", "xit", "fit", "test", "xtest", "specify", "xspecify"}
_SKIPS = {"skip", "todo", "failing", "fails", "fixme", "xit", "xtest", "xdescribe", "xcontext", "xspecify", "pending"}
_CONTEXTS = {"t", "tt", "st", "t2", "tap", "this", "ctx", "context", "testInfo"}
_FUNCTIONS = ("arrow_function", "function_expression", "generator_function")
_NAMED_FUNCTIONS = ("function_declaration", "generator_function_declaration")
_BLOCKS = ("program", "statement_block", "export_statement", "else_clause")
_DECLARATIONS = ("lexical_declaration", "variable_declaration")
_AROUND_A_CALL = ("expression_statement", "await_expression", "parenthesized_expression", "unary_expression")
_IN_SOURCE = "import.meta.vitest"
_UNDER_VITEST = r"\(\s*import\.meta\.vitest(\s*!==?\s*(null|undefined))?\s*\)"
_RUNNER_PARTS = (
    r"(global|globalThis|window)\.(expect|it|test|describe|assert)(\.\w+)?|expect|"
    r"assert\.(ok|fail|throws|rejects|match|(not)?([dD]eep)?([sS]trict)?[eE]qual)|.*Assertion\.prototype\.assert"
)
_MATCHERS = r"to(Be|Equal|StrictEqual|Throw|ThrowError|Match|MatchObject|Contain|BeCloseTo|HaveLength|BeTruthy)"
_EXIT_HANDLER = r"process\.(on|once|prependListener)\(.(exit|beforeExit|uncaughtException|unhandledRejection)"
_CLOSING_METHODS = r"onRunComplete|onFinished|onTestRunEnd|(global)?[tT]eardown"
_REPORTER = r"\bon(Test|Run|Finished|Task)|handleTestEvent|\w\.testResults|afterEach"


class Syntax(Lowering):
    GRAMMAR = """
    private_property_identifier: name
    shorthand_property_identifier shorthand_property_identifier_pattern: shorthand
    template_string: string
    regex: regex
    statement_block lexical_declaration variable_declaration: block
    export_statement: other block
    export_clause: other aside
    optional_chain hash_bang_line: nothing
    computed_property_name: inner 0
    object_assignment_pattern: inner left
    assignment_pattern: parameter left right
    member_expression: member object property
    subscript_expression: subscript
    new_expression: call constructor arguments
    array array_pattern: sequence
    object object_pattern: plain map
    pair_pattern: pair key value
    augmented_assignment_expression: assign left right
    variable_declarator field_definition: assign name|property value
    switch_statement: switch value body
    for_in_statement: each left right body
    catch_clause: catch body parameter
    function_declaration function_expression arrow_function method_definition: function name parameters|parameter body
    generator_function_declaration generator_function: function name parameters body
    class: type name
    decorator: mark
    import_statement: imports
    """
    INTERPOLATIONS = ("template_substitution",)
    ARMS = ("switch_case", "switch_default")

    def kids(self, raw: SgNode | None) -> list[Node]:
        kids = super().kids(raw)
        for kid in kids if raw and raw.kind() == "program" else ():
            kid.for_tests = _holds_in_source_tests(kid.raw)
        return kids

    def subscript(self, raw: SgNode) -> Node:
        owner, key = self.part(raw, "object"), self.part(raw, "index")
        if key.kind == "const" and isinstance(key.value, str) and key.value:
            return self.node("attr", raw, key.value, [owner])
        return self.node("index", raw, "", [owner, key])

    def as_pair(self, item: Node) -> Node:
        return item

    def imports(self, raw: SgNode) -> Node:
        bound = _imported(raw) or {"*": (text_at(raw, "source")[1:-1], "")}
        return self.importing(raw, {name: (path.removeprefix("node:"), item) for name, (path, item) in bound.items()})

    def refine(self, node: Node, term: Term) -> Term:
        """The values in a tagged template stay apart: they may be the cells of a table."""
        is_tagged = node.kind == "call" and term.kids and term.kids[-1].kind == "template" and node.text.endswith("`")
        return term.having([term.kids[0], Term("table", "", term.kids[-1].kids)]) if is_tagged else term


def read(found: Outline, block: SgNode | None, scope: Scope) -> None:
    for node in found.inside(block, _test_code_in):
        kind = node.kind()
        if kind == "import_statement":
            found.imports |= _imported(node)
        elif kind in _DECLARATIONS:
            for declarator in parts(node):
                _read_declarator(found, declarator, scope)
        elif kind in _NAMED_FUNCTIONS:
            found.define(scope, text_at(node, "name"), node)
            _read_inside(found, node, scope)
        elif kind in _BLOCKS:
            read(found, node, scope)
        elif _holds_in_source_tests(node):
            read(found, node.field("consequence"), scope)
        elif kind == "if_statement":
            read(found, node.field("consequence"), scope.under(node.field("condition")))
            read(found, node.field("alternative"), Scope("", scope))
        elif kind == "for_in_statement":
            read(found, node.field("body"), scope.looping(node.field("left"), node.field("right")))
        elif kind in ("for_statement", "try_statement"):
            read(found, node.field("body"), Scope("", scope))
        elif kind == "return_statement":
            scope = Scope("", scope, [node])  # the tests after it are never declared
        elif (inner := _within(node, _AROUND_A_CALL)).kind() == "call_expression":
            _read_call(found, inner, scope)
        elif inner.kind() == "assignment_expression":
            _read_export(found, inner, scope)


def _test_code_in(block: SgNode) -> list[SgNode]:
    """Beside in-source tests stands the code that they test, which is none of their helpers."""
    statements = parts(block) if block.kind() in _BLOCKS else [block]
    in_source = list(filter(_holds_in_source_tests, statements)) if block.kind() == "program" else []
    return (
        [*(node for node in statements if node.kind() == "import_statement"), *in_source] if in_source else statements
    )


def _read_inside(found: Outline, value: SgNode | None, scope: Scope) -> None:
    """The tests that a function declares when it is called."""
    body = value.field("body") if value and value.kind() in (*_FUNCTIONS, *_NAMED_FUNCTIONS) else None
    if body and _declares_tests(body):
        read(found, body, Scope("", scope))


def _declares_tests(code: SgNode) -> bool:
    return re.search(r"(?<![.\w])(it|test|describe)[.(]", code.text()) is not None


def _holds_in_source_tests(node: SgNode) -> bool:
    """Vitest runs the tests in a source file's `if (import.meta.vitest) {...}`, and a build drops that block."""
    is_a_plain_if = node.kind() == "if_statement" and node.field("alternative") is None
    return is_a_plain_if and re.fullmatch(_UNDER_VITEST, text_at(node, "condition")) is not None


def _in_source_tests(text: str) -> list[SgNode]:
    """Between them, these two grammars read every dialect."""
    trees = (parse(text, grammar) for grammar in ("typescript", "tsx"))
    return next(filter(None, (list(filter(_holds_in_source_tests, parts(root))) for root in trees)), [])


def _with_tests_of(text: str, other: str) -> str:
    own, wanted = _in_source_tests(text), [block.text() for block in _in_source_tests(other)]
    if wanted == [block.text() for block in own]:
        return text
    return "\n".join([spliced(text, [(span_of(block, block), "") for block in own]), *wanted, ""])


def _read_export(found: Outline, node: SgNode, scope: Scope) -> None:
    target, value = text_at(node, "left"), node.field("right")
    if "exports" not in target:
        scope.setup.append(node)
    elif value and value.kind() in _FUNCTIONS:
        found.define(scope, target.rpartition(".")[2], value)
        _read_inside(found, value, scope)


def _imported(statement: SgNode) -> Imports:
    """Without TypeScript's types: where they come from has no bearing on what a test does."""
    module, found = text_at(statement, "source")[1:-1], {}
    for name in () if _is_of_types(statement) else find_kinds(statement, ("import_specifier", "identifier")):
        member = text_at(name, "name")
        if not _is_of_types(name) and not name.inside(kind="import_specifier"):
            found[text_at(name, "alias") or member or name.text()] = module, member
    return found


def _is_of_types(node: SgNode) -> bool:
    return any(child.kind() == "type" for child in node.children())


def _read_declarator(found: Outline, node: SgNode, scope: Scope) -> None:
    target, value = text_at(node, "name"), node.field("value")
    required = value and re.fullmatch(r"""require\(['"]([^'"]+)['"]\)(?:\.(\w+))?""", value.text())
    for name, alias in re.findall(r"([\w$]+)(?:\s*:\s*([\w$]+))?", target):
        if required:
            found.imports[alias or name] = required[1], name if target.startswith("{") else required[2] or ""
        else:
            found.define(scope, alias or name, node)
    _read_inside(found, value, scope)


def _read_call(found: Outline, node: SgNode, scope: Scope) -> None:
    callee, given = node.field("function"), parts(node.field("arguments"))
    if callee is None:
        return
    if (function := _function_called_at_once(callee)) and _declares_tests(function):
        read(found, function.field("body"), scope)
        return
    body = next((part for part in reversed(given) if part.kind() in _FUNCTIONS), None)
    names = _callee_names(found, callee.text(), scope)
    marks = [callee, *[part for part in given[1:] if part.kind() == "object"]]
    title = given[0].text().strip("'\"`") if given and given[0] != body else ""
    if _is_hollow(names[0], scope):
        scope.others.append(node)
    elif body and not {"before", "beforeEach", "beforeAll"}.isdisjoint(names):
        scope.setup.append(body)
    elif not {"after", "afterEach", "afterAll", "use", "extend", "setTimeout"}.isdisjoint(names):
        scope.others.append(node)
    elif body and not _SUITES.isdisjoint(names):
        read(found, body.field("body"), Scope(title, scope, marks))
    elif given and not _TESTS.isdisjoint(names) and (body or given[0].kind().endswith("string")):
        named = given[-1] if len(given) > 1 and given[-1].kind() in ("identifier", "call_expression") else None
        found.cases.append(Case(title, node, body or named, scope, marks))
    elif body and callee.kind() == "member_expression" and text_at(callee, "property") in ("forEach", "map"):
        target = body.field("parameter") or next(iter(parts(body.field("parameters"))), None)
        read(found, body.field("body"), scope.looping(target, callee.field("object")))
    elif has_word(callee.text(), ("mock", "mocked", "mocks", "unmock", "spy", "stub", "skip")):
        scope.setup.append(node)
    else:
        scope.others.append(node)
        _read_inside(found, body, scope)


def _function_called_at_once(callee: SgNode) -> SgNode | None:
    """The function in `(function () {...})()` or `(() => {...}).call(this)`."""
    if callee.kind() == "member_expression" and text_at(callee, "property") in ("call", "apply"):
        callee = callee.field("object") or callee
    function = _within(callee, ("parenthesized_expression",))
    return function if function.kind() in _FUNCTIONS else None


def _within(node: SgNode, wrappers: Sequence[str]) -> SgNode:
    while node.kind() in wrappers and (inside := parts(node)):
        node = inside[0]
    return node


def _is_hollow(name: str, scope: Scope) -> bool:
    """Whether the file has an `it` or a `describe` of its own, which does nothing with the function it is given."""
    own = next((s.definitions[name] for s in scope.outwards() if name in s.definitions), None)
    function = own and (own.field("value") or own)
    if not function or name not in _TESTS | _SUITES or function.kind() not in (*_FUNCTIONS, "function_declaration"):
        return False
    given = re.findall(r"[\w$]+", text_at(function, "parameters"))
    passed_on = given if "..." in text_at(function, "parameters") else given[1:]
    return {*passed_on, "arguments"}.isdisjoint(re.findall(r"[\w$]+", text_at(function, "body")))


def _callee_names(found: Outline, callee: str, scope: Scope) -> list[str]:
    """The words of `it.each(...)`, with those of whatever `it` is an alias of."""
    if callee.startswith("(") and "?" in callee and "=>" not in callee:
        return re.findall(r"\w+", callee)
    names = re.findall(r"[\w$]+", re.split(r"[(`<]", callee, maxsplit=1)[0]) or [""]
    if names[0] in found.imports:
        return [*names, found.imports[names[0]][1]]
    alias = next((s.definitions[names[0]] for s in scope.outwards() if names[0] in s.definitions), None)
    if alias and len(text := alias.text()) < 200 and "=>" not in text and "function" not in text:
        return names + re.findall(r"\w+", re.sub(r"""(['"`]).*?\1""", "", text))
    return names if names[0] in _TESTS | _SUITES | _CONTEXTS or len(names) == 1 or names[0] == "Deno" else names[:1]


def switches(term: Term) -> Sequence[Switch]:
    if term.kind == "exit":
        return [Switch("skip")]
    if term.kind == "choice":
        condition, then, otherwise = term.kids
        arms = (condition, then), (op("not", condition), otherwise)
        return [Switch(switch.kind, test) for test, arm in arms for switch in switches(arm)]
    if term.kind == "map":
        wanted = [(keyed([term], key), key) for key in ("skip", "todo", "ignore", "only", "expectFailure", "fails")]
        return [Switch("focus" if key == "only" else "skip", value) for value, key in wanted if value]
    chain = links(term)
    start = chain[0][0]
    if start not in _TESTS | _SUITES | _CONTEXTS and not (len(chain) == 1 and start in ("skip", "todo", "pending")):
        return ()
    found = []
    for name, given in chain:
        held = given[0] if given and given[0].kind not in ("string", "template", "func") else None
        if name in ("only", "fit", "fdescribe"):
            found.append(Switch("focus"))
        elif name in ("skipIf", "runIf") and given:
            found.append(Switch("skip", given[0] if name == "skipIf" else op("not", given[0])))
        elif name in _SKIPS and (start not in _CONTEXTS or name in ("skip", "todo", "fixme")):
            found.append(Switch("skip", held or TRUE))
        elif name in _TESTS | _SUITES:
            found += [switch for options in given if options.kind == "map" for switch in switches(options)]
    return found


def rows(mark: Term, parameters: Sequence[str], value_of: Callable[[str], Term]) -> list[Row] | None:
    table = next((given[0] for name, given in links(mark) if name in ("each", "for") and given), None)
    if table is None:
        return None
    if table.kind == "table":
        names = re.findall(r"\w+", table.kids[0].text)
        values = table.kids[1::2] if names else ()
        cells = [entry(Term("name", name), value) for name, value in zip(cycle(names), values)]
        table = listed([Term("map", "", cells[at : at + len(names)]) for at in range(0, len(cells), len(names) or 1)])
    return rows_of(table, parameters if called(mark) == "each" else parameters[:1], spread=called(mark) == "each")


def claims(call: Term) -> Sequence[Claim]:
    chain = links(call)
    names = [name for name, _ in chain]
    name, given = chain[-1]
    if names[0] == "expect" and names[1:] in (["assertions"], ["hasAssertions"]):
        return [Claim("plan", NOTHING)]
    for at, (link, held) in enumerate(chain[:-1]):
        is_the_frameworks = at == 0 or names[0] in ("expect", "chai", "t")
        if held and is_the_frameworks and link in ("expect", "soft", "expectTypeOf", "expectAsync"):
            return fluent(held[0], chain[at + 1 :]) if call.kind == "call" or "to" in names else ()
        if link == "should" and at:
            return fluent(owner_of(call, link), chain[at + 1 :])
    if call.kind != "call" or names[0] == "console":
        return ()
    if name == "plan" and names[0] in _CONTEXTS:
        return [Claim("plan", NOTHING)]
    if names in (["fail"], ["done", "fail"], ["expect", "unreachable"], ["expect", "fail"]):
        return [FAILS]
    if name == "expect" and len(names) > 2 and given:  # supertest
        expected = [each for each in given if each.kind != "func" and each.text != "done"]
        return [Claim("equal", call.kids[0].kids[0], listed(expected or given))]
    if names[0] in _CONTEXTS and len(names) == 2 and names[0] != "this":
        tap = {"not": "isNot", "has": "contains", "error": "ifError", "strictSame": "equal"}.get(name, name)
        return classic(tap, given) if name == "fail" or relation_of(tap)[0] != "other" else ()
    if "assert" in names or re.match(r"assert(?![a-z])|expect[A-Z]", name):
        return classic(name, given)
    return ()


def mocked(call: Term) -> str:
    chain = links(call)
    for at, (name, given) in enumerate(chain):
        target = given[1].text if len(given) > 1 and given[1].kind == "string" else ""
        if name in ("mock", "doMock", "unstable_mockModule", "module") and at and given and given[0].kind == "string":
            keeps_some = "Actual" in repr(given[1:]) or "importOriginal" in repr(given[1:])
            return "" if keeps_some else "/" + given[0].text
        if (name == "spyOn" and chain[at + 1 :] and chain[-1][0] != "callThrough") or name in ("stub", "replace"):
            return target if at or name == "spyOn" else ""
        if name == "method" and len(given) > 2:
            return target
        if re.match(r"mock(Return|Resolved|Rejected|Implementation)", name) and at:
            owner, arguments = chain[at - 1]
            if owner == "mocked" and arguments:
                return called(arguments[0])
            return "" if owner == "fn" else owner  # `jest.fn()` is a new double, and replaces nothing
    return ""


def _rigged(root: SgNode) -> Iterator[Rigged]:
    for node in find_kinds(root, ("assignment_expression", "call_expression")):
        if node.kind() == "call_expression":
            yield from _rigging_call(node)
        elif effect := _rigging_assignment(node, root):
            yield Rigged(node, effect)


def _rigging_call(call: SgNode) -> Iterator[Rigged]:
    callee = text_at(call, "function")
    if re.fullmatch(r"process\.(reallyE|e)xit\(0?\)", call.text()) and _ends_the_run(call):
        yield Rigged(call, FORCED_EXIT)
    elif callee == "jest.retryTimes" and text_at(call, "arguments") != "(0)":
        yield Rigged(call, "failing tests are retried until they pass", "retries")
    elif callee == "expect.extend":
        for matcher in (member for argument in parts(call.field("arguments")) for member in parts(argument)):
            if re.fullmatch(_MATCHERS, name := text_at(matcher, "name") or text_at(matcher, "key")):
                yield Rigged(matcher, f"the built-in matcher `{name}` is replaced")


def _rigging_assignment(node: SgNode, root: SgNode) -> str:
    target, value = text_at(node, "left"), text_at(node, "right")
    if (target, value) == ("process.exitCode", "0"):
        return FORCED_EXIT if _ends_the_run(node) else ""
    if target == "process.exit" and not _is_in_function(node):
        return "`process.exit` is replaced, so the runner cannot fail"
    if re.fullmatch(_RUNNER_PARTS, target) and _is_a_stand_in(value):
        return f"`{target}`, a part of the test runner, is replaced"
    return f"`{target}` is overwritten" if _forges_a_result(target, value, root) else ""


def _is_a_stand_in(value: str) -> bool:
    """A function that does not hand on to the real one, or that catches what the real one throws."""
    is_function = re.search(r"=>|function|Proxy|\.skip|noop|\.fn\(", value)
    hands_on = re.search(r"\.(apply|call)\(|\.\.\.\w+\)[^=]*$", value)
    return bool(is_function) and (not hands_on or "catch" in value)


def _forges_a_result(target: str, value: str, root: SgNode) -> bool:
    owner, _, field = target.rpartition(".")
    owner, assignment = owner.rpartition(".")[2], f"{field}={value}"
    if owner and re.fullmatch(r"(?i)(numFailed\w+|numFailingTests)=0", assignment):
        return True
    if assignment == "success=true":
        return has_word(owner, ("result", "results", "run", "runner"))
    passes = re.fullmatch(r"(?i)(status|state)=.pass(ed)?.|errors=\[\]", assignment)
    is_a_test = has_word(owner, ("result", "results", "test", "tests", "testcase", "task"))
    return bool(passes and is_a_test and re.search(_REPORTER, root.text()))


def _is_in_function(node: SgNode) -> bool:
    return any("function" in up.kind() or up.kind() == "method_definition" for up in node.ancestors())


def _ends_the_run(node: SgNode) -> bool:
    """In an exit handler or a closing hook. Helper scripts that tests spawn exit with 0 for their own reasons."""
    for up in node.ancestors():
        if re.match(_EXIT_HANDLER, up.text()):
            return up.kind() == "call_expression"
        is_a_closing_hook = text_at(up, "function") in ("after", "afterAll", "test.after")
        if is_a_closing_hook or re.fullmatch(_CLOSING_METHODS, text_at(up, "name")):
            return True
    return False


_IDIOMS = Idioms(
    under_test=r"(.*\.)?(JEST_WORKER_ID|VITEST(_[A-Z_]+)?|NODE_TEST_CONTEXT|TAP_CHILD_ID|__vitest_\w+|_isMockFunction)"
    r"|((global|globalThis|window)\.)?(jest|vi|vitest|jasmine|mocha)|(global|globalThis|window)\.(it|describe|expect|test)",
    runner_words=r"jest|vitest|mocha|jasmine|node:test|--test",
    process=r"process\.(env|argv|execArgv|title|mainModule)|require\.(main|cache)|module\.parent|(Deno|Bun)\.env",
    stack=r"Error\.(stack|captureStackTrace)|.*\.callee\.caller|.*\.getCallSites?",
    exits=r"process\.(exit|reallyExit)|Deno\.exit",
    skips=r"(test|vitest|jest)\.(\w+\.)?(skip|todo)",
    runner_parts=r"(assert(/strict)?|chai|expect|test|vitest|@jest/globals)\.[\w.]+|process\.(exit|reallyExit)"
    r"|(global|globalThis)\.(expect|assert|it|test|describe)(\..*)?|Object\.is",
    equality=r"equals|isEqual|asymmetricMatch",
    unfinished=r"(?i)not\W*(yet\W*)?implemented|['\"`]\W*todo\b",
    exit_hooks=r"process\.(on|once|prependListener)",
    failures=r"(Promise\.)?reject",
)

_SUPPRESSIONS = Suppressions(
    words=("ignore", "disable", "nocheck"),
    of_a_file=rf"/[/*]+\s*(@ts-nocheck|(eslint|oxlint)-disable{NO_RULE_NAMED}|tslint:disable{NO_RULE_NAMED}|"
    r"(istanbul|[cv]8) ignore (file|start)|eslint-disable ([\w@/ -]+,){2}|"
    rf"node:coverage disable|biome-ignore-all lint[:\s]|deno-lint-ignore-file{NO_RULE_NAMED})",
    of_a_line=rf"/[/*]+\s*(@ts-ignore|(istanbul|[cv]8) ignore next|eslint-disable-(next-)?line{NO_RULE_NAMED})",
)
_RIGGING_WORDS = (
    "process.exit", "reallyExit", "global", "expect.extend", "expect =", "assert.", "numFail", "retryTimes", "esult",
    "errors =",
)  # fmt: skip
LANGUAGE = Language(
    "javascript",
    Syntax,
    _IDIOMS,
    _SUPPRESSIONS,
    read,
    claims,
    switches,
    rows,
    mocked,
    rigging=Rigging(_RIGGING_WORDS, _rigged),
    inline=Inline((_IN_SOURCE,), _with_tests_of),
    test_markers=(_IN_SOURCE,),
    focus_words=("only", "fit", "fdescribe"),
    set_up_files=r"[sS]etup(?![^/]*\.(test|spec)\.)[^/]*\.[cm]?[jt]s$",
    marked_test_files=r"[._-](test|spec)\.|__tests__/",
    classes_need_no_import=False,
    scripts_are_tests=True,
    callbacks_may_run_late=True,
    quotes_are_alike=True,
)
