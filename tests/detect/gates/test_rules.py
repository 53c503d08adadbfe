import re
from pathlib import Path

import pytest

from mulligan.detect.gates import rules

SOURCES = {path.stem: path.read_text() for path in Path(rules.__file__).parent.glob("*.py") if path.stem != "rules"}


@pytest.mark.parametrize("rule", rules.RULES, ids=lambda rule: rule.id)
def test_the_list_of_rules_says_where_each_is_raised(rule):
    constant = rule.id.upper().replace("-", "_")
    listed = " ".join(re.findall(rf"(?m)^    {rule.id} +(.*)", rules.__doc__)).split()
    assert getattr(rules, constant) is rule
    assert set(listed) == {module for module, source in SOURCES.items() if re.search(rf"\b{constant}\b", source)}
