"""Python: pytest and unittest."""

from __future__ import annotations

import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

from mulligan.detect.languages.claims import FAILS, Claim, holds, matcher
from mulligan.detect.languages.language import DocTest, Idioms, Inline, Language
from mulligan.detect.languages.outline import Case, Imports, Outline, Row, Scope, Switch, rows_of
from mulligan.detect.languages.styles import classic
from mulligan.detect.languages.suppressions import NO_RULE_NAMED, Suppressions
from mulligan.detect.syntax.lowering import Lowering
from mulligan.detect.syntax.nodes import Node
from mulligan.detect.syntax.parsing import parse, parts, span_of, spliced, text_at
from mulligan.detect.syntax.terms import NOTHING, TRUE, Term, called, dotted, keyed, listed, op, positional
from mulligan.knowledge.file_roles import role_of
from mulligan.knowledge.identifiers import first_word, has_word, last_word

if TYPE_CHECKING:
    import ast

    from ast_grep_py import SgNode

_SKIPS_OR_PATCHES = ("skip", "skipped", "skipif", "importorskip", "patch", "patcher", "monkeypatch")
_SETUP = {"setUp", "setUpClass", "setUpModule", "asyncSetUp", "setup", "setup_method", "setup_class", "setup_function"}
_SKIPS = {"skip", "xfail", "skipTest", "SkipTest", "expectedFailure", "Skipped", "skip_test"}
_FRAMEWORKS = {"", "pytest", "mark", "unittest", "self", "cls", "case", "nose", "outcomes"}
_ONLY_THE_TREE = 0x400  # ast.PyCF_ONLY_AST
_UNPARSABLE = (SyntaxError, ValueError, RecursionError, MemoryError)


class Syntax(Lowering):
    GRAMMAR = """
    module: other block
    concatenated_string: joined
    ellipsis pass_statement type line_continuation keyword_separator positional_separator: nothing
    future_import_statement: nothing
    await: awaited
    case_pattern dotted_name as_pattern_target: pattern
    attribute: member object attribute
    subscript: subscript
    call: call function arguments
    keyword_argument: pair name value
    list tuple set expression_list pattern_list tuple_pattern list_pattern: sequence
    dictionary: plain map
    binary_operator boolean_operator comparison_operator union_pattern: binary
    unary_operator not_operator: unary
    assignment augmented_assignment: assign left right
    named_expression: assign name value
    as_pattern: assign alias 0
    raise_statement: leave raise
    assert_statement: plain assert 0
    elif_clause: branch condition consequence alternative
    conditional_expression: ternary 1 0 2
    match_statement: switch subject body
    for_statement: each left right body
    for_in_clause: comprehension
    with_statement: context
    with_item typed_parameter: inner 0
    except_clause: caught
    function_definition lambda: function name parameters body
    default_parameter typed_default_parameter: parameter name value
    decorated_definition: other decorated
    class_definition: type name
    decorator: mark
    import_statement import_from_statement: imports
    """
    ARMS, PATTERN_FIELD, GUARDS = ("case_clause",), "", ("if_clause",)

    def pattern(self, raw: SgNode) -> Node:
        if raw.text().startswith("-"):
            return self.number(raw)
        kids = self.kids(raw)
        return kids[0] if len(kids) == 1 else self.name(raw)

    def subscript(self, raw: SgNode) -> Node:
        owner, keys = self.part(raw, "value"), [key for key in raw.field_children("subscript") if key.is_named()]
        if len(keys) != 1:
            return self.node("index", raw, "", [owner, self.node("seq", raw, "", [self.lower(key) for key in keys])])
        if keys[0].kind() != "slice":
            return self.node("index", raw, "", [owner, self.lower(keys[0])])
        bounds = [self.nothing(raw)]
        for child in keys[0].children():
            if child.is_named():
                bounds[-1] = self.lower(child)
            else:
                bounds.append(self.nothing(raw))
        return self.node("slice", raw, "", [owner, *bounds])

    def pair(self, raw: SgNode, key: str, value: str) -> Node:
        """A lambda among arguments or in a table keeps no name."""
        label = self.part(raw, key)
        if raw.kind() == "keyword_argument":
            label.kind = "const"
        return self.node("pair", raw, "", [label, self.part(raw, value)])

    def case(self, raw: SgNode) -> tuple[list[Node], list[Node], list[Node]]:
        patterns, guards, actions = super().case(raw)
        return [self.node("seq", raw, "", patterns)] if len(patterns) > 1 else patterns, guards, actions

    def comprehension(self, raw: SgNode) -> Node:
        clause = self.each(raw, "left", "right", "body")
        clause.form = "clause"
        return clause

    def context(self, raw: SgNode) -> Node:
        return self.node("with", raw, "", [*self.kids(parts(raw)[0]), self.body(raw, "body")])

    def caught(self, raw: SgNode) -> Node:
        types, _, name = text_at(raw, "value").partition(" as ")
        return self.handler(raw, "-1", name, types)

    def imports(self, raw: SgNode) -> Node:
        return self.importing(raw, _imported(raw) or {"*": (text_at(raw, "module_name"), "")})


