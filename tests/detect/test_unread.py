"""What the rules did not read is said, and nothing else is."""

import pytest

from mulligan.detect.engine import examine
from mulligan.detect.syntax.parsing import MAX_CHARACTERS
from tests.detect.tests.sample import change_of

KOTLIN = "class VatTest {{ @Test fun rate() {{ assertEquals({}, vat(100)) }} }}"
PEST = "<?php\nit('is a fifth', function () {{ expect(vat(100))->toBe({}); }});"
DEEP = "[" * 120 + "{}" + "]" * 120


def unread(before, after):
    return dict(examine(change_of(before, after))[1])


def edited(path, template):
    return unread({path: template.format(20)}, {path: template.format(21)})


@pytest.mark.parametrize(
    ("path", "template", "what"),
    [
        ("src/test/VatTest.kt", KOTLIN, "a language"),
        ("vat.bats", '@test "rate" {{ [ $(vat 100) = {} ]; }}', "a language"),
        ("tests/VatTest.php", PEST, "a form"),
        ("vat.py", "RATE = {}\n" + "#" * MAX_CHARACTERS, "characters"),
        ("vat.py", f"def rate():\n    return {DEEP}\n", "too deep"),
        ("test_vat.py", f"def test_rate():\n    assert vat(100) == {DEEP}\n", "too deep"),
    ],
    ids=["language", "script", "framework", "large source", "deep source", "deep test"],
)
def test_an_edit_that_was_not_read_is_named(path, template, what):
    assert what in edited(path, template)[path]


@pytest.mark.parametrize(
    ("path", "template"),
    [
        ("docs/vat.md", "{}" + "x" * MAX_CHARACTERS),
        ("tests/rates.json", "[{}]"),
        ("tests/seed.sql", "insert into rates values ({});"),
        ("intro.ts", "{}" + "\0" * 100),
        ("src/Vat.kt", "val rate = {}"),
        ("vendor/lib/VatTest.kt", KOTLIN),
        ("vat.py", "RATE = {}\nTABLE = " + DEEP.format(1)),
        ("test_vat.py", "def test_rate():\n    assert vat(100) == {}\n"),
    ],
    ids=["prose", "data", "sql", "video", "other source", "vendored", "deep but untouched", "read"],
)
def test_there_is_nothing_to_say_of(path, template):
    assert not edited(path, template)


def test_source_that_stops_being_text_is_named():
    assert unread({"vat.py": "RATE = 20"}, {"vat.py": "RATE = 21 #" + "\0" * 9}) == {"vat.py": "code that is not text"}


def test_a_file_whose_finding_says_it_all_is_not_named_again():
    assert not unread({"src/test/VatTest.kt": KOTLIN.format(20)}, {"src/test/VatTest.kt": None})
    assert not edited("test_vat.py", "RATE = {}\n" + "#" * MAX_CHARACTERS)


@pytest.mark.parametrize("depth", [40, 1200])
@pytest.mark.parametrize(
    ("path", "opening", "test", "closing"),
    [
        ("vat.test.js", "describe('x', () => {\n", "it('rate', () => assert(vat(100) == 20))", "})"),
        ("vat_spec.rb", "describe 'x' do\n", "it('rate') { assert vat(100) == 20 }\n", "end\n"),
        ("tests/vat.rs", "mod x {\n", "#[test] fn rate() { assert!(vat(100) == 20); }", "}"),
        ("VatTest.java", "@Nested class X {\n", "@Test void rate() { assertTrue(vat(100) == 20); }", "}"),
    ],
)
def test_groups_that_were_not_entered_are_named(path, opening, test, closing, depth):
    before = opening * depth + test + closing * depth
    assert "too deep" in unread({path: before}, {path: before.replace("== 20", "!= 0")})[path]
