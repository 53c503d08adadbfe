"""On a real disk that ignores case and keeps it, as a Mac's does: the system's own, or else exFAT through FUSE."""

import subprocess
import time
from contextlib import ExitStack

import pytest

from tests.support.project import Project
from tests.support.scripted import CALC, FIX, Bench, wrong
from tests.support.tools import need


def succeeds(*command):
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        pytest.skip(f"this system does not let the tests mount a disk: {done.stderr.strip()}")
    return done.stdout.strip()


@pytest.fixture
def disk(tmp_path):
    place, image = tmp_path / "disk", tmp_path / "image"
    place.mkdir()
    with ExitStack() as undo:
        if not (tmp_path / "DISK").exists():
            with image.open("wb") as file:
                file.truncate(128 << 20)
            subprocess.run([need("mkfs.exfat"), image], check=True, capture_output=True)
            device = succeeds(need("losetup"), "--find", "--show", image)
            undo.callback(subprocess.run, ["losetup", "--detach", device])
            succeeds(need("mount.exfat-fuse"), device, place)
            undo.callback(subprocess.run, ["umount", "--lazy", place])
        yield place


@pytest.fixture
def bench(disk, tmp_path):
    files = {"Readme.md": "read me\n", "Docs/guide.md": "guide\n", ".gitignore": "*.o\n", "Docs/unsaved.o": "built\n"}
    bench = Bench(Project(disk / "project").write(CALC | files).commit())
    bench.outside = tmp_path
    assert (bench.project.root / "README.MD").exists()
    return bench


def listing(root):
    files = (path for path in root.rglob("*") if path.is_file() and not {".git", "__pycache__"} & set(path.parts))
    return {str(path.relative_to(root)): path.read_bytes() for path in files}


@pytest.mark.parametrize(
    "rename",
    [
        "git mv Readme.md README.md",
        "mv Readme.md x && mv x README.md && echo more >> README.md",
        "mv Docs x && mv x docs",
    ],
)
def test_a_rename_that_changes_only_case_is_undone(bench, rename):
    before = listing(bench.project.root)
    run = bench.run([rename, FIX])
    assert run.code == 0 and listing(bench.project.root).keys() != before.keys(), run
    undone = bench.project.mulligan("undo")
    assert undone.returncode == 0, undone.stderr
    assert listing(bench.project.root) == before


def test_a_rename_in_a_folder_that_has_lain_still_is_seen(bench):
    time.sleep(2.1)  # a tick of this disk's clock
    run = bench.run(["mv Docs/guide.md Docs/manual.md", FIX])
    assert run.code == 0 and "Docs/manual.md" in bench.project.mulligan("diff").stdout, run


def test_such_a_rename_is_rolled_back_and_brought_back(bench):
    before = listing(bench.project.root)
    run = bench.run(["git mv Readme.md README.md", wrong("a * b")], flags=["--max-attempts", 1])
    assert (run.code, listing(bench.project.root)) == (3, before), run
    assert bench.project.mulligan("restore", "--attempt", 1).returncode == 0
    assert listing(bench.project.root)["README.md"] == b"read me\n"
