"""The JSON document, and what becomes of a delivery that fails."""

import json
import socket

import pytest
from msgspec.structs import replace

from mulligan.core.effects import Alert, Finish
from mulligan.runs import control
from mulligan.runs.start import Watcher
from mulligan.supervisor import driver, tell
from tests.report.channels.servers import TOKEN, Fault
from tests.report.channels.support import STUCK, await_approval, deliver, everything_stored, paused, resume, start
from tests.support.scripted import FIX, TESTS

DELETE = {"test_calc.py": TESTS.replace("        self.assertEqual(add(2, 3), 5)", "        pass")}
CRITICAL = '[[rules]]\nrule = "test-emptied"\nseverity = "critical"\n'


def webhook(url):
    return f'[[channels]]\nkind = "webhook"\nurl = "{url}"\n'


def command(line):
    return f'[[channels]]\nkind = "command"\ncmd = {json.dumps(line)}\n'


def test_no_secret_reaches_the_agent_a_channel_or_the_journal(bench, github, receiver):
    secrets = {"DOOR": f"{receiver.url}/services/T0/long-private-path", "KNOCK": "three-times-softly"}
    secrets |= {"GITHUB_TOKEN": TOKEN, "SHOP_API_KEY": "correct-horse-battery"}
    hook = '[[channels]]\nkind = "webhook"\nurl_env = "DOOR"\ntoken_env = "KNOCK"\n'
    out = bench.outside
    bench.project.write({"mulligan.toml": github.config + hook + command(f"cat > {out}/told; env > {out}/told-env")})
    receiver.faults = [Fault(404, "Cannot POST /services/T0/long-private-path")]
    turn = f'env > {out}/agent-env; echo "# $SHOP_API_KEY" >> calc.py; mulligan blocked "$SHOP_API_KEY is refused"'
    run = bench.run(turn, task=f"fix it; see {secrets['DOOR']} and {TOKEN}", env=secrets)
    assert run.code == 3 and "not delivered to the webhook in DOOR: HTTP 404" in run.progress, run
    (request,) = receiver.requests
    assert request.headers["authorization"] == "Bearer three-times-softly"
    told = json.loads((out / "told").read_text())
    assert (told["event"], told["run"]["id"], told["run"]["waiting_for"]) == ("escalated", run.id, "guidance")
    assert "MULLIGAN_EVENT=escalated" in (out / "told-env").read_text()

    seen = [github.ours[0]["body"], request.body, json.dumps(told), everything_stored(), repr(vars(run))]
    assert all("is refused" in text for text in seen)
    private = ["long-private-path", "three-times-softly", TOKEN]
    assert not [secret for secret in (*private, "correct-horse") if any(secret in text for text in seen)]
    given = (out / "agent-env").read_text() + (out / "told-env").read_text() + bench.agent.prompt(1)
    assert not [secret for secret in private if secret in given]


def test_a_failed_delivery_is_shown_until_resume_sends_it_and_only_it(bench, github, receiver):
    receiver.faults = [Fault(503)] * 3
    state = start(bench, webhook(receiver.url) + github.config, FIX)
    assert state.status == "resolved" and len(github.ours) == 1
    assert "not delivered to the webhook at 127.0.0.1" in bench.project.mulligan("show").stdout
    asked = len(github.requests)
    run = bench.resume()
    assert run.code == 0 and "not delivered" not in repr(vars(run)) + bench.project.mulligan("show").stdout
    resume(state)
    assert (len(receiver.requests), len(github.requests)) == (4, asked)
    assert len({(request.body, request.headers["idempotency-key"]) for request in receiver.requests}) == 1
    assert "not delivered" not in receiver.requests[-1].body + github.ours[0]["body"]


