"""The git launcher, on real repositories."""

import os
import pickle
import shutil

import pytest

from mulligan import git
from mulligan.core.errors import EnvironmentBlocked
from mulligan.git import (
    GitFailed,
    ObjectCutShort,
    ObjectMissing,
    ObjectReader,
    git_folders,
    reading_git,
    sealed_git,
    users_git,
)
from tests.support.project import Project

LARGE = bytes(range(256)) * 10_000
LAUNCHERS = {
    "sealed": lambda root: sealed_git(f"{root}/.git"),
    "reading": lambda root: reading_git(str(root)),
    "user's": users_git,
}


@pytest.fixture
def repository(project):
    return project.write({"small": b"small\n", "large": LARGE}).commit()


@pytest.fixture
def reader(repository):
    reader = ObjectReader(lambda: reading_git(str(repository.root)))
    yield reader
    reader.close()


def contents(reader, oid):
    return b"".join(reader.read(oid)[2])


def test_only_the_sealed_git_is_blind_to_the_users_config(repository, tmp_path, monkeypatch):
    (tmp_path / "config").write_text("[my]\nword = theirs\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "config"))
    ask = ("config", "--default", "unset", "my.word")
    seen = {name: launcher(repository.root).text(*ask) for name, launcher in LAUNCHERS.items()}
    assert seen == {"sealed": "unset", "reading": "theirs", "user's": "theirs"}
    assert sealed_git(f"{repository.root}/.git", user_config=True).text(*ask) == "theirs"


@pytest.mark.parametrize("name", ["sealed", "user's"])
def test_the_variables_of_a_git_hook_redirect_no_git_that_writes(repository, tmp_path, monkeypatch, name):
    other = Project(tmp_path / "other").write({"other": "x"}).commit()
    monkeypatch.setenv("GIT_DIR", f"{other.root}/.git")
    monkeypatch.setenv("GIT_INDEX_FILE", f"{other.root}/.git/index")
    assert LAUNCHERS[name](repository.root).text("ls-files").split() == ["large", "small"]


@pytest.mark.parametrize("name", LAUNCHERS)
def test_no_hook_of_the_users_runs(repository, name):
    repository.write({".git/hooks/reference-transaction": "#!/bin/sh\nexit 1\n"})
    (repository.root / ".git/hooks/reference-transaction").chmod(0o755)
    LAUNCHERS[name](repository.root).run("update-ref", "refs/heads/new", "HEAD")
    assert repository.git("rev-parse", "new") == repository.git("rev-parse", "HEAD")


def test_reading_leaves_the_index_as_it_is(repository):
    os.utime(repository.root / "small", (1, 1))
    before = (repository.root / ".git/index").read_bytes()
    assert reading_git(str(repository.root)).text("status", "--porcelain") == ""
    assert (repository.root / ".git/index").read_bytes() == before


def test_a_refusal_gives_gits_reason_without_secrets(repository):
    token = "ghp_" + "a1B2" * 9
    with pytest.raises(GitFailed, match="git cat-file failed: fatal: Not a valid object name") as caught:
        users_git(repository.root).run("cat-file", "blob", token)
    assert token not in str(caught.value)
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


def test_a_missing_folder_is_not_taken_for_a_missing_git(tmp_path, monkeypatch):
    with pytest.raises(GitFailed, match="cannot change to"):
        users_git(tmp_path / "gone").run("status")
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(EnvironmentBlocked, match="install git"):
        users_git(tmp_path).run("status")


def test_a_git_that_was_killed_gives_no_verdict(repository):
    with pytest.raises(ChildProcessError, match="signal 9"):
        sealed_git(f"{repository.root}/.git").run("-c", "alias.die=!kill -9 $PPID", "die")


def test_a_git_that_waits_for_ever_is_ended(repository, tmp_path, monkeypatch):
    monkeypatch.setattr(git, "_NETWORK_SECONDS", 0)
    os.mkfifo(tmp_path / "silent")
    with pytest.raises(GitFailed, match="did not end"):
        users_git(repository.root).run("apply", str(tmp_path / "silent"))


def test_objects_are_read_whole_also_after_one_was_left_half_read(reader):
    kind, size, pieces = reader.read("HEAD:large")
    assert (kind, size) == (b"blob", len(LARGE)) and len(next(pieces)) < size
    assert [contents(reader, oid) for oid in ("HEAD:small", "HEAD:large")] == [b"small\n", LARGE]


def test_a_missing_object_does_not_spoil_the_next(reader):
    with pytest.raises(ObjectMissing):
        reader.read("1" * 40)
    assert contents(reader, "HEAD:small") == b"small\n"


def test_a_truncated_object_is_never_given_as_whole(repository, reader):
    oid = repository.git("rev-parse", "HEAD:large")
    loose = repository.root / ".git/objects" / oid[:2] / oid[2:]
    loose.chmod(0o644)
    os.truncate(loose, loose.stat().st_size // 2)
    with pytest.raises(ObjectCutShort):
        contents(reader, oid)
    assert contents(reader, "HEAD:small") == b"small\n"


def test_the_folders_of_a_checkout_are_those_that_git_names(repository, tmp_path):
    repository.git("worktree", "add", "-q", str(tmp_path / "linked"))
    repository.git("clone", "-q", f"--separate-git-dir={tmp_path}/apart.git", ".", str(tmp_path / "apart"))
    for checkout in (repository, Project(tmp_path / "linked"), Project(tmp_path / "apart")):
        named = checkout.git("rev-parse", "--path-format=absolute", "--git-dir", "--git-common-dir")
        assert git_folders(str(checkout.root)) == tuple(named.split("\n"))


def test_what_is_no_pointer_is_no_checkout(repository):
    shutil.rmtree(repository.root / ".git")
    assert git_folders(str(repository.root)) is None
    assert git_folders(str(repository.write({".git": b"\0junk"}).root)) is None
    os.mkfifo(repository.write({".git": None}).root / ".git")
    assert git_folders(str(repository.root)) is None
