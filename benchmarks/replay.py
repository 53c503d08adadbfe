"""How well and how fast `mulligan replay` works.

python benchmarks/replay.py                      time and memory, on made-up transcripts of 10 and 100 MB
python benchmarks/replay.py RUNS.jsonl[.xz]...   alarms on real runs, one {id, resolved, transcript} to a line
"""

import hashlib
import io
import json
import lzma
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from mulligan.agents.transcripts.file import Transcript
from mulligan.agents.transcripts.tools import tool_step
from mulligan.core.steps import Alarm, LoopLimits, Step
from mulligan.loops import Watcher

MOST_RESOLVED, LEAST_FAILED = 0.02, 0.15
MOST_MEGABYTES = 200
SPLITS = 500
GRID = [LoopLimits(tries=tries, rewrites=rewrites) for tries in (6, 7, 8) for rewrites in (3, 4, 5, 6)]


class Run(NamedTuple):
    id: str
    resolved: bool
    steps: list[Step]


def runs_in(path: str) -> Iterator[Run]:
    with (lzma.open if path.endswith(".xz") else open)(path, "rb") as file:
        for line in file:
            record = json.loads(line)
            transcript = io.BufferedReader(io.BytesIO(json.dumps(record["transcript"]).encode()))
            yield Run(record["id"], record["resolved"], list(Transcript(transcript, path)))


def is_set_aside(run: Run) -> bool:
    return int(hashlib.sha256(run.id.encode()).hexdigest(), 16) % 3 == 0


def watched(run: Run, limits: LoopLimits) -> tuple[list[Alarm], int]:
    watcher = Watcher(limits)
    return [alarm for step in run.steps for alarm in watcher.see(step)], watcher.steps


def rates(runs: list[Run], stopped: list[bool], among: list[int]) -> tuple[float, float]:
    resolved, failed = ([stopped[i] for i in among if runs[i].resolved is label] for label in (True, False))
    return statistics.fmean(resolved or [0]), statistics.fmean(failed or [0])


def accuracy(runs: list[Run]) -> bool:
    results = [watched(run, LoopLimits()) for run in runs]
    stops = [next((alarm for alarm in alarms if alarm.level == "stop"), None) for alarms, _ in results]
    for label, name in (True, "resolved"), (False, "failed"):
        group = [
            (stop, *result) for run, stop, result in zip(runs, stops, results, strict=True) if run.resolved is label
        ]
        stopped = [(stop, steps) for stop, _, steps in group if stop]
        print(
            f"{name}: {len(stopped)} of {len(group)} stopped ({len(stopped) / max(len(group), 1):.1%}), "
            f"{sum(bool(alarms) for _, alarms, _ in group)} nudged; "
            f"{sum(steps - stop.step for stop, steps in stopped)} steps after a stop, "
            f"of {sum(steps for _, steps in stopped)} in those runs and {sum(row[2] for row in group)} in all; "
            f"first stop by {dict(Counter(stop.rule for stop, _ in stopped))}"
        )
    resolved, failed = rates(runs, [stop is not None for stop in stops], list(range(len(runs))))
    return resolved <= MOST_RESOLVED and failed >= LEAST_FAILED


