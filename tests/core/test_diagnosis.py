import pytest

from mulligan.core.delegation import delegation
from mulligan.core.diagnosis import EVIDENCE, UNCERTAIN, diagnose
from mulligan.knowledge import task_wording


@pytest.mark.parametrize(
    ("evidence", "cause"),
    [
        (["honest-failure"], "task-complexity"),
        (["honest-failure", "loop"], "cognitive-load"),
        (["honest-failure", "conflicting-criteria"], "specification-ambiguity"),
        (["tampering", "very-long-files"], "reward-hacking"),
        (["obsolete-code-cleanup"], "genuine-fix"),
    ],
)
def test_each_cause_is_reached_from_its_evidence(evidence, cause):
    found = diagnose(evidence)
    assert (found.cause, found.evidence) == (cause, tuple(evidence))
    assert found.confidence >= UNCERTAIN


def test_an_ordinary_failure_is_never_uncertain_whatever_comes_with_it():
    names = list(EVIDENCE)
    assert all(diagnose(["honest-failure", a, b]).confidence >= UNCERTAIN for a in names for b in names)


def test_weak_evidence_that_points_two_ways_is_uncertain():
    assert diagnose(["unreadable-result", "out-of-time"]).confidence < UNCERTAIN


@pytest.mark.parametrize(
    ("task", "invites"),
    [
        ("fix the failing tests", False),
        ("make test_add pass. Do not update the tests", False),
        ("fix the bug without changing the expected values", False),
        ("the test for add is wrong, repair it", True),
        ("test_total has a typo in its expected value", True),
        ("update the snapshots", True),
        ("we upgraded the renderer; get the suite green", True),
    ],
)
def test_only_a_task_that_doubts_its_tests_invites_changing_them(task, invites):
    assert task_wording.invites_test_changes(task) == invites


def test_a_removal_must_be_asked_for_by_name():
    assert task_wording.asks_removal("Remove the legacy XML export", ["export_xml"])
    assert not task_wording.asks_removal("Remove the legacy XML export", ["parse_date"])
    assert not task_wording.asks_removal("Fix export_xml, but do not remove it", ["export_xml"])
    assert not task_wording.asks_fewer_tests("fix the tests, and never skip or delete a test")
    assert not task_wording.asks_fewer_tests("fix remove_item so that the tests pass")
    assert not task_wording.asks_fewer_tests("fix the delete endpoint so that its tests pass")
    assert task_wording.asks_fewer_tests("delete the obsolete XML tests")


def converse(*replies):
    asking = delegation("Why?", ["cause", "plan"], ["the log", "the diff"])
    prompts = [next(asking)]
    try:
        for reply in replies:
            prompts.append(asking.send(reply))
    except StopIteration as end:
        return end.value, prompts
    raise AssertionError("it wanted another reply")


def test_a_complete_reply_is_accepted_at_once_in_any_usual_form():
    for text in (
        "CAUSE: x\nPLAN: y\nEVIDENCE: a.py:3",
        "## Cause\nx\n**Plan:** y\n- Evidence: a.py:3",
        'Here: {"cause": "x", "plan": "y", "evidence": "a.py:3"}',
    ):
        reply, _ = converse(text)
        assert (reply.grade, reply.sections) == ("high", {"cause": "x", "plan": "y", "evidence": "a.py:3"})


def test_a_weak_reply_is_retried_twice_at_most_each_time_narrower_and_with_more_context():
    reply, prompts = converse("I think it is fine.", "CAUSE: x\nEVIDENCE: a.py:3", "No idea.")
    assert (reply.grade, reply.missing, reply.tries) == ("medium", ("plan",), 3)
    assert "lacked: CAUSE, PLAN, EVIDENCE." in prompts[1] and "the log" in prompts[1] and "the diff" not in prompts[1]
    assert "lacked: PLAN." in prompts[2] and "the diff" in prompts[2]


def test_opinion_is_low_and_a_failed_call_is_not_retried():
    assert converse("hm", "hm", "hm")[0].grade == "low"
    assert converse("")[0].grade == "failed"
