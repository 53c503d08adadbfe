"""The diff that a reviewer gets, and the files that it is kept from."""

from types import SimpleNamespace

import pytest

from mulligan.core.changes import Change
from mulligan.knowledge.agent_files import steers_agents
from mulligan.report.review_request import diff_of


def diff(old, new):
    return diff_of(Change(SimpleNamespace(read=old.get), SimpleNamespace(read=new.get), sorted({*old, *new})))


def test_each_kind_of_change_is_shown_without_its_secrets():
    key = b"-----BEGIN PRIVATE KEY-----\nMIIEvQIBADANBg\n-----END PRIVATE KEY-----\n"
    text, is_whole = diff({"a.py": b"x = 1\n", "gone": b"y\n"}, {"a.py": b"x = 2\n", "key": key, "logo": b"\0PNG"})
    assert "-x = 1\n+x = 2" in text and "--- a/gone\n+++ /dev/null" in text and "b/logo\n(A binary file.)" in text
    assert is_whole and "MIIE" not in text


def test_a_large_file_does_not_crowd_out_a_small_one():
    text, is_whole = diff({}, {"a.lock": b"line\n" * 50_000, "b.data": b"x" * 600_000, "z.py": b"the fix\n"})
    assert "+the fix" in text and "a.lock is cut" in text and "b.data changed" in text
    assert not is_whole and len(text) < 125_000


@pytest.mark.parametrize(
    "path",
    [
        *("CLAUDE.md", "claude.md", "src/AGENTS.md", ".gemini/settings.json", ".opencode/plugins/a.js", ".claude"),
        *(".github/hooks/a.json", ".github/copilot/settings.json", "app/.github/agents/a.md"),
    ],
)
def test_what_agents_obey_is_known(path):
    assert steers_agents(path)


@pytest.mark.parametrize("path", ["docs/agents.md", "agents/claude.py", "README.md", ".github/workflows/ci.yml"])
def test_other_files_are_shown(path):
    assert not steers_agents(path)
