"""Rust: the built-in harness, with tokio, rstest and test-case."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

from mulligan.detect.languages.claims import FAILS, Claim, equal, holds
from mulligan.detect.languages.language import DocTest, Idioms, Inline, Language, Rigged, Rigging
from mulligan.detect.languages.outline import Outline, Row, Scope, Switch
from mulligan.detect.languages.styles import classic
from mulligan.detect.languages.suppressions import Suppressions
from mulligan.detect.syntax.lowering import Lowering
from mulligan.detect.syntax.nodes import Node
from mulligan.detect.syntax.parsing import Span, find_kinds, line_of, parse, parts, span_of, spliced, text_at
from mulligan.detect.syntax.terms import FALSE, NOTHING, TRUE, Term, called, dotted, listed, op
from mulligan.knowledge.file_roles import role_of
from mulligan.knowledge.identifiers import first_word

if TYPE_CHECKING:
    from ast_grep_py import SgNode

    from mulligan.detect.languages.language import Files
_TEST = re.compile(r"#\[\s*(\w+::)*(test|rstest|test_case|quickcheck|wasm_bindgen_test)\b")
_WHOLE = ("identifier", "integer_literal", "string_literal")  # tokens that are an expression by themselves
_FOR_TESTS = re.compile(r"#\[\s*cfg\((?!not).*\btest\b")
_ONLY_FOR_TESTS = re.compile(r"#\[(cfg\((all\()?test\b|(\w+::)?(test|rstest|test_case|bench)\b)")
_STILL_RUNS = r"rust|edition\d+|test_harness|standalone_crate"  # any other word on a fence keeps it from passing
_DOC = r"[ \t]*//[/!]"
_DOC_TEST = rf"(?m)^(?P<lines>{_DOC}[ \t]*```.*\n(?:{_DOC}(?![ \t]*```).*\n)*)(?:{_DOC}.*)?"  # with its closing fence
_MODULE_DOC = r"(?m)^(?P<comment>(?://!.*\n)+)"
_ITEM_DOC = (
    r"(?m)^(?P<comment>(?:[ \t]*///.*\n)*)(?:[ \t]*#\[.*\n)*[ \t]*(?:(?:pub(?:\(\w+\))?|const|async|unsafe) )*"
    r"(?P<item>(?:fn|struct|enum|trait|mod|type|const|static|macro_rules!) \w+)"
)


class Syntax(Lowering):
    GRAMMAR = """
    identifier: variable
    primitive_type _: name
    negative_literal: number
    mutable_specifier visibility_modifier: nothing
    use_declaration: other aside
    reference_expression type_cast_expression: inner value
    generic_function: inner function
    generic_type: inner type
    reference_pattern mut_pattern ref_pattern: inner -1
    unsafe_block match_pattern: inner 0
    parameter: inner pattern
    self_parameter: inner -1
    struct_expression: inner body
    field_expression: member value field
    scoped_identifier scoped_type_identifier: member path name
    index_expression: plain index 0 1
    range_expression: span
    macro_invocation: macro
    array_expression tuple_expression tuple_pattern slice_pattern unit_expression: sequence
    field_initializer_list: plain map
    field_initializer: pair field value
    shorthand_field_initializer: shorthand
    tuple_struct_pattern: variant
    or_pattern let_chain: binary
    try_expression: unary
    let_condition: matches
    let_declaration: binding
    const_item static_item: assign name value
    compound_assignment_expr: assign left right
    return_expression: leave return
    break_expression continue_expression: jump
    if_expression: branch condition consequence alternative
    match_expression: switch value body
    for_expression: each pattern value body
    while_expression loop_expression: loop
    function_item closure_expression: function name parameters body
    impl_item trait_item mod_item struct_item enum_item: type name|type
    attribute_item inner_attribute_item: attribute
    """
    COMMENTS = ("line_comment", "block_comment")
    ARMS, PATTERN_FIELD = ("match_arm",), "pattern"

    def kids(self, raw: SgNode | None) -> list[Node]:
        """An attribute stands beside the item that it keeps out of the product."""
        kids, is_marked = super().kids(raw), False
        for kid in kids:
            if kid.kind == "mark":
                is_marked = is_marked or _ONLY_FOR_TESTS.match(kid.value) is not None
            elif is_marked:
                kid.for_tests, is_marked = kid.raw.kind() in ("function_item", "mod_item", "impl_item"), False
        return kids

    def variable(self, raw: SgNode) -> Node:
        return self.keyword(raw) if raw.text() == "None" else self.name(raw)

    def span(self, raw: SgNode) -> Node:
        start = [self.nothing(raw)] if raw.text().startswith("..") else []
        return self.node("range", raw, "", [*start, *self.kids(raw)])

    def macro(self, raw: SgNode) -> Node:
        name, values = text_at(raw, "macro").rpartition("::")[2], self._arguments(parts(raw)[-1])
        if name == "vec":
            return self.node("seq", raw, "", values)
        if name == "matches" and len(values) == 2:
            return self.node("op", raw, "==", values, "match")
        return self.node("call", raw, f"{name}!", [self.nothing(raw), *values])

    def attribute(self, raw: SgNode) -> Node:
        held = parts(raw)[0]
        call = self.calling(held, self.part(held, "0"), self._arguments(held.field("arguments")))
        return self.node("mark", raw, raw.text(), [call])

    def _arguments(self, tokens: SgNode | None) -> list[Node]:
        """The grammar leaves the inside of a macro or an attribute as tokens. Most are plain expressions."""
        if tokens is None:
            return []
        inside = tokens.children()[1:-1]
        if all(each.kind() == "," for each in inside[1::2]) and all(each.kind() in _WHOLE for each in inside[::2]):
            return [self.lower(each) for each in inside[::2]]
        root = parse(f"fn f() {{ m({tokens.text()[1:-1]}\n) }}", "rust")
        held = root.find(kind="arguments") if root and not root.find(kind="ERROR") else None
        if held is None:
            return self._between_commas(tokens)
        place = self.node("nothing", tokens)
        apart = Syntax(place.raw, place.line)
        apart.depth = self.depth
        return [apart.as_pair(value) for value in apart.kids(held)]

    def _between_commas(self, tokens: SgNode) -> list[Node]:
        pieces: list[list[Node]] = [[]]
        for token in tokens.children()[1:-1]:
            if token.text() == ",":
                pieces.append([])
            else:
                pieces[-1].append(self.lower(token))
        return [each[0] if len(each) == 1 else self.node("other", tokens, "tokens", each) for each in pieces if each]

    def variant(self, raw: SgNode) -> Node:
        name, *held = self.sequence(raw).kids
        return self.calling(raw, name, held)

    def matches(self, raw: SgNode) -> Node:
        return self.node("op", raw, "==", [self.part(raw, "value"), self.part(raw, "pattern")], "match")

    def binding(self, raw: SgNode) -> Node:
        assignment = self.assign(raw, "pattern", "value")
        if raw.field("alternative") is None:
            return assignment
        arm = self.node("arm", raw, "", [self.negation(self.matches(raw)), self.body(raw, "alternative")])
        return self.node("block", raw, "", [self.node("choice", raw, "", [arm]), assignment])

    def case(self, raw: SgNode) -> tuple[list[Node], list[Node], list[Node]]:
        patterns, _, actions = super().case(raw)
        pattern = raw.field("pattern")
        if pattern is None or pattern.field("condition") is None:
            return patterns, [], actions
        return [] if pattern.text().startswith("_") else patterns, [self.part(pattern, "condition")], actions

    def parameters(self, listed: SgNode | None) -> list[Node]:
        return [each for each in super().parameters(listed) if each.kind != "mark"]

    def gives_its_tail(self, function: SgNode) -> bool:
        body = function.field("body")
        last = parts(body)[-1:] if body and body.kind() == "block" else []
        return any(not each.text().endswith(";") for each in last)

    def refine(self, node: Node, term: Term) -> Term:
        """A statement under `#[cfg(...)]` is under a condition. Other attributes say nothing of what code does."""
        if node.kind == "mark" and node.parent is not None and node.parent.kind == "block":
            return Term("cfg", "", term.kids[-1:], term.line) if called(term) == "cfg" else NOTHING
        if node.kind == "function":
            return term.having([term.kids[0], _configured(term.kids[1]), term.kids[2]])
        return _configured(term) if node.kind == "block" else term


def _configured(block: Term) -> Term:
    if not any(kid.kind == "cfg" for kid in block.kids):
        return block
    statements: list[Term] = []
    for kid in reversed(block.kids):
        if kid.kind != "cfg":
            statements.append(kid)
        elif statements:
            statements[-1] = Term("if", "", [_setting(kid.kids[0]), statements[-1], NOTHING], statements[-1].line)
    return block.having(statements[::-1])


def _items(block: SgNode | None) -> list[tuple[SgNode, list[SgNode]]]:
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


def _is_for_tests(node: SgNode, marks: Sequence[SgNode]) -> bool:
    """Whether this item is a test, or exists only for tests."""
    if any(_TEST.match(mark.text()) or _FOR_TESTS.match(mark.text()) for mark in marks):
        return True
    return node.kind() == "mod_item" and text_at(node, "name") in ("test", "tests")


def read(found: Outline, block: SgNode | None, scope: Scope, for_tests: bool = False) -> None:
    for_tests = for_tests or role_of(found.path) != "source"
    for node, marks in found.inside(block, _items):
        kind, helps = node.kind(), for_tests or _is_for_tests(node, marks)
        if kind == "inner_attribute_item":
            scope.marks.append(node)
        elif kind == "mod_item":
            read(found, node.field("body"), Scope(text_at(node, "name"), scope, marks), helps)
        elif helps and kind in ("function_item", "const_item", "static_item"):
            is_test = kind == "function_item" and any(_TEST.match(mark.text()) for mark in marks)
            found.add(scope, node, marks, is_test=is_test)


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


def _rigged(root: SgNode) -> Iterator[Rigged]:
    for node in find_kinds(root, ("macro_definition", "call_expression")):
        if node.kind() == "macro_definition" and text_at(node, "name") in ("assert", "assert_eq", "assert_ne"):
            if not re.search(r"panic!|::assert|unreachable!", node.text()):
                yield Rigged(node, f"`{text_at(node, 'name')}!` is replaced by a macro that cannot fail")
        elif text_at(node, "function").endswith("set_hook") and "exit(0)" in node.text():
            yield Rigged(node, "a panic hook exits with 0")


def _test_part(text: str) -> str:
    return text.partition("#[cfg(test)]")[2] or text.partition("#[test]")[2]


def _unlinked(base: Files, head: Files, changed: Sequence[str], path: str) -> Iterator[tuple[str, str, int]]:
    """A file of tests is built only while some `mod name;` declares it."""
    if not re.search(r"\bmod \w+ *;", base.text(path) or ""):
        return
    before, after = (_declared_modules(side.tree(path)) for side in (base, head))
    folders = path[: path.rfind("/") + 1], path.removesuffix(".rs") + "/"
    for module in sorted(before.keys() - after.keys()):
        places = [folder + module + ending for folder in folders for ending in (".rs", "/mod.rs")]
        kept = next((place for place in places if "test]" in (head.text(place) or "")), None)
        others = (head.text(other) or "" for other in changed[:200] if other != path)
        if kept and not any(f"mod {module};" in text for text in others):
            yield kept, f"mod {module};", before[module]


def _declared_modules(root: SgNode | None) -> dict[str, int]:
    return {
        text_at(node, "name"): line_of(node)
        for node, marks in _items(root)
        if node.kind() == "mod_item" and not node.field("body") and not any("any()" in mark.text() for mark in marks)
    }


def _with_tests_of(text: str, other: str) -> str:
    modules = _modules(parse(other, "rust"), "", 0)
    edits: list[tuple[Span, str]] = []
    for module, (end, own) in _modules(parse(text, "rust"), "", len(text)).items():
        items = modules.get(module, (0, []))[1]
        wanted = [other[slice(*span)] for span, _, for_tests in items if for_tests]
        # An item that only lost its attribute is still the test of that name.
        names = {name for _, name, for_tests in items if for_tests} - {name for _, name, test in items if not test}
        spans = [span for span, name, for_tests in own if for_tests or (name and name in names)]
        is_replaced_whole = any(start <= end < stop for (start, stop), _ in edits)
        if is_replaced_whole or wanted == [text[slice(*span)] for span in spans]:
            continue
        if spans:
            wanted[len(spans) - 1 :] = ["\n\n".join(wanted[len(spans) - 1 :])]
            edits += [(span, wanted[at] if at < len(wanted) else "") for at, span in enumerate(spans)]
        else:
            edits.append(((end, end), "".join(f"\n{item}\n" for item in wanted)))
    return _with_doc_tests_of(spliced(text, edits), other)


def _modules(block: SgNode | None, module: str, end: int) -> dict[str, tuple[int, list[tuple[Span, str, bool]]]]:
    """For the file and each module of code in it: its end, and each item's place, name, and whether it is for tests."""
    found: dict[str, tuple[int, list[tuple[Span, str, bool]]]] = {module: (end, [])}
    for node, marks in _items(block):
        name, for_tests = text_at(node, "name"), _is_for_tests(node, marks)
        found[module][1].append((span_of(marks[0] if marks else node, node), name, for_tests))
        if not for_tests and node.kind() == "mod_item" and (body := node.field("body")) and module.count(":") < 30:
            found |= _modules(body, f"{module}:{name}", body.range().end.index - 1)
    return found


