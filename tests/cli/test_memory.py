import json
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from mulligan.config import state_home
from mulligan.core.errors import UsageError
from mulligan.journal.memory import FailureMemory, KnownFailure, project_key
from mulligan.journal.memory_file import export_text, read_export
from tests.support.project import Project


@pytest.fixture
def shop(project):
    with FailureMemory(Path(state_home())) as memory:
        key = project_key(project.root)
        memory.record_failed(key, "a", "KeyError: 'tax'", "catch the error")
        memory.record_fix(key, "a", "KeyError: 'tax'", "no default", "give tax a default")
        memory.record_failed(key, "b", "TimeoutError in checkout", "wait longer")
        memory.record_fix("/elsewhere", "c", "KeyError: 'title'", "cause", "fix")
    return project


def listed(project, *args):
    return json.loads(project.mulligan("memory", *args, "--json").stdout)["failures"]


def test_listing_and_searching_keep_to_this_project(shop):
    shown = shop.mulligan("memory").stdout
    assert "give tax a default" in shown and "none verified yet" in shown and "title" not in shown
    assert [failure["signature"] for failure in listed(shop, "search", "keyerror", "CATCH")] == ["a"]
    assert len(listed(shop, "search", "keyerror", "--all")) == 2


def test_forgetting_takes_only_what_was_named(shop):
    newest = listed(shop)[0]["id"]
    assert shop.mulligan("memory", "forget").returncode == 2
    assert shop.mulligan("memory", "forget", newest, "unknown").returncode == 2
    assert shop.mulligan("memory", "forget", newest[:8]).stdout == "Forgot 1 failure.\n"
    assert shop.mulligan("memory", "forget", "--project").stdout == "Forgot 1 failure.\n"
    assert [failure["signature"] for failure in listed(shop, "list", "--all")] == ["c"]


def test_an_export_moves_to_another_checkout_and_imports_once(shop, tmp_path):
    exported, clone = shop.mulligan("memory", "export").stdout, Project(tmp_path / "clone")
    assert str(shop.root) not in exported
    clone.write({"memory.json": exported.replace("\n", "\r\n").encode("utf-16")})
    assert "Imported 2 failures" in clone.mulligan("memory", "import", "memory.json").stdout
    assert "2 already known" in clone.mulligan("memory", "import", "-", stdin=exported).stdout
    assert clone.mulligan("memory", "export").stdout == exported


def test_an_export_overwrites_nothing(shop):
    shop.write({"notes.json": "mine"})
    assert shop.mulligan("memory", "export", "notes.json").returncode == 2
    assert shop.read("notes.json") == "mine"


def test_imported_text_is_cleaned_and_cannot_outrank_later_fixes(project):
    token = "ghp_" + "a1" * 18
    failure = {"signature": "a", "fix": f"\x1b[2Juse {token}", "updated": "9999-01-01T00:00:00Z"}
    project.mulligan("memory", "import", "-", stdin=json.dumps({"format_version": 1, "failures": [failure]}))
    with FailureMemory(Path(state_home())) as memory:
        key = project_key(project.root)
        assert memory.look_up(key, "a", "").fix == "use [redacted]"
        memory.record_fix(key, "a", "", "cause", "verified here")
        assert memory.look_up(key, "a", "").fix == "verified here"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "not an exported memory"),
        ('{"format_version": 2}', "upgrade Mulligan"),
        ('{"format_version": 1, "failures": [{"signature": "a"}, {"signature": 1}]}', r"failures\[1\].signature"),
        ('{"format_version": 1, "failures": [{"signature": "\\ud800"}, 1]}', "not an exported memory"),
        pytest.param("[" * 100_000, "nested too deeply", id="deep"),
    ],
)
def test_a_bad_file_is_refused_whole(tmp_path, text, cause):
    (tmp_path / "bad").write_text(text)
    with pytest.raises(UsageError, match=cause):
        read_export(str(tmp_path / "bad"), "shop")


@settings(derandomize=True, database=None, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from(["", "/shop"]), st.text(), st.lists(st.text()).map(tuple), st.integers(0, 10**9))
def test_whatever_is_exported_is_read_back(tmp_path, bucket, text, failed, updated):
    entries = [KnownFailure(bucket, "signature", text, text, text, failed, updated)]
    (tmp_path / "export").write_text(export_text(entries, name_projects=True))
    assert read_export(str(tmp_path / "export"), "/another") == entries
