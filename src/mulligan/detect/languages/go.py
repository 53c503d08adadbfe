"""Go: the testing package, with testify, gotest.tools and Gomega's matchers."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from mulligan.detect.languages.claims import FAILS, Claim, negated, relation_of
from mulligan.detect.languages.language import Idioms, Language, Rigged, Rigging
from mulligan.detect.languages.outline import Outline, Scope, Switch
from mulligan.detect.languages.styles import classic, nested
from mulligan.detect.languages.suppressions import NO_RULE_NAMED, Suppressions, code_after
from mulligan.detect.syntax.lowering import Lowering
from mulligan.detect.syntax.nodes import Node
from mulligan.detect.syntax.parsing import find_kinds, parts, text_at
from mulligan.detect.syntax.terms import Term, called, links, listed, subterms
from mulligan.knowledge.identifiers import has_word
from mulligan.knowledge.paths import name_of

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_FAILURES = {"Error", "Errorf", "Fatal", "Fatalf", "Fail", "FailNow"}
_TESTERS = {"t", "tb", "tt", "b", "f", "T", "c"}  # the usual names of a `testing.T` and its kin


class Syntax(Lowering):
    GRAMMAR = """
    package_identifier: name
    package_clause: other aside
    int_literal: number
    interpreted_string_literal rune_literal: string
    statement_list var_declaration const_declaration var_spec_list import_declaration import_spec_list: block
    literal_element: inner 0
    type_conversion_expression type_assertion_expression: inner operand
    composite_literal: composite
    literal_value: sequence
    expression_list: several
    keyed_element: pair 0 1
    selector_expression: member operand field
    index_expression: plain index operand index
    slice_expression: plain slice operand start end
    assignment_statement short_var_declaration: assign left right
    var_spec const_spec: specification
    inc_statement dec_statement: step
    expression_switch_statement: switch value
    type_case communication_case default_case: other branch
    for_statement: any_loop
    function_declaration method_declaration func_literal: function name parameters body
    type_spec: type name
    import_spec: imports
    """
    ARMS, PATTERN_LISTS, ARMS_FALL_THROUGH = ("expression_case", "default_case"), ("expression_list",), False
    FUNCTIONS_HAVE_CAPITALS = True
    _structs: dict[str, list[str]] | None = None

    def composite(self, raw: SgNode) -> Node:
        """A struct's values get the names of their fields, also in the rows of a table."""
        kind, value = raw.field("type"), self.part(raw, "body")
        row = kind and (kind.field("element") or kind.field("value"))
        if kind is None or row is None:
            return self._with_fields(value, kind)
        if kind.kind() != "map_type":
            value.adopt([self._with_fields(item, row) for item in value.kids])
            return value
        for pair in (kid for kid in value.kids if kid.kind == "pair"):
            pair.adopt([pair.kids[0], self._with_fields(pair.kids[1], row)])
        return self.node("map", value.raw, "", value.kids)

    def _with_fields(self, value: Node, kind: SgNode | None) -> Node:
        fields = self._fields(kind) if kind and value.kind == "seq" and value.kids else []
        if not fields or len(fields) != len(value.kids):
            return value
        pairs = [
            self.node("pair", kid.raw, "", [self.node("const", kid.raw, field), kid])
            for field, kid in zip(fields, value.kids, strict=True)
        ]
        return self.node("map", value.raw, "", pairs)

    def _fields(self, kind: SgNode) -> list[str]:
        """Of a struct type that is written in place or declared in this file."""
        if kind.kind() != "type_identifier":
            return _fields_of(kind)
        if self._structs is None:
            declared = reversed(find_kinds(kind.get_root().root(), ("type_spec",)))
            self._structs = {text_at(each, "name"): _fields_of(each.field("type")) for each in declared}
        return self._structs.get(kind.text(), [])

    def specification(self, raw: SgNode) -> Node:
        names = [self.lower(name) for name in raw.field_children("name") if name.is_named()]
        if len(names) < 2:
            return self.assign(raw, "name", "value")
        return self.node("assign", raw, "=", [self.node("seq", raw, "", names), self.part(raw, "value")])

    def any_loop(self, raw: SgNode) -> Node:
        head = parts(raw)[0]
        if head.kind() != "range_clause":
            return self.loop(raw)
        targets = [*self.kids(head.field("left")), self.node("name", head, "_"), self.node("name", head, "_")][:2]
        items = self.node("call", head, "enumerate", [self.nothing(head), self.part(head, "right")])
        return self.node("each", raw, "", [self.node("seq", head, "", targets), items, self.body(raw, "body")])

    def parameters(self, listed: SgNode | None) -> list[Node]:
        named = (parameter.field_children("name") or [parameter] for parameter in parts(listed))
        return [self.name(name) for names in named for name in names if name.is_named()]

    def imports(self, raw: SgNode) -> Node:
        path = text_at(raw, "path").strip('"`')
        return self.importing(raw, {text_at(raw, "name") or re.split("[./]", path)[-1]: (path, "")})

    def refine(self, node: Node, term: Term) -> Term:
        if node.kind != "function":
            return term
        parameters, body, marks = term.kids
        statements = [*_recovering(body.kids), *_expected_output(node)]
        return term.having([parameters, body.having(statements), marks])


