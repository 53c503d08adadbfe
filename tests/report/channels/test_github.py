"""The comment, against a server that follows GitHub's published API."""

import time

import pytest

from tests.report.channels.servers import TOKEN, Fault
from tests.report.channels.support import deliver, offered, paused

SECONDARY = {"message": "You have exceeded a secondary rate limit. Please wait a few minutes before you try again."}


def methods(server):
    return [request.method for request in server.requests]


def test_a_run_has_one_comment_however_often_it_reports(github):
    state = paused(github.config)
    assert deliver(state) == deliver(state) == ""
    assert methods(github) == ["GET", "POST"]
    assert deliver(state.but(status="resolved", reason="checks pass", gate=None)) == ""
    (comment,) = github.comments
    assert "resolved" in comment["body"] and "/mulligan" not in comment["body"]


def test_runs_that_share_an_issue_keep_to_their_own_comments(github):
    first, second = paused(github.config), paused(github.config, run="0a1b2c3e")
    deliver(first)
    deliver(second)
    deliver(second.but(reason="another reason"), remember=False)
    assert ["another reason" in comment["body"] for comment in github.comments] == [False, True]


@pytest.mark.parametrize("me", ["owner", "github-actions[bot]"])
def test_a_lost_comment_is_found_on_a_later_page_and_a_copied_marker_is_not_taken_for_it(github, me):
    github.me = me
    for number in range(230):
        github.comment("stranger", f"me too {number}")
    state = paused(github.config)
    deliver(state)
    copy = github.comments[5]["body"] = github.ours[0]["body"]
    assert deliver(state.but(reason="another reason"), remember=False) == ""
    assert (len(github.comments), github.comments[5]["body"]) == (231, copy)
    assert "another reason" in github.comments[-1]["body"]


def test_a_deleted_comment_is_written_again(github):
    state = paused(github.config)
    deliver(state)
    github.comments.clear()
    assert deliver(state.but(reason="another reason")) == ""
    assert len(github.ours) == 1


def test_a_post_that_worked_behind_a_502_is_not_repeated(github):
    github.faults = [Fault(502, "<html>Bad Gateway</html>", method="POST", done=True)]
    assert deliver(paused(github.config)) == ""
    assert len(github.comments) == 1


def test_an_outage_is_tried_three_times_and_the_hand_off_is_kept(github):
    github.faults = [Fault(status) for status in (500, 502, 503)]
    state = paused(github.config)
    trouble = deliver(state)
    assert "HTTP 503" in trouble and "mulligan resume 0a1b2c3d" in trouble and len(github.requests) == 3
    assert deliver(state) == "" and "no progress" in github.ours[0]["body"]


@pytest.mark.parametrize("status", [403, 429])
def test_retry_after_is_waited_for(github, status):
    github.faults = [Fault(status, SECONDARY, (("Retry-After", 1),), "POST")]
    assert deliver(paused(github.config)) == ""
    assert github.requests[2].at - github.requests[1].at >= 1


@pytest.mark.parametrize(
    ("status", "headers"),
    [
        (403, lambda: (("x-ratelimit-remaining", 0), ("x-ratelimit-reset", int(time.time()) + 3000))),
        (429, lambda: (("Retry-After", time.strftime("%a, %d %b %Y %H:%M:%S GMT", time.gmtime(time.time() + 900))),)),
        (429, lambda: (("Retry-After", "9" * 400),)),
        (403, lambda: (("x-ratelimit-remaining", 4000),)),  # it names no time, which means a minute
    ],
)
def test_no_request_is_made_during_a_rate_limit_even_by_a_later_process(github, status, headers):
    github.faults = [Fault(status, SECONDARY, headers())]
    state = paused(github.config)
    assert "no request before" in deliver(state, patience=20)
    assert "no request before" in deliver(state, patience=20)
    assert len(github.requests) == 1


@pytest.mark.parametrize(
    ("status", "message", "cure"),
    [
        (401, "Bad credentials", "a valid token in GITHUB_TOKEN"),
        (403, "Resource not accessible by integration", "write access"),
        (404, "Not Found", "`issue`"),
        (410, "Issues are disabled for this repo", "turned off"),
    ],
)
def test_a_refusal_names_its_cure_and_is_not_retried(github, status, message, cure):
    github.faults = [Fault(status, {"message": message}, (("x-ratelimit-remaining", 4000),), "POST")]
    trouble = deliver(paused(github.config))
    assert message in trouble and cure in trouble and methods(github) == ["GET", "POST"]


def test_a_huge_change_still_fits_with_its_decision_and_commands(github):
    state = paused(github.config, task="é😀 " * 90_000).noting(tuple(f"{n} {'x' * 900}" for n in range(200)))
    assert deliver(state, diff="+" + "`" * 200_000) == ""
    assert methods(github) == ["GET", "POST"]
    body = github.ours[0]["body"]
    assert "Decision needed" in body and "mulligan reject 0a1b2c3d" in body and "The diff is cut" in body


def test_a_422_for_length_gets_the_short_form_and_any_other_is_shown(github):
    github.limit = 4000
    state = paused(github.config).noting(tuple(f"{n} {'x' * 500}" for n in range(20)))
    assert deliver(state) == ""
    assert offered(github.ours[0]["body"], "reject")
    github.limit = 10
    assert "HTTP 422: Validation Failed: Body is too long" in deliver(state.but(reason="another reason"))


def test_a_renamed_repository_is_followed_but_not_in_a_circle(github):
    moved = (("Location", f"{github.url}/repositories/42/issues/7/comments"),)
    github.faults = [Fault(301, headers=moved), Fault(307, headers=moved, method="POST")]
    assert deliver(paused(github.config)) == "" and len(github.ours) == 1
    github.faults = [Fault(301, headers=moved)] * 9
    assert "circle" in deliver(paused(github.config, run="0a1b2c3e"))


@pytest.mark.parametrize("how", ["redirect", "link"])
def test_the_token_is_never_led_to_another_server(github, receiver, how):
    if how == "redirect":
        github.faults = [Fault(307, headers=(("Location", f"{receiver.url}/comments"),))]
    github.links_to = receiver.url
    for _ in range(101):
        github.comment("stranger", "me too")
    assert f"points to {receiver.url}" in deliver(paused(github.config))
    assert receiver.requests == []


def test_pages_that_never_end_do_not_hold_the_run(github):
    github.faults = [Fault(200, [], (("Link", f'<{github.url}/again>; rel="next"'),))] * 200
    assert "100 pages" in deliver(paused(github.config))


@pytest.mark.parametrize("body", ["<html>Sign in</html>", {"not": "a list"}, [{"id": "x"}], "[" * 100_000])
def test_an_answer_that_is_not_the_apis_is_no_delivery(github, body):
    github.faults = [Fault(200, body)]
    assert "not that of the API" in deliver(paused(github.config))


def test_a_token_that_the_server_repeats_is_not_shown(github):
    github.faults = [Fault(400, {"message": f"cannot parse Bearer {TOKEN}"})]
    trouble = deliver(paused(github.config))
    assert "cannot parse" in trouble and TOKEN not in trouble