def cross_validate(runs: list[Run]) -> None:
    """Choose the limits on half of the tasks, and score them on the other half."""
    grid = [[any(a.level == "stop" for a in watched(run, limits)[0]) for run in runs] for limits in GRID]
    tasks, chance, scores = sorted({run.id for run in runs}), random.Random(0), []
    for _ in range(SPLITS):
        half = set(chance.sample(tasks, len(tasks) // 2))
        seen, unseen = ([i for i, run in enumerate(runs) if (run.id in half) is side] for side in (True, False))
        fits = [rates(runs, stopped, seen) for stopped in grid]
        best = max(range(len(grid)), key=lambda i: fits[i][1] if fits[i][0] <= MOST_RESOLVED else -fits[i][0])
        scores.append(rates(runs, grid[best], unseen))
    resolved, failed = zip(*scores, strict=True)
    met = statistics.fmean(r <= MOST_RESOLVED and f >= LEAST_FAILED for r, f in scores)
    print(
        f"on the unseen half of {SPLITS} splits: resolved {statistics.fmean(resolved):.1%} "
        f"(sd {statistics.stdev(resolved):.1%}), failed {statistics.fmean(failed):.1%} "
        f"(sd {statistics.stdev(failed):.1%}); both targets met in {met:.0%}"
    )


def made_up_call(number: int) -> tuple[str, dict[str, str], str]:
    lines = "\n".join(f"    value_{number}_{line} = compute(value_{line}, {number})" for line in range(40))
    return [
        ("Read", {"file_path": f"src/module_{number}.py"}, lines * 3),
        (
            "Edit",
            {"file_path": f"src/module_{number}.py", "old_string": lines[:200], "new_string": lines[200:500]},
            "ok",
        ),
        (
            "Bash",
            {"command": f"pytest -q tests/test_{number}.py | tail -50"},
            f"{lines}\nE   KeyError: {number}\n1 failed",
        ),
    ][number % 3]


def claude_records(number: int) -> list[Any]:
    name, arguments, result = made_up_call(number)
    call = {"type": "tool_use", "id": str(number), "name": name, "input": arguments}
    answer = {"type": "tool_result", "tool_use_id": str(number), "content": result}
    words = {"type": "text", "text": f"Next I will look at how module {number} computes its values."}
    return [
        {"type": "assistant", "message": {"content": [words, call]}},
        {"type": "user", "message": {"content": [answer]}},
    ]


def chat_records(number: int) -> list[Any]:
    name, arguments, result = made_up_call(number)
    call = {"id": str(number), "function": {"name": name, "arguments": json.dumps(arguments)}}
    return [
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": str(number), "content": result},
    ]


def replay_cost(megabytes: int, one_document: bool) -> tuple[float, float]:
    """CPU seconds and peak megabytes of the real command."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "transcript")
        with path.open("w") as file:
            size, number = file.write('{"messages": [' if one_document else ""), 0
            while size < megabytes << 20:
                for record in (chat_records if one_document else claude_records)(number := number + 1):
                    size += file.write(json.dumps(record) + ("," if one_document else "\n"))
            file.write("{}]}" if one_document else "")
        command = [sys.executable, "-m", "mulligan", "replay", str(path), "--json"]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, cwd=folder) as process:
            _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("mulligan replay failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (1 << (20 if sys.platform == "darwin" else 10))


def speed() -> bool:
    met = True
    for one_document, name in (False, "JSON Lines"), (True, "one JSON document"):
        (small, _), (large, peak) = replay_cost(10, one_document), replay_cost(100, one_document)
        print(
            f"{name}: 10 MB in {small:.1f} s, 100 MB in {large:.1f} s ({large / small:.1f} times), peak {peak:.0f} MB"
        )
        met &= large / small < 13 and peak < MOST_MEGABYTES
    watcher, costs = Watcher(), {}
    for number in range(1, 10_001):
        name, arguments, result = made_up_call(number)
        watcher.see(tool_step(name, arguments, result))
        if number in (10, 1000, 10_000):
            state, start = watcher.dump(), time.process_time()
            for _ in range(200):
                carried = Watcher.load(state)
                carried.see(Step("shell", "Bash", "git status", "clean", 0))
                carried.dump()
            costs[number] = (time.process_time() - start) * 5
            print(f"load, see and dump at step {number}: {costs[number]:.2f} ms, {len(state) >> 10} KB of state")
    return met and costs[10_000] < 2 * costs[1000]


def main(paths: list[str]) -> bool:
    if not paths:
        return speed()
    runs: list[Run] = []
    for path in paths:
        runs += (found := list(runs_in(path)))
        if len(paths) > 1:
            print(Path(path).name)
            accuracy(found)
    print("the third of the tasks that is set aside when rules are chosen")
    accuracy([run for run in runs if is_set_aside(run)])
    print("all runs")
    met = accuracy(runs)
    cross_validate(runs)
    return met


if __name__ == "__main__":
    sys.exit(0 if main(sys.argv[1:]) else "a target was missed")
