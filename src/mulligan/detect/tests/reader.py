"""Builds the model of one test, through each row of its tables."""

from __future__ import annotations

from itertools import product
from typing import TYPE_CHECKING

from mulligan.detect.languages.claims import Claim
from mulligan.detect.languages.outline import Case, Row
from mulligan.detect.syntax.parsing import line_of
from mulligan.detect.syntax.terms import NOTHING, Term, listed, op, subterms
from mulligan.detect.tests.control import Walk
from mulligan.detect.tests.flow import MAX_ROWS, Flow
from mulligan.detect.tests.folding import items_of, truth
from mulligan.detect.tests.model import Guard, Test
from mulligan.detect.tests.values import Names, parameters_of

if TYPE_CHECKING:
    from mulligan.detect.tests.files import CodeFile, Library


def read_test(library: Library, path: str, case: Case) -> Test:
    file = library.file(path)
    test = Test(
        path, case.name, line_of(case.body if case.body and case.node.kind().startswith("decor") else case.node)
    )
    flow = Walk(library, file, case.scope, test)
    for names in _surroundings(flow, file, case):
        _run(flow, file, case, names)
    for module, line in [item for item in test.doubles.items() if item[0].startswith("/")]:
        for name, (source, member) in file.outline.imports.items():
            if source.removesuffix(".js") == module[1:].removesuffix(".js"):
                test.doubles[member or name] = line
    return test


def _surroundings(flow: Flow, file: CodeFile, case: Case) -> list[Names]:
    """The variables of the loops that declare this test, once for each round."""
    rounds: list[Names] = [{}]
    for scope in reversed(list(case.scope.outwards())):
        if scope.loop is None:
            continue
        target, outer, rounds = file.term(scope.loop[0]), rounds, []
        for names in outer:
            over = flow.evaluate(file.term(scope.loop[1]), names)
            items = items_of(over)
            for item in (
                items if items is not None and len(items) * len(outer) <= MAX_ROWS else [Term("each", "", [over])]
            ):
                rounds.append(dict(names))
                flow.bind(target, item, rounds[-1])
    return rounds


def _run(flow: Flow, file: CodeFile, case: Case, names: Names) -> None:
    flow.guards.clear()
    scopes = list(case.scope.outwards())[::-1]
    for scope in scopes:
        if scope.condition:
            condition = op("not", flow.evaluate(file.term(scope.condition), names))
            if truth(condition) is not False:
                flow.guards.append(Guard("skip", line_of(scope.condition), condition))
                flow.test.switches.append(flow.guards[-1])
    function = _function(flow, file.term(case.body), names)
    marks = []
    for node in [*[mark for scope in scopes for mark in scope.marks], *case.marks]:
        mark = file.term(node)
        if mark.kind == "assign":
            mark = mark.having([mark.kids[0], flow.evaluate(mark.kids[1], names)])
        marks.append(mark if mark.kind in ("assign", "exit") else flow.evaluate(mark, names))
    rows = _rows(flow, function, marks, case.name)
    for mark, node in zip(marks, [*[mark for scope in scopes for mark in scope.marks], *case.marks], strict=True):
        if not any(mark in row.marks for row in rows):
            flow.switch(mark, line_of(node), until="test")
        if mark.kind == "name" and (wrapper := flow.function_for(mark, {})) and _swallows(wrapper.term):
            flow.guards.append(Guard("swallowed", line_of(node)))
        if mark.kind == "call" and (double := file.language.mocked(mark)):
            flow.test.doubles[double] = line_of(node)
    for node in [node for scope in scopes for node in scope.setup]:
        setup = file.term(node)
        if setup.kind == "func":
            flow.pass_arguments(setup, (), names)
            flow.run_body(setup, names, ("function",))
        else:
            flow.perform(setup, names)
    guards = list(flow.guards)
    for row in rows:
        flow.guards[:] = guards
        _run_row(flow, function, row, dict(names))


def _swallows(decorator: Term) -> bool:
    parts = list(subterms(decorator))
    return any(part.kind == "catch" for part in parts) and not any(part.kind == "raise" for part in parts)


