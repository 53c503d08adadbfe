"""Each chat service gets what its API asks for, and nothing in a message pings anybody."""

import contextlib
import json
import logging
import time
from typing import get_args

import pytest

from mulligan.core.findings import Finding
from mulligan.core.policy.channels import Format
from mulligan.core.state import Attempt
from mulligan.journal.runs import Journal
from mulligan.report.channels import notices
from mulligan.report.channels.carrier import Notice, Undelivered
from mulligan.report.channels.chat import SERVICES, service_for
from mulligan.report.channels.outbox import Outbox
from mulligan.report.channels.webhook import Webhook
from mulligan.runs.start import home
from tests.report.channels.rooms import ROOMS, SECRET, connector_failure
from tests.report.channels.servers import Fault
from tests.report.channels.support import deliver, everything_stored, paused, resume, start
from tests.support.scripted import FIX

CONFIG = '[[channels]]\nkind = "webhook"\nurl_env = "CHAT_WEBHOOK"\n'
LOUD = (
    "mend ` @everyone @here <@1> <@&2> <!channel> <users/all> <at>Ann</at>\n"
    "``` [here](https://example.com) <https://example.com|<b>> &lt;!here&gt; today"
)


@pytest.fixture
def open_room(monkeypatch):
    with contextlib.ExitStack() as servers:

        def opened(name, path=""):
            kind, usual_path = ROOMS[name]
            room = servers.enter_context(kind(path or usual_path))
            monkeypatch.setenv("CHAT_WEBHOOK", room.address)
            return room

        yield opened


def send_once(state, notice=None):
    Webhook(state.spec.policy.channels[0]).send(notice or notices.document(state, home()), 0, time.monotonic() + 60)


def alert(text, rules=("test-emptied",)):
    """A critical finding of each rule, with this text for the task, the path and the test's name."""
    found = tuple(Finding(rule, "critical", text, 7, "the agent's words", test=text) for rule in rules)
    state = paused(CONFIG, task=text).but(attempts=(Attempt(number=1, caught=found),))
    send_once(state, notices.document(state, home(), rules))


def test_a_discord_room_hears_how_a_run_ended_and_its_address_stays_secret(bench, open_room):
    room = open_room("discord")
    bench.project.write({"mulligan.toml": CONFIG})
    run = bench.run(FIX, task="mend the sum", env={"CHAT_WEBHOOK": room.address})
    (heard,) = room.heard
    assert run.code == 0 and f"{run.id} is resolved" in heard and "mend the sum" in heard
    assert "none shows that the task is done" not in heard
    assert SECRET not in everything_stored() + repr(vars(run))


@pytest.mark.parametrize("name", ROOMS)
def test_a_room_hears_the_task_and_what_to_do_next_as_text(open_room, name):
    room = open_room(name)
    assert deliver(paused(CONFIG, task=LOUD, reason="the agent's words")) == ""
    alert(LOUD)
    paused_run, finding = room.heard
    for words in ("0a1b2c3d is escalated", "Decision needed", "mend", "today", 'resume 0a1b2c3d --guidance "..."'):
        assert words in paused_run
    assert "Found test-emptied" in finding and finding.count("users/all") == 3
    assert room.live == []
    assert not [request for request in room.requests if "agent's words" in request.body]


@pytest.mark.parametrize("name", ["discord", "discord-as-slack", "google-chat", "slack", "teams-connector"])
def test_the_longest_message_fits_and_keeps_its_commands(open_room, name):
    room = open_room(name)
    rules = tuple(f"a-critical-rule-{number}" for number in range(60))
    for filler in ("\N{GRINNING FACE}", "@a", "&"):
        alert(filler * 5000, rules)
    assert len(room.heard) == 3
    assert all("mulligan show 0a1b2c3d" in heard and "mulligan reject 0a1b2c3d" in heard for heard in room.heard)


def test_a_resolved_run_says_what_it_did_not_show_and_where_its_work_is(open_room):
    room = open_room("slack")
    state = paused(CONFIG).but(status="resolved", gate=None)
    document = json.loads(notices.document(state, home()).payload)
    document["run"] |= {"doubts": [{"message": "the agent's words"}], "branch": "mulligan/fix-it"}
    send_once(state, Notice("1", "resolved", json.dumps(document)))
    (heard,) = room.heard
    assert "none shows that the task is done" in heard and "1 doubt" in heard and "`mulligan/fix-it`" in heard
    assert "agent's words" not in heard


def test_a_document_that_an_earlier_version_left_undelivered_reaches_the_room(open_room):
    room = open_room("google-chat")
    state = paused(CONFIG)
    run = {"id": state.id, "task": "fix it", "proven": False, "options": []}
    document = {"delivery": "1", "event": "halted", "text": "It is halted.", "markdown": "", "findings": [], "run": run}
    ledger = {"owed": [{"id": "1", "event": "halted", "payload": json.dumps(document)}], "failure": "HTTP 400"}
    with Journal(home()) as journal:
        journal.put(state.id, "channel-0", json.dumps(ledger).encode())
        Outbox(journal, state, 0).flush(60, lambda _: None)
    assert room.heard == ["It is halted.\nTask: `fix it`"]


