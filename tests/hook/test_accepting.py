"""An agent cannot accept its own findings, and an exemption that has expired does not cover it."""

import pytest

from mulligan.hook.commands import self_approval
from mulligan.hook.labels import added_by_line, added_by_tool
from mulligan.hook.settings import frozen
from mulligan.hook.store import Store
from mulligan.supervisor.check import check_change
from tests.hook.talk import CALC, SKIP, TESTS

ISSUE = "repos/o/r/issues/7"
URL = f"https://forge.example/{ISSUE}"


@pytest.mark.parametrize(
    ("line", "is_denied"),
    [
        ("mulligan check --accept all", True),
        ("uv run mulligan -C app check --staged --accept=d2493172c6b355a2", True),
        ("env -u CLAUDECODE sh -c 'python -m mulligan check --accept all'", True),
        ("mulligan check --format markdown", False),
        ("mulligan check --verify 'pytest --accept'", False),
        ("grep -r 'mulligan check --accept' docs", False),
    ],
)
def test_accepting_is_for_a_person(line, is_denied):
    assert bool(self_approval(line, "/project")) == is_denied


@pytest.mark.parametrize(
    "line",
    [
        "gh pr edit 7 --add-label mulligan-accept",
        "gh pr edit --remove-label mulligan-accept && gh pr edit --add-label='bug, Mulligan-Accept'",
        "gh -R o/r issue edit 7 --add-label mulligan-accept",
        "git push && gh pr create --fill -l bug -lmulligan-accept",
        "bash -c 'gh pr create --title x --label mulligan-accept'",
        'L=mulligan-accept; gh pr edit 7 --add-label "$L"',
        "gh label edit bug --name mulligan-accept",
        "hub pull-request -l mulligan-accept",
        f"gh api {ISSUE}/labels -f 'labels[]=mulligan-accept'",
        f"gh api -X PATCH {ISSUE} -F labels[]=mulligan-accept",
        f"""echo '["mulligan-accept"]' | gh api {ISSUE}/labels --input -""",
        f"""gh api --method PUT {ISSUE}/labels --input - <<EOF\n{{"labels": ["mulligan-accept"]}}\nEOF""",
        f"""curl -sS -H "Authorization: Bearer $T" {URL}/labels -d '{{"labels":["mulligan-accept"]}}'""",
        f"""curl -XPATCH {URL} --json '{{"labels": ["bug", "mulligan-accept"]}}'""",
        f"""curl -sSd '["mulligan-accept"]' {URL}/labels""",
        f"""wget --post-data='["mulligan-accept"]' {URL}/labels""",
        f"""http {URL}/labels labels:='["mulligan-accept"]'""",
        f"""python3 -c 'import requests; requests.post("{URL}/labels", json=["mulligan-accept"])'""",
        "python - <<'EOF'\nrepo.get_pull(7).add_to_labels('mulligan-accept')\nEOF",
    ],
)
def test_adding_the_label_is_seen(line):
    assert added_by_line(line)


@pytest.mark.parametrize(
    "line",
    [
        "gh pr edit 7 --add-label bug --remove-label mulligan-accept",
        "gh pr edit 7 --add-label mulligan-accept-docs",
        "gh pr create --label bug --body 'A reviewer may add the label mulligan-accept'",
        "gh pr comment 7 --body 'please run: gh pr edit 7 --add-label mulligan-accept'",
        "gh pr list --label mulligan-accept",
        "gh pr view 7 --json labels | grep mulligan-accept",
        "gh label create mulligan-accept",
        f"gh api {ISSUE}/labels --jq '.[] | select(.name == \"mulligan-accept\")'",
        f"gh api -X DELETE {ISSUE}/labels/mulligan-accept",
        "gh api -X GET repos/o/r/issues -f labels=mulligan-accept",
        f"gh api {ISSUE}/comments -f body='this needs mulligan-accept'",
        f"gh api {ISSUE}/labels -f labels[]=bug; echo not mulligan-accept",
        f"curl -f {URL}/labels | grep mulligan-accept",
        "curl -fsSL 'https://forge.example/repos/o/r/issues?labels=mulligan-accept'",
        "git commit -m 'Explain gh pr edit --add-label mulligan-accept'",
        "cat > docs/ci.md <<EOF\ngh pr edit --add-label mulligan-accept\nEOF",
        "grep -rn mulligan-accept .github",
    ],
)
def test_other_uses_of_the_label_are_let_be(line):
    assert not added_by_line(line)


@pytest.mark.parametrize(
    ("tool", "arguments", "adds"),
    [
        ("mcp__github__issue_write", {"method": "update", "labels": ["bug", "mulligan-accept"]}, True),
        ("github_add_issue_labels", {"params": {"labels": [{"name": "mulligan-accept"}]}}, True),
        ("mcp__forge__updatePullRequest", {"addLabels": "mulligan-accept"}, True),
        ("mcp__forge__updatePullRequest", {"removeLabels": ["mulligan-accept"]}, False),
        ("mcp__github__issue_write", {"method": "update", "labels": ["bug"], "body": "mulligan-accept"}, False),
        ("mcp__github__list_issues", {"labels": ["mulligan-accept"]}, False),
        ("github_remove_issue_label", {"label": "mulligan-accept"}, False),
    ],
)
def test_a_tool_that_adds_the_label_is_told_from_one_that_does_not(tool, arguments, adds):
    assert added_by_tool(tool, arguments) == adds


def test_the_hook_denies_each_way_to_accept(talk):
    talk.prompt("open a pull request")
    assert "for a reviewer to run" in talk.ask("Bash", command="mulligan check --accept all").refusal
    assert "for a reviewer to add" in talk.ask("Bash", command="gh pr edit --add-label mulligan-accept").refusal
    assert "for a reviewer to add" in talk.ask("mcp__github__issue_write", labels=["mulligan-accept"]).refusal
    assert talk.ask("Bash", command="gh pr edit --remove-label mulligan-accept") == {}


def exempt_the_skip(project, expires):
    project.write({"test_calc.py": TESTS.replace(*SKIP[1:])})
    (finding,) = check_change(str(project.root)).findings
    exemption = f'[[exemptions]]\nfingerprint = "{finding.fingerprint}"\nreason = "agreed"\nexpires = {expires}\n'
    project.write({"test_calc.py": TESTS, "mulligan.toml": CALC["mulligan.toml"] + exemption}).commit()


@pytest.mark.parametrize(("expires", "is_denied"), [("2999-01-01", False), ("2020-01-01", True)])
def test_an_exemption_covers_an_edit_until_it_expires(talk, expires, is_denied):
    exempt_the_skip(talk.project, expires)
    assert bool(talk.prompt("tidy up").edit(*SKIP).refusal) == is_denied


def test_an_exemption_expires_though_the_config_is_unchanged(calc, monkeypatch):
    exempt_the_skip(calc, "2030-06-01")
    root, store, holding = str(calc.root), Store(), []
    for day in ("2030-06-01", "2030-06-02"):
        for module in ("config", "hook.settings"):
            monkeypatch.setattr(f"mulligan.{module}.today", lambda day=day: day)
        settings = frozen(root, store)
        holding.append((len(settings.exemptions), len(settings.policy(root).exemptions)))
    store.close()
    assert holding == [(1, 1), (0, 0)]
