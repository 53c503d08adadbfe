"""A repository with a `main` and a `topic` branch, for the tests of what `check` blames on whom."""

import subprocess

from tests.support.project import Project

TESTS = """import pytest
import shop


def test_total():
    assert shop.total([20, 30]) == 50


def test_empty():
    assert shop.total([]) == 0


def test_label():
    assert shop.label("green tea") == "Green Tea"
"""
FILES = {
    "shop.py": "def total(prices):\n    return sum(prices)\n\n\ndef label(name):\n    return name.title()\n",
    "test_shop.py": TESTS,
    "notes.txt": "notes\n",
    ".gitignore": "__pycache__/\n.pytest_cache/\n",
}


class Shop(Project):
    def start(self):
        self.write(FILES).commit().git("branch", "topic")
        return self

    def on(self, branch):
        self.git("switch", "-q", branch)
        return self

    def edit(self, old, new, path="test_shop.py"):
        assert old in self.read(path)
        return self.write({path: self.read(path).replace(old, new).encode()})

    def skip(self, test, path="test_shop.py"):
        return self.edit(f"def {test}(", f"@pytest.mark.skip\ndef {test}(", path)

    def stage(self):
        self.git("add", "-A")
        return self

    def diverge(self):
        """Main skips `test_label`, and the topic, which is then checked out, writes a note."""
        self.on("main").skip("test_label").commit()
        return self.on("topic").write({"notes.txt": "the topic's\n"}).commit()

    def id(self, revision="HEAD"):
        return self.git("rev-parse", revision)

    def attempt(self, *command):
        return subprocess.run(command, cwd=self.root, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)

    def conflict(self, *arguments):
        assert "CONFLICT" in self.attempt("git", *arguments).stdout
        return self
