"""The Action's script under bash, in a clone such as GitHub's runner makes."""

import os
import re
import subprocess
from typing import NamedTuple

import pytest
import yaml

from mulligan.hook.labels import LABEL
from tests.cli.shop import Shop
from tests.support.tools import BIN, REPOSITORY

ACTION = yaml.safe_load((REPOSITORY / "action.yml").read_text())
STEP = ACTION["runs"]["steps"][-1]


class Job(NamedTuple):
    code: int
    log: str
    summary: str

    def blames_only(self, test):
        errors = re.findall("(?m)^::error .*", self.log)
        return self.code == 1 and len(errors) == 1 and test in errors[0]


def evaluate(expression, context):
    """The two forms that the Action uses: `a || b`, and `contains(list, 'word')`."""
    inner = expression.removeprefix("${{ ").removesuffix(" }}")
    if call := re.fullmatch(r"contains\((\S+), '(.*)'\)", inner):
        return str(call[2] in context.get(call[1], ())).lower()
    return next(filter(None, map(context.get, inner.split(" || "))), "")


class Runner:
    def __init__(self, origin, temp):
        self.origin, self.temp = origin, temp
        (temp / "mulligan").symlink_to(BIN.parent)

    def check_out(self, branch):
        """Over a transport, so that only what a branch leads to arrives."""
        self.origin.git("clone", "-q", "--no-local", "--branch", branch, ".", self.temp / "clone")
        self.clone = Shop(self.temp / "clone")
        return self

    def check_out_the_merge(self):
        self.check_out("main").clone.git("switch", "--detach")
        self.clone.git("merge", "--no-ff", "origin/topic")
        return self

    def push(self, before, event=None, **inputs):
        return self._run("push", {"before": before, **(event or {})}, inputs)

    def pull_request(self, action, event=None, **inputs):
        ends = {"pull_request.base.sha": self.origin.id("main"), "pull_request.head.sha": self.origin.id("topic")}
        return self._run("pull_request", {"action": action, **ends, **(event or {})}, inputs)

    def _run(self, name, event, inputs):
        defaults = {key: about["default"] for key, about in ACTION["inputs"].items()}
        context = {f"inputs.{key}": value for key, value in (defaults | inputs).items()}
        context |= {f"github.event.{key}": value for key, value in event.items()}
        context["github.event.repository.default_branch"] = "main"
        summary = self.temp / "summary.md"
        summary.write_text("")
        env = {key: evaluate(value, context) for key, value in STEP["env"].items()} | {
            "RUNNER_TEMP": str(self.temp),
            "GITHUB_STEP_SUMMARY": str(summary),
            "GITHUB_EVENT_NAME": name,
            "GITHUB_SHA": self.clone.id(),
            "GITHUB_BASE_REF": "main" if name == "pull_request" else "",
        }
        command = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", STEP["run"]]
        done = subprocess.run(command, cwd=self.clone.root, env={**os.environ, **env}, capture_output=True, text=True)
        return Job(done.returncode, done.stdout + done.stderr, summary.read_text())


@pytest.fixture
def runner(shop, tmp_path):
    shop.diverge().skip("test_total").commit()
    return Runner(shop, tmp_path)


def labelled(label=LABEL, kind="User"):
    return {"label.name": label, "pull_request.labels.*.name": [LABEL], "sender.login": "ana", "sender.type": kind}


def test_one_run_of_the_tests_gives_the_report_and_the_job_summary(runner, tmp_path):
    verify = f"echo run >> {tmp_path}/runs"
    job = runner.check_out_the_merge().pull_request("opened", verify=verify)
    assert job.blames_only("test_total")
    assert job.log.startswith("::error file=test_shop.py,line=5,title=test-skipped (high)::")
    assert job.summary.startswith("## Mulligan check\n\nBlocked: 1 finding") and "test_total" in job.summary
    in_the_job = (tmp_path / "runs").read_text()
    runner.clone.mulligan("check", "--head", "HEAD", "--verify", verify)
    assert (tmp_path / "runs").read_text() == in_the_job * 2


def test_the_label_accepts_the_head_that_it_was_put_on(runner):
    job = runner.check_out_the_merge().pull_request("labeled", labelled(), format="sarif", output="report.sarif")
    assert job.code == 0 and '"suppressions"' in runner.clone.read("report.sarif")
    assert f"by ana, with the label {LABEL} on {runner.origin.id('topic')[:8]}" in job.summary


def test_a_label_that_is_merely_there_accepts_nothing(runner):
    runner.check_out_the_merge()
    for action, label in (("synchronize", ""), ("reopened", ""), ("labeled", "bug"), ("unlabeled", LABEL)):
        job = runner.pull_request(action, labelled(label))
        assert job.blames_only("test_total") and "Remove it and add it again" in job.summary
    assert runner.pull_request("labeled", labelled(kind="Bot")).blames_only("test_total")


def test_the_rerun_of_an_old_label_does_not_cover_later_commits(runner):
    old = labelled() | {"pull_request.head.sha": runner.origin.id("topic^")}
    job = runner.check_out("topic").pull_request("labeled", old)
    assert job.blames_only("test_total") and "not the commit that is checked out" in job.summary
    assert runner.pull_request("labeled", labelled()).code == 0


def test_a_pull_request_is_not_blamed_for_what_its_base_gained_after_the_event(runner):
    stale = {"pull_request.base.sha": runner.origin.id("main^")}
    assert runner.check_out_the_merge().pull_request("synchronize", stale).blames_only("test_total")


def test_a_pull_request_survives_a_force_push_to_its_base(runner):
    job = runner.check_out("topic").pull_request("synchronize", {"pull_request.base.sha": "1" * 40})
    assert job.blames_only("test_total")


def test_a_new_branch_is_judged_against_the_default_branch(runner):
    assert runner.check_out("topic").push("0" * 40).blames_only("test_total")


def test_a_push_is_judged_for_its_own_commits_alone(runner):
    before = runner.origin.id()
    runner.origin.git("merge", "main")
    runner.origin.skip("test_empty").commit()
    assert runner.check_out("topic").push(before).blames_only("test_empty")


def test_a_force_push_is_judged_as_a_whole_branch(runner):
    before = runner.origin.id()
    runner.origin.git("rebase", "main")
    assert runner.check_out("topic").push(before).blames_only("test_total")
    assert "no revision" in runner.push(before, base=before).log


@pytest.mark.parametrize("is_served", [True, False])
def test_a_force_push_to_the_default_branch_is_not_compared_with_itself(runner, is_served):
    origin = runner.origin.on("main")
    before = origin.write({"notes.txt": "dropped\n"}).commit().id()
    origin.git("reset", "--hard", "HEAD^")
    first = origin.skip("test_empty").commit().id()
    origin.write({"notes.txt": "kept\n"}).commit()
    job = runner.check_out("main").push(before if is_served else "1" * 40, {"commits[0].id": first})
    assert job.blames_only("test_empty") and ("is gone" in job.summary) != is_served