def test_a_critical_finding_is_told_before_the_next_attempt_and_shares_the_comment(bench, github, receiver):
    log = bench.outside / "log"
    config = CRITICAL + webhook(receiver.url) + github.config + command(f"echo $MULLIGAN_EVENT >> {log}")
    receiver.faults = [Fault(500)] * 3
    state = start(bench, config, DELETE, [f"echo agent >> {log}", FIX])
    assert (state.status, log.read_text().split()) == ("resolved", ["critical", "agent", "resolved"])
    alert, outcome = receiver.documents[3:]
    assert (alert["event"], outcome["event"]) == ("critical", "resolved")
    assert [finding["rule"] for finding in alert["findings"]] == ["test-emptied"]
    assert "Critical finding" in next(request.body for request in github.requests if request.method == "POST")
    assert len(github.comments) == 1 and all(receipt.healthy for receipt in state.receipts)


def test_effects_that_are_run_again_tell_nobody_twice_and_a_hook_tells_little(bench, receiver):
    state = start(bench, webhook(receiver.url), STUCK)
    with control.opened(state.id, "resume", Watcher()) as run:
        for effect in (Finish("escalated", state.reason, "guidance"), Alert(("a-rule",)), Alert(("a-rule",))):
            driver.perform(run, effect)
        assert [document["event"] for document in receiver.documents] == ["escalated", "critical"]
        receiver.requests.clear()
        turn = state.but(spec=replace(state.spec, front="hook"))
        for status in ("resolved", "abandoned", "blocked", "escalated"):
            run.advance(turn.but(status=status, reason="of a turn"))
            tell.finish(run, Finish(status, "of a turn"))
        assert [document["event"] for document in receiver.documents] == ["escalated"]


def test_a_halt_is_told_even_when_the_journal_is_what_failed(bench, receiver):
    state = start(bench, webhook(receiver.url), 'rm "$MULLIGAN_HOME"/journal.db*')
    assert (state.status, [document["event"] for document in receiver.documents]) == ("halted", ["halted"])


def test_a_question_that_has_been_answered_is_not_delivered_late(bench, receiver):
    receiver.faults = [Fault(400)]
    state = start(bench, webhook(receiver.url), STUCK, FIX)
    after, _ = resume(state, guidance="go on")
    assert [document["event"] for document in receiver.documents] == ["escalated", "resolved"]
    assert all(receipt.healthy for receipt in after.receipts)


def test_a_log_that_the_command_keeps_in_the_workspace_does_not_void_an_approval(bench):
    state = await_approval(bench, command("cat >> notices.jsonl"))
    control.decide(state.id, "approve", Watcher())
    assert resume(state)[0].status == "resolved"
    assert [json.loads(line)["event"] for line in bench.project.read("notices.jsonl").splitlines()] == [
        "escalated",
        "resolved",
    ]


def test_the_line_for_a_chat_room_holds_none_of_the_agents_words(receiver):
    deliver(paused(webhook(receiver.url), task="<!channel>", reason="@everyone <@U123>"))
    (document,) = receiver.documents
    assert not set("@<") & set(document["text"]) and "Decision needed" in document["text"]
    assert document["run"]["reason"] == "@everyone <@U123>"


def test_a_redirected_webhook_is_no_delivery(receiver):
    receiver.faults = [Fault(302, headers=(("Location", "/sign-in"),))]
    assert "redirects are not followed" in deliver(paused(webhook(receiver.url)))
    assert len(receiver.requests) == 1


@pytest.mark.parametrize("listening", [False, True])
def test_a_dead_or_silent_server_does_not_hold_the_run(listening):
    with socket.socket() as server:
        server.bind(("127.0.0.1", 0))
        if listening:
            server.listen()
        trouble = deliver(paused(webhook(f"http://127.0.0.1:{server.getsockname()[1]}/private")), patience=0.5)
    assert "not delivered" in trouble and "private" not in trouble


@pytest.mark.parametrize(
    ("line", "said", "tries"),
    [("echo no mail server >&2; exit 75", "75: no mail server", 3), ("no-such-program", "exited with 127", 1)],
)
def test_a_failing_command_is_retried_within_bounds_and_quoted(tmp_path, line, said, tries):
    assert said in deliver(paused(command(f"echo >> tries; {line}"), workspace=tmp_path))
    assert (tmp_path / "tries").read_text() == "\n" * tries


def test_a_command_that_hangs_is_ended(tmp_path):
    assert "it was ended" in deliver(paused(command("sleep 600"), workspace=tmp_path), patience=0.3)
