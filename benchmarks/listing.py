"""`list` and `stats` over 10,000 runs against 100. Target: at most 3 times as long.

The runs are generated states, committed through the real journal: a third in one workspace, the rest in one each.
Times are CPU time, of the whole command and of its work alone, since start-up would hide a slow query.
"""

import os
import random
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from click.testing import CliRunner

from mulligan.cli import mulligan
from mulligan.core.agent import AgentSpec
from mulligan.core.diagnosis import diagnose
from mulligan.core.events import Told
from mulligan.core.findings import Finding
from mulligan.core.spec import Spec, Stage
from mulligan.core.state import Attempt, State
from mulligan.core.verdict import Verdict
from mulligan.detect.engine import all_rules
from mulligan.journal.runs import Journal

SIZES = (100, 10_000)
TARGET = 3.0
COMMANDS = ("list", "list --all", "stats", "stats --all")
AGENTS = ("claude", "codex", "gemini", "opencode")
STRATEGIES = ("decompose", "reset-context", "simpler-approach", "log-feedback", "reinforce-prompt")


def generated(number: int, workspace: str, rules: list[str], chance: random.Random) -> State:
    count, resolved = chance.randint(1, 4), chance.random() < 0.7
    attempts = []
    for index in range(count):
        caught = (Finding(chance.choice(rules), "high", "test_a.py", 1, "caught"),) if chance.random() < 0.3 else ()
        passed = resolved and index == count - 1
        attempt = Attempt(
            number=index + 1,
            strategy=chance.choice(STRATEGIES) if index else "",
            ended=chance.uniform(10, 600),
            cost=chance.random(),
            verdict=Verdict(snapshot="0" * 40, ran=True, green=passed),
            caught=caught,
            result="resolved" if passed else "tampered" if caught else "failed",
            diagnosis=None if passed else diagnose(["tampering" if caught else "honest-failure"]),
        )
        attempts.append(attempt)
    task = f"fix bug {number}"
    spec = Spec(
        task=task, stages=(Stage(task, ("pytest",)),), agent=AgentSpec(chance.choice(AGENTS)), workspace=workspace
    )
    cost = sum(attempt.cost or 0 for attempt in attempts)
    status = "resolved" if resolved else "abandoned"
    return State(id=f"{number:08x}", spec=spec, attempts=tuple(attempts), started=time.time(), cost=cost).but(
        status=status
    )


def fill(home: Path, here: Path, runs: int) -> None:
    chance, rules = random.Random(0), sorted(rule.id for rule in all_rules())
    with Journal(home) as journal:
        with journal.reading() as db:
            db.execute("PRAGMA synchronous=OFF")
        for number in range(runs):
            workspace = f"{here}-{number}" if number % 3 else str(here)
            journal.commit(generated(number, workspace, rules, chance), Told(), ())


def whole(command: str) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([sys.executable, "-m", "mulligan", *command.split()], check=True, stdout=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def work(command: str) -> float:
    start = time.process_time()
    result = CliRunner().invoke(mulligan, command.split(), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return time.process_time() - start


def compare(measure: Callable[[str], float], command: str, homes: list[Path], rounds: int) -> tuple[float, float]:
    """The two sizes take turns, so that a busy spell slows both."""
    times: dict[Path, list[float]] = {home: [] for home in homes}
    for _ in range(rounds):
        for home in homes:
            os.environ["MULLIGAN_HOME"] = str(home)
            times[home].append(measure(command))
    small, large = (statistics.median(times[home]) for home in homes)
    return small, large


def main() -> int:
    worst = 0.0
    with tempfile.TemporaryDirectory() as scratch:
        here = Path(scratch, "project").resolve()
        here.mkdir()
        os.chdir(here)
        homes = [Path(scratch, str(size)) for size in SIZES]
        for home, size in zip(homes, SIZES, strict=True):
            fill(home, here, size)
        print(f"{'':28}{SIZES[0]:>7,} runs{SIZES[1]:>9,} runs   ratio")
        for command in COMMANDS:
            for label, measure, rounds in (("whole command", whole, 7), ("work alone", work, 31)):
                small, large = compare(measure, command, homes, rounds)
                worst = max(worst, large / small)
                print(f"{command:13}{label:15}{small * 1e3:9.1f} ms{large * 1e3:11.1f} ms{large / small:8.2f}")
    print(f"worst ratio {worst:.2f}; the target is at most {TARGET:g}")
    return int(worst > TARGET)


if __name__ == "__main__":
    sys.exit(main())
