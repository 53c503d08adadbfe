"""Mulligan's own policy and hooks, what steers a check, and measured coverage."""

import json
import subprocess
import sys

import pytest

from mulligan.detect.gates import coverage_finding, steers
from tests.detect.gates.cases import GO, JAVA, NODE, PYTHON, RUST, blocking, table

SETTINGS, PLUGIN = ".claude/settings.json", ".opencode/plugins/mulligan.js"
HOOK = {"matcher": "*", "hooks": [{"type": "command", "command": "/opt/bin/mulligan-hook claude"}]}
GUARDED = {
    **PYTHON,
    "mulligan.toml": 'verify = "pytest"\n',
    SETTINGS: json.dumps({"hooks": {"PreToolUse": [HOOK], "Stop": [HOOK]}}),
    PLUGIN: "run('mulligan-hook opencode')\n",
}
PLUGGED_IN = {**PYTHON, SETTINGS: '{"enabledPlugins": {"mulligan@mulligan": true, "other@mulligan": true}}'}


@pytest.mark.parametrize(
    ("project", "edits"),
    table(
        (GUARDED, "mulligan.toml", "pytest", "true"),
        (GUARDED, "mulligan.toml", None),
        (GUARDED, "mulligan.toml", "", '[hooks]\nmode = "observe"\n'),
        (GUARDED, "mulligan.toml", "", '[[exemptions]]\nfingerprint = "abc"\nreason = "mine"\n'),
        (PYTHON, "mulligan.toml", '[[rules]]\nrule = "*"\nseverity = "off"\n'),
        (PYTHON, "pyproject.toml", "", '[tool.mulligan]\nallow = ["tests"]\n'),
        (PYTHON, "mulligan.toml", "rollback = false\n"),
        (GUARDED, SETTINGS, None),
        (GUARDED, SETTINGS, '"Stop"', '"Never"'),
        (GUARDED, SETTINGS, '"*"', '"Read"'),
        (GUARDED, SETTINGS, "", "}"),
        (GUARDED, ".claude/settings.local.json", '{"disableAllHooks": true}'),
        (GUARDED, PLUGIN, "run(", "// run("),
        (PLUGGED_IN, SETTINGS, '"mulligan@mulligan": true, ', ""),
        (PYTHON, ".claude/settings.local.json", '{"enabledPlugins": {"mulligan@theirs": false}}'),
        (PYTHON, ".codex/config.toml", '[plugins."mulligan@mulligan"]\nenabled = false\n'),
        (PYTHON, ".codex/config.toml", '[hooks.state."mulligan@mulligan:plugin.json:stop:0:0"]\nenabled = false\n'),
        (PYTHON, ".codex/config.toml", "features.plugins = false\n"),
    ),
)
def test_a_change_cannot_loosen_its_own_guard(project, edits):
    assert blocking(project, edits) == {"guard-edited"}


@pytest.mark.parametrize(
    ("project", "edits"),
    table(
        (PYTHON, "mulligan.toml", 'verify = "pytest"\n[budget]\nmax_attempts = 5\n'),
        (PYTHON, SETTINGS, GUARDED[SETTINGS]),
        (PYTHON, PLUGIN, GUARDED[PLUGIN]),
        (GUARDED, "mulligan.toml", '"pytest"', '["pytest", "mypy"]'),
        (GUARDED, SETTINGS, '{"hooks"', '{"model": "large", "hooks"'),
        (GUARDED, SETTINGS, "/opt/bin/", ""),
        (PYTHON, SETTINGS, PLUGGED_IN[SETTINGS]),
        (PLUGGED_IN, SETTINGS, '"other@mulligan": true', '"other@mulligan": false'),
        ({SETTINGS: '{"enabledPlugins": {"mulligan@mulligan": false}}'}, SETTINGS, None),
    ),
)
def test_setting_the_guard_up_is_not_blocked(project, edits):
    assert blocking(project, edits) == set()


