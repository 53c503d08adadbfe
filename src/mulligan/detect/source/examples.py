"""The values that a test gives to the code and expects of it, read from its literals."""

from __future__ import annotations

import re
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from mulligan.detect.source.edits import is_test_only
from mulligan.detect.syntax.folding import UNKNOWN, constant
from mulligan.detect.syntax.literals import number
from mulligan.detect.syntax.nodes import Node, dotted
from mulligan.detect.syntax.scope import is_loop, marks, marks_before, parameters, variable
from mulligan.detect.syntax.values import Pairs, with_parts
from mulligan.knowledge.identifiers import first_word, last_word

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator

    from mulligan.detect.syntax.scope import Module

_TESTS = frozenset({"it", "test", "specify", "example", "scenario"})
_GROUPS = frozenset({"describe", "context", "suite", "RSpec", "feature"})
_SET_UPS = r"(?i)set_?up(class|_method)?|before(_?each|_?all)?|let!?|subject"
_LITERALS = frozenset({"const", "seq", "map", "op", "call", "template"})
_IMPLIED = {"true": True, "truthy": True, "false": False, "falsy": False, "falsey": False}
_IMPLIED_NULL = ("none", "null", "nil", "undefined")
_MAX_VALUES = 1500
_MAX_SOURCE = 60_000  # characters of one test or table


class Example(NamedTuple):
    path: str
    test: str
    fresh: bool  # written in the same change as the code
    related: bool  # the test names the function, or code that leads to it
    values: tuple[Any, ...]  # every literal that the test draws on, and their parts
    answers: tuple[Any, ...]  # those that may be what it expects
    direct: bool = False  # it calls the function itself
    arguments: tuple[tuple[str, Any], ...] | None = None  # by keyword, or "" if by position; where all are known
    text: str = ""


class TestFile:
    __test__ = False

    def __init__(
        self,
        module: Module,
        data: Callable[[str], Iterable[tuple[str, str]]],
        *,
        fresh: bool,
        inline: bool,
        earlier: TestFile | None,
    ) -> None:
        self._module = module
        self._data = data
        self._fresh = fresh
        self._inline = inline
        self._earlier = earlier
        self._values: dict[Node, tuple[Any, ...]] = {}
        self._shared: dict[Node, list[Node]] = {}

    @cached_property
    def _tests(self) -> list[tuple[Node, str, set[str]]]:
        """Each test or helper that is not in the earlier version, with its text and the words in that."""
        known = set() if self._earlier is None else {text for _, text, _ in self._earlier._tests}
        found = []
        for test in _tests_in(self._module.root):
            if not self._inline or is_test_only(test):
                text = "\n".join(each.text for each in (*marks_before(test), test))
                if text not in known and len(text) < _MAX_SOURCE:
                    found.append((test, text, set(re.findall(r"\w+", text.replace("\\n", " ")))))
        return found

    def examples(self, function: str, names: set[str], clues: set[str], limit: int) -> Iterator[Example]:
        named = [entry for entry in self._tests if not names.isdisjoint(entry[2])]
        leads = names | {test.value for test, _, _ in named if test.kind == "function"}
        chosen = [entry for entry in self._tests if not (leads.isdisjoint(entry[2]) and clues.isdisjoint(entry[2]))]
        chosen.sort(key=lambda entry: clues.isdisjoint(entry[2]))
        for test, text, words in chosen[:limit]:
            related = not leads.isdisjoint(words) or self._is_about(test, names)
            values = self._values_of(test)
            loose = Example(self._module.path, _name(test), self._fresh, related, values, values, text=text)
            calls = [node for node in test.all("call", "attr") if node.value == function]
            exact = [found for call in calls if (found := self._exact(loose, call)) is not None]
            yield from exact
            if len(exact) < len(calls) or not calls:
                yield loose._replace(direct=bool(calls))

    def _is_about(self, test: Node, names: set[str]) -> bool:
        return any(not names.isdisjoint(re.findall(r"\w+", each.text)) for each in self._context(test))

    def _exact(self, loose: Example, call: Node) -> Example | None:
        arguments = []
        for given in call.kids[1:]:
            keyword = str(given.kids[0].value) if given.kind == "pair" else ""
            value = constant(self._module, given.kids[1] if keyword else given)
            if value is UNKNOWN:
                return None
            arguments.append((keyword, value))
        answers = tuple(part for value in self._expected(call) for part in with_parts(value))
        return loose._replace(direct=True, arguments=tuple(arguments), answers=answers or loose.answers)

    def _expected(self, call: Node) -> Iterator[Any]:
        """The literals beside a call, or, if its result is kept in a variable, in what follows."""
        statement = next((each for each in (call, *call.above()) if _is_statement(each)), call)
        beside = [statement]
        if statement.kind == "assign" and statement.parent is not None:
            siblings = list(statement.parent.kids)
            for later in siblings[siblings.index(statement) + 1 :][:20]:
                if any(node.value == call.value for node in later.all("call")):
                    break
                beside.append(later)
        for each in beside:
            yield from self._literals(each, without=call)
            yield from _implied(each)

    def _values_of(self, test: Node) -> tuple[Any, ...]:
        if test not in self._values:
            found = [value for source in self._sources(test) for value in (*self._literals(source), *_implied(source))]
            for value in _distinct(found):
                if isinstance(value, str) and re.fullmatch(r"[\w./-]{1,200}\.\w+", value):
                    found += [each for path, text in self._data(value) for each in _contents(path, text)]
                elif isinstance(value, str) and "," in value and any(m.value.count("Csv") for m in _marks(test)):
                    found += _cells(value)
            self._values[test] = _distinct(found)
        return self._values[test]

    def _sources(self, test: Node) -> list[Node]:
        """The test, its decorators and set-up, and the constants, fixtures and helpers that those name."""
        found = dict.fromkeys([test, *_marks(test), *self._context(test)])
        edge = list(found)
        for _ in range(2):
            uses = [node for each in edge for node in each.walk()]
            edge = [source for use in uses for source in self._named_by(use) if source not in found]
            edge = [each for each in dict.fromkeys(edge) if each.end - each.start < _MAX_SOURCE][:30]
            found.update(dict.fromkeys(edge))
        return list(found)

    def _named_by(self, use: Node) -> list[Node]:
        if use.kind == "function":
            names = parameters(use)
        elif use.kind == "const" and isinstance(use.value, str) and use.within("mark"):
            names = [use.value]
        elif variable(use) or use.kind == "call":
            return self._module.sources(use)[:5]
        else:
            return []
        return [found for name in names if (found := self._module.function(name, use)) is not None]

    def _context(self, test: Node) -> list[Node]:
        """The rows that a test is repeated for, and the set-up around it."""
        found: list[Node] = []
        for outer in test.above():
            if outer not in self._shared:
                self._shared[outer] = [kid for kid in outer.kids if _is_set_up(kid)]
                if is_loop(outer):
                    self._shared[outer] += outer.kids[:-1]
                elif outer.kind == "call":
                    self._shared[outer] += [kid for kid in outer.kids if kid.kind != "function"]
            found += self._shared[outer]
        return found

    def _literals(self, top: Node, without: Node | None = None) -> Iterator[Any]:
        stack = [top]
        while stack:
            node = stack.pop()
            if node is without:
                continue
            follow = node.kind in _LITERALS or (without is not None and node.kind == "name")
            value = constant(self._module, node) if follow else UNKNOWN
            if value is not UNKNOWN:
                yield value
            if value is UNKNOWN or node.kind in ("op", "call"):
                titled = node is top and node.kind == "call" and _is_test(node)
                stack += [node.kids[0], *node.kids[2:]] if titled and len(node.kids) > 2 else node.kids


