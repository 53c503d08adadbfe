"""The manual agrees with the product."""

import re
import runpy

import pytest
from msgspec import inspect

from mulligan.cli import mulligan
from mulligan.config.parse import parse_policy
from mulligan.config.plan import parse_plan
from mulligan.core.policy import Policy
from mulligan.detect.engine import all_rules
from tests.support.tools import REPOSITORY

PAGES = {path: path.read_text() for path in [*REPOSITORY.glob("*.md"), *REPOSITORY.glob("docs/*.md")]}


def page(name):
    return PAGES[REPOSITORY / "docs" / name]


def test_the_state_diagram_is_the_tables():
    drawn = runpy.run_path(str(REPOSITORY / "scripts/diagram.py"))["diagram"]()
    assert drawn in page("architecture.md"), "run python scripts/diagram.py"


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_every_link_leads_somewhere(path):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", PAGES[path]):
        linked = (path.parent / target).resolve() if target else path
        assert linked.exists(), target
        if anchor:
            titles = re.findall(r"(?m)^#+ (.*)", PAGES[linked])
            assert anchor in {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}


def test_every_config_and_plan_example_loads():
    blocks = [block for text in PAGES.values() for block in re.findall(r"(?ms)^```toml\n(.*?)^```", text)]
    configs = [block for block in blocks if "[[task]]" not in block]
    assert len(configs) > 3 and all(parse_policy(block.encode(), "mulligan.toml") for block in configs)
    plan = re.search(r"(?ms)^```markdown\n(.*?)^```$", page("plans.md"))[1]
    assert len(parse_plan(plan.encode(), "plan.md").stages) == 2


def test_every_command_flag_and_rule_is_listed():
    for verb in mulligan.list_commands(None):
        assert f"mulligan {verb}" in page("commands.md")
        for parameter in mulligan.get_command(None, verb).params:
            flags = [flag for flag in parameter.opts if flag.startswith("-")]
            assert not flags or any(flag in page("commands.md") for flag in flags), (verb, flags)
    rules = "".join(text for path, text in PAGES.items() if path.name.startswith("rules"))
    assert [rule.id for rule in all_rules() if f"`{rule.id}`" not in rules] == []


def test_every_config_key_is_listed():
    def keys(kind):
        kind = getattr(kind, "item_type", None) or getattr(kind, "value_type", kind)
        for field in kind.fields if isinstance(kind, inspect.StructType) else ():
            yield field.name
            yield from keys(field.type)

    assert [key for key in keys(inspect.type_info(Policy)) if not re.search(rf"[`\[]{key}\b", page("config.md"))] == []