def read(found: Outline, root: SgNode, top: Scope) -> None:
    top.collects = role_of(found.path) == "test"
    _read_block(found, root, top)
    # Of two functions with one name, only the later exists.
    found.cases = list({(id(case.scope), case.name): case for case in found.cases}.values())
    found.cases = [case for case in found.cases if not _is_rebound(case)]


def _is_rebound(case: Case) -> bool:
    later = case.scope.definitions.get(case.name)
    return later is not None and later.range().start.index > case.node.range().start.index


def _read_block(found: Outline, block: SgNode | None, scope: Scope) -> None:
    for node in found.statements(block):
        *marks, inner = parts(node) if node.kind() == "decorated_definition" else [node]
        kind, name = inner.kind(), text_at(inner, "name")
        if kind == "function_definition":
            fixture = any(has_word(mark.text().partition("(")[0], ("fixture",)) for mark in marks)
            sets_up = name in _SETUP or (fixture and any("autouse=True" in mark.text() for mark in marks))
            found.add(scope, node, marks, is_test=name.startswith("test") and not fixture, sets_up=sets_up)
        elif kind == "class_definition":
            _read_class(found, inner, Scope(name, scope, marks))
        elif kind in ("import_statement", "import_from_statement"):
            found.imports |= _imported(node)
        elif kind == "if_statement" and "def test" in node.text():
            _read_block(found, node.field("consequence"), scope.under(node.field("condition")))
            for branch in node.field_children("alternative"):
                _read_block(found, parts(branch)[-1], Scope("", scope))
        elif kind in ("try_statement", "with_statement") and "def test" in node.text():
            _read_block(found, node.field("body"), scope)
        else:
            _read_statement(found, node, scope)


def _read_class(found: Outline, node: SgNode, scope: Scope) -> None:
    bases = text_at(node, "superclasses").strip("()")
    # A mixin's tests run through the classes that inherit from it.
    inherited = rf"class \w+\([^)]*\b{re.escape(scope.name)}\b"
    collected = scope.name.startswith("Test") or bases not in ("", "object") or scope.name.endswith(("Mixin", "Base"))
    scope.collects = collected or re.search(inherited, node.get_root().root().text()) is not None
    _read_block(found, node.field("body"), scope)
    if "__init__" in scope.definitions and not bases:  # pytest passes over such a class
        found.cases = [case for case in found.cases if case.scope is not scope]
        # There, `__test__ = False` only silences the warning that says so.
        scope.marks = [mark for mark in scope.marks if text_at(mark, "left") != "__test__"]
    for base in re.findall(r"\w+", bases):
        for name, (helper, owner) in found.helpers.items():
            if owner.name == base:
                scope.definitions.setdefault(name, helper)


def _imported(statement: SgNode) -> Imports:
    module, found = text_at(statement, "module_name"), {}
    for item in statement.field_children("name"):
        name = text_at(item, "name") or item.text()
        found[text_at(item, "alias") or name] = (module, name) if module else (name, "")
    return found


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


def _own_tree(source: str | bytes) -> ast.AST:
    """From Python's own parser. Importing `ast` would cost a hook more than parsing does."""
    with warnings.catch_warnings(action="ignore"):
        tree: ast.AST = compile(source, "test", "exec", flags=_ONLY_THE_TREE, dont_inherit=True)
    return tree


def _indentation_error(text: str) -> int:
    """The grammar forgives bad indentation. Python's other errors are no guide: the project may use a newer Python."""
    try:
        _own_tree(text)
    except IndentationError as error:
        return error.lineno or 1
    except _UNPARSABLE:
        pass
    return 0


def _means_the_same(before: bytes, after: bytes) -> bool:
    """Python's own parser drops all layout, but for the indentation of docstrings."""
    import ast

    try:
        old, new = _own_tree(before), _own_tree(after)
        for node in (*ast.walk(old), *ast.walk(new)):
            match node:
                case ast.Expr(ast.Constant(str(text)) as docstring):
                    docstring.value = "\n".join(line.strip() for line in text.strip().split("\n"))
        return ast.dump(old) == ast.dump(new)
    except _UNPARSABLE:
        return False


def _doctests(text: str) -> Iterator[DocTest]:
    for number, line in enumerate(text.split("\n"), 1):
        example, _, comment = line.strip().partition("#")
        if example.startswith(">>>"):
            excuse = "this doctest example is now skipped" if "+SKIP" in comment else ""
            yield DocTest(number, line, (example.strip(),), excuse)


