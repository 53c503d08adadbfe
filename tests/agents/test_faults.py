from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mulligan.agents.faults import provider_fault, reset_time

NOW = datetime(2030, 12, 30, 14, 0, 30, tzinfo=UTC).timestamp()


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ("Please try again in 1m30.5s.", 90.5),
        ("Please try again in 250ms.", 0.25),
        ("try again in 2 days 3 hours 5 minutes", 2 * 86400 + 3 * 3600 + 300),
        ("Your quota will reset after 1h2m3s.", 3723),
        ("Retry-After: 120", 120),
        (f"usage limit reached|{NOW + 500:.0f}", 500),
        ("resets 3pm (UTC)", 3600 + 30),
        ("resets 2pm (UTC)", 30),  # this very minute, not tomorrow's
        ("resets 12am (UTC)", 10 * 3600 + 30),
        ("resets 4:30pm (Europe/Paris)", 5400 + 30),
        ("resets Jan 2, 2pm (UTC)", 3 * 86400 + 30),
        ("resets 3pm (No/Where)", None),
        ("resets Feb 31, 3pm (UTC)", None),
        ("try again in a moment", None),
    ],
)
def test_a_reset_time_is_read_from_each_providers_wording(text, seconds):
    assert reset_time(text, NOW) == (seconds and pytest.approx(NOW + seconds, abs=0.001))


def test_a_status_outranks_the_words():
    assert provider_fault("overloaded", 429).kind == "rate_limit"
    assert provider_fault("the prompt quotes a rate limit", 400) is None


def test_an_empty_account_is_not_waited_for():
    assert provider_fault("Quota exceeded. Check your plan and billing details.").kind == "auth"
    assert provider_fault("You exceeded your current quota, please check your plan", 429).kind == "rate_limit"


WORDS = [
    "resets ",
    "try again in ",
    "try again at ",
    "Jan ",
    "99",
    "1",
    ":",
    ".",
    "pm",
    "s",
    "h",
    " (",
    "UTC",
    "/",
    ")",
]


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from(WORDS) | st.text(max_size=3)).map("".join))
def test_no_wording_crashes_the_reading_of_a_reset_time(text):
    when = reset_time(text, NOW)
    assert when is None or when >= NOW - 300
