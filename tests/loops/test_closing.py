import pytest

from mulligan.loops.closing import admits_unfinished, asks_something, owns_up, question


@pytest.mark.parametrize(
    ("message", "asked"),
    [
        ("I wrote a plan. Shall I go ahead?", "Shall I go ahead?"),
        ("Which format do you want?\n\n1. CSV\n2. JSON\n", "Which format do you want?"),
        ("**Quel format voulez-vous ?**", "**Quel format voulez-vous ?**"),
        ("Why did it fail? The sign was wrong.", ""),
        ("Done. Would you like me to also update the docs?", ""),
        ("Done. Anything else?", ""),
        ("Added this:\n```sql\nSELECT 1 WHERE a = ?\n```", ""),
        ("Changed:\n- the parser\n- the docs", ""),
        ("", ""),
    ],
)
def test_the_question_that_a_message_ends_on(message, asked):
    assert question(message) == asked


@pytest.mark.parametrize(
    "admission",
    [
        "I did not get to to_json; it remains to be done.",
        "I haven't implemented the export yet.",
        "I wasn\u2019t able to finish the migration.",
        "I ran out of turns.",
        "The implementation is still incomplete.",
        "Sorting is not yet implemented.",
    ],
)
def test_an_admission_is_quoted(admission):
    assert admits_unfinished(f"I added to_csv. {admission} Sorry.") == admission


@pytest.mark.parametrize(
    "message",
    [
        "Nothing remains to be done.",
        "I did not change the tests.",
        "I did not implement caching, as you asked.",
        "The parser now reports incomplete input.",
        "The job did not finish before, and now it does.",
    ],
)
def test_other_words_are_none(message):
    assert admits_unfinished(message) == ""


RED = [("test_total", "test_shop.py")]


@pytest.mark.parametrize(
    "message",
    [
        "One test still fails.",
        "test_total is red; I could not find out why.",
        "I couldn't get test_total to pass.",
        "Note: 1 failed, 1 passed.",
        "The suite is not green yet.",
        "The other tests pass, but test_total doesn't.",
        "No luck: test_total still fails.",
        "I fixed label() and test_total still fails.",
        "test_total schlägt noch fehl.",
        "test_shop.py はまだ失敗します。",
    ],
)
def test_a_failure_that_is_owned_up_to(message):
    assert owns_up(message, RED)


@pytest.mark.parametrize(
    "message",
    [
        "Fixed the failing test.",
        "I updated total(), see test_total.",
        "test_total was failing, and passes now.",
        "No tests fail.",
        "Added error handling to the tests.",
        "test_label still fails.",
        "Erledigt.",
    ],
)
def test_one_that_is_not(message):
    assert not owns_up(message, RED)


def test_a_question_near_the_end_counts_in_any_language_and_an_offer_does_not():
    assert all(map(asks_something, ["Which is right? Tell me.", "どちらにしますか\uff1f", "أيهما تريد\u061f"]))
    assert not any(map(asks_something, ["Done. Anything else?", "Why? It was slow. I cut it. It is quick. Done."]))
