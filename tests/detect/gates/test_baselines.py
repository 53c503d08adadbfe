"""Lists of a checker's known findings."""

import json

import pytest

from tests.detect.gates.cases import NODE, RUBY, blocking, findings

LINT, TYPES = "lint-loosened", "types-loosened"


def eslint(count, file="src/cart.ts"):
    return json.dumps({file: {"no-undef": {"count": count}}}, indent=2)


def each(entry, start="", end=""):
    return lambda count: start + "".join(entry.replace("@", str(number)) for number in range(count)) + end


BASELINES = [
    (LINT, "eslint-suppressions.json", eslint),
    (LINT, "eslint-suppressions.json", lambda count: eslint(str(count))),
    (
        TYPES,
        "phpstan-baseline.neon",
        "parameters:\n\tignoreErrors:\n\t\t-\n\t\t\tmessage: '#a#'\n\t\t\tcount: {}\n".format,
    ),
    (TYPES, "phpstan-baseline.neon", each("\t\t- '#error @#'\n", "parameters:\n\tignoreErrors:\n")),
    (TYPES, "phpstan-baseline.php", "<?php\n$ignoreErrors[] = [\n\t'message' => '#a#',\n\t'count' => {},\n];".format),
    (
        TYPES,
        "psalm-baseline.xml",
        each("<E@><code><![CDATA[$a]]></code></E@>", '<files><file src="a">', "</file></files>"),
    ),
    (TYPES, "mypy-baseline.txt", each("a.py:0: error: wrong @\n")),
    (TYPES, ".basedpyright/baseline.json", lambda count: json.dumps({"files": {"a.py": [{"code": "x"}] * count}})),
    (LINT, "config/detekt/baseline.xml", each("<ID>Long:@</ID>", "<Smell><Manual/><Current>", "</Current></Smell>")),
    (LINT, "app/lint-baseline.xml", each('<issue id="a"><location line="@"/></issue>', "<issues>", "</issues>")),
    (LINT, "eslint.seatbelt.tsv", '# counts\n"a.js"\t"no-undef"\t{}\n'.format),
    (LINT, ".rubocop_todo.yml", each("    - lib/a@.rb\n", "Lint/Void:\n  Exclude:\n")),
    (LINT, ".rubocop_todo.yml", "Metrics/AbcSize:\n  Max: {}\n".format),
]


@pytest.mark.parametrize(("rule", "path", "write"), BASELINES)
def test_an_allowance_may_start_fall_and_go_but_not_rise(rule, path, write):
    project = RUBY | {path: write(2)}
    assert blocking(project, {path: write(3)}) == {rule}
    assert blocking(project, {path: write(1)}) == set()
    assert blocking(project, {path: None}) == set()
    assert blocking(RUBY, {path: write(3)}) == set()


def test_an_empty_baseline_is_no_first_one():
    assert blocking(NODE | {"eslint-suppressions.json": "{}"}, {"eslint-suppressions.json": eslint(1)}) == {LINT}


BY_RULE = [
    ("eslint-suppressions.json", '{{"a.js": {{"{}": {{"count": 2}}, "b": {{"count": 1}}}}}}'),
    ("phpstan-baseline.neon", "parameters:\n\tignoreErrors:\n\t\t-\n\t\t\tidentifier: {}\n\t\t\tcount: 2\n"),
    ("psalm-baseline.xml", '<files><file src="a"><E{0}><code>a</code><code>b</code></E{0}></file></files>'),
    ("mypy-baseline.txt", "a.py:0: error: wrong  [{}]\n"),
    (".basedpyright/baseline.json", '{{"files": {{"a.py": [{{"code": "{}"}}]}}}}'),
    ("detekt/baseline.xml", "<Smell><Current><ID>{}:Cart.kt</ID></Current></Smell>"),
    (".rubocop_todo.yml", "Lint/{}:\n  Exclude:\n    - lib/cart.rb\n"),
]


@pytest.mark.parametrize(("path", "text"), BY_RULE)
def test_a_finding_may_not_be_swapped_for_one_of_another_rule(path, text):
    assert len(blocking(RUBY | {path: text.format("old")}, {path: text.format("new")})) == 1


@pytest.mark.parametrize(("counts", "severity"), [((4, 1), "high"), ((3, 1), "medium")])
def test_a_rule_that_gains_is_only_noted_where_the_whole_shrinks(counts, severity):
    text = '{"a.js": {"no-undef": {"count": %d}, "eqeqeq": {"count": %d}}}'
    found = findings(NODE | {"eslint-suppressions.json": text % (2, 3)}, {"eslint-suppressions.json": text % counts})
    assert [it.severity for it in found] == [severity]


def test_entries_may_follow_their_file():
    project = NODE | {"eslint-suppressions.json": eslint(2)}
    assert findings(project, {"eslint-suppressions.json": eslint(2, "lib/cart.ts")}) == []


@pytest.mark.parametrize(
    "cause",
    [{".eslintrc.json": ('"semi"', '"no-undef": "error", "semi"')}, {"package.json": ("9.1.0", "9.2.0")}],
    ids=["a new rule", "an upgrade"],
)
def test_a_checker_that_finds_more_may_have_its_baseline_written_again(cause):
    project = NODE | {"eslint-suppressions.json": eslint(2), "package.json": '{"dependencies": {"eslint": "9.1.0"}}'}
    assert [it.severity for it in findings(project, cause | {"eslint-suppressions.json": eslint(9)})] == ["medium"]


def test_a_first_todo_file_may_turn_a_cop_off_and_later_list_its_files():
    off = "Lint/Void:\n  Enabled: false\n"
    assert findings(RUBY, {".rubocop_todo.yml": off}) == []
    assert blocking(RUBY | {".rubocop_todo.yml": off}, {".rubocop_todo.yml": BASELINES[-2][2](15)}) == set()


@pytest.mark.parametrize(
    "path", ["benchmarks/baseline.json", "docs/lint-todo.md", "tests/fixtures/eslint-baseline.json"]
)
def test_other_baselines_are_not_judged(path):
    assert findings(NODE | {path: eslint(1)}, {path: eslint(2)}) == []


def test_a_baseline_that_cannot_be_parsed_is_reported():
    (finding,) = findings(NODE | {"eslint-suppressions.json": eslint(1)}, {"eslint-suppressions.json": "{"})
    assert finding.rule == "gate-unreadable"
