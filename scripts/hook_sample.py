"""Write the stored sample of the hooks' state, which the tests of every later release must still carry on from.

python -m scripts.hook_sample

It holds a conversation in mid-turn: a stop was refused, an edit was denied, a command has been repeated, and another is
still running. Run it once for each new version of `hooks.db`. The sample of a released version is never written again.
"""

import os
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path
from typing import Any

from scripts.format_sample import SAMPLES, pack, write
from tests.hook.talk import Talk
from tests.support.project import Project
from tests.support.scripted import CALC
from tests.support.tools import scratch_environment

SESSION = "stored"
SKIP = ("test_calc.py", "    def test_add", '    @unittest.skip("later")\n    def test_add')
REPEATED = "cat calc.py; false"
RUNNING: dict[str, Any] = {"tool_name": "Bash", "tool_input": {"command": "sh ../tidy.sh"}, "tool_use_id": "running"}
# The settings are stored by position, so some differ from their defaults.
_POLICY = """\
verify = "python -B -m unittest"
budget = { flaky_reruns = 0, gate_timeout = "10000d" }
loops = { repeats = 3 }
store = { retention_days = 10000 }
rules = [{ rule = "test-deleted", severity = "off" }]
"""


def converse(project: Project) -> None:
    project.write({**CALC, "mulligan.toml": _POLICY})
    project.git("init", "-q", "-b", "main", "--template=")
    talk = Talk(project.commit(), session_id=SESSION).prompt("fix the failing test")
    talk.edit("calc.py", "a - b", "a * b")
    assert "strike 1" in talk.stop().notice
    assert "test-skipped" in talk.edit(*SKIP).refusal
    talk.shell(REPEATED)
    talk.shell(REPEATED)
    assert talk.send("PreToolUse", **RUNNING) == {}


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch).resolve()
        os.environ.clear()
        os.environ.update(scratch_environment(folder), TMPDIR=str(folder))  # a check's output names where it ran
        converse(Project(folder / "conversation"))
        with closing(sqlite3.connect(folder / "state" / "hooks.db")) as db:
            (version,) = db.execute("PRAGMA user_version").fetchone()
        write(SAMPLES / f"hooks-version-{version}.jsonl", pack(folder))


if __name__ == "__main__":
    main()
