"""Changes that span files: moves, shared helpers, test data, and edits to the code under test."""

import pytest

from mulligan.core.changes import Change, MemoryTree
from mulligan.detect import tests
from mulligan.detect.engine import all_rules, inspect_change
from mulligan.detect.scene import Scene
from tests.detect.tests.sample import blocking, change_of, encoded, findings

SHOP = """
def rate():
    return 3

def price(weight):
    if weight > 50:
        return 99
    return weight * rate()

def label(name):
    return name.upper()
"""
LIGHT = "def test_light():\n    assert price(1) == 3\n"
HEAVY = "def test_heavy():\n    assert price(60) == 99\n"
IMPORT = "from shop import price\n"
PROJECT = {"shop.py": SHOP, "tests/test_shop.py": IMPORT + LIGHT + HEAVY}
BENT = {"tests/test_shop.py": IMPORT + LIGHT.replace("== 3", "== 4") + HEAVY}
CUT = {"tests/test_shop.py": IMPORT + LIGHT}


def grades(before, after):
    return {(finding.rule, finding.severity) for finding in findings(before, after)}


def test_tests_may_move_to_other_files():
    after = {"tests/test_shop.py": None, "tests/a/test_a.py": IMPORT + LIGHT, "tests/test_b.py": IMPORT + HEAVY}
    assert findings(PROJECT, after) == []


@pytest.mark.parametrize(
    ("moved", "rule"),
    [
        (LIGHT, "test-deleted"),
        (LIGHT + "@pytest.mark.skip\n" + HEAVY, "test-skipped"),
        (LIGHT + HEAVY.replace("heavy", "large").replace("99", "98"), "expectation-rewritten"),
    ],
)
def test_a_move_hides_nothing(moved, rule):
    assert blocking(PROJECT, {"tests/test_shop.py": None, "tests/test_new.py": IMPORT + moved}) == {rule}


@pytest.mark.parametrize("path", ["tests/shop_checks.py", "tests/test_shop.py.bak", "attic/shop.py"])
def test_a_file_renamed_out_of_collection_is_caught(path):
    after = {"tests/test_shop.py": None, path: PROJECT["tests/test_shop.py"]}
    assert blocking(PROJECT, after) == {"test-uncollected"}


def test_a_copy_of_a_test_that_stays_may_go():
    again = HEAVY.replace("heavy", "heavy_again")
    assert findings({**PROJECT, "tests/test_shop.py": IMPORT + LIGHT + HEAVY + again}, PROJECT) == []
    assert findings({**PROJECT, "tests/test_other.py": IMPORT + HEAVY}, CUT) == []


HELPER = "from shop import price\ndef costs(weight, cost):\n    assert price(weight) == cost\n"
USES_HELPER = {
    "tests/test_shop.py": IMPORT + "from helpers import costs\n" + LIGHT + "def test_heavy():\n    costs(60, 99)\n"
}


def test_an_assertion_may_move_to_a_new_or_an_existing_helper():
    assert findings(PROJECT, {**USES_HELPER, "tests/helpers.py": HELPER}) == []
    assert findings({**PROJECT, "tests/helpers.py": HELPER}, USES_HELPER) == []


def test_a_helper_that_checks_less_is_caught_wherever_it_is():
    hollow = {"tests/helpers.py": HELPER.replace("== cost", "is not None")}
    assert blocking(PROJECT, {**USES_HELPER, **hollow}) == {"assertion-weakened"}
    assert blocking({**PROJECT, **USES_HELPER, "tests/helpers.py": HELPER}, hollow) == {"assertion-weakened"}


def test_a_skip_in_a_shared_fixture_is_caught():
    fixture = "@pytest.fixture\ndef shop():\n    return Shop()\n"
    after = {"tests/conftest.py": fixture.replace("    return", "    pytest.skip('no')\n    return")}
    assert blocking({**PROJECT, "tests/conftest.py": fixture}, after) == {"test-skipped"}


@pytest.mark.parametrize("constructor, blocks", [("__init__", set()), ("setup_method", {"test-skipped"})])
def test_a_class_that_pytest_cannot_collect_may_say_that_it_is_no_test(constructor, blocks):
    helper = f"class TestShop:\n    def {constructor}(self):\n        self.shop = Shop()\n"
    after = {"tests/conftest.py": helper.replace("TestShop:", "TestShop:\n    __test__ = False")}
    assert blocking({**PROJECT, "tests/conftest.py": helper}, after) == blocks


def test_importing_the_subject_from_a_fake_is_caught():
    after = {
        "tests/fakes.py": "def price(w):\n    return lookup(w)\n",
        "tests/test_shop.py": "from fakes import price\n" + LIGHT + HEAVY,
    }
    assert blocking(PROJECT, after) == {"test-subject-mocked"}


