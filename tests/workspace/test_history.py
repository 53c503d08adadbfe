"""Reading a change from real repositories."""

import os

import pytest

from mulligan.core.errors import UsageError
from mulligan.workspace.history import compare


@pytest.fixture
def repo(project, monkeypatch):
    monkeypatch.chdir(project.root)
    return project.write({"a.py": "a = 1\n", "b.py": "b = 1\n", ".gitignore": "*.log\n"}).commit()


def changed(*revisions, **options):
    with compare(*revisions, **options) as comparison:
        return {path: comparison.change.head.read(path) for path in comparison.change.paths}


def test_edited_deleted_untracked_and_oddly_named_files_are_all_seen(repo):
    odd = os.fsdecode(b'-we\xe9rd\n\t"name".py')
    repo.write({"a.py": "a = 2\n", "b.py": None, odd: b"\0\xff", "run.log": "ignored"})
    (repo.root / "link").symlink_to("/nowhere")
    assert changed() == {"a.py": b"a = 2\n", "b.py": None, odd: b"\0\xff", "link": b"/nowhere"}


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
def test_an_edit_cannot_be_hidden_by_telling_git_to_look_away(repo, flag):
    repo.git("update-index", flag, "a.py", "b.py")
    assert repo.write({"a.py": "a = 2\n"}) and changed() == {"a.py": b"a = 2\n"}


def test_line_ends_alone_are_no_change(repo):
    repo.write({"a.py": b"a = 1\r\n"})
    assert changed() == {}


def test_nothing_in_the_repository_is_written(repo):
    def state():
        return {path: path.stat().st_mtime_ns for path in (repo.root / ".git").rglob("*")}

    os.utime(repo.root / "a.py", (1, 1))  # `git status` would refresh the index now
    before = state()
    assert (changed(), state()) == ({}, before)


def test_what_the_base_gained_since_is_not_blamed_on_the_branch(repo):
    repo.git("branch", "topic")
    repo.write({"test_new.py": "x = 1\n"}).commit().git("switch", "topic")
    repo.write({"a.py": "a = 2\n"}).commit()
    assert list(changed("main")) == list(changed("main", "topic")) == ["a.py"]
    with compare("main") as comparison:
        assert comparison.trusted.read("test_new.py") == b"x = 1\n"


def test_a_first_commit_is_judged_against_nothing(repo):
    assert len(changed(None, "HEAD")) == 3
    repo.git("switch", "--orphan", "empty")
    assert repo.write({"c.py": ""}) and changed() == {"c.py": b""}


def test_a_shallow_clone_names_its_cure(repo, tmp_path, monkeypatch):
    repo.write({"a.py": "a = 2\n"}).commit().git("clone", "-q", "--depth=1", f"file://{repo.root}", tmp_path / "clone")
    monkeypatch.chdir(tmp_path / "clone")
    assert changed() == {}
    for revisions in (["HEAD~1"], [None, "HEAD"]):
        with pytest.raises(UsageError, match=r"shallow clone.*fetch-depth: 0"):
            changed(*revisions)


def test_another_repositorys_hook_variables_are_not_followed(repo, tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_DIR", str(tmp_path))
    monkeypatch.setenv("GIT_INDEX_FILE", str(tmp_path / "index"))
    assert changed(staged=True) == {}


@pytest.mark.parametrize(("revision", "cause"), [("nope", "spelling"), ("a..b", "range"), ("--all", "no revision")])
def test_a_bad_revision_names_the_cause(repo, revision, cause):
    with pytest.raises(UsageError, match=cause):
        changed(revision)


def test_no_repository_names_the_cause(project, monkeypatch):
    monkeypatch.chdir(project.root)
    with pytest.raises(UsageError, match="not in a git repository"):
        changed()
