import pytest

from mulligan.loops.closing import admits_unfinished, question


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
