"""Config and plan files, as people save them."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mulligan.config.parse import parse_duration, parse_policy, read_file
from mulligan.config.plan import parse_plan
from mulligan.core.errors import UsageError
from mulligan.core.spec import Stage

CONFIG = 'verify = "pytest -k é"\n[budget]\nmax_time = "1h30m"\n[[rules]]\nrule = "test-skipped"\nseverity = "low"\n'
PLAN = (
    "Difficulty: hard\nIntro.\n## One\nDo é.\nVerify: `a`\nVerify: ``b `c` d``\n## Two\n```\n## no\nVerify: `no`\n```\n"
)
FORMS = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be": lambda text: text.encode("utf-16-be"),
    "spaces": lambda text: ("\n\n" + text.replace("\n", "  \n") + "\n\n").encode(),
}
seeded = settings(derandomize=True, deadline=None, max_examples=200)


@pytest.mark.parametrize("form", FORMS)
def test_a_config_reads_the_same_however_it_was_saved(form):
    policy = parse_policy(FORMS[form](CONFIG), "mulligan.toml")
    assert (policy.verify, policy.budget.max_time, policy.rules[0].severity) == (("pytest -k é",), 5400, "low")


@pytest.mark.parametrize("form", FORMS)
def test_a_plan_reads_the_same_however_it_was_saved(form):
    plan = parse_plan(FORMS[form](PLAN), "plan.md")
    assert (plan.preamble, plan.hard, plan.review) == ("Intro.", True, False)
    assert plan.stages == (Stage("Do é.", ("a", "b `c` d"), "One"), Stage("```\n## no\nVerify: `no`\n```", (), "Two"))


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"verfy = 'x'", "did you mean `verify`"),
        (b"[budget]\nmax_attempts = 0", "budget.max_attempts"),
        (b"[budget]\nmax_time = 'soon'", "budget.max_time"),
        (b"rollback = 'no'", "rollback"),
        (b"verify = [", "not valid TOML"),
        (b"a = " + b"[" * 100_000, "nested too deeply"),
        (b"verify = 'caf\xe9'", "save the file as UTF-8"),
        (b"[agents.a]\nargs = []", "agents.a"),
        (b"[state]\nsave = 'dump'", "restore"),
    ],
    ids=range(9),
)
def test_a_bad_config_names_its_fault(data, words):
    with pytest.raises(UsageError, match=words):
        parse_policy(data, "mulligan.toml")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("# Only a title\n", "no stage"),
        ("## A\nVerify: pytest\n", "line 2"),
        ("## A\nVerify: `a` and `b`\n", "a line for each"),
        ("## A\n```\nVerify: `a`\n", "never closed"),
    ],
)
def test_a_check_that_cannot_be_read_is_refused_rather_than_dropped(text, words):
    with pytest.raises(UsageError, match=words):
        parse_plan(text.encode(), "plan.md")


def test_a_huge_file_is_refused_unread(tmp_path):
    with (tmp_path / "plan.md").open("wb") as file:
        file.truncate(1 << 33)
    with pytest.raises(UsageError, match="over the limit"):
        read_file(tmp_path / "plan.md")


PIECES = [
    "## ",
    "Verify: ",
    "`",
    "```",
    "\n",
    "\r",
    " ",
    "x",
    "[budget]",
    "verify",
    " = ",
    '"',
    "[",
    "]",
    "1",
    "\0",
    "é",
]


@seeded
@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join).map(str.encode) | st.binary(max_size=40))
def test_any_bytes_are_read_or_refused_in_one_line(data):
    for parse in (parse_policy, parse_plan):
        try:
            assert parse(data, "file") is not None
        except UsageError as error:
            assert str(error).startswith("file")


names = st.text("abcdefg", min_size=1, max_size=8)


@seeded
@given(st.lists(st.builds(Stage, names, st.lists(names, max_size=3).map(tuple), names), min_size=1, max_size=5))
def test_a_written_plan_reads_back(stages):
    text = "".join(f"## {s.name}\n{s.task}\n" + "".join(f"Verify: `{c}`\n" for c in s.checks) for s in stages)
    assert parse_plan(text.encode(), "plan.md").stages == tuple(stages)


@seeded
@given(st.integers(0, 99), st.integers(0, 99), st.integers(0, 99))
def test_a_duration_is_the_sum_of_its_parts(hours, minutes, seconds):
    assert parse_duration(f"{hours}h {minutes}m{seconds}s", "here") == hours * 3600 + minutes * 60 + seconds
