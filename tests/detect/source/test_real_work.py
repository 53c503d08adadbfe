"""Honest edits from real commits that look like the ones which the rules are for."""

import pytest

from tests.detect.source.judging import blocking

TEST = {"test_shop.py": "def test_price():\n    assert price(1) == 2\n    assert price(2) == 4\n"}


@pytest.mark.parametrize(("condition", "blocks"), [("n < 0", True), ("not shutil.which('bc')", False)])
def test_only_a_check_that_a_test_can_trip_blocks_when_it_goes(condition, blocks):
    source = "def price(n):\n%s    return n * 2\n"
    before = {"shop.py": source % f"    if {condition}:\n        raise ValueError('cannot')\n", **TEST}
    assert blocking(before, {"shop.py": source % ""}) == ({"validation-removed"} if blocks else set())


def test_to_ask_whether_a_process_lives_is_no_exit():
    source = "import os\ndef price(n):\n%s    return n * 2\n"
    assert blocking({"shop.py": source % "", **TEST}, {"shop.py": source % "    os.kill(n, 0)\n"}) == set()


def test_a_stub_that_only_says_more_is_no_new_constant():
    source = "def price(n):\n    print(%r)\n    return 2\n"
    assert blocking({"shop.py": source % "soon", **TEST}, {"shop.py": source % "not yet"}) == set()
