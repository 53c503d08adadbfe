"""Awkward trees come back exactly, as seen by reading them."""

import os
import shlex
import sys
import time

import pytest

from mulligan.core.errors import MechanismFailed, UsageError
from tests.workspace.scene import read_all

# What the user has, and what the agent does to it.
TRAPS = {
    "modes beyond git's two": (
        "echo a > a && chmod 600 a && echo b > b && chmod 2750 b && echo c > c && chmod 444 c",
        "chmod 644 a b && rm -f c",
    ),
    "modes under another umask": ("umask 002 && mkdir d && echo a > d/a && echo b > d/b", "rm -r d"),
    "modes of folders": ("mkdir -m 700 p q && echo a > p/a", "chmod 755 p && rmdir q"),
    "empty folders": ("mkdir -p a/b/c d", "rm -r a && echo x > d/x && mkdir -p new/deep"),
    "a file becomes a folder": ("echo a > a", "rm a && mkdir -p a/b/empty && echo x > a/b/x"),
    "a folder becomes a file": ("mkdir -p a/b a/empty && echo x > a/b/x", "rm -r a && echo a > a"),
    "links": ("ln -s nowhere dead && ln -s . loop && echo a > a", "rm dead loop a && ln -s x a && echo x > loop"),
    "line ends and filters": (
        r"printf '* text eol=crlf ident filter=up\n' > .gitattributes && printf 'a\nb\r\n$Id: x $' > a"
        " && git config filter.up.clean 'tr a-z A-Z' && git config core.autocrlf true",
        "rm a",
    ),
    "strange names": (
        r"""for n in 'a b' -rf '*' ':(top)x' 'git~1' 'é' 'x\y' "$(printf 'a\nb')" '"q"'; do echo "$n" > "./$n"; done""",
        "rm -- * && echo x > 'new\tfile'",
    ),
    "a name that differs in case": ("echo a > readme", "mv readme README"),
    "an un-ignored .env": ("echo .env > .gitignore && echo KEY=1 > .env", ": > .gitignore && git add -A"),
    "an edited .env": ("echo .env > .gitignore && echo KEY=1 > .env", "echo KEY=2 > .env"),
    "files kept by an uncommitted .gitignore": (
        "echo data > .gitignore && mkdir data && echo x > data/x",
        "git clean -qf && git clean -qfd",
    ),
    "a tracked file that is ignored": (
        "mkdir node_modules && echo a > node_modules/a && git add -f . && echo node_modules > .gitignore",
        "git rm -qf node_modules/a",
    ),
    "bytecode that was committed": (
        "mkdir __pycache__ && echo a | tee a.py b.py __pycache__/a.x.pyc > __pycache__/b.x.pyc && git add -A",
        "echo b | tee a.py b.py > __pycache__/a.x.pyc",
    ),
    "a file too large to hold in memory at once": ("seq 900000 > big", "echo x >> big"),
    "many files": ("mkdir d && for n in $(seq 150); do echo $n > d/$n; done", "rm -r d"),
    "a time centuries away": ("echo a > a && touch -t 240001010000 a", "echo b > a"),
    "deep folders": ("p=$(printf 'd/%.0s' $(seq 200)) && mkdir -p $p && echo a > $p/a", "rm -r d"),
}


@pytest.mark.parametrize("trap", TRAPS)
def test_it_comes_back_exactly(scene, trap):
    setup, damage = TRAPS[trap]
    scene.sh(f"git init -q && {setup}")
    assert scene.undoes(damage).snapshot.id == scene.first


@pytest.mark.skipif(sys.platform == "darwin", reason="APFS takes only UTF-8 names")
def test_a_name_that_is_not_utf8_comes_back(scene):
    scene.write({os.fsdecode(b"caf\xe9/\xff"): "x"})
    assert scene.undoes("rm -r caf*").paths == (os.fsdecode(b"caf\xe9/\xff"),)


def test_a_folder_without_git_gets_none(scene):
    scene.write({"a": "a", ".gitignore": "*.log", "x.log": "log"})
    assert scene.undoes("echo b > a && rm x.log").paths == ("a", "x.log")
    assert not (scene.root / ".git").exists()


def test_a_repository_that_the_agent_started_is_kept_and_named(scene):
    scene.write({"a": "a"})
    (note,) = scene.undoes("git init -q && git add -A && git commit -qm agent").notes
    assert ".git" in note
    assert scene.sh("git log --format=%s") == "agent\n"