def _function(flow: Flow, body: Term, names: Names) -> Term:
    if body.kind == "func":
        return body
    if body.kind == "assign" and body.kids[1].kind == "func":
        return body.kids[1]
    helper = flow.function_for(body, names)
    return helper.term if helper else Term("func", "", [listed([]), body, listed([])], body.line)


def _rows(flow: Flow, function: Term, marks: list[Term], name: str) -> list[Row]:
    def value_of(provider: str) -> Term:
        source = Term("name", provider or name)
        helper = flow.function_for(source, {})
        if helper is None:
            return flow.evaluate(source, {})
        yielded = [term.kids[0] for term in subterms(helper.term) if term.kind == "yield" and term.kids]
        return flow.evaluate(listed(yielded), {}) if yielded else flow.inline(source, helper, (), {})

    # A parameter is known by its place, as it may be a pattern such as `{ input, expected }`.
    parameters = [_label(parameter, at) for at, parameter in enumerate(parameters_of(function))]
    tables: dict[frozenset[str], list[Row]] = {}
    for mark in marks:
        if (rows := flow.language.rows(mark, parameters, value_of)) is not None:
            shared = frozenset(rows[0].values if rows and flow.language.tables_multiply else ())
            tables.setdefault(shared, []).extend(rows)
    size = 1
    for rows in tables.values():
        size *= len(rows)
    if size > MAX_ROWS:
        columns = {name: rows for rows in tables.values() for name in rows[0].values}
        held = [
            Term("each", "", [listed([row.values.get(name, NOTHING) for row in rows])])
            for name, rows in columns.items()
        ]
        return [Row(list(columns), held)]
    return [_joined(rows) for rows in product(*tables.values())]


def _label(parameter: Term, at: int) -> str:
    return (parameter.kids[0] if parameter.kind == "pair" else parameter).text or str(at)


def _joined(rows: tuple[Row, ...]) -> Row:
    values = {name: value for row in rows for name, value in row.values.items()}
    return Row(list(values), list(values.values()), [mark for row in rows for mark in row.marks])


def _run_row(flow: Flow, function: Term, row: Row, names: Names) -> None:
    switches = len(flow.test.switches)
    for mark in row.marks:
        flow.switch(mark, mark.line, until="test")
    del flow.test.switches[switches:]  # they hold for this row's checks alone
    for at, parameter in enumerate(parameters_of(function)):
        target = parameter.kids[0] if parameter.kind == "pair" else parameter
        value = row.values.get(_label(parameter, at))
        may_be_a_fixture = value is None and flow.language.parameters_are_fixtures
        if may_be_a_fixture and (fixture := flow.function_for(Term("name", target.text), {})):
            value = flow.inline(Term("name", target.text, (), function.line), fixture, (), names)
        flow.bind(target, value or NOTHING, names)
    flow.returned = []
    start, inverted = len(flow.test.checks), [guard for guard in flow.guards if guard.kind == "inverted"]
    action = flow.run_body(function, names, ("function",))
    flow.test.result = listed(flow.returned) if flow.returned else names.get(flow.test.name, NOTHING)
    if row.values.get("return", NOTHING) is not NOTHING and flow.returned:
        flow.record([Claim("equal", flow.returned[-1], row.values["return"])], function)
    _run_leftovers(flow, function)
    for guard in inverted:
        flow.guards.remove(guard)
        flow.record([Claim("raises", Term("func", "", [action]), guard.condition)], function)
        flow.test.checks.insert(start, flow.test.checks.pop())


def _run_leftovers(flow: Flow, test: Term) -> None:
    """The functions that the test defines and does not call itself. One that nothing mentions never runs."""
    mentioned = {term.text for term in subterms(test) if term.kind == "name"} if flow.functions else set()
    for _ in range(200):
        if not flow.functions:
            break
        closure, names = flow.functions.pop(0)
        function = closure.kids[0]
        if function.key in flow.used:
            continue
        assigned = any(t.kind == "assign" and t.kids[1] is function for t in subterms(test))
        uses = sum(kid.text == closure.text and kid.kind == "name" for t in subterms(test) for kid in t.kids)
        idle = closure.text and not function.kids[2].kids and (uses < 2 if assigned else closure.text not in mentioned)
        flow.guards += [Guard("dead", function.line)] if idle else []
        flow.callback(function, (), names)
        del flow.guards[len(flow.guards) - bool(idle) :]
