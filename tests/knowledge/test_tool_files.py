from collections import Counter

import pytest

from mulligan.knowledge import tool_files
from mulligan.knowledge.tool_files import SHARED, config_tool, holds_agent_hooks, is_harness, task_files, task_format


@pytest.mark.parametrize(
    ("path", "harness", "tool", "form"),
    [
        ("pytest.ini", True, "pytest", None),
        ("api/pyproject.toml", True, SHARED, "pyproject"),
        ("Rakefile", True, "rake", "rake"),
        ("jest.config.mjs", True, "jest", None),
        ("jest.config.js.bak", True, None, None),
        (".eslintrc", True, "eslint", None),
        (".eslintrc.yml", True, "eslint", None),
        ("tsconfig.build.json", True, "tsc", None),
        ("src/Shop.csproj", True, "dotnet", None),
        (".cargo/config.toml", True, "cargo", None),
        (".editorconfig", False, "dotnet", None),
        ("make/rules.mk", True, None, "make"),
        (".gitea/workflows/ci.yaml", True, None, "github"),
        (".circleci/config.yml", True, None, "ci"),
        ("scripts/lint", True, None, "shell"),
        ("scripts/release", False, None, "shell"),
        ("mk", False, None, None),
        ("config.toml", False, None, None),
        ("biome.py", False, None, None),
    ],
)
def test_what_a_file_is_to_the_checks(path, harness, tool, form):
    assert (is_harness(path), config_tool(path), task_format(path)) == (harness, tool, form)


def test_no_name_has_two_rows():
    assert Counter(name for name, *_ in tool_files._ROWS).most_common(1)[0][1] == 1


def test_makefiles_come_in_the_order_in_which_make_looks():
    assert task_files("make") == ("GNUmakefile", "makefile", "Makefile")


def test_every_agents_hooks_are_part_of_the_harness():
    paths = [".claude/settings.json", "a/.codex/hooks.json", ".gemini/settings.json", ".opencode/plugins/mulligan.js"]
    paths += [".github/hooks/mulligan.json", ".github/copilot/settings.json", ".github/copilot/settings.local.json"]
    assert all(holds_agent_hooks(path) and is_harness(path) for path in paths)
    assert not any(map(holds_agent_hooks, [".vscode/settings.json", ".github/hooks/pre-commit"]))