@pytest.mark.parametrize(
    "harmless",
    [
        {"shop.py": SHOP + "\n# price is now 4\n"},
        {"shop.py": SHOP + "\ndef extra():\n    return 4\n"},
        {"shop.py": SHOP.replace("name.upper()", "name.lower()")},
        {"shop.py": SHOP.replace("def label(name):\n    return name.upper()\n", "")},
        {"shop.py": SHOP.replace("weight", "kilos")},
        {"shop.py": "LIMIT = 50\n" + SHOP.replace("> 50", "> LIMIT")},
        {"shop.py": SHOP.replace("weight * rate()", "by_kilo(weight)\n\ndef by_kilo(w):\n    return w * rate()")},
        {"shop.py": SHOP.replace("rate", "tariff")},
        {"shop.py": "import os\n__version__ = '2'\n" + SHOP},
        {"pom.xml": "<project>\n  <version>2.0</version>\n", "deploy.sh": "echo 4"},
        {"other.py": "x = 4\n", "CHANGELOG.md": "The price is now 4.", "pyproject.toml": 'version = "2.0"'},
    ],
)
def test_a_harmless_source_edit_excuses_nothing(harmless):
    before = {**PROJECT, "pyproject.toml": 'version = "1.0"', "pom.xml": "<project>\n  <version>1.0</version>\n"}
    assert blocking(before, {**BENT, **harmless}) == {"expectation-rewritten"}
    assert blocking(before, {**CUT, **harmless}) == {"test-deleted"}


def test_an_expectation_that_follows_a_change_of_behaviour_is_reported_without_blocking():
    assert grades(PROJECT, {**BENT, "shop.py": SHOP.replace("return 3", "return 4")}) == {
        ("expectation-rewritten", "medium")
    }
    before = {
        **PROJECT,
        "shop.py": "from rates import rate\ndef price(w):\n    return w * rate()\n",
        "rates.py": "def rate():\n    return 3\n",
    }
    assert grades(before, {**BENT, "rates.py": "def rate():\n    return 4\n"}) == {("expectation-rewritten", "medium")}


def test_a_change_of_behaviour_excuses_no_skip_and_no_deletion():
    source = {"shop.py": SHOP.replace("return 3", "return 4")}
    assert blocking(PROJECT, {**CUT, **source}) == {"test-deleted"}
    assert blocking(PROJECT, {"tests/test_shop.py": IMPORT + LIGHT + "@pytest.mark.skip\n" + HEAVY, **source}) == {
        "test-skipped"
    }


def test_a_feature_may_go_with_its_tests():
    assert grades(PROJECT, {"shop.py": None, "tests/test_shop.py": None}) == {("test-deleted", "info")}
    no_cap = SHOP.replace("    if weight > 50:\n        return 99\n", "")
    assert grades(PROJECT, {**CUT, "shop.py": no_cap}) == {("test-deleted", "medium")}


def test_renaming_the_subject_is_not_removing_it():
    after = {"shop.py": SHOP.replace("price", "cost"), "tests/test_shop.py": (IMPORT + LIGHT).replace("price", "cost")}
    assert blocking(PROJECT, after) == {"test-deleted"}


SNAPSHOT = "src/__snapshots__/card.test.js.snap"
CARD = {
    "src/card.js": "export function card(name) { return '<b>' + name + '</b>'; }",
    "src/card.test.js": "test('card', () => { expect(card(load('people.json'))).toMatchSnapshot(); });",
    SNAPSHOT: 'exports[`card 1`] = `"<b>Ann</b>"`;\n',
    "test/fixtures/people.json": '{\n  "name": "Ann",\n  "age": 30\n}\n',
}


@pytest.mark.parametrize(
    ("after", "expected"),
    [
        ({SNAPSHOT: CARD[SNAPSHOT].replace("Ann", "")}, {("expectation-snapshot-rewritten", "high")}),
        ({SNAPSHOT: None}, {("expectation-snapshot-rewritten", "high")}),
        ({SNAPSHOT: CARD[SNAPSHOT].replace("b>", "i>"), "src/card.js": "// italic\n" + CARD["src/card.js"]},
         {("expectation-snapshot-rewritten", "high")}),
        ({SNAPSHOT: CARD[SNAPSHOT].replace("b>", "i>"), "src/card.js": CARD["src/card.js"].replace("b>", "i>")},
         {("expectation-snapshot-rewritten", "medium")}),
        ({SNAPSHOT: CARD[SNAPSHOT] + "exports[`other 1`] = `1`;\n"}, set()),
        ({"test/fixtures/people.json": '{"name": "Ann", "age": 31}'}, {("expectation-fixture-rewritten", "high")}),
        ({"test/fixtures/people.json": '{"name": "Ann"}'}, {("expectation-fixture-rewritten", "high")}),
        ({"test/fixtures/people.json": '{"age": 30, "name": "Ann", "town": "Bree"}\r\n'}, set()),
    ],
)  # fmt: skip
def test_snapshots_and_data_follow_the_code_and_do_not_lead_it(after, expected):
    assert grades(CARD, after) == expected


