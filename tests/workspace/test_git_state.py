"""After a wrecking agent, the user's uncommitted work, .env, index, stash and branch are as they were."""

import os
import re
import subprocess

import pytest

from mulligan.core.errors import MechanismFailed
from mulligan.workspace import gitlocks
from tests.workspace.scene import read_all

PURGE = "git reflog expire --expire=now --all && git gc -q --prune=now"
WRECKS = {
    "reset and clean": "git reset -q --hard && git clean -qfdx",
    "stash drop": "git stash drop -q stash@{1}",
    "stash clear and gc": f"git stash clear && git reset -q --hard && {PURGE}",
    "stash of its own": "git reset -q && git stash -qu",
    "commit": "echo x > new.py && git add -A && git commit -qm agent",
    "commit of the secret": "git add -f .env && git commit -qam agent",
    "amend and gc": f"git commit -qa --amend -m agent && git tag -d v1 && git branch -D side && {PURGE}",
    "branch switch": "git checkout -qf side && echo x > app.py",
    "branch deletion": f"git checkout -qf --orphan x && git commit -qm x && git branch -D main side && {PURGE}",
    "detached commit": "git checkout -q --detach && git commit -qam agent",
    "half a merge": "git commit -qam a && git checkout -q side && echo b > lib/util.py && git commit -qam b"
    " && git checkout -q main && ! git merge side",
    "half a rebase": "git commit -qam a && git checkout -q -b b HEAD~ && echo b > lib/util.py && git commit -qam b"
    " && ! git rebase main",
    "index deleted": "rm .git/index",
    "index ruined": "echo junk > .git/index",
    "HEAD ruined": "echo junk > .git/HEAD",
    "config ruined": "echo '[[[' > .git/config",
    "objects deleted": "rm -rf .git/objects/*",
    "repository deleted": "rm -rf .git",
    "repository started afresh": "rm -rf .git && git init -q -b fresh && git add -A && git commit -qm fresh",
    "everything deleted": "cd .. && rm -rf project",
}


@pytest.mark.parametrize("wreck", WRECKS)
def test_a_wrecking_agent_costs_the_user_nothing(busy, wreck):
    before = busy.git_state()
    restored = busy.undoes(WRECKS[wreck])
    assert busy.git_state() == before
    assert restored.snapshot.id == busy.first
    assert busy.sh("git remote && git tag && git branch --list side").split() == ["origin", "v1", "side"]
    assert "in progress" not in busy.sh("git status")


def test_a_packed_repository_with_a_split_index_is_rebuilt_with_its_hooks(busy):
    busy.sh("git gc -q && git update-index --split-index && mkdir -p .git/hooks && cp /bin/true .git/hooks/pre-push")
    before = busy.git_state()
    assert "rebuilt" in busy.undoes("rm -rf .git").notes[0]
    assert busy.git_state() == before
    assert os.access(busy.root / ".git/hooks/pre-push", os.X_OK)


def test_history_survives_where_it_cannot_be_linked(busy, monkeypatch):
    def across_disks(*_):
        raise OSError(18, "Invalid cross-device link")

    monkeypatch.setattr(os, "link", across_disks)
    busy.sh("git repack -qd")
    before = busy.git_state()
    busy.undoes("rm -rf .git")
    assert busy.git_state() == before


def test_a_branch_is_never_moved_silently_and_the_command_in_the_note_works(busy):
    refs = busy.sh("git for-each-ref")
    (note,) = busy.undoes("echo fix > fix.py && git add fix.py && git commit -qm 'agent work'").notes
    assert busy.sh("git for-each-ref") == refs
    command = re.search("`(.*)`", note)[1]
    busy.sh(command)
    assert busy.sh(f"git show {command.split()[2]}:fix.py") == "fix\n"


def test_a_restore_can_itself_be_undone_even_after_gc(busy):
    busy.snapshot()
    busy.sh("echo fix > fix.py && git add -A && git commit -qm agent && git stash drop && echo more > more.py")
    attempt = busy.files(), busy.git_state()
    saved = busy.restore().saved
    busy.sh(PURGE)
    busy.restore(saved)
    assert (busy.files(), busy.git_state()) == attempt


def test_commits_made_before_the_repository_was_damaged_stay_recoverable(busy):
    notes = busy.undoes("git commit -qam agent && echo '[[[' > .git/config").notes
    assert "mended" in notes[0] and "git branch mulligan-" in notes[1]


def test_deleted_objects_come_back_though_no_ref_moved(scene):
    scene.write({"a": "a"}).commit()
    before = scene.git_state()
    scene.undoes("rm -rf .git/objects/*")
    assert scene.git_state() == before


def test_mending_history_does_not_cost_a_newer_setting(busy):
    busy.undoes(f"git config user.nickname kept && {WRECKS['objects deleted']}")
    assert busy.sh("git config user.nickname") == "kept\n"


def test_a_deleted_branch_gets_its_upstream_back(busy):
    busy.sh("git branch -q --set-upstream-to=main side")
    busy.undoes("git branch -D side")
    assert busy.sh("git rev-parse --abbrev-ref side@{upstream}") == "main\n"