def _fields_of(kind: SgNode | None) -> list[str]:
    if kind is None or kind.kind() != "struct_type":
        return []
    names = (name for held in parts(kind) for field in parts(held) for name in field.field_children("name"))
    return [name.text() for name in names if name.is_named()]


def _recovering(statements: Sequence[Term]) -> Sequence[Term]:
    """A deferred `recover` is a handler for all that comes after it."""
    for at, statement in enumerate(statements):
        if statement.kind == "defer_statement" and any(called(part) == "recover" for part in subterms(statement)):
            handler = Term("catch", "", [listed([]), statement], statement.line)
            return [*statements[:at], Term("try", "", [Term("block", "", statements[at + 1 :]), handler])]
    return statements


def _expected_output(function: Node) -> list[Term]:
    """An example's closing comment, as the assertion that it is."""
    output = function.value.startswith("Example") and re.search(r"(?is)// *(?:unordered )?output:(.*)}", function.text)
    if not output:
        return []
    printed = Term("string", " ".join(output[1].replace("//", " ").split()), (), function.line)
    equal = Term("attr", "Equal", [Term("name", "assert")])
    return [Term("call", "", [equal, printed, Term("name", "output")], function.line)]


def read(found: Outline, root: SgNode, top: Scope) -> None:
    top.collects = found.path.endswith("_test.go") and not name_of(found.path).startswith(("_", "."))
    suites = {"": top}
    for node in root.named_children():
        kind, name = node.kind(), text_at(node, "name")
        if kind == "comment" and re.match(r"//(go:build| \+build) ", node.text()):
            top.marks.append(node)
        elif kind in ("function_declaration", "method_declaration"):
            suite = "".join(re.findall(r"\w+", text_at(node, "receiver"))[-1:])
            found.add(suites.setdefault(suite, Scope(suite, top)), node, (), is_test=_is_test(name, node))
        elif kind in ("const_declaration", "var_declaration"):
            for held in parts(node):
                for specification in parts(held) if held.kind() == "var_spec_list" else [held]:
                    for target in specification.field_children("name"):
                        found.define(top, target.text(), specification)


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
    tester = len(chain) == 1 or chain[-2][0] in _TESTERS
    return [Switch("skip")] if tester else ()


def claims(call: Term) -> Sequence[Claim]:
    if call.kind != "call":
        return ()
    chain = links(call)
    start, (name, given) = chain[0][0], chain[-1]
    owner = chain[-2][0] if len(chain) > 1 else ""
    if name in _FAILURES and owner in {*_TESTERS, "test"}:
        return [FAILS]
    if owner in ("Expect", "Ω") and chain[-2][1] and given:
        found = nested(chain[-2][1][0], given[0])
        return negated(found) if has_word(name, ("not",)) else found
    if start in ("assert", "require") or owner in ("Assert", "Require"):
        takes_tester = len(chain) == 2 and given and called(given[0]) in _TESTERS - {"f"}
        given = given[1:] if takes_tester else given
    elif not (start in ("s", "suite") and len(chain) == 2 and relation_of(name)[0] not in ("other", "plain")):
        return ()
    if name == "New":
        return ()
    name = name.removesuffix("f")
    if name == "ErrorAs" and given[1:]:
        return [Claim("type", given[0], given[1])]
    if name in ("ErrorContains", "EqualError") and given:
        given = [Term("call", "", [Term("attr", "Error", given[:1])], call.line), *given[1:]]
    return classic(name, given, expected_first=bool(re.match(r"(Not)?(Equal(?!Err)|In|Is|Exa|Sam|JSON|Reg)", name)))


