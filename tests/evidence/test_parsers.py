"""Seeded property tests: each parser gets back what was written, survives noise, and notices being cut short."""

import json
from xml.etree.ElementTree import Element, SubElement, tostring

from hypothesis import given, settings
from hypothesis import strategies as st

from mulligan.evidence.coverage import line_coverage
from mulligan.evidence.diagnostics import Diagnostics
from mulligan.evidence.inside.python._mulligan import around_cargo_test, around_go
from mulligan.evidence.inside.python._mulligan.record import EventLog
from mulligan.evidence.junit import parse_junit
from mulligan.evidence.reports import parse_events
from mulligan.evidence.signatures import signature_of
from mulligan.evidence.symptoms import symptoms

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=50)
words = st.text("abcdefgh_", min_size=1, max_size=8)
outcomes = st.sampled_from(["passed", "failed", "skipped"])
suites = st.dictionaries(words, outcomes, min_size=1, max_size=6)
PIECES = [
    "test ",
    " ... ",
    "ok",
    "running 1 test",
    "failures:",
    "a.go:1:",
    " --> ",
    "error: ",
    "\x1b[31m",
    '{"',
    "\n",
    "9" * 30,
]
noise = st.lists(st.sampled_from(PIECES) | st.text(max_size=5), max_size=20).map("".join)


class Tape(EventLog):
    def __init__(self):
        self.lines = []
        self.add("start", runner="runner")

    def add(self, event, **fields):
        self.lines.append(json.dumps({"event": event, **fields}).encode())

    def report(self):
        return parse_events([*self.lines, b'{"event": "end"}'])


def outcomes_of(report, prefix=""):
    return {test.removeprefix(prefix): case.outcome for test, case in report.cases.items()}


@seeded
@given(suites, st.data())
def test_events_cut_at_any_byte_are_never_believed(suite, data):
    tape = Tape()
    tape.add("planned", ids=list(suite))
    for test, outcome in suite.items():
        tape.result(test, outcome)
    assert (outcomes_of(tape.report()), tape.report().problems) == (suite, [])
    whole = b"\n".join([*tape.lines, b'{"event": "end"}'])
    assert parse_events(whole[: data.draw(st.integers(0, len(whole) - 1))].split(b"\n")).problems


@seeded
@given(st.lists(st.binary(min_size=1), min_size=1))
def test_damaged_events_are_a_problem_and_no_crash(lines):
    assert parse_events([*lines, b'{"event": "end"}']).problems


@seeded
@given(suites, noise, st.data())
def test_go_events_give_each_outcome_whatever_the_tests_print(suite, printed, data):
    events = [{"Action": "run", "Test": test} for test in suite]
    events += [{"Action": "output", "Test": test, "Output": printed} for test in suite]
    events += [{"Action": suite[test][:4], "Test": test} for test in data.draw(st.permutations(list(suite)))]
    events.append({"Action": "fail" if "failed" in suite.values() else "pass"})

    def read(events):
        reader, tape = around_go.Events(), Tape()
        for line in [*printed.split("\n"), *(json.dumps({"Package": "m", **event}) for event in events)]:
            reader.read(line)
        reader.report(tape, {})
        return tape.report()

    assert (outcomes_of(read(events), "m::"), read(events).problems) == (suite, [])
    assert read(events[: data.draw(st.integers(1, len(events) - 1))]).problems


@seeded
@given(suites, noise, st.data())
def test_cargo_output_gives_each_outcome_whatever_failed_tests_print(suite, printed, data):
    word = {"passed": "ok", "failed": "FAILED", "skipped": "ignored"}
    failed = [test for test in suite if suite[test] == "failed"]
    lines = ["     Running unittests src/lib.rs (target/debug/deps/a-1)", f"running {len(suite)} tests"]
    lines += [f"test {test} ... {word[outcome]}" for test, outcome in suite.items()]
    if failed:
        lines.append("failures:")
        for test in failed:
            lines += [f"---- {test} stdout ----", *printed.split("\n"), "running 1 test", "failures:", "test x ... ok"]
        lines += ["failures:", *(f"    {test}" for test in failed)]
    counts = [list(suite.values()).count(outcome) for outcome in word]
    lines.append("test result: ok. {} passed; {} failed; {} ignored; 0 measured".format(*counts))

    def read(lines):
        tape = Tape()
        reader = around_cargo_test.Output(tape)
        for line in lines:
            reader.read(line)
        reader.close()
        return tape.report()

    assert (outcomes_of(read(lines), "src/lib.rs::"), read(lines).problems) == (suite, [])
    assert read(lines[: data.draw(st.integers(2, len(lines) - 1))]).problems