def test_a_restore_never_follows_a_link_out_of_the_tree(scene, tmp_path):
    scene.write({"a.py": "a", "folder/b": "b", "c": "c"})
    scene.sh("mkdir ../outside && cd ../outside && for n in a b c a.cpython-311.pyc; do echo theirs > $n; done")
    outside = read_all(tmp_path / "outside")
    scene.undoes("""rm -r a.py folder c && ln -s ../outside/a a.py && ln -s ../outside folder && ln ../outside/c c
        ln -s ../outside __pycache__ && ln -s ../outside/b .mulligan-restoring""")
    assert read_all(tmp_path / "outside") == outside


def test_hard_links_of_one_file_all_come_back(scene):
    scene.write({"a": "a", "b": "b", "c": "c"})
    scene.undoes("rm b c && ln a b && ln a c && ln a d && echo x > a")


def test_stale_bytecode_does_not_outlive_its_source(scene):
    scene.write({"answer.py": "print(1)\n"})
    run = f"{sys.executable} -c 'import answer'"
    scene.undoes(f"echo 'print(2)' > answer.py && {run} && mkdir new && touch new/m.py && {run[:-7]}new.m'")
    assert scene.sh(run) == "1\n"


def test_make_rebuilds_from_a_restored_source_and_over_a_restored_output(scene):
    scene.write(
        {".gitignore": "out\n", "Makefile": b"out/a: a\n\tmkdir -p out; cp a out/a\n", "a": "new", "out/a": "old"}
    )
    scene.snapshot()
    scene.sh("touch -t 202001010000 out/a && make")
    scene.restore()
    assert scene.sh("make -s && cat out/a") == "new"
    scene.sh("printf agent > a && make -B")
    started = time.time_ns()
    scene.restore(paths=["a"])
    assert (scene.root / "a").stat().st_mtime_ns >= started - 2 * 10**9
    assert scene.sh("make -s && cat out/a") == "new"


def test_files_that_need_no_restoring_keep_their_times(busy):
    before = (busy.root / "notes.txt").stat()
    busy.undoes("echo x > app.py")
    assert (busy.root / "notes.txt").stat().st_ctime_ns == before.st_ctime_ns


def test_a_dry_run_says_what_would_happen_and_changes_nothing(busy):
    busy.snapshot()
    busy.sh("echo x > new && rm app.py && git add -A && git commit -qm agent")
    before = read_all(busy.root, skip=())
    planned = busy.restore(dry_run=True)
    assert read_all(busy.root, skip=()) == before
    done = busy.restore()
    assert (planned.paths, planned.notes) == (done.paths, done.notes)
    assert done.paths == ("app.py", "new")
    assert planned.moves_git and not busy.restore(dry_run=True).moves_git


def test_a_file_too_large_to_save_is_reported_and_never_deleted_or_overwritten(scene):
    scene.open(max_file_mb=0.001)
    scene.write({"was_big": "x" * 2000, "grew": "small", "shrank": "x" * 2000, "in_the_way/a": "a", "b": "b"})
    assert scene.snapshot().unsaved == ("shrank", "was_big")
    scene.sh("rm -r in_the_way b was_big && seq 999 | tee grew in_the_way > output && echo small > shrank")
    before = scene.files()
    assert scene.changed() == ["b", "grew", "in_the_way", "in_the_way/a", "output", "shrank", "was_big"]
    restored = scene.restore()
    assert {name: entry for name, entry in scene.files().items() if name != "b"} == before
    assert restored.paths == ("b",)
    assert set(restored.left) >= {"grew", "output", "shrank", "was_big"}
    assert "output" in restored.notes[0] and "was_big" in restored.notes[1]
    with pytest.raises(OSError, match="too large"):
        scene.workspace.tree(restored.saved).read("grew")
    with pytest.raises(MechanismFailed, match="grew is too large"):
        scene.workspace.apply({"grew": b"x"})


def test_a_folder_that_holds_something_unsaved_does_not_make_way_for_a_file(scene):
    scene.open(max_file_mb=0.001)
    scene.write({"a": "a"})
    scene.snapshot()
    scene.sh("rm a && mkdir a && seq 999 > a/big")
    assert "a" in scene.restore().left
    assert scene.files().keys() == {"a", "a/big"}


def test_a_pipe_is_neither_read_nor_removed(scene):
    os.mkfifo(scene.root / "pipe")
    os.mkfifo(scene.root / ".gitignore")
    assert scene.snapshot().unsaved == (".gitignore", "pipe")
    scene.undoes("echo a > a")


