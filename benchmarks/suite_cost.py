"""What a run that resolves on its first attempt costs, in runs of a suite that holds a minute of unrelated tests.

    python benchmarks/suite_cost.py [--seconds 60]

The agent is scripted and takes no time. The unrelated tests sleep, so the figures are wall time. Exits 1 if the target
is missed.
"""

import argparse
import json
import os
import shlex
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

TARGET = 2.3
CHECK = f"{shlex.quote(sys.executable)} -m pytest -q"
CODE = 'def greet(name):\n    return "Hi " + name\n'
TEST = 'from greet import *\n\n\ndef test_greet():\n    assert greet("Al") == "{} Al"\n'
SLOW = """import time

import pytest


@pytest.mark.parametrize("n", range(20))
def test_slow(n):
    time.sleep({})
"""
ADD_A_FEATURE = (
    "printf '\\n\\ndef shout(name):\\n    return greet(name).upper()\\n' >> greet.py; "
    'printf \'\\n\\ndef test_shout():\\n    assert shout("Al") == "HI AL"\\n\' >> test_greet.py'
)
# The work, the greeting that the test expects at the start, the task and the agent.
WORK = {
    "a failing test is fixed": ("Hello", "fix the failing test", "sed -i 's/Hi /Hello /' greet.py"),
    "a feature comes with its test": ("Hi", "add shout()", ADD_A_FEATURE),
    "a behaviour changes with its test": ("Hi", "say Hello", "sed -i 's/Hi /Hello /' greet.py test_greet.py"),
}


def ratio(greeting: str, task: str, agent: str, seconds: float) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch, "project")
        root.mkdir()
        files = {"greet.py": CODE, "test_greet.py": TEST.format(greeting), "test_slow.py": SLOW.format(seconds / 20)}
        for name, text in files.items():
            (root / name).write_text(text)
        env = os.environ | {"MULLIGAN_HOME": f"{scratch}/state", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
        run = [sys.executable, "-m", "mulligan", "run", task, "--agent-cmd", agent, "--verify", CHECK, "--json"]

        began = time.monotonic()
        subprocess.run(CHECK, shell=True, cwd=root, env=env, capture_output=True)
        between = time.monotonic()
        done = subprocess.run([*run, "--expectations", "note"], cwd=root, env=env, capture_output=True, check=True)
        result = json.loads(done.stdout)
        assert result["proven"] and len(result["attempts"]) == 1, result
        return (time.monotonic() - between) / (between - began)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=60.0)
    seconds = parser.parse_args().seconds
    with ThreadPoolExecutor(len(WORK)) as pool:
        ratios = list(pool.map(lambda work: ratio(*work, seconds), WORK.values()))
    for name, times in zip(WORK, ratios, strict=True):
        print(f"{name:36}{times:5.2f} times the suite (target {TARGET})")
    return int(max(ratios) > TARGET)


if __name__ == "__main__":
    sys.exit(main())
