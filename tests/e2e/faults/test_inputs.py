"""Configs and plans as people save them, and as nobody should."""

import codecs

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mulligan.config.parse import MAX_FILE, parse_policy, read_file
from mulligan.config.plan import MAX_STAGES, parse_plan
from mulligan.core.errors import UsageError

POLICY = 'verify = ["pytest -q"]\nagent_cmd = "./café"\n\n[budget]\nmax_attempts = 5\n\n[hooks]\nmode = "observe"\n'
PYPROJECT = '[project]\nname = "app"\n\n[tool.mulligan]\nverify = "pytest -q"\n'
PLAN = "# The café\n\nDifficulty: hard\n\n## Parse dates\n\nAccept ISO dates.\n\nVerify: `pytest -q`\n"
FILES = {"mulligan.toml": POLICY, "pyproject.toml": PYPROJECT, "plan.md": PLAN}
SAVED = {
    "bom": lambda text: codecs.BOM_UTF8 + text.encode(),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16 without a bom": lambda text: text.encode("utf-16-be"),
    "stray spaces and lines": lambda text: ("\n\n" + text.replace("\n\n", "\n\n\n").replace("\n", " \t\n")).encode(),
    "no-break spaces": lambda text: text.replace(" ", "\xa0").encode(),
}


def parse(name, data):
    return (parse_plan if name == "plan.md" else parse_policy)(data, name)


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("how", SAVED)
def test_a_file_reads_the_same_however_it_was_saved(name, how):
    assert parse(name, SAVED[how](FILES[name])) == parse(name, FILES[name].encode()) is not None


def test_a_quoted_number_and_a_capitalised_word_are_understood():
    loose = POLICY.replace("5", '"5"').replace("observe", "Observe")
    assert parse("mulligan.toml", loose.encode()) == parse("mulligan.toml", POLICY.encode())


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("mulligan.toml", 'hooks.mode = "watch"', "enforce, observe"),
        ("mulligan.toml", 'setup = "make\\u0000"', "setup holds a NUL"),
        ("mulligan.toml", "budget.max_time = nan", "max_time"),
        ("mulligan.toml", f"budget.max_attempts = {'9' * 5000}", "not valid TOML"),
        ("mulligan.toml", f"verify = {'[' * 100_000}", "nested too deeply"),
        ("plan.md", "## stage\n" * (MAX_STAGES + 1), "split it"),
        ("plan.md", f"## stage\nVerify: {'`' * 1_000_000}x", "line 2"),
    ],
    ids=lambda value: value[:24],
)
def test_what_cannot_be_meant_is_refused_with_its_cause(name, text, words):
    with pytest.raises(UsageError, match=words):
        parse(name, text.encode())


def test_a_file_over_the_limit_is_refused_without_being_read_whole(tmp_path):
    with (tmp_path / "plan.md").open("wb") as file:
        file.truncate(MAX_FILE << 12)
    with pytest.raises(UsageError, match="over the limit"):
        read_file(tmp_path / "plan.md")


@settings(derandomize=True, deadline=None, max_examples=300, database=None)
@given(
    st.sampled_from(sorted(FILES)),
    st.integers(0, 120),
    st.integers(0, 9),
    st.binary(max_size=4) | st.text().map(str.encode),
)
def test_any_damage_gives_a_result_or_a_refusal_that_names_the_file(name, at, cut, junk):
    data = FILES[name].encode()
    try:
        parse(name, data[:at] + junk + data[at + cut :])
    except UsageError as error:
        assert name in str(error)
