"""Checklist lines, as a task's requirements and as a plan's stages."""

import pytest

from mulligan.config.checklist import requirements
from mulligan.config.plan import parse_plan


def names(text):
    return [stage.name for stage in parse_plan(text.encode(), "plan.md").stages]


@pytest.mark.parametrize(
    "text",
    [
        "- [ ] CSV\n- [ ] JSON",
        "* [ ] CSV\r\n+ [ ] JSON\r\n",
        "- [ ] CSV\n\x1b[31m- [ ] JSON\x1b[0m",
        " 9. [ ] CSV\n10) [ ] JSON",
        "- [] CSV\n - [\xa0] JSON",
        "• [ ] CSV\n\n\n•\t[ ] JSON  ",
        "- [x] XML\n- [ ] CSV\n- [X] YAML\n- [ ] JSON",
        "- [ ] CSV\n```\n- [ ] an example\n```\n- [ ] JSON",
        "<!-- Write items so:\n- [ ] an example\n-->\n- [ ] CSV\n<!-- - [ ] XML -->\n- [ ] JSON",
        "- [ ] CSV\n- Later\n  - [ ] JSON",
        "Now:\n\n    - [ ] CSV\n\nLater:\n\n- [ ] JSON",
        "- [ ] CSV\n- [](link)\n- [a link](to) it\n- [ ] JSON\n\nrows = [ ] at first",
    ],
)
def test_both_readers_find_the_same_open_items(text):
    assert requirements(text) == names(text) == ["CSV", "JSON"]


def test_a_nested_item_is_a_requirement_of_its_stage():
    text = "- [ ] Write CSV\n  with a header\n\t- [ ] Quote commas\n  - a note\n- [x] Write JSON\n  by hand"
    assert requirements(text) == ["Write CSV with a header", "Quote commas"]
    assert names(text) == ["Write CSV"]


def test_a_task_may_quote_its_checklist_or_leave_a_code_block_open():
    assert requirements("> - [ ] CSV\n> - [ ] JSON\n```\n- [ ] an example") == ["CSV", "JSON"]
