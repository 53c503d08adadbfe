import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from mulligan.core.errors import MulliganError
from mulligan.journal.memory import FailureMemory, KnownFailure, project_key

MESSAGE = "tests/test_cart.py::test_total TypeError: total() missing 1 required positional argument: 'tax'"


@pytest.fixture
def memory(tmp_path):
    with FailureMemory(tmp_path / "state") as opened:
        yield opened


def test_a_later_run_gets_the_fix_and_what_failed(tmp_path):
    with FailureMemory(tmp_path) as memory:
        for _ in range(2):
            memory.record_failed("shop", "s", MESSAGE, "catch the error")
            memory.record_failed("shop", "s", MESSAGE, "pass None")
            memory.record_fix("shop", "s", MESSAGE, "the caller is stale", "pass the tax")
    with FailureMemory(tmp_path) as memory:
        found = memory.look_up("shop", "s", "")
    assert found == (True, MESSAGE, "the caller is stale", "pass the tax", ("catch the error", "pass None"))


def test_a_failed_approach_is_never_offered_as_a_fix(memory):
    memory.record_failed("shop", "s", MESSAGE, "pass None")
    assert memory.look_up("shop", "s", MESSAGE).fix == ""


def test_a_later_failure_does_not_erase_the_verified_fix(memory):
    memory.record_fix("shop", "s", MESSAGE, "cause", "pass the tax")
    memory.record_failed("shop", "s", MESSAGE, "pass None")
    assert memory.look_up("shop", "s", MESSAGE)[2:] == ("cause", "pass the tax", ("pass None",))


def test_a_near_failure_is_found_among_many_like_it_and_marked_as_near(memory):
    memory.record_fix("shop", "s", MESSAGE, "cause", "pass the tax")
    like = "tests/test_m{0}.py::test_{0} TypeError: f{0}() missing 1 required positional argument: 'a{0}'"
    memory.add(KnownFailure("shop", str(n), like.format(n), fix="other") for n in range(500))
    found = memory.look_up("shop", "new", "/srv/ci/" + MESSAGE.replace("test_total", "test_sum").replace("1", "2"))
    assert (found.exact, found.fix) == (False, "pass the tax")


@pytest.mark.parametrize(
    ("known", "new"),
    [
        ("KeyError: 'user'", "KeyError: 'name'"),
        ("ModuleNotFoundError: No module named 'yaml'", "ModuleNotFoundError: No module named 'requests'"),
        (MESSAGE, MESSAGE.replace("TypeError", "ValueError")),
        ("failed", "failed"),
    ],
)
def test_another_failure_gets_no_advice(memory, known, new):
    memory.record_fix("shop", "s", known, "cause", "fix")
    assert memory.look_up("shop", "new", new) is None


def test_projects_share_nothing_unless_both_ask_to(memory):
    memory.record_fix("shop", "s", MESSAGE, "cause", "private")
    assert memory.look_up("blog", "s", MESSAGE, general=True) is None
    memory.record_fix("shop", "s", MESSAGE, "cause", "shared", general=True)
    assert memory.look_up("blog", "s", MESSAGE) is None
    assert memory.look_up("blog", "s", MESSAGE, general=True).fix == "shared"


def test_secrets_never_reach_the_file_and_text_is_bounded(memory):
    token = "ghp_" + "a1" * 18
    memory.record_fix("shop", "s", f"bad {token}", token, f"use {token} " + "x" * 10**6)
    for n in range(30):
        memory.record_failed("shop", "s", token, f"{token} {n}")
    found = memory.look_up("shop", "s", "")
    assert len(found.fix) <= 2000 and len(found.failed) == 8 and found.failed[-1].endswith("29")
    assert not any(token.encode() in path.read_bytes() for path in memory.path.parent.iterdir())
    assert memory.path.stat().st_mode & 0o077 == 0


@settings(derandomize=True, database=None, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(*[st.text(st.characters() | st.just("\udc80"))] * 3)
def test_any_text_can_be_recorded_found_and_forgotten(memory, project, signature, message):
    memory.record_fix(project, signature, message, "cause", "fix")
    assert memory.look_up(project, signature, message).exact
    memory.forget(list(memory.entries()))
    assert memory.look_up(project, signature, message) is None


def test_processes_writing_at_once_lose_nothing(tmp_path):
    script = (
        "import sys; from pathlib import Path; from mulligan.journal.memory import FailureMemory\n"
        "with FailureMemory(Path(sys.argv[1])) as memory:\n"
        "    for n in range(20): memory.record_failed('shop', str(n), 'message', sys.argv[2])"
    )
    writers = [subprocess.Popen([sys.executable, "-c", script, tmp_path, name]) for name in "abcdef"]
    assert [writer.wait() for writer in writers] == [0] * 6
    with FailureMemory(tmp_path) as memory:
        assert [sorted(entry.failed) for entry in memory.entries()] == [list("abcdef")] * 20


def test_a_newer_file_is_refused_and_left_alone(tmp_path):
    with closing(sqlite3.connect(tmp_path / "memory.db")) as db:
        db.execute("PRAGMA user_version = 99")
    before = (tmp_path / "memory.db").read_bytes()
    with pytest.raises(MulliganError, match="upgrade Mulligan"):
        FailureMemory(tmp_path)
    assert (tmp_path / "memory.db").read_bytes() == before


def test_a_damaged_or_unwritable_file_names_its_cure(tmp_path):
    (tmp_path / "memory.db").write_text("not a database " * 100)
    with pytest.raises(MulliganError, match="move it away"):
        FailureMemory(tmp_path)
    with pytest.raises(MulliganError, match="permissions"):
        FailureMemory(tmp_path / "memory.db" / "inside")


def test_worktrees_and_subfolders_share_their_repositorys_memory(project, tmp_path):
    project.write({"src/a.py": ""}).commit().git("worktree", "add", "-q", str(tmp_path / "linked"))
    folders = project.root, project.root / "src", tmp_path / "linked", tmp_path / "linked" / "src"
    assert len({project_key(folder) for folder in folders}) == 1
    assert project_key(tmp_path) != project_key(project.root)
