"""Seeded properties on generated trees, and real kills in mid-restore."""

import os
import random
import shutil
import signal
import subprocess
import time

import pytest

from tests.workspace.scene import read_all

NAMES = ["a", "b", "a.b", "a-b", "c d", "é", "x.log", "ignored", ".gitignore", "m.py"]
CONTENTS = [b"", b"a\n", b"b\n", b"a\r\nb", b"\0\xff", b"*\n", b"!*.log\n"]


def disturb(root, rng, steps):
    for _ in range(steps):
        path = root
        for name in rng.choices(NAMES, k=rng.randint(1, 3)):
            if path.is_symlink() or not path.is_dir():
                path.unlink(missing_ok=True)
                path.mkdir()
            path /= name
        action = rng.choice(["write", "write", "write", "mode", "link", "folder", "delete"])
        if action == "mode" and path.exists() and not path.is_symlink():
            path.chmod(rng.choice([0o700, 0o775] if path.is_dir() else [0o600, 0o664, 0o755, 0o744]))
            continue
        shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink(missing_ok=True)
        if action == "write":
            path.write_bytes(rng.choice(CONTENTS))
        elif action == "link":
            path.symlink_to(rng.choice(["..", "a", "nowhere", str(root.parent / "outside")]))
        elif action == "folder":
            path.mkdir()


def only_files(listing):
    return {path: entry for path, entry in listing.items() if entry[1] is not None}


@pytest.mark.parametrize("seed", range(25))
def test_any_snapshot_can_be_reached_from_any_other(scene, seed):
    rng = random.Random(seed)
    scene.sh("mkdir ../outside && printf '*.log\\nignored/\\n' > .gitignore")
    history = []
    for _ in range(5):
        disturb(scene.root, rng, rng.randint(1, 25))
        time.sleep(rng.choice([0, 0.04]))  # both sides of the point from which stamps are trusted
        history.append((scene.snapshot(), scene.files()))
    for snapshot, files in rng.choices(history, k=6):
        disturb(scene.root, rng, rng.randint(0, 5))
        before = scene.files()
        restored = scene.restore(snapshot.id)
        assert scene.files() == files
        assert restored.snapshot == snapshot
        old, new = only_files(before), only_files(files)
        differing = sorted(path for path in old.keys() | new.keys() if old.get(path) != new.get(path))
        change = scene.workspace.change(restored.saved, snapshot.id, ignored=True)
        assert list(restored.paths) == change.paths == differing
        assert {path: change.base.read(path) for path in change.base.paths()} == {
            path: os.fsencode(content) for path, (_, content) in old.items()
        }
    assert not any((scene.root.parent / "outside").iterdir())


# Counts every operation on a file and every process started, and dies just before the chosen one.
DIE_AT = """
import mulligan.workspace.restore, signal, subprocess
seen = 0
def watch(event, arguments):
    global seen
    writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
    if writes or event.split(".")[-1] in ("rename", "remove", "rmdir", "chmod", "symlink", "utime", "Popen"):
        if sys.argv[2] not in str(arguments[0]) and (seen := seen + 1) == {step}:
            os.killpg(0, signal.SIGKILL)
sys.addaudithook(watch)
workspace.restore(first, owner="run", first=first)
"""
DAMAGE = "rm -r lib empty .env && echo x > lib && echo x > app.py && mkdir -p new && echo precious > new/work"


@pytest.mark.parametrize(
    "wreck",
    ["git stash drop -q stash@{1} && git checkout -qb agent && git add -A && git commit -qm agent", "rm -rf .git"],
)
def test_a_kill_at_any_step_of_a_restore_loses_nothing(busy, wreck):
    before = busy.files(), busy.git_state()
    busy.snapshot()
    for step in range(1, 200, 3):
        busy.sh(f"{DAMAGE} && {wreck}")
        attempt = busy.snapshot()
        code = subprocess.run(busy.command(DIE_AT.format(step=step)), start_new_session=True).returncode
        assert code in (0, -signal.SIGKILL)
        for lock in busy.root.glob(".git/*.lock"):
            os.utime(lock, (0, 0))  # spare the test the wait
        assert busy.restore().snapshot.id == busy.first, step
        assert (busy.files(), busy.git_state()) == before, step
        assert busy.workspace.tree(attempt.id).read("new/work") == b"precious\n"
        busy.sh("git update-ref -d refs/heads/agent")
        if code == 0:
            break
    assert 20 < step < 190


def test_a_kill_from_outside_leaves_every_file_whole(scene):
    names = [f"{number % 10}/{number}" for number in range(200)]
    scene.write(dict.fromkeys(names, "user" * 500))
    before = scene.files()
    scene.snapshot()
    scene.write(dict.fromkeys(names, "agent"))
    for watched in sorted(names)[10:200:40]:
        with subprocess.Popen(scene.command('workspace.restore(first, owner="run", first=first)')) as process:
            while process.poll() is None and (scene.root / watched).read_text() == "agent":
                time.sleep(0.001)
            process.kill()
        contents = {content for _, content in read_all(scene.root, skip=[".mulligan-restoring"]).values()}
        assert contents <= {b"agent", b"user" * 500, None}
    scene.restore()
    assert scene.files() == before
