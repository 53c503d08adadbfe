"""A project and its workspace, and ways to see them that share no code with the snapshots."""

import os
import stat
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

from mulligan.core.policy.store import Store
from mulligan.workspace.workspace import Workspace

_PRELUDE = """
import os, sys
from pathlib import Path
from mulligan.core.errors import MulliganError
from mulligan.workspace.workspace import Workspace

workspace, first = Workspace(Path(sys.argv[1]), Path(sys.argv[2])), sys.argv[3] or None
"""
_GIVE_UP_CAPABILITIES = """
if os.geteuid() == 0:
    import ctypes
    assert ctypes.CDLL(None).capset((ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)()) == 0
"""


def read_all(root, skip=(".git",)):
    """Every file, link and folder, with its mode and bytes."""
    found = {}
    for parent, folders, files in os.walk(root):
        folders[:] = [name for name in folders if name not in skip]
        for path in (Path(parent, name) for name in [*folders, *files] if name not in skip):
            mode = path.lstat().st_mode
            content = os.readlink(path) if stat.S_ISLNK(mode) else path.read_bytes() if stat.S_ISREG(mode) else None
            found[str(path.relative_to(root))] = oct(mode), content
    return found


class Scene:
    def __init__(self, project, home):
        self.project, self.root, self.home, self.write = project, project.root, home, project.write
        self.workspace = Workspace(self.root, home)
        self.first = None

    def open(self, root=None, **limits):
        self.workspace = Workspace(root or self.root, self.home, Store(**limits))
        return self.workspace

    def sh(self, script, cwd=None):
        done = subprocess.run(["sh", "-ec", script], cwd=cwd or self.root, capture_output=True, errors="replace")
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def snapshot(self):
        snapshot = self.workspace.snapshot("run", self.first)
        self.first = self.first or snapshot.id
        return snapshot

    def changed(self, **options):
        return self.workspace.changed(self.first, self.snapshot().id, **options)

    def restore(self, target=None, **options):
        return self.workspace.restore(target or self.first, owner="run", first=self.first, **options)

    def files(self):
        return read_all(self.root)

    def git_state(self, cwd=None):
        return self.sh(
            """
            git symbolic-ref -q HEAD || echo detached
            git rev-parse -q --verify HEAD || echo unborn
            git ls-files --stage -v && git status --porcelain && git diff --cached && git stash list -p
            git fsck --connectivity-only --no-dangling 2>/dev/null
            """,
            cwd,
        )

    def undoes(self, script):
        """Snapshot, let the script loose, restore, and compare by reading."""
        before, first = self.files(), self.snapshot()
        self.sh(script)
        restored = self.restore(first.id)
        assert self.files() == before
        assert restored.snapshot.tree == first.tree
        return restored

    def command(self, code):
        """For another process, which has `workspace` and `first`."""
        return [sys.executable, "-c", _PRELUDE + dedent(code), self.workspace.root, self.home, self.first or ""]

    def elsewhere(self, code):
        """Permissions bind it even if the tests run as root."""
        done = subprocess.run(self.command(_GIVE_UP_CAPABILITIES + dedent(code)), capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()