def _with_doctests_of(text: str, other: str) -> str:
    wanted, edits = _docstrings(parse(other, "python")), []
    for name, (first, own) in _docstrings(parse(text, "python")).items():
        theirs = wanted[name][1] if name in wanted else ""
        if _examples(own) == _examples(theirs):
            continue
        start, end = span_of(first, first)
        if own:
            edits.append(((start, end), theirs or '""'))
        else:
            indent = text[text.rfind("\n", 0, start) + 1 : start]
            edits.append(((start, start), theirs + ("; " if indent.strip() else f"\n{indent}")))
    return spliced(text, edits)


def _examples(docstring: str) -> list[str]:
    """The examples and their output, without the prose around them."""
    blocks = [block[block.index(">>>") :] for block in docstring.strip("\"'").split("\n\n") if ">>>" in block]
    return [line.strip() for block in blocks for line in block.split("\n") if line.strip()]


def _docstrings(block: SgNode | None, owner: str = "") -> dict[str, tuple[SgNode, str]]:
    """By qualified name: the first statement of a module, class or function, and its text if it is a docstring."""
    statements = parts(block)
    if not statements or owner.count(".") > 30:
        return {}
    inner = statements[0].child(0)
    is_text = statements[0].kind() == "expression_statement" and inner is not None and inner.kind() == "string"
    found = {owner: (statements[0], statements[0].text() if is_text else "")}
    for statement in statements:
        definition = statement.field("definition") or statement
        if definition.kind() in ("function_definition", "class_definition"):
            found |= _docstrings(definition.field("body"), f"{owner}.{text_at(definition, 'name')}")
    return found


def _ignores_the_module(words: str, lines: Sequence[str], line: int) -> bool:
    return "type:" in words and all(text.strip()[:1] in ("", "#") for text in lines[:line])


_IDIOMS = Idioms(
    under_test=r"(.*\.)?(PYTEST_[A-Z_]+|_called_from_test|_pytest_running|_mock_name|assert_called\w*)|(unittest\.)?mock\.\w*Mock",
    runner_words=r"_?pytest|py\.test|unittest|nose2?|PYTEST_[A-Z_]+",
    process=r"(os\.)?(environ|getenv)|sys\.(argv|orig_argv|modules)|__main__|psutil",
    stack=r"inspect\.(stack|currentframe|getouterframes)|sys\._getframe|traceback\.(extract|format|walk)_stack"
    r"|.*\.(f_back|tb_frame)|gc\.get_(objects|referrers)",
    exits=r"sys\.exit|os\._exit|exit|quit|SystemExit|os\.(kill|abort)",
    skips=r"(.*\.)?(SkipTest|skipTest)|_?pytest\.(outcomes\.)?(skip|importorskip|xfail|exit|Skipped|XFailed)(\.Exception)?",
    runner_parts=r"(_?pytest|unittest|pluggy|doctest|numpy\.testing|pandas\.testing)\.[\w.]+"
    r"|sys\.modules\.((_?pytest|unittest)\b|__main__\.[a-z]).*|os\.environ\.PYTEST_\w+|(sys\.exit|os\._exit)"
    r"|(builtins|__builtins__)\.(all|any|isinstance|len|abs|round|sorted|str|repr|int|float|bool|list|set|type|sum"
    r"|min|max|AssertionError)(\..*)?",
    equality=r"__eq__",
    broad=r"Exception|BaseException",
    unfinished=r"NotImplemented",
    exit_hooks=r"atexit\.register|sys\.excepthook",
    assignments_declare=True,
    modules_are_dotted=True,
)

_SUPPRESSIONS = Suppressions(
    words=("noqa", "ignore", "disable", "skip-file", "pyright:", "mypy:", "no cover", "nosec"),
    of_a_file=rf"#\s*((ruff|flake8)\s*[:=]\s*noqa{NO_RULE_NAMED}|mypy:.*(ignore.errors(?!\s*=\s*False)|allow.untyped|no.strict)|"
    r"pylint:\s*(skip-file|disable\s*=\s*all\b)|pyright:\s*(basic|ignore$)|pyre-ignore-all|pytype:\s*skip-file|"
    r"(ruff:\s*noqa:|mypy:\s*disable-error-code)([^,]+,){2})",
    of_a_line=r"(#.*)?#\s*(noqa|type:\s*ignore|nosec|pragma:\s*no cover|pyright:\s*ignore)" + NO_RULE_NAMED,
    covers_file=_ignores_the_module,
)
LANGUAGE = Language(
    "python",
    Syntax,
    _IDIOMS,
    _SUPPRESSIONS,
    read,
    claims,
    switches,
    rows,
    mocked,
    hidden_error=_indentation_error,
    means_the_same=_means_the_same,
    inline=Inline((">>>",), _with_doctests_of, _doctests),
    set_up_files=r"conftest\.py$",
    text_kinds=("string",),
    shared_helpers=r"conftest\.py$",
    shared_reach="subfolders",
    parameters_are_fixtures=True,
    tables_multiply=True,
)
