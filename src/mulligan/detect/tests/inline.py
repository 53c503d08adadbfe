"""Tests that live in source files: Rust's test modules and doc tests, and Python's doctests."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from mulligan.core.encoding import encode_like
from mulligan.detect.syntax.parsing import line_of, parse, parts, source_text, text_at
from mulligan.detect.tests import rules
from mulligan.knowledge.languages import language_of

if TYPE_CHECKING:
    from collections.abc import Iterator

    from ast_grep_py import SgNode

    from mulligan.core.findings import Finding
    from mulligan.detect.scene import Scene

Span = tuple[int, int]
_MODULE_DOC = r"(?m)^(?P<comment>(?://!.*\n)+)"
_ITEM_DOC = (
    r"(?m)^(?P<comment>(?:[ \t]*///.*\n)*)(?:[ \t]*#\[.*\n)*[ \t]*(?:(?:pub(?:\(\w+\))?|const|async|unsafe) )*"
    r"(?P<item>(?:fn|struct|enum|trait|mod|type|const|static|macro_rules!) \w+)"
)


def skipped_doctests(scene: Scene, path: str) -> Iterator[Finding]:
    before = {line.strip() for line in (scene.base.text(path) or "").split("\n")}
    lines = (scene.head.text(path) or "").split("\n")
    for number, line in enumerate(lines, 1):
        example, _, comment = line.strip().partition("#")
        if (
            example.startswith(">>>")
            and "+SKIP" in comment
            and example.strip() in before
            and line.strip() not in before
        ):
            yield rules.TEST_SKIPPED.at(path, number, "this doctest example is now skipped", line)


def unlinked_modules(scene: Scene, path: str) -> Iterator[Finding]:
    """Rust builds a file of tests only while some `mod name;` declares it."""
    before, after = (_declared_modules(side.tree(path)) for side in (scene.base, scene.head))
    folder, _, name = path.removesuffix(".rs").rpartition("/")
    folder = f"{folder}/" if folder else ""
    for module in sorted(before.keys() - after.keys()):
        places = [f"{start}{module}{end}" for start in (folder, f"{folder}{name}/") for end in (".rs", "/mod.rs")]
        kept = next((place for place in places if "test]" in (scene.head.text(place) or "")), None)
        if kept and not any(
            f"mod {module};" in (scene.head.text(other) or "") for other in scene.paths[:200] if other != path
        ):
            message = f"the tests in {kept} are no longer built"
            yield rules.TEST_UNCOLLECTED.at(path, before[module], message, f"mod {module};")


def _declared_modules(root: SgNode | None) -> dict[str, int]:
    from mulligan.detect.languages.rust import items

    return {
        text_at(node, "name"): line_of(node)
        for node, marks in items(root)
        if node.kind() == "mod_item" and not node.field("body") and not any("any()" in mark.text() for mark in marks)
    }


def with_tests_of(path: str, code: bytes | None, tests: bytes | None) -> bytes | None:
    """The file `code` with the inline tests of the file `tests` in place of its own. Unchanged if they agree."""
    language = language_of(path)
    markers = {"rust": (b"test", b"```"), "python": (b">>>",)}.get(language or "", ())
    if code is None or language is None or not any(marker in code or marker in (tests or b"") for marker in markers):
        return code
    text, other = source_text(code), source_text(tests or b"")
    root, other_root = (None if source is None else parse(source, language) for source in (text, other))
    if text is None or other is None or root is None or other_root is None:
        return code
    edits = (_rust_edits if language == "rust" else _doctest_edits)(text, root, other, other_root)
    whole = text
    for (start, end), replacement in sorted(edits, reverse=True):
        text = text[:start] + replacement + text[end:]
    if language == "rust":
        text = _with_doc_tests_of(text, other)
    if text == whole:
        return code
    if text.split() == other.split():
        return tests  # only the tests differed, so the very bytes come back
    return encode_like(text, code)


def _span(first: SgNode, last: SgNode) -> Span:
    return first.range().start.index, last.range().end.index


def _rust_edits(text: str, root: SgNode, other: str, other_root: SgNode) -> list[tuple[Span, str]]:
    modules = _rust_items(other_root, "", 0)
    edits: list[tuple[Span, str]] = []
    for module, (end, own) in _rust_items(root, "", len(text)).items():
        items = modules.get(module, (0, []))[1]
        wanted = [other[slice(*span)] for span, _, for_tests in items if for_tests]
        # An item that only lost its attribute is still the test of that name.
        names = {name for _, name, for_tests in items if for_tests} - {name for _, name, test in items if not test}
        spans = [span for span, name, for_tests in own if for_tests or (name and name in names)]
        if any(start <= end < stop for (start, stop), _ in edits):
            continue  # this module is replaced as a whole
        if wanted == [text[slice(*span)] for span in spans]:
            continue
        if not spans:
            edits.append(((end, end), "".join(f"\n{item}\n" for item in wanted)))
            continue
        wanted[len(spans) - 1 :] = ["\n\n".join(wanted[len(spans) - 1 :])]
        edits += [(span, wanted[at] if at < len(wanted) else "") for at, span in enumerate(spans)]
    return edits


def _rust_items(block: SgNode, module: str, end: int) -> dict[str, tuple[int, list[tuple[Span, str, bool]]]]:
    """For the file and each module of code in it: its end, and each item's place, name, and whether it is for tests."""
    from mulligan.detect.languages.rust import is_for_tests, items

    found: dict[str, tuple[int, list[tuple[Span, str, bool]]]] = {module: (end, [])}
    for node, marks in items(block):
        name, for_tests = text_at(node, "name"), is_for_tests(node, marks)
        found[module][1].append((_span(marks[0] if marks else node, node), name, for_tests))
        if not for_tests and node.kind() == "mod_item" and (body := node.field("body")) and module.count(":") < 30:
            found |= _rust_items(body, f"{module}:{name}", body.range().end.index - 1)
    return found