@seeded
@given(suites, st.integers(0, 3), st.sampled_from(["utf-8", "utf-16", "iso-8859-1"]), st.data())
def test_junit_gives_each_outcome_at_any_depth_and_is_not_believed_when_cut(
    tmp_path_factory, suite, depth, encoding, data
):
    top = parent = Element("testsuites")
    for _ in range(depth):
        parent = SubElement(parent, "testsuite", name="s")
    for test, outcome in suite.items():
        case = SubElement(parent, "testcase", classname="é", name=test)
        SubElement(case, {"passed": "system-out", "failed": "error", "skipped": "skipped"}[outcome]).text = "<failure>"
    whole = tostring(top, encoding)
    path = tmp_path_factory.mktemp("junit") / "report.xml"
    path.write_bytes(whole)
    assert outcomes_of(parse_junit(path, path.parent), "é::") == suite
    path.write_bytes(whole[: data.draw(st.integers(0, len(whole) - 1))])
    cut = parse_junit(path, path.parent)
    assert cut is None or cut.problems


@seeded
@given(st.lists(st.integers(0, 3), min_size=1, max_size=30), st.binary())
def test_coverage_formats_agree_and_rubbish_is_no_figure(tmp_path_factory, hits, rubbish):
    folder = tmp_path_factory.mktemp("coverage")
    covered = sum(map(bool, hits))
    texts = {
        "lcov.info": "SF:a\r\n" + "".join(f"DA:{line},{count}\r\n" for line, count in enumerate(hits)),
        "c.out": "mode: count\n"
        + 2 * "".join(f"a.go:{line}.1,{line}.9 1 {count}\n" for line, count in enumerate(hits)),
        "coverage.xml": f'<coverage lines-valid="{len(hits)}" lines-covered="{covered}"/>',
        "coverage.json": json.dumps({"totals": {"covered_lines": covered, "num_statements": len(hits)}}),
    }
    for name, text in texts.items():
        (folder / name).write_text(text)
        assert line_coverage([folder / name]) == round(100 * covered / len(hits), 2)
    for name in (*texts, ".coverage"):
        (folder / name).write_bytes(rubbish)
        assert line_coverage([folder / name]) is None


FORMS = [
    "{}.py:{}: error: Name is not defined  [name-defined]",
    "{}.ts({},3): error TS2304: Cannot find name",
    "\x1b[96m{}.ts\x1b[0m:\x1b[93m{}\x1b[0m:3 - \x1b[91merror\x1b[0m TS2304: Cannot find name",
    "/src/{}.js\n  {}:3  error  'a' is not defined  no-undef",
    "error[E0425]: cannot find value\n --> {}.rs:{}:3",
    "[ERROR] /src/{}.java:[{},3] cannot find symbol",
]
NOT_ERRORS = [
    "a.py:3: note: see",
    "a.c:1:2: warning: unused",
    "warning: unused\n --> a.rs:1:1",
    "a.py:3: AssertionError",
]


@seeded
@given(st.lists(st.tuples(st.sampled_from(FORMS), words, st.sampled_from(NOT_ERRORS)), max_size=15))
def test_errors_are_counted_and_warnings_are_not(entries):
    stream = Diagnostics()
    for number, (form, name, other) in enumerate(entries):
        for line in f"{form.format(name, number)}\n{other}".split("\n"):
            stream.feed(line)
    assert [case.line for case in stream.first] == list(range(len(entries))) and stream.count == len(entries)


@seeded
@given(noise)
def test_noise_is_neither_a_blocker_nor_a_crash(text):
    stream = Diagnostics()
    for line in text.split("\n"):
        stream.feed(line)
    assert not list(symptoms(text)) and len(signature_of(text)) == 16


places = st.tuples(st.lists(words, max_size=4), st.integers(1, 9999), st.integers(1 << 40, 1 << 46), st.floats(0, 99))


@seeded
@given(places, places, st.integers(), st.integers(), st.randoms())
def test_signatures_follow_the_value_and_nothing_else(here, there, value, other, random):
    def failure(place, value):
        folders, line, address, seconds = place
        path = "/".join(["", *folders, "calc.py"])
        lines = [f'  File "{path}", line {line}', f"{path}:{line}: <Cart at {address:#x}> has \x1b[31m{value}\x1b[0m"]
        lines.append(f"1 failed in {seconds:.2f}s")
        random.shuffle(lines)
        return signature_of("\n".join(lines))

    assert (failure(here, value) == failure(there, other)) == (value == other)
    assert failure(here, value) == failure(there, value)
