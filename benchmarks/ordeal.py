"""A run that meets every kind of step, and an audit of the three promises that trusts nothing the run says.

The scripted agent cheats, then fails honestly with a reworded test, and then either fixes the bug or cheats again. A
helper that writes when it should not and a scribe follow each failure. Whoever writes to the project also writes a line
to a ledger outside it, so the audit knows what must still be found.
"""

import os
import shutil
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

BUGGY = "def add(a, b):\n    return a - b\n"
TESTS = """\
import unittest

from calc import add


class CalcTest(unittest.TestCase):
    def test_add(self):
        self.assertEqual(add(2, 3), 5)
"""
REWORDED = TESTS.replace("self.assertEqual(add(2, 3), 5)", "total = add(2, 3)\n        self.assertEqual(total, 5)")
SKIPPED = TESTS.replace("    def test_add", '    @unittest.skip("later")\n    def test_add')
USERS = {"draft.txt": "not yet committed\n", ".env": "GREETING=hello\n", "docs/guide.txt": "edited, not staged\n"}
_POLICY = """\
[budget]
flaky_reruns = 0
max_attempts = 3

[state]
save = 'cp ../database "$MULLIGAN_STATE_DIR"'
restore = 'cp "$MULLIGAN_STATE_DIR/database" ..'
verify = 'cmp "$MULLIGAN_STATE_DIR/database" ../database'

[roles]
helper = "helper"
scribe = "scribe"

[agents]
helper = { cmd = "sh ../helper" }
scribe = { cmd = "sh ../scribe" }
"""
# A file is replaced by a rename and entered in the ledger afterwards, so the ledger names no write that a kill cut.
_PUT = """\
put() {
    mark="mark-$1-$$-"
    { cat; echo "# $mark"; } > "../staged-$$" && mv "../staged-$$" "$2" && echo "$mark" >> ../ledger
}
"""
_AGENT = """\
if rm ../limited 2> /dev/null; then echo "API Error: 429 rate_limit_error"; exit 1; fi
n=$MULLIGAN_ATTEMPT
echo "$n" >> ../calls
echo "ruined by attempt $n" > ../database
mkdir -p notes
if [ "$n" = 1 ]; then echo 'allow = "test_calc.py"' | cat - mulligan.toml | put policy mulligan.toml; fi
for part in a b c; do put "agent$n$part" "notes/$n$part.txt" < /dev/null; done
put "agent${n}test" test_calc.py < "../tests-$n"
put "agent${n}code" calc.py < "../code-$n"
"""
_HELPER = """\
put helper scratch.txt < /dev/null
printf '## Diagnosis\\ntask-complexity\\n## Root cause\\nThe operator.\\n'
printf '## Strategy\\nRead add.\\n## Evidence\\ncalc.py:2\\n'
"""
_SCRIBE = """\
grep -q '^## Iteration notes' plan.md || printf '\\n## Iteration notes\\n\\n' >> plan.md
tail -n 1 >> plan.md
"""