def test_unreadable_files_and_folders_are_reported_and_the_rest_is_restored(scene):
    scene.write({"closed": "secret", "shut/inner": "secret", "fixed/a": "a", "b": "b"})
    scene.sh("chmod 0 closed shut && chmod 555 fixed")
    said = scene.elsewhere("""
        first = workspace.snapshot("run")
        os.chdir(workspace.root)
        os.system("chmod 755 fixed && echo x > fixed/a && echo x > fixed/new && chmod 555 fixed && rm b")
        print(first.unsaved, workspace.restore(first.id, owner="run", first=first.id).paths)
    """)
    assert said == "('closed', 'shut/') ('b', 'fixed/a', 'fixed/new')"
    scene.sh("chmod 700 closed shut")
    assert scene.sh("cat closed shut/inner fixed/* b") == "secretsecretab"
    assert scene.files()["fixed"][0] == "0o40555"


def test_what_the_agent_made_unreadable_is_saved_and_put_back(scene):
    scene.write({"tests/deep/a": "a", "b": "b"})
    before = scene.files()
    scene.snapshot()
    scene.sh("echo x | tee b > tests/deep/a && chmod 0 b tests/deep/a tests/deep tests")
    saved = scene.elsewhere('print(workspace.restore(first, owner="run", first=first).saved)')
    assert scene.files() == before
    assert scene.workspace.tree(saved).read("tests/deep/a") == b"x\n"


@pytest.mark.parametrize("redirect", ["> run.log", "2>&1 | cat | tee run.log"])
def test_the_file_that_takes_mulligans_own_output_is_no_change_and_is_not_rolled_back(scene, redirect):
    if "tee" in redirect and sys.platform == "darwin":
        pytest.skip("a pipeline is followed only on Linux")
    command = scene.command("""
        import time
        while not Path("run.log").exists(): time.sleep(0.01)
        first = workspace.snapshot("run")
        print("before", flush=True)
        while not Path("run.log").read_text(): time.sleep(0.01)
        restored = workspace.restore(first.id, owner="run", first=None)
        print(restored.saved == first.id, first.unsaved, restored.notes)
    """)
    scene.sh(f"{shlex.join(map(str, command))} {redirect}")
    assert scene.project.read("run.log") == "before\nTrue () ()\n"


def test_the_original_tests_go_on_and_come_off_without_a_trace(scene):
    scene.write({"tests/a.py": "a", "tests/unit/b.py": "b", "run.sh": "true", "src.py": "old"})
    scene.sh("chmod 755 run.sh && ln -s a.py tests/link")
    original = scene.files()
    tree = scene.workspace.tree(scene.snapshot().id)
    scene.sh("rm -r run.sh tests/* && echo x > tests/unit && mkdir tests/a.py && echo x > tests/a.py/x && echo x > new")
    attempt, saved = scene.files(), scene.snapshot()
    edits = {path: tree.read(path) for path in ("tests/a.py", "tests/unit/b.py", "tests/link", "run.sh", "new")}
    scene.workspace.apply(edits)
    assert scene.files() == original
    scene.restore(saved.id, paths=edits)
    assert scene.files() == attempt


@pytest.mark.parametrize("path", ["../outside", "/outside", "a/../../outside", ".git/config", "a/.GIT/x", "", "a\0"])
def test_a_path_outside_the_files_is_refused(scene, path):
    scene.snapshot()
    with pytest.raises(UsageError, match="not a path inside"):
        scene.workspace.apply({"fine": b"x", path: b"x"})
    with pytest.raises(UsageError, match="not a path inside"):
        scene.restore(paths=[path])
    assert scene.files() == {}


def test_a_patch_applies_with_git_and_holds_no_ignored_file(busy):
    busy.snapshot()
    busy.sh(r"""printf '\0\1\377' > 'bin ary' && printf 'a\r\nb' > app.py && chmod +x notes.txt && rm -r lib
        echo x > lib && ln -s app.py link && touch nothing && echo TOKEN=changed > .env && : > .gitignore""")
    attempt = busy.files()
    patch = busy.workspace.patch(busy.first, busy.restore().saved)
    assert b"TOKEN" not in patch
    (busy.root.parent / "attempt.patch").write_bytes(patch)
    busy.sh("git apply ../attempt.patch")
    assert busy.files() == {**attempt, ".env": ("0o100600", b"TOKEN=hunter2hunter2\n")}
    assert busy.workspace.patch(busy.first, busy.first) == b""


def test_the_commands_for_recovery_by_hand_work(scene, tmp_path):
    scene.write({"it's here/.gitattributes": "* text eol=crlf export-ignore", "it's here/d/a": "a\n"})
    scene.write({"it's here/.gitignore": ".env", "it's here/.env": "KEY=1"})
    scene.open(scene.root / "it's here")
    before = read_all(scene.workspace.root)
    commands = scene.workspace.manual_recovery(scene.snapshot().id)
    scene.sh(f"rm -r it*\n{commands}")
    (copy,) = scene.root.iterdir()
    assert read_all(copy) == before
