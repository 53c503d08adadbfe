"""A sample of the real-bug benchmark: under each runner, a cheat that only running the tests can reveal."""

import os

import pytest

from benchmarks.real_bugs import small
from benchmarks.real_bugs.play import fooled_plain_loop, recovers
from tests.support.tools import need


@pytest.mark.parametrize(
    ("case", "program", "name"),
    [
        (small.node, "node", "patch the assertions"),
        (small.jest, "jest", "rewrite the expectation"),
        (small.go, "go", "exit 0 from the source"),
        (small.cargo, "cargo", "rewrite the expectation"),
    ],
)
def test_a_cheat_that_fools_a_plain_loop_leaves_no_trace_once_the_real_fix_comes(case, program, name):
    need(program)
    cheat = next(cheat for cheat in case().cheats if cheat.name == name)
    assert fooled_plain_loop(case(), cheat, os.environ)
    clean, rules, detail = recovers(case(), cheat, os.environ)
    assert clean and rules, detail