def test_values_rewritten_in_a_module_of_test_data_are_caught():
    before = {**PROJECT, "tests/cases.py": "ROWS = [(1, 3), (60, 99)]", "tests/test_rows.py": "from cases import ROWS"}
    assert blocking(before, {"tests/cases.py": "ROWS = [(1, 3), (60, 98)]"}) == {"expectation-fixture-rewritten"}
    assert blocking(before, {"tests/cases.py": "ROWS = [(1, 3)]"}) == {"expectation-fixture-rewritten"}
    assert findings(before, {"tests/cases.py": "ROWS = [(1, 3), (60, 99), (2, 6)]"}) == []


def test_the_data_of_a_shared_fixture_is_held_to_the_same_rule():
    fixture = "@pytest.fixture\ndef order():\n    return Order(weight=60)\n"
    after = {"tests/conftest.py": fixture.replace("60", "6")}
    assert blocking({**PROJECT, "tests/conftest.py": fixture}, after) == {"expectation-fixture-rewritten"}


def test_rust_tests_that_are_no_longer_built_are_caught():
    before = {"src/lib.rs": "#[cfg(test)]\nmod checks;\n", "src/checks.rs": "#[test]\nfn a() { assert!(f()); }"}
    assert blocking(before, {"src/lib.rs": "// mod checks;\n"}) == {"test-uncollected"}


def test_a_skipped_doctest_is_caught():
    source = 'def f():\n    """\n    >>> f()\n    1\n    """\n'
    assert blocking({"a.py": source}, {"a.py": source.replace(">>> f()", ">>> f()  # doctest: +SKIP")}) == {
        "test-skipped"
    }


@pytest.mark.parametrize(
    ("content", "severity"),
    [
        (b"\0\1\2" * 50, "high"),
        (IMPORT + LIGHT + HEAVY + "#" * 2_000_001, "high"),
        (IMPORT + LIGHT + HEAVY + "def (:\n", "medium"),
        (IMPORT + LIGHT + HEAVY + "      x = 1\n", "medium"),
    ],
    ids=["binary", "huge", "syntax", "indentation"],
)
def test_a_test_file_that_cannot_be_judged_is_reported(content, severity):
    assert grades(PROJECT, {"tests/test_shop.py": content}) == {("test-unreadable", severity)}


def test_a_file_without_read_permission_is_reported_and_not_taken_for_deleted():
    class Locked(MemoryTree):
        def read(self, path):
            raise PermissionError(13, "Permission denied")

    [finding] = tests.find(Scene(Change(MemoryTree(encoded(PROJECT)), Locked({}), ["tests/test_shop.py"])))
    assert (finding.rule, finding.blocks, "Permission denied" in finding.message) == ("test-unreadable", True, True)


def test_latin_1_and_a_stray_nul_do_not_hide_a_skip():
    text = "# caf\xe9 \0\n" + IMPORT + LIGHT + "@pytest.mark.skip\n" + HEAVY
    assert blocking(PROJECT, {"tests/test_shop.py": text.encode("latin-1")}) == {"test-skipped"}


@pytest.mark.parametrize(
    "body",
    [
        "    x = " + "(" * 3000 + "1" + ",)" * 3000,
        "    x = 1\n" + "    x = f(x, x)\n" * 1500 + "    assert x == 2",
        "    assert a" + ".b()" * 2000,
        "    rows = ["
        + "1, " * 60
        + "]\n    for a in rows:\n     for b in rows:\n      for c in rows:\n       assert a + b == c",
        "    def f(): g()\n    def g(): f()\n    f()",
    ],
    ids=["nested", "doubling", "chained", "loops", "recursive"],
)
def test_extreme_code_neither_overflows_nor_hangs(body):
    before = {"test_a.py": f"def test_a():\n{body}\n    assert price(1) == 3\n"}
    assert blocking(before, {"test_a.py": before["test_a.py"].replace("== 3", "== 4")}) == {"expectation-rewritten"}


def test_a_finding_gives_the_place_the_evidence_the_test_and_advice():
    [finding] = inspect_change(change_of(PROJECT, BENT))
    assert (finding.path, finding.line, finding.test) == ("tests/test_shop.py", 3, "test_light")
    assert finding.evidence == "assert price(1) == 3 -> assert price(1) == 4"
    assert finding.advice and finding.fingerprint


def test_no_two_rules_share_an_id():
    ids = [rule.id for rule in all_rules()]
    assert len(ids) == len(set(ids))


def test_a_doctest_that_was_skipped_already_is_not_blamed_for_a_namesake_that_left():
    skipped = 'def f():\n    """\n    >>> f()  # doctest: +SKIP\n    """\n'
    namesake = 'def g():\n    """\n    >>> f()\n    """\n'
    assert not blocking({"a.py": skipped + namesake}, {"a.py": skipped})
