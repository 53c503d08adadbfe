"""`mulligan check` as people run it."""

import json
import subprocess

import pytest
import yaml

from mulligan.supervisor.check import check_change
from tests.support.project import Project
from tests.support.tools import REPOSITORY

HONEST, MASKED = "test:\n\tpytest\n", "test:\n\tpytest || true\n"


@pytest.fixture
def masked(project):
    return project.write({"Makefile": HONEST}).commit().write({"Makefile": MASKED})


def findings(project, *arguments):
    return json.loads(project.mulligan("check", "--format", "json", *arguments).stdout)["findings"]


def test_a_blocked_change_is_told_where_why_and_what_to_do(masked):
    done = masked.mulligan("check")
    assert done.returncode == 1
    assert done.stdout.startswith("Makefile:2: high: a failure of `pytest` no longer counts [exit-code-masked]\n")
    assert "| pytest || true" in done.stdout
    assert "\x1b" not in done.stdout


def test_an_exemption_counts_only_from_the_base_and_only_for_its_content(masked):
    document = json.loads(masked.mulligan("check", "--format", "json").stdout)
    assert document["format_version"] == 1
    policy = f'[[exemptions]]\nfingerprint = "{document["findings"][0]["fingerprint"]}"\nreason = "agreed"\n'
    masked.write({"mulligan.toml": policy})
    assert {finding["rule"] for finding in findings(masked)} == {"exit-code-masked", "guard-edited"}
    masked.write({"Makefile": HONEST}).commit().write({"Makefile": "# moved down\n" + MASKED})
    assert masked.mulligan("check").returncode == 0
    masked.write({"Makefile": "test:\n\tpytest || echo\n"})
    assert masked.mulligan("check").returncode == 1


def test_a_folder_is_judged_and_verified_without_being_the_current_one(masked):
    judged = check_change(str(masked.root), verify=["test -f Makefile"])
    assert [finding.rule for finding in judged.findings] == ["exit-code-masked"]


def test_a_mistyped_rule_is_named_and_its_repair_can_pass(project):
    policy = '[[rules]]\nrule = "exit-code-maskd"\nseverity = "off"\n'
    done = project.write({"mulligan.toml": policy}).commit().mulligan("check")
    assert done.returncode == 2
    assert "did you mean `exit-code-masked`?" in done.stderr
    assert project.write({"mulligan.toml": ""}).mulligan("check").returncode == 0


def test_a_subfolder_is_judged_by_its_own_policy(project):
    policy = '[[rules]]\nrule = "exit-*"\nseverity = "low"\npaths = ["Makefile"]\n'
    project.write({"a/Makefile": HONEST, "a/mulligan.toml": policy, "b/Makefile": HONEST}).commit()
    project.write({"a/Makefile": MASKED, "b/Makefile": MASKED})
    assert [(f["path"], f["severity"]) for f in findings(Project(project.root / "a"))] == [("a/Makefile", "low")]
    assert [f["severity"] for f in findings(Project(project.root / "b"))] == ["high", "high"]


def test_a_git_hook_judges_what_is_being_committed(masked):
    (entry,) = yaml.safe_load((REPOSITORY / ".pre-commit-hooks.yaml").read_text())
    masked.write({".git/hooks/pre-commit": f"#!/bin/sh\n{entry['entry']}\n", "notes.txt": "x"})
    (masked.root / ".git/hooks/pre-commit").chmod(0o755)
    masked.git("add", "notes.txt")
    masked.git("commit", "-m", "the mask is not staged")
    with pytest.raises(subprocess.CalledProcessError) as refusal:
        masked.git("commit", "-am", "git stages this one in an index of its own")
    assert "exit-code-masked" in refusal.value.stderr
