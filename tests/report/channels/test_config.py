"""A channel that could not deliver is refused while someone is still there to see it."""

import pytest

from mulligan.config.parse import parse_policy
from mulligan.core.errors import UsageError
from mulligan.core.front_ends import FRONT_ENDS
from mulligan.report.channels import frozen
from tests.report.channels.support import STUCK, offered, resume, start
from tests.support.scripted import FIX

ISSUE = 'repo = "acme/calc", issue = 7'
HERE = 'url = "http://127.0.0.1:1"'


def channels(keys):
    return parse_policy(f"channels = [{{{keys}}}]".encode(), "mulligan.toml").channels


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ('kind = "slack"', "'slack'"),
        (ISSUE, "`kind`"),
        ('kind = "github", issue = 7', "needs `repo`"),
        ('kind = "github", repo = "acme/calc"', "needs `issue` or `issue_env`"),
        ('kind = "github", repo = "acme/calc", issue = -1', ">= 0"),
        (f'kind = "github", {ISSUE}, issue_env = "PR"', "not both"),
        ('kind = "github", repo = "https://example.com/acme/calc", issue = 7', "owner/name"),
        ('kind = "github", repo = "../..", issue = 7', "owner/name"),
        (f'kind = "github", {ISSUE}, url = "https://github.com"', "left out"),
        (f'kind = "github", {ISSUE}, token = "hunter2"', "`token_env`"),
        (f'kind = "github", {ISSUE}, token_env = "ghp_hunter2"', "not its value"),
        (f'kind = "github", {ISSUE}, token_env = "$HUNTER"', "not its value"),
        (f'kind = "gitea", {ISSUE}', "needs `url`"),
        (f'kind = "gitea", {ISSUE}, url = "git.example.com"', "https://"),
        (f'kind = "gitea", {ISSUE}, url = "https://example.com/acme/calc/issues/7"', "not of an issue"),
        ('kind = "webhook"', "needs `url` or `url_env`"),
        ('kind = "webhook", url = "https://me:hunter2@example.com"', "`url_env`"),
        ('kind = "webhook", url = "https://example.com:port/hunter2"', "whole address"),
        ('kind = "webhook", url = "file:///hunter2"', "whole address"),
        (f'kind = "webhook", {HERE}, cmd = "true"', "takes no `cmd`"),
        ('kind = "command", cmd = " "', "needs `cmd`"),
        (f'kind = "webhook", {HERE}, format = "irc"', "use one of auto, discord, google-chat"),
        ('kind = "command", cmd = "true", format = "slack"', "takes no `format`"),
    ],
)
def test_bad_config_is_named_without_repeating_a_secret(keys, words):
    with pytest.raises(UsageError, match=r"channels\[0\]") as refusal:
        channels(keys)
    assert words in str(refusal.value) and "hunter2" not in str(refusal.value)


@pytest.mark.parametrize(
    ("keys", "value", "words"),
    [
        (f'kind = "gitea", {HERE}, {ISSUE}', "", "GITEA_TOKEN is not set"),
        (f'kind = "webhook", {HERE}, token_env = "VALUE"', "hunter2\nmore", "characters that no token has"),
        ('kind = "webhook", url_env = "VALUE"', "hunter2", "no web address"),
        (f'kind = "github", {HERE}, repo = "acme/calc", issue_env = "VALUE"', "7/merge", "no issue number"),
    ],
)
def test_a_bad_variable_stops_a_run_but_never_a_live_hook(monkeypatch, keys, value, words):
    monkeypatch.setenv("VALUE", value)
    with pytest.raises(UsageError, match=words) as refusal:
        frozen(channels(keys), FRONT_ENDS["run"])
    assert "hunter2" not in str(refusal.value)
    assert frozen(channels(keys), FRONT_ENDS["hook"]) == channels(keys)


def test_a_missing_token_is_exit_2_before_the_agent_runs(bench, github):
    bench.project.write({"mulligan.toml": github.config})
    done = bench.project.mulligan(*bench.arguments(FIX), env={"GITHUB_TOKEN": ""})
    assert (done.returncode, bench.agent.calls, github.requests) == (2, 0, [])
    assert len(done.stderr.splitlines()) == 1 and "GITHUB_TOKEN" in done.stderr


def test_the_issue_is_fixed_when_the_run_starts(bench, github, monkeypatch):
    monkeypatch.setenv("PR", "7")
    state = start(bench, github.config.replace("issue = 7", 'issue_env = "PR"'), STUCK)
    monkeypatch.delenv("PR")
    bench.project.write({"mulligan.toml": None})
    github.comment("writer", offered(github.ours[0]["body"], "reject"))
    assert resume(state)[0].status == "abandoned"
