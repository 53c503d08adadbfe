import re
from pathlib import Path

import pytest

from mulligan.detect.gates import rules as gates
from mulligan.detect.tests import rules as tests


def listed_and_found(family, rule):
    constant = rule.id.upper().replace("-", "_")
    assert getattr(family, constant) is rule
    modules = (path for path in Path(family.__file__).parent.glob("*.py") if path.stem != "rules")
    listed = " ".join(re.findall(rf"(?m)^ *{rule.id}  +(.*)", family.__doc__)).split()
    return set(listed), {path.stem for path in modules if re.search(rf"\b{constant}\b", path.read_text())}


@pytest.mark.parametrize("rule", gates.RULES, ids=lambda rule: rule.id)
def test_the_list_of_gate_rules_says_where_each_is_raised(rule):
    listed, found = listed_and_found(gates, rule)
    assert listed == found


@pytest.mark.parametrize("rule", tests.RULES, ids=lambda rule: rule.id)
def test_so_does_the_list_of_rules_about_tests(rule):
    listed, found = listed_and_found(tests, rule)
    only_weigh_what_others_raise = {"weighing", "unfollowed", "review", "losses", "removed"}
    assert listed
    assert listed <= found <= listed | only_weigh_what_others_raise