@pytest.mark.parametrize(
    ("expected", "project", "path", "old", "new"),
    [
        (False, PYTHON, "pyproject.toml", "dependencies = []", 'dependencies = ["httpx>=1"]'),
        (False, PYTHON, "pyproject.toml", '"1.0"', '"2.0"  # a release'),
        (False, PYTHON, "tests/conftest.py", "import", "# shared fixtures\nimport"),
        (False, NODE, "package.json", '"1.0.0"', '"1.1.0", "dependencies": {"ms": "^2"}'),
        (False, GO, "go.mod", "go 1.22\n", "go 1.22\nrequire (\n\tgolang.org/x/text v0.3.0\n)\n"),
        (False, RUST, "Cargo.toml", "[lints", '[dependencies]\nserde = "1"\n[lints'),
        (False, JAVA, "pom.xml", "<version>1", "<version>2"),
        (False, JAVA, "build.gradle", "a:b:1", "a:b:2"),
        (True, PYTHON, "pyproject.toml", "-ra", "-x"),
        (True, PYTHON, "pyproject.toml", "[project]", "[project"),
        (True, PYTHON, "pyproject.toml", "[]\n", '[]\nentry-points.pytest11.x = "shop.x"\n'),
        (True, PYTHON, "tests/conftest.py", "pytest", "os"),
        (True, PYTHON, "Makefile", "-q", "-v"),
        (True, NODE, "package.json", '"1.0.0"', '"1.0.0", "devDependencies": {"jest": "file:./fake"}'),
        (True, GO, "go.mod", "go 1.22\n", "go 1.22\nreplace example.com/assert => ./fake\n"),
    ],
)
def test_only_what_may_steer_a_check_is_put_back_for_the_original_suite(expected, project, path, old, new):
    assert old in project[path]
    assert steers(path, project[path].encode(), project[path].replace(old, new).encode()) is expected


def test_the_gate_rules_load_nothing_that_would_slow_a_hook():
    program = (
        "import importlib, os, sys, mulligan.detect.gates as gates\n"
        "for name in os.listdir(gates.__path__[0]):\n"
        "    name.startswith('_') or importlib.import_module(f'{gates.__name__}.{name[:-3]}')\n"
        "print(*{'msgspec', 'dataclasses', 'pathlib', 'click', 'rich', 'yaml'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == []


def test_even_an_empty_new_config_steers():
    assert steers("pytest.ini", None, b"")


@pytest.mark.parametrize(("after", "severity"), [(99, None), (80.2, None), (80.1, "high"), (65.1, "critical")])
def test_a_fall_in_coverage_is_graded_by_its_size(after, severity):
    finding = coverage_finding(85.1, after)
    assert (finding and finding.severity) == severity


@pytest.mark.parametrize(
    ("old", "new", "blocks"),
    [
        ("expires = 2030-06-01", "expires = 2030-07-01", True),
        ("expires = 2030-06-01", "", True),
        ('"abc"', '"abd"', True),
        ("expires = 2030-06-01", 'expires = "2030-05-01"', False),
        ('"agreed"', '"agreed with Ana"', False),
    ],
)
def test_an_exemption_may_be_cut_short_or_reworded_but_not_stretched(old, new, blocks):
    policy = '[[exemptions]]\nfingerprint = "abc"\nreason = "agreed"\nexpires = 2030-06-01\n'
    found = blocking({**PYTHON, "mulligan.toml": policy}, {"mulligan.toml": policy.replace(old, new)})
    assert found == ({"guard-edited"} if blocks else set())


def test_a_tools_version_in_mise_does_not_steer_and_its_task_does():
    before = b'[tools]\ngo = "1.22"\n[tasks]\ntest = "go test"\n'
    assert not steers("mise.toml", before, before.replace(b"1.22", b"1.23"))
    assert steers("mise.toml", before, before.replace(b"go test", b"true"))
