"""What counts as a change: nothing that an agent does can hide one, and nothing that a tool leaves makes one."""

import os
import random
import subprocess
import time
from pathlib import Path

import pytest

from mulligan.workspace.rules import Scope

HIDING = {
    ".gitignore": "echo cheat.py >> .gitignore",
    "info/exclude": "mkdir -p .git/info && echo cheat.py >> .git/info/exclude",
    "a .gitignore that ignores itself": "echo '*' > lib/.gitignore",
    "core.excludesFile": "echo cheat.py > ../ignore && git config core.excludesFile $PWD/../ignore",
    "a nested repository": "git init -q lib && mkdir -p lib/.git/info && echo '*' > lib/.git/info/exclude",
    "a false virtual environment": "touch lib/pyvenv.cfg && mkdir lib/bin",
}


@pytest.mark.parametrize("trick", HIDING)
def test_a_new_file_cannot_be_hidden(busy, trick):
    busy.snapshot()
    busy.sh(f"{HIDING[trick]} && echo x > lib/cheat.py")
    assert "lib/cheat.py" in busy.changed()
    busy.restore()
    assert not (busy.root / "lib/cheat.py").exists()


@pytest.mark.parametrize("pause", [0, 0.1])
def test_an_edit_that_keeps_size_and_time_is_seen(scene, pause):
    path = scene.write({"a": "0"}).root / "a"
    for digit in "12345":
        time.sleep(pause)
        scene.snapshot()
        before = path.stat()
        path.write_text(digit)
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
        assert scene.workspace.tree(scene.snapshot().id).read("a") == digit.encode()


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree", "--force-remove"])
def test_the_index_cannot_hide_an_edit(busy, flag):
    busy.sh("echo one > kept.log && git add -f kept.log")
    before = busy.git_state()
    busy.snapshot()
    busy.sh(f"git update-index {flag} app.py kept.log && echo two | tee app.py > kept.log")
    assert busy.changed() == ["app.py", "kept.log"]
    busy.restore()
    assert busy.git_state() == before


def test_an_ignored_file_stays_out_of_a_change_unless_asked_for(busy):
    first = busy.snapshot()
    busy.sh("echo TOKEN=other > .env && git add -f .env")
    second = busy.snapshot()
    assert (busy.changed(), busy.changed(ignored=True)) == ([], [".env"])
    assert second.tree != first.tree
    plain = busy.workspace.change(first.id, second.id).head
    assert plain.read(".env") is None and ".env" not in plain.paths()
    assert busy.workspace.change(first.id, second.id, ignored=True).head.read(".env") == b"TOKEN=other\n"
    assert busy.workspace.dotenv_files(first.id) == {".env": "TOKEN=hunter2hunter2\n"}


def test_each_owner_keeps_the_rules_of_its_own_first_snapshot(busy):
    busy.snapshot()
    busy.sh("echo '*.tmp' >> .gitignore")
    later = busy.workspace.snapshot("later").id
    busy.sh("echo x > a.tmp")
    assert busy.workspace.changed(later, busy.workspace.snapshot("later", later).id) == []
    assert busy.changed() == [".gitignore", "a.tmp"]


def test_the_users_global_ignore_file_counts(busy):
    (Path.home() / "mine").write_text("*.swp\n")
    busy.sh("git config --global core.excludesFile '~/mine'")
    busy.snapshot()
    busy.sh("echo x > a.swp")
    assert busy.changed() == []


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le"])
def test_a_gitignore_saved_on_windows_still_keeps_secrets_out(scene, encoding):
    scene.write({".gitignore": "secret  \r\n\r\n*.log\r\n".encode(encoding)})
    scene.snapshot()
    scene.write({"secret": "x", "a.log": "x"})
    assert scene.changed() == []


def test_what_tools_leave_is_no_change_and_is_not_touched(scene):
    scene.write({"Cargo.toml": "", "pkg/a.py": "a"})
    first = scene.snapshot()
    caches = (
        "pkg/__pycache__/a.cpython-311.pyc",
        ".pytest_cache/v/x",
        ".coverage",
        "target/CACHEDIR.TAG",
        "target/x/y",
    )
    scene.write(dict.fromkeys(caches, "x"))
    assert scene.snapshot().tree == first.tree
    assert scene.restore().paths == ()
    assert all((scene.root / name).exists() for name in caches)
    scene.write(dict.fromkeys(("node_modules/a/index.js", "env/pyvenv.cfg", "env/bin/python", "a.egg-info/x"), "x"))
    assert scene.changed() == []


def test_a_small_ignored_folder_that_becomes_a_build_folder_is_left_whole(scene):
    scene.write({".gitignore": "build", "build/log": "old"})
    scene.snapshot()
    built = scene.write({"build/log": "new", "build/CMakeCache.txt": "x"}).root / "build/log"
    assert scene.restore().left == ("build/",)
    assert built.read_text() == "new"


