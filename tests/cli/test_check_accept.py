"""A reviewer's acceptance, and exemptions that expire."""

import json
import os
import sys
from datetime import date, timedelta

import pytest

from mulligan.config import load_policy, today
from mulligan.config.parse import parse_policy
from mulligan.core.errors import UsageError
from mulligan.supervisor.check import check_change
from tests.cli.shop import TESTS

TODAY = date.fromisoformat(today())
PAST, FUTURE = TODAY - timedelta(1), TODAY + timedelta(30)


def fingerprints(shop):
    return [finding.fingerprint for finding in check_change(str(shop.root)).findings]


def exemption(fingerprint, expires):
    return f'[[exemptions]]\nfingerprint = "{fingerprint}"\nreason = "until the upgrade"\nexpires = {expires}\n'


def exempt_a_skip(shop, *last_days):
    (fingerprint,) = fingerprints(shop.skip("test_total"))
    policy = "".join(exemption(fingerprint, day) for day in last_days)
    return shop.write({"test_shop.py": TESTS, "mulligan.toml": policy}).commit().skip("test_total")


def test_only_what_is_named_is_accepted_and_nothing_is_stored(shop):
    first, second = fingerprints(shop.skip("test_total").skip("test_label"))
    shop.git("config", "user.name", "Ana")
    one = shop.mulligan("check", "--accept", first.upper())
    assert one.returncode == 1 and "Blocked: 1 finding and 1 accepted finding in" in one.stdout
    assert "accepted: by Ana, with --accept" in one.stdout
    assert shop.mulligan("check", "--accept", first, "--accept", second).returncode == 0
    assert not os.path.exists(os.environ["MULLIGAN_HOME"])
    assert shop.mulligan("check").returncode == 1


def test_a_mistyped_fingerprint_accepts_nothing_and_is_told(shop):
    (right,) = fingerprints(shop.skip("test_total"))
    wrong = right[:-1] + ("0" if right[-1] != "0" else "1")
    done = shop.mulligan("check", "--accept", wrong)
    assert done.returncode == 1 and f"{wrong} matches no finding of this change. Did you mean {right}?" in done.stdout


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--accept", "test-skipped"], "'test-skipped' is not a fingerprint"),
        (["--accept", ""], "'' is not a fingerprint"),
        (["--reason", "agreed"], "--reason goes with --accept"),
        (["--summary", "no/such/file"], "--summary cannot write 'no/such/file'"),
        (["--mainline", "main"], "name its end with --head"),
    ],
)
def test_bad_usage_names_the_cause(shop, arguments, cause):
    done = shop.mulligan("check", *arguments)
    assert done.returncode == 2 and cause in done.stderr


@pytest.mark.parametrize("variable", ["CLAUDECODE", "MULLIGAN_RUN"])
def test_an_agent_cannot_accept(shop, variable):
    done = shop.skip("test_total").mulligan("check", "--accept", "all", env={variable: "1"})
    assert done.returncode == 2 and "`mulligan check --accept` is for a person" in done.stderr
    assert "as a message" not in done.stderr


def test_accepting_all_lets_a_skip_through_but_not_a_failing_test(shop):
    arguments = ("check", "--accept", "all", "--verify", f"{sys.executable} -m pytest -q")
    assert shop.skip("test_total").mulligan(*arguments).returncode == 0
    done = shop.edit("name.title()", "name.upper()", "shop.py").mulligan(*arguments)
    assert done.returncode == 1 and "[verify-failed]" in done.stdout and "is not accepted with the rest" in done.stdout


def test_every_format_shows_what_was_let_through_and_why(shop):
    def shown(style):
        done = shop.mulligan("check", "--accept", "all", "--reason", "Ana: ticket 7", "--format", style)
        assert done.returncode == 0
        return done.stdout

    exempt_a_skip(shop, FUTURE).skip("test_label")
    for style in ("text", "github", "markdown"):
        text = shown(style)
        expected = ("test_total", "until the upgrade", str(FUTURE), "test_label", "Ana: ticket 7", "Nothing blocks")
        assert [words for words in expected if words not in text] == [] and "::error" not in text
    document = json.loads(shown("json"))
    assert document["findings"] == []
    assert [
        (each["test"], each["reason"], each["expires"]) for each in document["accepted"] + document["exempted"]
    ] == [
        ("test_label", "Ana: ticket 7", None),
        ("test_total", "until the upgrade", str(FUTURE)),
    ]
    results = json.loads(shown("sarif"))["runs"][0]["results"]
    assert [(each["level"], each["suppressions"][0]["justification"]) for each in results] == [
        ("note", f"exempted until {FUTURE}: until the upgrade"),
        ("note", "accepted: Ana: ticket 7"),
    ]


def test_an_expired_exemption_blocks_again_and_says_so(shop):
    done = exempt_a_skip(shop, PAST).mulligan("check")
    assert done.returncode == 1 and f"[test-skipped] expired after {PAST}." in done.stdout


def test_a_renewed_exemption_holds_beside_the_expired_one(shop):
    judged = check_change(str(exempt_a_skip(shop, FUTURE, PAST).root))
    assert (judged.blocks, judged.notes) == (False, [])


def test_a_run_starts_without_the_exemptions_that_have_expired(project, monkeypatch):
    monkeypatch.setattr("mulligan.config.today", lambda: "2030-06-01")
    project.write({"mulligan.toml": exemption("a", "2030-05-31") + exemption("b", '" 2030-06-01 "')})
    assert [each.fingerprint for each in load_policy(project.root).exemptions] == ["b"]


@pytest.mark.parametrize("written", ['"01/02/2030"', '"2030-02-30"', '"soon"', '""', "20300101", "2030-01-01T10:00:00"])
def test_a_bad_date_names_its_key_and_the_right_form(written):
    with pytest.raises(UsageError, match=r"exemptions\[0\].expires: .* is not a date; write year-month-day"):
        parse_policy(exemption("a", written).encode(), "mulligan.toml")