def _rigged(root: SgNode) -> Iterator[Rigged]:
    for function in find_kinds(root, ("function_declaration",)):
        if text_at(function, "name") not in ("TestMain", "init"):
            continue
        for call in find_kinds(function, ("call_expression",)):
            if re.match(r'flag\.(Set|Lookup)\("test\.(run|skip|short)"(,|\)\.Value\.Set)', call.text()):
                yield Rigged(call, "the tests to run are chosen in code")
        if parameter := re.match(r"\((\w+)", text_at(function, "parameters")):
            yield from _test_main(function, parameter[1])


def _test_main(main: SgNode, suite: str) -> Iterator[Rigged]:
    """`suite` is its parameter, as in `code := m.Run()`."""
    uses = [node for node in find_kinds(main, ("identifier",)) if node.text() == suite][1:]
    if not uses:
        yield Rigged(main, "TestMain never runs the tests")
        return
    run_at = uses[0].range().start.index
    body = text_at(main, "body")
    code = kept[1] if (kept := re.search(rf"(\w+) *:?= *{suite}\.Run\(\)", body)) else None
    for branch in find_kinds(main, ("if_statement",)):
        if branch.range().end.index < run_at and _leaves_unless_asked(branch):
            message = "TestMain runs the tests only if a variable is set"
            yield Rigged(branch, message, "deselects", needs_old_tests=True)
    for call in find_kinds(main, ("call_expression",)):
        if _exits_with_0(call, run_at) and not (code and _follows_a_pass(call, code, body)):
            yield Rigged(call, "TestMain exits with 0 whatever the tests did")
    for assignment in find_kinds(main, ("assignment_statement",)):
        if code and assignment.text() == f"{code} = 0" and assignment.range().start.index > run_at:
            yield Rigged(assignment, "TestMain overwrites the tests' exit code")


def _leaves_unless_asked(branch: SgNode) -> bool:
    unset = re.search(r'Getenv\(.*\) *(== *""|!= *"\w+")', text_at(branch, "condition"))
    return bool(unset and re.search(r"\breturn\b|Exit\(0\)", text_at(branch, "consequence")))


def _conditions_above(node: SgNode) -> list[str]:
    return [text_at(up, "condition") for up in node.ancestors() if up.kind() == "if_statement"]


def _exits_with_0(call: SgNode, run_at: int) -> bool:
    """After the tests, or always. An early exit on a condition is a skip, and no forged result."""
    if text_at(call, "function") not in ("os.Exit", "syscall.Exit") or text_at(call, "arguments") != "(0)":
        return False
    deferred = any(up.kind() == "defer_statement" for up in call.ancestors())
    return call.range().start.index > run_at or deferred or not _conditions_above(call)


def _follows_a_pass(call: SgNode, code: str, body: str) -> bool:
    only_if_passed = any(re.search(rf"\b{code} *== *0", condition) for condition in _conditions_above(call))
    failure_exits_first = re.search(rf"{code} *(!=|>) *0 *\{{[^}}]*Exit\((?!0)", body)
    return only_if_passed or bool(failure_exits_first)


def _is_on_the_package(words: str, lines: Sequence[str], line: int) -> bool:
    return lines[line - 1].startswith("package ") or code_after(lines, line).startswith("package ")


_IDIOMS = Idioms(
    under_test=r"testing\.Testing",
    runner_words=r"-?test\.\w*|\.test|_test",
    process=r"os\.(Getenv|LookupEnv|Args|Executable)|flag\.(Lookup|CommandLine)",
    stack=r"runtime\.(Caller|Callers|Stack)|(runtime/)?debug\.Stack",
    exits=r"(os|syscall)\.Exit",
    skips=r"\w+\.(SkipNow|Skipf)",
    runner_parts=r"(.*testify/)?(assert|require)\.[A-Z]\w+|flag\.Set\.test\.\w+",
    equality=r"Equals?",
    unfinished=r"(?i)not\W*(yet\W*)?implemented|unimplemented|[\"`]\W*todo\b",
    failures=r"panic|log\.(Fatal|Panic)\w*",
    runs_on_load="init",
    errors_are_values=True,
    returns_errors_last=True,
    loads_by="package",
)

_SUPPRESSIONS = Suppressions(
    words=("ignore", "nolint"),
    of_a_file=r"//\s*lint:file-ignore (\*|all)",
    of_a_line=rf"//\s*nolint(:all)?{NO_RULE_NAMED}",
    covers_file=_is_on_the_package,
)
LANGUAGE = Language(
    "go",
    Syntax,
    _IDIOMS,
    _SUPPRESSIONS,
    read,
    claims,
    switches,
    rigging=Rigging(("TestMain", '"test.'), _rigged),
    shared_helpers=r"_test\.go$",
    classes_need_no_import=False,
)
