"""The manual agrees with the product, and keeps its shape."""

import re
import runpy

import pytest
from msgspec import inspect

from mulligan.cli import mulligan
from mulligan.config.parse import parse_policy
from mulligan.config.plan import parse_plan
from mulligan.core.policy import Policy
from mulligan.core.steps import CLAIM_RULES, LOOP_RULES
from mulligan.detect.engine import all_rules
from tests.support.tools import REPOSITORY

PAGES = {path: path.read_text() for path in [*REPOSITORY.glob("*.md"), *REPOSITORY.glob("docs/*.md")]}
PACKAGE = REPOSITORY / "src/mulligan"
GENERATOR = runpy.run_path(str(REPOSITORY / "scripts/manual.py"))
each_page = pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)


def page(name):
    return PAGES[REPOSITORY / "docs" / name]


def anchor_of(title):
    return re.sub(r"[^\w -]", "", title).lower().replace(" ", "-")


@each_page
def test_generated_parts_are_current(path):
    assert GENERATOR["refreshed"](PAGES[path]) == PAGES[path], "run python scripts/manual.py"


def test_every_generated_part_stands_once():
    marked = [name for text in PAGES.values() for name in GENERATOR["MARKED_PART"].findall(text)]
    assert sorted(marked) == sorted(GENERATOR["parts"]())


@each_page
def test_a_page_opens_with_a_short_introduction_and_an_example(path):
    title, introduction, example = PAGES[path].split("\n\n")[:3]
    assert title.startswith("# ")
    assert not introduction.startswith(("#", "|", "```")) and len(introduction.split()) <= 70
    assert example.startswith("```")


def test_the_readme_leads_to_every_page():
    reachable = PAGES[REPOSITORY / "README.md"] + page("rules.md")
    assert [path.name for path in PAGES if path.name != "README.md" and f"{path.name})" not in reachable] == []


def test_the_glossary_defines_each_term_once_in_order():
    terms = re.findall(r"(?m)^### (.*)", page("glossary.md"))
    assert terms and terms == sorted(set(terms))


def test_the_readmes_figures_are_those_of_the_benchmarks():
    def numbers(text):
        return set(re.findall(r"\d+(?:[.,]\d+)*%?", text))

    sections = {anchor_of(text.split("\n")[0]): text for text in page("benchmarks.md").split("\n## ")}
    rows = re.findall(r"\(docs/benchmarks.md#([\w-]+)\)(.*)", PAGES[REPOSITORY / "README.md"])
    assert rows
    for anchor, figures in rows:
        assert numbers(figures) <= numbers(sections[anchor]), anchor


def test_every_benchmark_is_described_on_the_benchmarks_page_alone():
    scripts = [path for path in REPOSITORY.glob("benchmarks/*.py") if "__main__" in path.read_text()]
    described = page("benchmarks.md")
    assert (
        scripts
        and [p.name for p in scripts if p.name not in described and f"benchmarks.{p.stem}" not in described] == []
    )
    assert [path.name for path, text in PAGES.items() if re.search(r"benchmarks/\w+\.py", text)] == ["benchmarks.md"]


@each_page
def test_every_link_leads_somewhere(path):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", PAGES[path]):
        linked = (path.parent / target).resolve() if target else path
        assert linked.exists(), target
        if anchor:
            titles = re.findall(r"(?m)^#+ (.*)", PAGES[linked])
            assert anchor in {anchor_of(title) for title in titles}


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
    assert [rule for rule in (*LOOP_RULES, *CLAIM_RULES) if f"| `{rule}` |" not in page("loops.md")] == []


def test_every_config_key_is_listed():
    def keys(kind):
        kind = getattr(kind, "item_type", None) or getattr(kind, "value_type", kind)
        for field in kind.fields if isinstance(kind, inspect.StructType) else ():
            yield field.name
            yield from keys(field.type)

    assert [key for key in keys(inspect.type_info(Policy)) if not re.search(rf"[`\[]{key}\b", page("config.md"))] == []


@pytest.mark.parametrize("name", ["CONTRIBUTING.md", "docs/architecture.md", "docs/benchmarks.md", "docs/run.md"])
def test_every_path_of_the_repository_that_is_named_exists(name):
    text = PAGES[REPOSITORY / name].split("## The state folder")[0]  # its paths are not the repository's
    named = set(re.findall(r"`(\w+/[\w/]*(?:\.py|\.jsonl)?)`", text)) - {"tests/test_context.py"}  # this one is click's
    paths = [path for path in named if "NAME" not in path]
    assert paths
    assert [path for path in paths if not any((root / path).exists() for root in (REPOSITORY, PACKAGE))] == []
