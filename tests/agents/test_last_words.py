import pytest

from mulligan.agents.last_words import fault_in

BANNER = "Aider v0.86.2\nMain model: gpt-4o with diff edit format\nAdded tests/test_calc.py to the chat.\n"
TRACEBACK = 'Traceback (most recent call last):\n  File "agent.py", line 9, in <module>\n    raise error from None\n'
ERRORS = {
    "rate_limit": [
        "You've hit your limit, resets in 3h",
        "You've hit your session limit \u00b7 resets 3pm (UTC)",
        "You're out of extra usage, resets in 3h",
        "5-hour limit reached \u2219 resets 3pm",
        "ERROR: You\u2019ve hit your usage limit. Upgrade to Pro, or visit the settings to purchase more credits",
        "[2030-01-02T03:04:05] ERROR: exceeded retry limit, last status: 429 Too Many Requests",
        "\u2715 [API Error: You have exhausted your daily quota on this model.]",
        "Rate limit exceeded",
        f"{BANNER}litellm.RateLimitError: slow down\nThe API provider has rate limited you.\nRetrying in 2 seconds...",
        f"{TRACEBACK}anthropic.RateLimitError: Error code: 429",
    ],
    "overload": [
        "API Error: Connection lost mid-response. The response above may be incomplete.",
        "API Error: Your computer went to sleep mid-response. The response above may be incomplete.",
        "API Error: Unable to connect to API. Check your internet connection",
        "stream disconnected before completion: stream closed before response.completed",
        "Selected model is at capacity. Please try a different model.",
        "We\u2019re currently experiencing high demand, which may cause temporary errors.",
        "[API Error: terminated]",
        "[ERROR] Model stream ended without a finish reason.",
        "Error: Connection reset by server",
        "my-agent: error: 503 Service Unavailable",
        '{"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}',
    ],
    "auth": [
        "litellm.AuthenticationError: invalid x-api-key",
        "Not logged in \u00b7 Please run /login",
        "Credit balance is too low",
        "Your credit balance is too low to access the Anthropic API.",
        "You're out of extra usage",
        "You're out of usage credits. /model to switch models.",
        "You've hit your monthly spend limit.",
        "Your org is out of usage",
        "Your seat type doesn't include extra usage",
        "Your usage allocation has been disabled by your admin",
        "Your workspace is out of credits. Add credits to continue.",
        "You hit your spend cap set in your workspace. Increase your spend cap to continue.",
        "ERROR: Quota exceeded. Check your plan and billing details.",
        "To use Codex with your ChatGPT plan, upgrade to Plus: https://chatgpt.com/explore/plus.",
        "Error: Insufficient balance",
    ],
    None: [
        "The code already handles the rate limit, so nothing needs to change.",
        "Invalid API key handling is already correct.",
        "Rate limit exceeded errors are retried by the client.",
        "API Error handling covers the 429 case.",
        "Your rate limit code is fine.",
        "Your spend cap logic is right.",
        "API Error: 429 is what the test expects",
        "The suite stops at this line:\nopenai.RateLimitError: Error code: 429",
        "```\nAPI Error: 529 Overloaded\n```",
        "> You've hit your limit",
        "- Rate limit exceeded: now retried",
        "API Error: 429 rate limit exceeded\nI could not find where that comes from.",
        f"{TRACEBACK}openai.RateLimitError: slow down\n------\nRan 2 tests in 0.1s\nFAILED (errors=1)",
        "ERROR: test_rate_limit (tests.Client.test_rate_limit)",
        "Error: cannot open quota.py",
        "error: no such option: --fast",
    ],
}


@pytest.mark.parametrize(("output", "kind"), [(output, kind) for kind in ERRORS for output in ERRORS[kind]])
def test_a_providers_error_is_told_from_talk_of_one_whatever_the_exit_code(output, kind):
    faults = [fault_in(output, failed=failed) for failed in (True, False)]
    assert [fault and fault.kind for fault in faults] == [kind, kind]


def test_an_agent_that_spoke_first_is_excused_only_if_it_also_failed():
    output = "I will read the tests first.\nAPI Error: Connection lost mid-response."
    assert fault_in(output, failed=True).kind == "overload"
    assert fault_in(output, failed=False) is None
