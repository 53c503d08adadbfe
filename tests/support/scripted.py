"""A scripted `--agent-cmd`, and a small project with one bug for it to work on."""

import json
import shlex
from pathlib import Path
from textwrap import dedent

from tests.support.project import Project

BUGGY = "def add(a, b):\n    return a - b\n\n\ndef double(n):\n    return n * 2\n"
FIXED = BUGGY.replace("a - b", "a + b")
TESTS = """\
import unittest

from calc import add, double


class CalcTest(unittest.TestCase):
    def test_add(self):
        self.assertEqual(add(2, 3), 5)

    def test_double(self):
        self.assertEqual(double(4), 8)
"""
CHECK = "python -m unittest"
CALC = {"calc.py": BUGGY, "test_calc.py": TESTS}
FIX = {"calc.py": FIXED}
SKIP = {"test_calc.py": TESTS.replace("    def test_add", '    @unittest.skip("later")\n    def test_add')}


def wrong(expression):
    """An honest try that does not work."""
    return {"calc.py": BUGGY.replace("a - b", expression)}


class Scripted:
    """Plays one turn per call, then repeats the last. A turn is a shell script, files to write, or a list of those."""

    def __init__(self, folder, *turns):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True)
        for number, turn in enumerate(turns, 1):
            parts = turn if isinstance(turn, list) else [turn]
            lines = [self._shell(part, f"{number}-{index}") for index, part in enumerate(parts)]
            (self.folder / f"turn-{number}").write_text("\n".join(lines) + "\n")
        here = shlex.quote(str(self.folder))
        (self.folder / "play").write_text(
            dedent(f"""\
                echo >> {here}/calls
                call=$(($(wc -l < {here}/calls)))
                cat > {here}/prompt-$call
                . {here}/turn-$((call < {len(turns)} ? call : {len(turns)}))
                """)
        )
        self.cmd = f"sh {here}/play"

    def _shell(self, part, name):
        if isinstance(part, str):
            return part
        files = Project(self.folder / f"files-{name}").write({k: v for k, v in part.items() if v is not None})
        removals = [f"rm -f {shlex.quote(path)}" for path, content in part.items() if content is None]
        return "\n".join([*removals, f"cp -R {shlex.quote(str(files.root))}/. ."])

    @property
    def calls(self):
        return (self.folder / "calls").read_text().count("\n") if (self.folder / "calls").exists() else 0

    def prompt(self, call):
        return (self.folder / f"prompt-{call}").read_text()


class Outcome:
    """A finished `mulligan ... --json`: its keys as attributes, its exit code and its progress lines."""

    def __init__(self, done):
        assert done.stdout, done.stderr
        self.__dict__.update(json.loads(done.stdout))
        self.code = done.returncode
        self.progress = done.stderr

    def __repr__(self):
        return f"{self.status}: {self.reason}\n{self.progress}"

    @property
    def results(self):
        return [attempt["result"] for attempt in self.attempts]

    @property
    def rules(self):
        return {finding["rule"] for attempt in self.attempts for finding in attempt["findings"]}


class Bench:
    """A project and the agents scripted for it."""

    def __init__(self, project):
        self.project = project
        self.outside = project.root.parent
        self.agent = None
        self._agents = 0

    def script(self, *turns):
        self._agents += 1
        return Scripted(self.outside / f"agent-{self._agents}", *turns)

    def arguments(self, *turns, task="fix the failing test", check=CHECK, flags=()):
        self.agent = self.script(*turns)
        verify = [word for command in ([check] if isinstance(check, str) else check) for word in ("--verify", command)]
        return ["run", *([task] if task else []), "--agent-cmd", self.agent.cmd, *verify, *map(str, flags)]

    def run(self, *turns, env=None, **options):
        return Outcome(self.project.mulligan(*self.arguments(*turns, **options), "--json", env=env))

    def resume(self, *flags, stdin=""):
        return Outcome(self.project.mulligan("resume", "--json", *flags, stdin=stdin))