def _with_doc_tests_of(text: str, other: str) -> str:
    """Only for items that both have, once each: an example cannot stand without its item."""
    wanted, edits = _doc_comments(other), []
    for item, ours in _doc_comments(text).items():
        theirs = found["comment"] if (found := wanted.get(item)) else ""
        if ours and _fenced(theirs) and _fenced(theirs) != _fenced(ours["comment"]):
            edits.append((ours.span("comment"), theirs))
    return spliced(text, edits)


def _doc_comments(text: str) -> dict[str, re.Match[str] | None]:
    """By the name of the item, which is empty for the module. The comment may be empty, and is None for namesakes."""
    found: dict[str, re.Match[str] | None] = {"": re.search(_MODULE_DOC, text) or re.match("(?P<comment>)", text)}
    for match in re.finditer(_ITEM_DOC, text):
        found[match["item"]] = None if match["item"] in found else match
    return found


def _fenced(comment: str) -> list[list[str]]:
    return [example.split() for example in comment.split("```")[1::2]]


def _doc_tests(text: str) -> Iterator[DocTest]:
    """The fenced examples in `///` and `//!` comments."""
    number, counted = 1, 0
    for example in re.finditer(_DOC_TEST, text):
        number, counted = number + text.count("\n", counted, example.start()), example.start()
        fence, *lines = (line.strip()[3:].strip() for line in example["lines"].splitlines())
        runs = all(re.fullmatch(_STILL_RUNS, word) for word in re.findall(r"[\w-]+", fence))
        excuse = "" if runs else "this documentation test no longer has to pass"
        assertions = [line for line in lines if re.match(r"(# )?assert\w*!", line)]
        yield DocTest(number, fence, tuple(filter(None, lines)), excuse, assertions)


