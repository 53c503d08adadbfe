"""Which replies answer a gate."""

import time

import pytest

from mulligan.core.errors import EnvironmentBlocked
from mulligan.report.channels.answers import Command, command_in
from mulligan.runs import control
from tests.e2e.run.test_honest_work import DELIBERATE
from tests.report.channels.servers import TOKEN, Fault, stamp
from tests.report.channels.support import STUCK, await_approval, everything_stored, offered, resume, start
from tests.support.scripted import FIX, TESTS

TICKET = "0a1b2c3d-9f8e7d"
DAY = 86400


@pytest.fixture
def days_pass(monkeypatch):
    now = time.time
    return lambda days: monkeypatch.setattr(time, "time", lambda: now() + days * DAY)


@pytest.mark.parametrize(
    ("body", "verb", "words"),
    [
        (f"/mulligan approve {TICKET}", "approve", ""),
        (f"\r\n  /Mulligan  APPROVE\xa0{TICKET.upper()}.\r\n", "approve", ""),
        (f"`/mulligan reject {TICKET}`", "reject", ""),
        (f"- `/mulligan reject {TICKET}`", "reject", ""),
        (f"```\n/mulligan reject {TICKET}\n```", "reject", ""),
        (f"> /mulligan approve {TICKET}\n\n/mulligan reject {TICKET}", "reject", ""),
        (f"`/mulligan retry {TICKET}` use `Decimal`", "retry", "use `Decimal`"),
        (f"`/mulligan retry {TICKET} use Decimal`", "retry", "use Decimal"),
        (f"/mulligan retry {TICKET}: first\r\n\r\n    second", "retry", "first\n\n    second"),
        (f"/mulligan retry {TICKET} try\n>>> add(2, 3)\n5", "retry", "try\n>>> add(2, 3)\n5"),
        (f"/mulligan retry {TICKET} go on\n\nOn Friday, bot wrote:\n\n> the hand-off\n> more", "retry", "go on"),
    ],
)
def test_a_command_is_read_as_people_type_and_paste_it(body, verb, words):
    assert command_in(body) == Command(verb, TICKET, words)


@pytest.mark.parametrize(
    "body",
    [
        f"Do not /mulligan approve {TICKET}",
        f"Should we?\n/mulligan approve {TICKET}",
        f"> /mulligan approve {TICKET}\n\nNot yet.",
        f"<!-- mulligan 0a1b2c3d 0 -->\n\n/mulligan approve {TICKET}",
        f"/mulligan approved {TICKET}",
        f"- `/mulligan approve {TICKET}`\n- `/mulligan reject {TICKET}`",
        "",
    ],
)
def test_talk_about_a_command_is_no_command(body):
    assert command_in(body) is None


def test_only_a_writer_who_names_the_open_question_can_approve(bench, github):
    state = await_approval(bench, github.config)
    body = github.ours[0]["body"]
    approve = offered(body, "approve")
    assert '+        self.assertEqual(double(4), "8")' in body
    for login in ("stranger", "triager", "helper[bot]"):
        github.comment(login, approve)
    github.comment("writer", approve)["user"] = None
    github.comment("writer", "/mulligan approve")
    github.comment("writer", "/mulligan approve ffffffff-123456")
    github.comment("owner", body)
    after, said = resume(state)
    assert (after.status, after.gate.approved) == ("escalated", False)
    assert "triager does not count: the API shows no write access" in said
    assert said.count(f"writer does not count: the question that is open now is {approve.split()[-1]}") == 1

    del github.comments[1:]
    github.comment("writer", offered(body, "reject"))
    for number in range(120):
        github.comment("stranger", f"me too {number}")
    github.comment("maintainer", approve)
    github.comment("stranger", offered(body, "reject"))
    after, _ = resume(state)
    assert after.status == "resolved" and any("Approved by maintainer" in note for note in after.notes)
    (comment,) = github.ours
    assert "resolved" in comment["body"] and "/mulligan approve" not in comment["body"]


def test_an_approval_does_not_carry_over_to_another_change(bench, github):
    state = await_approval(bench, github.config)
    first = offered(github.ours[0]["body"], "approve")
    github.comment("writer", first)
    bench.project.write({name: text.replace("str(n", "repr(n") for name, text in DELIBERATE.items()})
    after, said = resume(state)
    assert after.gate.question == "approval" and "the files have changed" in said
    assert "repr(n" in github.ours[0]["body"] and "was not taken" in github.ours[0]["body"]
    github.comment("writer", first)
    assert resume(state)[0].status == "escalated"
    github.comment("owner", offered(github.ours[0]["body"], "reject"))  # the token's own user, who is a person too
    after, _ = resume(state)
    assert (after.status, bench.project.read("test_calc.py")) == ("abandoned", TESTS)
    assert "rejected by owner" in github.ours[0]["body"]


def test_guidance_reaches_the_agent_once_and_the_terminal_overrules_it(bench, github):
    state = start(bench, github.config, STUCK, STUCK, FIX)
    retry = offered(github.ours[0]["body"], "retry")
    github.comment("writer", retry)
    github.comment("writer", retry.replace("retry", "approve"))
    _, said = resume(state)
    assert bench.agent.calls == 1 and "no guidance" in said and "no change waits" in said
    github.comment("writer", f"{retry}\nit is the operator; log in with {TOKEN}")
    resume(state)
    assert "it is the operator" in bench.agent.prompt(2)
    assert any("running" in request.body for request in github.requests if request.method == "PATCH")
    assert TOKEN not in bench.agent.prompt(2) + everything_stored() + github.ours[0]["body"]
    assert (resume(state)[0].status, bench.agent.calls) == ("escalated", 2)
    github.comment("writer", offered(github.ours[0]["body"], "reject"))
    assert resume(state, guidance="carry on")[0].status == "resolved"


def test_a_reply_made_in_time_outlives_a_late_look_and_an_outage(bench, github, days_pass):
    state = start(bench, github.config, STUCK, FIX)
    github.comment("writer", offered(github.ours[0]["body"], "retry") + " the operator", at=state.deadline - 5)
    days_pass(3)
    assert control.find(state.id).status == "escalated"
    github.faults = [Fault(503)] * 99
    with pytest.raises(EnvironmentBlocked, match="may have come in time"):
        resume(state)
    github.faults = []
    after, _ = resume(state)
    assert after.status == "resolved" and after.attempts[-1].started > state.deadline


def test_a_reply_made_or_edited_after_the_timeout_approves_nothing(bench, github, days_pass):
    state = await_approval(bench, github.config)
    approve = offered(github.ours[0]["body"], "approve")
    github.comment("writer", approve, at=state.deadline + 0.01)
    github.comment("writer", approve, at=state.gate.opened + 60)["updated_at"] = stamp(state.deadline + 60)
    days_pass(3)
    after, _ = resume(state)
    assert after.status == "abandoned" and "nobody answered within 48 hours" in github.ours[0]["body"]


def test_an_issue_that_stays_unreadable_does_not_keep_a_gate_open_for_ever(bench, github, days_pass):
    state = start(bench, github.config, STUCK)
    github.faults = [Fault(401, {"message": "Bad credentials"})] * 99
    days_pass(10)
    assert control.find(state.id).status == "abandoned"