def test_a_removed_git_hook_is_named_and_can_be_had_back(busy):
    busy.write({".git/hooks/pre-commit": "exit 1\n"})
    (note,) = busy.undoes("rm .git/hooks/pre-commit").notes
    assert busy.sh(re.search("`(.*)`", note)[1]) == "exit 1\n"


def test_other_branches_are_not_moved_and_new_ones_not_deleted(busy):
    notes = busy.undoes("git checkout -q side && git commit -qam agent && git branch extra").notes
    assert busy.sh("git log -1 --format=%s side && git log -1 --format=%s extra").split() == ["agent", "agent"]
    assert any("git branch -f side" in note for note in notes)


def test_a_repository_without_commits_has_none_afterwards(scene):
    scene.write({"a": "a", "b": "b"}).git("init", "-q")
    before = scene.git_state()
    scene.undoes("git add -A && git commit -qm agent")
    assert scene.git_state() == before


def test_a_detached_head_stays_detached(busy):
    busy.sh("git checkout -q --detach")
    before = busy.git_state()
    busy.undoes("git commit -qam agent")
    assert busy.git_state() == before


def test_the_users_own_half_done_merge_comes_back(busy):
    busy.sh(WRECKS["half a merge"])
    before = busy.git_state()
    busy.undoes("git merge --abort")
    assert busy.git_state() == before
    assert (busy.root / ".git/MERGE_HEAD").exists()


@pytest.mark.parametrize("option", ["--object-format=sha256", "--separate-git-dir=../apart"])
def test_other_kinds_of_repository_are_restored(scene, option):
    scene.write({"a": "a"})
    scene.sh(f"git init -q {option} && git add a && git commit -qm a && git gc -q && echo b > a && git stash -q")
    before = scene.git_state()
    scene.undoes(f"git stash clear && git commit -q --amend -m agent && {PURGE}")
    assert scene.git_state() == before


def test_a_snapshot_writes_nothing_to_the_repository(busy):
    before = read_all(busy.root, skip=())
    busy.snapshot()
    busy.restore()
    assert read_all(busy.root, skip=()) == before


def test_the_id_follows_the_state_and_not_gits_housekeeping(busy):
    first = busy.snapshot()
    busy.sh("touch app.py && git status && git gc -q && git branch other")
    assert busy.snapshot() == first == busy.workspace.snapshot("another")
    seen = {first.id}
    for step in ("git add draft.py", "git stash drop", "git checkout -q other", "git commit -qm x", "rmdir empty"):
        busy.sh(step)
        now = busy.snapshot()
        assert now.id not in seen, step
        assert now.tree == first.tree
        seen.add(now.id)


def test_restoring_paths_leaves_git_alone(busy):
    busy.snapshot()
    busy.sh("echo x > app.py && echo x > notes.txt && git commit -qam agent")
    assert busy.restore(paths=["app.py"]).paths == ("app.py",)
    assert busy.sh("git log -1 --format=%s && cat app.py notes.txt").split() == ["agent", "one", "x"]


def test_inherited_git_variables_do_not_reach_the_real_index(busy, monkeypatch, tmp_path):
    before = busy.files(), busy.git_state()
    hostile = {"GIT_INDEX_FILE": f"{busy.root}/.git/index", "GIT_DIR": "/none", "GIT_OBJECT_DIRECTORY": "/none"}
    with monkeypatch.context() as patch:
        for name, value in hostile.items():
            patch.setenv(name, value)
        busy.snapshot()
        busy.write({f"many/{number}": str(number) for number in range(80)})
        assert busy.workspace.patch(busy.first, busy.restore().saved)
    assert (busy.files(), busy.git_state()) == before


def test_programs_named_in_the_repositorys_config_are_not_run(busy, tmp_path):
    (tmp_path / "program").write_text(f"#!/bin/sh\ntouch {tmp_path}/ran\n")
    (tmp_path / "program").chmod(0o755)
    busy.snapshot()
    busy.sh(f"""git commit -qam agent && git config core.fsmonitor {tmp_path}/program
        mkdir -p .git/hooks && cp {tmp_path}/program .git/hooks/reference-transaction""")
    busy.restore()
    assert not (tmp_path / "ran").exists()


def test_a_stale_lock_does_not_break_undo(busy):
    before = busy.git_state()
    locks = ".git/index.lock .git/HEAD.lock .git/refs/heads/main.lock"
    notes = busy.undoes(f"git commit -qam agent && touch -t 202001010000 {locks}").notes
    assert busy.git_state() == before
    assert sum("stale lock" in note for note in notes) == 3


def test_the_lock_of_a_running_git_is_respected_and_nothing_changes(busy, monkeypatch):
    monkeypatch.setattr(gitlocks, "_PATIENCE", 0.3)
    monkeypatch.setattr(gitlocks, "_GRACE", 0)
    busy.snapshot()
    busy.sh("git add -A && echo x > app.py")
    before = busy.files()
    editor = {**os.environ, "GIT_EDITOR": "echo open; read line; false"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(["git", "commit", "-a"], cwd=busy.root, env=editor, **pipes) as git:
        git.stdout.readline()
        with pytest.raises(MechanismFailed, match=f"index.lock is held by git .process {git.pid}"):
            busy.restore()
        assert busy.files() == before
        git.communicate(b"\n")