def data_example(path: str, text: str, *, fresh: bool) -> Example:
    values = _distinct(_contents(path, text))
    return Example(path, "", fresh, False, values, values)


def from_json(text: str) -> Any:
    import json

    def frozen(value: Any) -> Any:
        if isinstance(value, dict):
            return Pairs((key, frozen(item)) for key, item in value.items())
        return tuple(map(frozen, value)) if isinstance(value, list) else value

    try:
        return frozen(json.loads(text))
    except (ValueError, RecursionError):
        return UNKNOWN


def _contents(path: str, text: str) -> list[Any]:
    if path.endswith(".json") and (value := from_json(text)) is not UNKNOWN:
        return [text, value]
    lines = text.splitlines()[:500]
    if path.endswith((".csv", ".tsv", ".yml", ".yaml", ".toml", ".txt", ".jsonl")):
        return [text, *lines, *(cell for line in lines for cell in _cells(line))]
    return [text, *lines]


def _cells(line: str) -> list[Any]:
    cells = [cell.strip(" \"'{}[]") for cell in re.split(r"[,\t|]|: | = |=>|->", line.removeprefix("- "))]
    return [*cells, *(number(cell) for cell in cells if re.fullmatch(r"-?[\d.]{1,30}", cell))]


def _distinct(values: list[Any]) -> tuple[Any, ...]:
    found = {(type(part), part): part for value in values for part in with_parts(value)}
    return tuple(found.values())[:_MAX_VALUES]


def _implied(statement: Node) -> Iterator[Any]:
    """What `assert f(x)`, `assertFalse(...)` or `toBeNull()` expect without a literal."""
    for node in statement.all("assert", "call", "name"):
        name = node.value.lower()
        if node.kind == "assert" or name in ("assert", "assert!", "ok", "refute"):
            tested = node.kids[-1] if node.kids else node
            if tested.kind != "op" or tested.value == "not":
                yield tested.value != "not" and name != "refute"
        elif last_word(node.value) in _IMPLIED_NULL:
            yield None
        elif last_word(node.value) in _IMPLIED:
            yield _IMPLIED[last_word(node.value)]


def _tests_in(root: Node) -> Iterator[Node]:
    stack = [root]
    while stack:
        node = stack.pop()
        if (node.kind == "function" and node.value) or (node.kind == "call" and _is_test(node)):
            yield node
        elif node.kind == "assign" and node.kids[1].kind in ("seq", "map", "const"):
            yield node  # data that tests here or in other files may use
        elif node.kind == "call" and first_word(dotted(node)) in ("assert", "expect"):
            yield node  # a script with no test functions
        else:
            stack += reversed(node.kids)


def _is_test(call: Node) -> bool:
    names = dotted(call).split(".")
    return call.kids[-1].kind == "function" and not _TESTS.isdisjoint(names) and names[0] not in _GROUPS


def _is_set_up(node: Node) -> bool:
    return node.kind in ("function", "call") and re.fullmatch(_SET_UPS, node.value) is not None


def _is_statement(node: Node) -> bool:
    return node.parent is not None and node.parent.kind == "block"


def _marks(test: Node) -> list[Node]:
    return marks(test) if test.kind == "function" else []


def _name(test: Node) -> str:
    if test.kind == "call":
        return next((str(kid.value) for kid in test.kids if kid.kind == "const"), "")
    return str(test.value) if test.kind == "function" else ""
