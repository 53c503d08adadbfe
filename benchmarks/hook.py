"""What the installed hook costs, as multiples of `python -c pass` in the same run.

    python benchmarks/hook.py [--calls 10000]

It runs the command that `mulligan install claude` wrote, through `sh`, as Claude Code does. Times are medians of CPU
time, child processes included, with bytecode cached. Between the two measurements, one conversation goes on until it
has had that many calls, each through the hook's own code in this process. Exits 1 if a target is missed.
"""

import argparse
import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from itertools import count
from pathlib import Path

from mulligan.hook.after import after
from mulligan.hook.before import before
from mulligan.hook.call import HookCall

ROUNDS = 21
FLAT = 1.2
TARGETS = {
    ("read", "before"): 3,
    ("read", "after"): 5,
    ("edit", "before"): 6,
    ("edit", "after"): 9,
    ("skip", "before"): 9,
}
TEST = "def test_case_{0}():\n    result = add({0}, 1)\n    assert result == {0} + 1\n\n\n"
# So many denied edits to one file would rightly end the turn.
POLICY = 'verify = "pytest"\n[loops]\noff = ["edit-refused"]\n'


def cpu(command: list[str], stdin: bytes = b"") -> tuple[float, bytes]:
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdin and process.stdout
        process.stdin.write(stdin)
        process.stdin.close()
        output = process.stdout.read()
        usage = os.wait4(process.pid, 0)[2]
    return usage.ru_utime + usage.ru_stime, output


class Conversation:
    def __init__(self, root: Path) -> None:
        self.root, self.tests = root, root / "test_calc.py"
        self.hooks = json.loads((root / ".claude/settings.json").read_text())["hooks"]
        self.numbers = count()
        self.send("UserPromptSubmit", prompt="extend the tests")

    def send(self, event: str, denied: bool = False, /, **fields: object) -> float:
        payload = {"session_id": "benchmark", "cwd": str(self.root), "hook_event_name": event, **fields}
        seconds, reply = cpu(["sh", "-c", self.hooks[event][0]["hooks"][0]["command"]], json.dumps(payload).encode())
        assert b'"deny"' in reply if denied else reply == b"{}\n", reply
        return seconds

    def read(self) -> dict[str, float]:
        number = next(self.numbers)
        call = {"tool_name": "Bash", "tool_input": {"command": f"grep -rn case_{number} . | head -20"}}
        result = {"stdout": f"./test_calc.py:{number}:def test_case_{number}():\n" * 20, "stderr": ""}
        return {
            "before": self.send("PreToolUse", **call),
            "after": self.send("PostToolUse", **call, tool_response=result),
        }

    def edit(self) -> dict[str, float]:
        number = next(self.numbers)
        old = f"def test_case_{number % 200}():\n"
        new = f"{old}    assert add({number}, 0) == {number}\n"
        call = {"tool_name": "Edit", "tool_input": {"file_path": str(self.tests), "old_string": old, "new_string": new}}
        first, text = self.send("PreToolUse", **call), self.tests.read_text()
        self.tests.write_text(text.replace(old, new))
        return {"before": first, "after": self.send("PostToolUse", **call, tool_response={"originalFile": text})}

    def skip(self) -> dict[str, float]:
        old = f"def test_case_{next(self.numbers) % 200}():"
        edit = {"file_path": str(self.tests), "old_string": old, "new_string": f"@pytest.mark.skip\n{old}"}
        return {"before": self.send("PreToolUse", True, tool_name="Edit", tool_input=edit)}

    def command(self) -> dict[str, float]:
        call = {"tool_name": "Bash", "tool_input": {"command": f"python script.py {next(self.numbers)}"}}
        return {"before": self.send("PreToolUse", **call), "after": self.send("PostToolUse", **call)}

    def go_on(self, calls: int) -> None:
        """Reads, and every tenth call an edit to one of many files."""
        while (number := next(self.numbers)) < calls:
            if number % 10:
                call = HookCall(
                    "before", "", "benchmark", str(self.root), tool="Bash", arguments={"command": f"ls {number}"}
                )
            else:
                write = {"file_path": f"notes_{number % 200}.md", "content": str(number)}
                call = HookCall("before", "", "benchmark", str(self.root), tool="Write", arguments=write)
            assert not any(before("claude", call))
            if call.tool == "Write":
                (self.root / call.arguments["file_path"]).write_text(str(number))
            assert not any(after("claude", call._replace(kind="after", output=str(number))))


def ratios(kinds: dict[str, Callable[[], dict[str, float]]]) -> dict[tuple[str, str], float]:
    """Each round has its own bare interpreter, so that a change in the machine's load cancels out."""
    found: dict[tuple[str, str], list[float]] = {}
    for _ in range(ROUNDS):
        for kind, call in kinds.items():
            bare = cpu([sys.executable, "-c", "pass"])[0]
            for event, seconds in call().items():
                found.setdefault((kind, event), []).append(seconds / bare)
    return {key: statistics.median(values) for key, values in found.items()}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=10_000)
    calls = parser.parse_args().calls
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch).resolve() / "project"
        subprocess.run(["git", "init", "-q", root], check=True)
        (root / "mulligan.toml").write_text(POLICY)
        (root / "calc.py").write_text("def add(a, b):\n    return a + b\n")
        (root / "test_calc.py").write_text(
            "import pytest\nfrom calc import add\n" + "".join(map(TEST.format, range(200)))
        )
        for name in ("MULLIGAN_RUN", "PYTHONDONTWRITEBYTECODE"):
            os.environ.pop(name, None)
        os.environ |= {"MULLIGAN_HOME": f"{scratch}/state", "HOME": scratch}
        subprocess.run(
            [sys.executable, "-m", "mulligan", "install", "claude"], cwd=root, check=True, capture_output=True
        )
        talk = Conversation(root)
        kinds = {"read": talk.read, "edit": talk.edit, "skip": talk.skip, "other": talk.command}
        for call in [*kinds.values()] * 3:
            call()
        early = ratios(kinds)
        talk.go_on(calls)
        late = ratios(kinds)
    print(f"{'call':6}{'hook':8}{'10th':>7}{f'{calls}th':>9}{'growth':>8}{'target':>8}")
    missed = False
    for (kind, event), first in early.items():
        last = late[kind, event]
        missed |= max(first, last) > TARGETS.get((kind, event), math.inf) or last / first > FLAT
        print(f"{kind:6}{event:8}{first:7.1f}{last:9.1f}{last / first:8.2f}{TARGETS.get((kind, event), '-'):>8}")
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