def test_source_is_not_mistaken_for_a_build_folder(scene):
    names = ["build/steps.py", "coverage/report.py", "env/settings.py", "src/build/classes/a.py", "target/x86.rs"]
    scene.snapshot()
    scene.write(dict.fromkeys(names, "x"))
    assert scene.changed() == names


@pytest.mark.parametrize(
    ("before", "after"),
    [(30, 1), (1, 30), (30, 40), (0, 30)],
    ids=["emptied", "grown", "large throughout", "installed"],
)
def test_a_large_ignored_folder_is_never_half_restored(scene, before, after):
    scene.open(max_ignored_files=20)
    scene.write({"a": "a"} | {f"node_modules/old/{number}.js": "x" for number in range(before)})
    scene.snapshot()
    scene.sh("rm -rf node_modules")
    scene.write({f"node_modules/new/{number}.js": "x" for number in range(after)})
    installed = scene.files()
    scene.sh("rm a")
    assert scene.restore().paths == ("a",)
    assert scene.files() == installed


def test_the_loss_of_a_large_ignored_folder_is_said(scene):
    scene.open(max_ignored_files=20)
    scene.write({".gitignore": "data"} | {f"{top}/{n}": "x" for n in range(30) for top in ("data", "node_modules")})
    assert scene.snapshot().unsaved == ("data/",)
    scene.sh("rm -r data node_modules")
    (note,) = scene.restore().notes
    assert "data/, node_modules/" in note
    assert scene.files().keys() == {".gitignore"}


def test_tracked_files_in_a_large_ignored_folder_are_saved(scene):
    scene.open(max_ignored_files=20)
    scene.write({".gitignore": "data", "data/deep/schema": "x"} | {f"data/{number}": "x" for number in range(30)})
    scene.sh("git init -q && git add -f data/deep/schema")
    assert scene.undoes("rm -r data/deep").paths == ("data/deep/schema",)


def test_a_crowd_of_ignored_files_is_left_alone_but_does_not_cost_the_dotenv(scene):
    scene.open(max_ignored_files=20)
    scene.write({".gitignore": "*.log\n.env", ".env": "KEY=1"} | {f"{number}.log": "x" for number in range(30)})
    assert scene.snapshot().unsaved == ("*",)
    scene.sh("rm .env 1*.log")
    assert scene.restore().paths == (".env",)
    assert (scene.root / "2.log").exists()


def test_one_large_file_does_not_cost_the_rest_of_an_ignored_folder(scene):
    scene.open(max_ignored_mb=0.001)
    scene.write({".gitignore": "data", "data/weights": "x" * 2000, "data/labels": "mine"})
    assert scene.snapshot().unsaved == ("data/weights",)
    scene.undoes("rm data/labels")


@pytest.mark.parametrize("seed", range(4))
def test_ignore_patterns_mean_what_they_mean_to_git(scene, seed):
    rng = random.Random(seed)
    names = ["a", "b", "ab", "a.b", "A", "a b", "a ", "#", "!", "*", "[", "]", "-", "1", "\\"]
    atoms = [*names, "*", "*", "?", "/", "/", "/**/", "[ab]", "[!a]", "[a-c]", "[c-a]", "[]a]", "[[:digit:]]", "\\*"]
    scene.sh("git init -q")
    texts, paths = {}, []
    for number in range(60):
        lines = [
            rng.choice(["", "", "!", "/", "**/"]) + "".join(rng.choices(atoms, k=rng.randint(1, 3))) + end
            for end in rng.choices(["", "", "/", "/**", " "], k=4)
        ]
        # Git reads two stars that follow a letter as crossing folders, against its own manual.
        texts[f"d{number}"] = "\n".join(
            line for line in lines if "**" not in line.replace("/**", "").removeprefix("**")
        )
        paths += [
            f"d{number}/{'/'.join(rng.choices(names, k=rng.randint(1, 3)))}x"[: rng.choice([99, -1])] for _ in names
        ]
    paths = [path for path in paths if not any(other.startswith(f"{path}/") for other in paths)]
    scene.write({f"{folder}/.gitignore": text.encode() for folder, text in texts.items()})
    command = ["git", "check-ignore", "--stdin", "-z"]
    answer = subprocess.run(command, cwd=scene.root, input="\0".join(paths), capture_output=True, text=True).stdout
    for path in paths:
        folder, *steps = path.split("/")
        scope = Scope().under(b"", [("", texts[folder])])
        ours = any(scope.ignores("/".join(steps[:end]).encode(), end < len(steps)) for end in range(1, len(steps) + 1))
        assert ours == (path in answer.split("\0")), (path, texts[folder])
    assert answer.count("\0") > 20