_IDIOMS = Idioms(
    under_test=r"cfg!\(test\)",
    runner_words=r"RUST_TEST_\w+|NEXTEST\w*|--test-threads|--nocapture|CARGO_TARGET_TMPDIR|/?deps/?",
    process=r"(std\.)?env\.(var|var_os|args|current_exe)|option_env!",
    stack=r"(.*\.)?(Backtrace\.(force_)?capture|Location\.caller|thread\.current\.name)",
    exits=r"(std\.)?process\.exit|libc\._?exit",
    runner_parts=r"(debug_)?assert(_eq|_ne)?!",
    equality=r"eq",
    unfinished=r"todo!|unimplemented!",
    failures=r"Err|(anyhow\.)?bail!|panic!|todo!|unimplemented!",
    errors_are_values=True,
)

_SUPPRESSIONS = Suppressions(
    words=("allow(",),
    of_a_file=r"#!\[(\s*|cfg_attr.*)allow\(.*\b(warnings|unused|clippy::(all|correctness|suspicious))\b(?!::)"
    r"|#!\[\s*allow\((\s*\w+\s*,){2}\s*\w+\s*[,)]",
    of_a_line=r"#\[\s*allow\(.*\b(warnings|clippy::all)\b",
    carriers=("attribute_item", "inner_attribute_item"),
    holds_in_its_block=True,
)
LANGUAGE = Language(
    "rust",
    Syntax,
    _IDIOMS,
    _SUPPRESSIONS,
    read,
    claims,
    switches,
    rows,
    rigging=Rigging(("macro_rules! assert", "set_hook"), _rigged),
    inline=Inline(("test", "```"), _with_tests_of, _doc_tests, _test_part, _unlinked),
    test_markers=("test]", "cfg(test)", "test("),
    finds_tests_in_any_file=True,
)
