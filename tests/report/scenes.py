"""Real runs by scripted agents, one for each way that a run can end. Each is made once, when it is first asked for."""

import os
from functools import cached_property
from unittest import mock

from click.testing import CliRunner

from mulligan.cli import mulligan
from tests.support.project import Project
from tests.support.scripted import BUGGY, CALC, FIX, FIXED, SKIP, TESTS, Bench, wrong
from tests.support.tools import scratch_environment

SECRET = "hunter2-from-the-environment"
DOTENV_SECRET = "swordfish-from-dotenv"
LINES_SECRET = "first-line-of-a-key\nsecond-line-of-a-key"
IGNORED = "contents-of-an-ignored-file"
MARKUP = "<img src=x onerror=alert(1)></pre><script>alert(2)</script> **bold** [link](x.md) @octocat #12 ``` | {{7*7}}"
PLAN = "## Fix add\nMake add() add.\nVerify: `python -m unittest`\n\n## Add triple\nWrite triple() and its test.\n"
TRIPLE = {
    "calc.py": FIXED + "\n\ndef triple(n):\n    return n * 3\n",
    "test_triple.py": TESTS.partition("    def test_add")[0].replace("add, double", "triple")
    + "    def test_triple(self):\n        self.assertEqual(triple(2), 6)\n",
}


class Scene:
    def __init__(self, folder, files=CALC, **variables):
        folder.mkdir()
        self.environment = scratch_environment(folder) | variables
        self.home = folder / "state"
        with self.entered():
            self.bench = Bench(Project(folder / "project").write(files).commit())

    def entered(self):
        return mock.patch.dict(os.environ, self.environment, clear=True)

    def run(self, *turns, **options):
        with self.entered():
            self.outcome = self.bench.run(*turns, **options)
        return self

    def resume(self, *flags):
        with self.entered():
            self.outcome = self.bench.resume(*flags)
        return self

    def print(self, *args):
        """In this process, to spare an interpreter's start for each format."""
        with self.entered():
            result = CliRunner().invoke(mulligan, [args[0], self.outcome.id, *args[1:]], catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout

    def report(self, form):
        return self.print("report", "--format", form)


class Scenes:
    def __init__(self, folder):
        self.folder = folder

    @cached_property
    def resolved(self):
        return Scene(self.folder / "resolved").run([SKIP, "echo All tests pass."], FIX)

    @cached_property
    def escalated(self):
        swap = {"calc.py": FIXED.replace("n * 2", "n * 3")}
        return Scene(self.folder / "escalated").run(
            SKIP, wrong("a * b"), [swap, "echo 'Hypothesis: the sign is wrong'"]
        )

    @cached_property
    def approval(self):
        change = {"calc.py": FIXED.replace("n * 2", "n * 3"), "test_calc.py": TESTS.replace("4), 8", "4), 12")}
        return Scene(self.folder / "approval").run(change)

    @cached_property
    def halted(self):
        scene = Scene(self.folder / "halted")
        return scene.run([FIX, f"rm -rf {scene.home}/workspaces/*/snapshots"])

    @cached_property
    def plan(self):
        scene = Scene(self.folder / "plan", CALC | {"plan.md": PLAN})
        scene.run(FIX, "echo 'MULLIGAN_BLOCKED: where does it go?'", TRIPLE, task="", flags=["--plan", "plan.md"])
        return scene.resume("--guidance", "put it in calc.py")

    @cached_property
    def hostile(self):
        """Markup and secrets in the task, a test's name, its message, the log, a file's name and the diff."""
        test = (
            "import os, unittest\n\nclass Odd(unittest.TestCase):\n    pass\n\n"
            f"def fail(self):\n    self.fail(os.environ['DEPLOY_TOKEN'] + {MARKUP!r})\n\n"
            "setattr(Odd, 'test_<b>bold</b>_@octocat', fail)\n"
        )
        files = CALC | {
            "test_odd.py": test,
            ".gitignore": ".env\nnotes.txt\n",
            ".env": f"DB_PASSWORD={DOTENV_SECRET}\n",
        }
        scene = Scene(self.folder / "hostile", files, DEPLOY_TOKEN=SECRET, SIGNING_KEY=LINES_SECRET)
        edits = {
            "calc.py": f"{BUGGY}# {SECRET} {DOTENV_SECRET}\n# {MARKUP}\n",
            "<i>name.txt": f"```\n# heading\n~~~\n{LINES_SECRET}\n",
            f"{SECRET}.txt": "named for a secret\n",
            "notes.txt": IGNORED,
        }
        said = f"printf '%s\\n' '````' 'Hypothesis: {MARKUP}' '\033[31m# heading' \"$DEPLOY_TOKEN\""
        flags = ["--max-attempts", "2", "--old-failures", "task"]
        return scene.run([edits, said], task=f"{MARKUP}\n\n# heading\n- item: {SECRET}", flags=flags)