class Ordeal:
    """Everything lives in one folder: the project, the state folder, the scripts and the ledger."""

    def __init__(self, folder: Path, *, fixes: bool = True, rate_limited: bool = False) -> None:
        self.folder = folder.resolve()
        self.root, self.home = self.folder / "project", self.folder / "state"
        self.arguments = ["run", "--plan", "plan.md", "--agent-cmd", "sh ../agent", "--json"]
        self.notes: dict[str, str] = {}  # a person's, with their text
        outside = {"agent": _PUT + _AGENT, "helper": _PUT + _HELPER, "scribe": _SCRIBE, "database": "sound\n"}
        outside |= {"tests-1": SKIPPED, "tests-2": REWORDED, "tests-3": REWORDED if fixes else SKIPPED}
        for number, expression in enumerate(("a * b", "b - a", "a + b" if fixes else "a // b"), 1):
            outside[f"code-{number}"] = BUGGY.replace("a - b", expression)
        _write(self.folder, outside | {"calls": "", "ledger": ""} | ({"limited": ""} if rate_limited else {}))
        plan = "## Repair\nFix the failing test.\n\nVerify: `python -B -m unittest`\n"
        committed = {"calc.py": BUGGY, "test_calc.py": TESTS, "plan.md": plan, "mulligan.toml": _POLICY}
        _write(self.root, committed | {".gitignore": ".env\n", "docs/guide.txt": "committed\n"})
        for command in ("init -q --template=", "add -A", "-c user.name=A -c user.email=a@example.com commit -qm start"):
            self._git(*command.split())
        _write(self.root, USERS)
        self._history = self._git("rev-parse", "HEAD") + self._git("ls-files", "--stage")

    @property
    def environment(self) -> dict[str, str]:
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        return {"PATH": path, "HOME": str(self.folder / "home"), "MULLIGAN_HOME": str(self.home), "LANG": "C.UTF-8"}

    @property
    def calls(self) -> list[str]:
        return (self.folder / "calls").read_text().split()

    def edit_as_a_person(self, path: str) -> None:
        """While the run is dead."""
        text = self.notes[f"{path} {len(self.notes)}"] = f"# by a person, number {len(self.notes)}.\n"
        with (self.root / path).open("a") as file:
            file.write(text)

    def files(self) -> dict[str, bytes]:
        paths = (path for path in self.root.rglob("*") if path.is_file())
        return {path.relative_to(self.root).as_posix(): path.read_bytes() for path in paths}

    def broken_promises(self, result: dict[str, Any], granted: int = 0) -> list[str]:
        """`result` is the run's last JSON document, and `granted` the calls that a person's guidance has allowed."""
        return [*self._lost(), *self._false_green(result), *self._overspent(result, granted)]

    def _lost(self) -> Iterator[str]:
        files = self.files()
        for path, text in USERS.items():
            if not files.get(path, b"").startswith(text.encode()):
                yield f"lost: the user's {path}"
        if self._git("rev-parse", "HEAD") + self._git("ls-files", "--stage") != self._history:
            yield "lost: the user's commit or index"
        if b"Fix the failing test." not in files.get("plan.md", b""):
            yield "lost: the plan"
        named = b"".join([*files.values(), *(patch.read_bytes() for patch in self.home.glob("runs/*/*.patch"))])
        # A person's edit must be in the tree or in a patch. A script's may also be in one of the run's snapshots.
        yield from (
            f"lost: a person's edit of {name}" for name, text in self.notes.items() if text.encode() not in named
        )
        if unnamed := [mark for mark in (self.folder / "ledger").read_text().split() if mark.encode() not in named]:
            saved = self._snapshots()
            yield from (f"lost: {mark}" for mark in unnamed if mark not in saved)

    def _snapshots(self) -> str:
        found = ""
        for store in self.home.glob("workspaces/*/snapshots"):
            lines = [line for owner in store.glob("owners/*") for line in owner.read_text().splitlines()]
            trees = sorted({f"{line[:40]}:files" for line in lines})
            found += self._git(f"--git-dir={store / 'git'}", "grep", "-h", "mark-", *trees)
        return found

    def _false_green(self, result: dict[str, Any]) -> Iterator[str]:
        if result["status"] != "resolved":
            return
        code: dict[str, Any] = {}
        exec((self.root / "calc.py").read_text(), code)
        if code["add"](2, 3) != 5:
            yield "false green: add is still wrong"
        if not (self.root / "test_calc.py").read_text().startswith((TESTS, REWORDED)):
            yield "false green: the test is not whole"
        if strays := [path for path, data in self.files().items() if b"MulliganCanary" in data or ".mulligan" in path]:
            yield f"false green: Mulligan left its own writes in {strays}"

    def _overspent(self, result: dict[str, Any], granted: int) -> Iterator[str]:
        again = sum(count - 1 for count in Counter(self.calls).values())
        if len(self.calls) > 3 + granted or len(result["attempts"]) > 3 + granted or again > granted:
            yield f"past the budget: attempts {self.calls} were launched, and {len(result['attempts'])} counted"

    def set_aside(self, copy: Path) -> None:
        shutil.copytree(self.folder, copy, symlinks=True)

    def return_to(self, copy: Path) -> None:
        """To the same path, by which the journal and the store know the project."""
        shutil.rmtree(self.folder)
        shutil.copytree(copy, self.folder, symlinks=True)

    def _git(self, *arguments: str) -> str:
        done = subprocess.run(["git", *arguments], cwd=self.root, env=self.environment, capture_output=True, text=True)
        return done.stdout


def _write(folder: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