def test_the_format_is_kept_for_a_later_resume(bench, open_room):
    room = open_room("teams-connector", "/IncomingWebhook-behind-a-proxy")
    room.faults = [Fault(200, connector_failure(403))]
    state = start(bench, CONFIG + 'format = "teams"\n', FIX)
    assert room.heard == [] and not all(receipt.healthy for receipt in state.receipts)
    resume(state)
    assert len(room.heard) == 1


@pytest.mark.parametrize(
    ("path", "setting"),
    [("/hooks/mattermost", ""), ("/api/webhooks/builds/done", ""), ("/api/webhooks/1/abc", 'format = "json"')],
)
def test_any_other_receiver_gets_the_plain_document(receiver, monkeypatch, path, setting):
    monkeypatch.setenv("CHAT_WEBHOOK", receiver.url + path)
    state = paused(CONFIG + setting)
    receiver.faults = [Fault(200, {"ok": False})]
    assert deliver(state) == ""
    (request,) = receiver.requests
    assert (request.path, request.body) == (path, notices.document(state, home()).payload)
    assert list(receiver.documents[0]) == ["format_version", "delivery", "event", "text", "markdown", "findings", "run"]


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("https://canary.discord.com/other", "discord"),
        ("https://notdiscord.com/other", None),
        ("https://hooks.slack-gov.com/other", "slack"),
        ("https://hooks.slack.com/triggers/T01/2/x/", "slack-workflow"),
        ("https://acme.webhook.office.com/other", "teams"),
        ("https://outlook.office.com/webhook/a@b/IncomingWebhook/c/d", "teams"),
        ("https://a.logic.azure.com/workflows/1/triggers/request/paths/invoke", None),
        ("https://example.com/services/team/builds/done", None),
        ("https://example.com/in?next=/api/webhooks/1/abc", None),
    ],
)
def test_a_service_is_known_by_its_host_or_its_whole_path(url, expected):
    service = service_for(url, "auto")
    assert (service and service.format) == expected


def test_every_format_that_the_config_takes_has_a_service():
    assert {service.format for service in SERVICES} == set(get_args(Format)) - {"auto", "json"}


def test_discord_is_asked_to_confirm_that_it_saved_the_message(open_room):
    room = open_room("discord", "/api/webhooks/1/abc?thread_id=5")
    deliver(paused(CONFIG))
    assert room.requests[0].path == "/api/webhooks/1/abc?thread_id=5&wait=true"


@pytest.mark.parametrize(
    ("name", "fault", "wait"),
    [
        ("discord", Fault(429, {"retry_after": 0.25}), 0.25),
        ("discord", Fault(429, {"retry_after": 1336.5}, (("X-RateLimit-Reset-After", 64.5),)), 1336.5),
        ("discord", Fault(429, {"retry_after": 1500}, (("X-RateLimit-Reset-After", 2),)), 1.5),
        ("discord", Fault(429, "<html>", (("Retry-After", 900),)), 900),
        ("slack", Fault(429, "rate_limited", (("Retry-After", 30),)), 30),
        ("google-chat", Fault(429, {"error": {"status": "RESOURCE_EXHAUSTED"}}), 0),
        ("teams", Fault(429, "", (("Retry-After", 7),)), 7),
        ("teams-connector", Fault(200, connector_failure(429)), 0),
        ("teams-connector", Fault(200, "Webhook message delivery failed with error: Error contacting Teams"), 0),
    ],
)
def test_a_passing_refusal_is_tried_again_when_the_service_says(open_room, name, fault, wait):
    open_room(name).faults = [fault]
    with pytest.raises(Undelivered) as refusal:
        send_once(paused(CONFIG))
    assert refusal.value.wait == wait


@pytest.mark.parametrize(
    ("name", "fault", "words"),
    [
        ("discord", Fault(404, {"message": "Unknown Webhook"}), "Unknown Webhook; check that the webhook still exists"),
        ("google-chat", Fault(400, {"error": {"message": f"Bad token a/{SECRET}="}}), "Bad token"),
        ("slack", Fault(410, "channel_is_archived"), "channel_is_archived"),
        ("slack-workflow", Fault(200, {"ok": False, "error": "bad_input"}), 'bad_input; it was sent with `format = "s'),
        ("teams", Fault(401, {"error": {"code": "DirectApiAuthorizationRequired"}}), "AuthorizationRequired"),
        ("teams-connector", Fault(200, f"{connector_failure(413)} {SECRET}"), "HTTP error 413"),
    ],
)
def test_a_lasting_refusal_names_its_cause_but_not_the_address(open_room, caplog, name, fault, words):
    room = open_room(name)
    room.faults = [fault]
    caplog.set_level(logging.DEBUG)
    trouble = deliver(paused(CONFIG))
    assert words in trouble and len(room.requests) == 1
    assert SECRET not in trouble + caplog.text + everything_stored()
