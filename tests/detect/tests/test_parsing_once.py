"""Files are parsed a bounded number of times, however little of the project fits in memory."""

import gc
from collections import Counter

import pytest

from mulligan.detect import scene
from mulligan.detect.tests import files
from tests.detect.tests.sample import blocking

PADDING = "x" * 100_000


@pytest.fixture
def parses(monkeypatch):
    counts, parse = Counter(), scene.parse

    def counting(text, language):
        counts[text] += 1
        return parse(text, language)

    for module in (scene, files):
        monkeypatch.setattr(module, "parse", counting)
    return counts


def test_a_large_package_is_not_parsed_again_for_each_name(parses):
    def file(part, check):
        steps = "".join(f"\tStep{n}(t)\n" for n in range(20))
        return f"package shop\n// {PADDING}\nfunc TestPart{part}(t *testing.T) {{\n{steps}\t{check}\n}}\n"

    before = {f"part{n}_test.go": file(n, "assert.Equal(t, 1, Total())") for n in range(30)}
    assert blocking(before, {"part0_test.go": file(0, "Settle(t)")})
    assert max(parses.values()) <= 4


def test_a_huge_file_and_its_helpers_do_not_push_each_other_out(parses):
    def tests(name):
        return f"# {PADDING * 19}\n" + "".join(
            f"def test_{name}{n}(shop):\n    assert shop.{name}({n})\n" for n in range(40)
        )

    before = {"test_shop.py": tests("total"), "conftest.py": "@fixture\ndef shop():\n    return Shop()\n"}
    blocking(before, {"test_shop.py": tests("price"), "conftest.py": before["conftest.py"] + "\n"})
    assert max(parses.values()) == 1


def test_few_trees_of_many_small_files_are_kept():
    recent = scene.Recent(1_000_000, most=3)
    for name in "abcd":
        recent.put(name, name, 1)
        recent.get("a")
    assert [name for name in "abcd" if name in recent] == ["a", "c", "d"]


def test_the_callers_garbage_collector_is_left_as_it_was():
    usual = gc.get_threshold()
    assert blocking({"test_a.py": "def test_a():\n    assert f() == 1\n"}, {"test_a.py": ""})
    assert gc.get_threshold() == usual
