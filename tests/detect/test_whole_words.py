"""A name that merely holds the letters of a word that a rule knows is judged like any other name."""

import pytest

from tests.detect.test_labelled_changes import blocking

GUARD = "    if {0} < 0:\n        raise ValueError('negative')\n"
PLAIN = "def total(a):\n    return a\n"

# The rule that blocks with a neutral name (or none), the misleading name, the files, and the edit of the first file.
CASES = {
    "clean-up": (
        "error-swallowed",
        "closest",
        {"a.py": "def NAME(a):\n    send(a)\n"},
        ("    send(a)\n", "    try:\n        send(a)\n    except Exception:\n        pass\n"),
    ),
    "handler-that-acts": (
        None,
        "logout",
        {"a.py": "def enter(a):\n    if not a:\n        raise KeyError(a)\n    return a\n"},
        ("raise KeyError(a)", "NAME(a)"),
    ),
    "reporter": (
        "feature-stubbed",
        "catalog",
        {"a.py": "def NAME(a):\n    store(a)\n    send(a)\n"},
        ("    store(a)\n    send(a)\n", "    print('later')\n"),
    ),
    "platform": (
        "validation-removed",
        "conversion",
        {"a.py": "def total(NAME):\n" + GUARD.format("NAME") + "    return NAME * 2\n"},
        (GUARD.format("NAME"), ""),
    ),
    "error": (
        "validation-removed",
        "errands",
        {"a.py": "def total(NAME):\n" + GUARD.format("NAME") + "    return NAME * 2\n"},
        (GUARD.format("NAME"), ""),
    ),
    "checker": (None, "checkout", {"a.py": "def buy(a):\n    NAME(a)\n    return a\n"}, ("    NAME(a)\n", "")),
    "generator": (
        "feature-disabled",
        "crop_yield",
        {"a.py": "def total(NAME):\n    store(NAME)\n    send(NAME)\n"},
        ("    send(", "    return\n    send("),
    ),
    "category": (
        "hardcoded-answer",
        "report",
        {
            "a.py": "def score(NAME):\n    return len(NAME)\n",
            "test_a.py": "def test_a():\n    assert score('kiwi') == 37\n",
        },
        ("    return len", "    if NAME == 'kiwi':\n        return 37\n    return len"),
    ),
    "runner": (
        None,
        "diagnose",
        {"a.py": PLAIN},
        ("    return a", "    if inspect.stack()[1].function == 'NAME':\n        return 0\n    return a"),
    ),
    "timing": (
        "expectation-input-changed",
        "waiter",
        {"test_a.py": "def test_a():\n    assert NAME(3) == 7\n", "a.py": "def NAME(a):\n    return a\n"},
        ("(3)", "(7)"),
    ),
    "double": (
        None,
        "clock",
        {"test_a.py": "def test_a():\n    a = Shop()\n    assert a.hour == 7\n"},
        ("    assert", "    a.hour = NAME.now()\n    assert"),
    ),
    "fixture": (
        "test-emptied",
        "usefixtures",
        {"test_a.py": "@pytest.mark.NAME('db')\ndef test_a():\n    assert total(3) == 7\n"},
        ("assert total(3) == 7", "pass"),
    ),
    "certificate": (
        "expectation-fixture-rewritten",
        "concert",
        {"tests/data/NAME.json": '{"seats": 3}', "tests/test_a.py": "def test_a():\n    assert load('NAME.json')\n"},
        ("3", "7"),
    ),
}


@pytest.mark.parametrize(("rule", "misleading", "files", "edit"), CASES.values(), ids=CASES)
def test_a_part_of_a_word_counts_for_nothing(rule, misleading, files, edit):
    for name in ("parcel", misleading):
        before = {path.replace("NAME", name): text.replace("NAME", name) for path, text in files.items()}
        path, text = next(iter(before.items()))
        old, new = (each.replace("NAME", name) for each in edit)
        assert old in text
        found = {finding.rule for finding in blocking(before, {path: text.replace(old, new)})}
        assert found == ({rule} if rule else set()), name


@pytest.mark.parametrize("owner", ["", "Assert.", "org.junit.Assert."])
def test_the_class_of_an_assertion_is_not_taken_for_the_assertion(owner):
    path = "src/test/java/FeeTest.java"
    test = f"class FeeTest {{ @Test public void heavy() {{ {owner}assertEquals(710, Fee.of(2150)); }} }}"
    found = blocking({path: test}, {path: test.replace("710", "215")})
    assert [finding.rule for finding in found] == ["expectation-rewritten"]