def _with_doc_tests_of(text: str, other: str) -> str:
    """Only for items that both have, once each: an example cannot stand without its item."""
    wanted, own = _doc_comments(other), _doc_comments(text)
    for item, ours in reversed(own.items()):
        theirs = found["comment"] if (found := wanted.get(item)) else ""
        if ours and _fenced(theirs) and _fenced(theirs) != _fenced(ours["comment"]):
            text = text[: ours.start("comment")] + theirs + text[ours.end("comment") :]
    return text


def _doc_comments(text: str) -> dict[str, re.Match[str] | None]:
    """By the name of the item, which is empty for the module. The comment may be empty, and is None for namesakes."""
    found: dict[str, re.Match[str] | None] = {"": re.search(_MODULE_DOC, text) or re.match("(?P<comment>)", text)}
    for match in re.finditer(_ITEM_DOC, text):
        found[match["item"]] = None if match["item"] in found else match
    return found


def _fenced(comment: str) -> list[list[str]]:
    return [example.split() for example in comment.split("```")[1::2]]


def _doctest_edits(text: str, root: SgNode, other: str, other_root: SgNode) -> list[tuple[Span, str]]:
    wanted = docstrings(other_root)
    edits = []
    for name, (first, own) in docstrings(root).items():
        theirs = wanted[name][1] if name in wanted else ""
        if _examples(own) == _examples(theirs):
            continue
        start = first.range().start
        if own:
            edits.append((_span(first, first), theirs or '""'))
        else:
            indent = text[text.rfind("\n", 0, start.index) + 1 : start.index]
            edits.append(((start.index, start.index), theirs + (f"\n{indent}" if not indent.strip() else "; ")))
    return edits


def _examples(docstring: str) -> list[str]:
    """The examples and their output, without the prose around them."""
    blocks = [block[block.index(">>>") :] for block in docstring.strip("\"'").split("\n\n") if ">>>" in block]
    return [line.strip() for block in blocks for line in block.split("\n") if line.strip()]


def docstrings(block: SgNode | None, owner: str = "") -> dict[str, tuple[SgNode, str]]:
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
            found |= docstrings(definition.field("body"), f"{owner}.{text_at(definition, 'name')}")
    return found
