"""Kills real runs with SIGKILL at seeded moments, resumes them, and audits the three promises after each run.

python -m benchmarks.kill_campaign [--kills 500] [--seed 1] [--signal KILL]

Each `mulligan run` and `mulligan resume` is the real command in a process of its own, forked so that the imports are
paid for once. Python's audit events (every open, rename, new process and so on) are the clock that says when it dies.
"""

import argparse
import importlib
import json
import os
import pkgutil
import random
import signal
import sqlite3
import sys
import tempfile
import time
import traceback
import zlib
from collections import Counter
from collections.abc import Callable
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, NoReturn, Protocol

import mulligan.cli._runs
from benchmarks.ordeal import Ordeal

KILLS_PER_RUN = 12
AIMS = {"anywhere": 10, "restore": 3, "command": 5, "resume": 3}  # with their weights


class Scene(Protocol):
    folder: Path
    root: Path
    home: Path

    @property
    def environment(self) -> dict[str, str]: ...


class Kill(NamedTuple):
    aim: str
    steps: int  # of the run that pass first, so that the kills spread over all of it
    events: int  # then this many of the audit events that the aim is about
    delay: float  # after which a kill aimed at a command lands


def draw(chance: random.Random) -> Kill:
    aim = chance.choices(list(AIMS), list(AIMS.values()))[0]
    most = {"anywhere": 150, "restore": 6, "command": 2, "resume": 600}[aim]
    return Kill(aim, 0 if aim == "resume" else chance.randint(1, 3), chance.randint(1, most), chance.uniform(0, 0.1))


def on_stack(function: str, file: str, within: int | None = None) -> bool:
    frames = (frame.f_code for frame, _ in islice(traceback.walk_stack(sys._getframe(1)), within))
    return any(code.co_name == function and code.co_filename.endswith(file) for code in frames)


def _arm(kill: Kill, number: int, log: int) -> None:
    """In the child. The signal is a real one, and nothing in Mulligan knows that it is coming."""
    steps, left = kill.steps, kill.events

    def die(*_: object) -> None:
        places = {"in a restore": ("restore", "restore.py"), "in resume's recovery": ("wake", "control.py")}
        places |= {"in a command": ("run", "process/run.py"), "in a snapshot": ("take", "store.py")}
        os.write(log, "".join(f"{place}\n" for place, where in places.items() if on_stack(*where)).encode() + b"sent\n")
        os.kill(os.getpid(), number)

    def count(event: str, arguments: tuple[Any, ...]) -> None:
        nonlocal steps, left
        steps -= event == "os.mkdir" and on_stack("perform", "driver.py", within=3)  # each step begins with one
        if steps > 0 or left <= 0 or event.startswith(("sys.", "object.")):
            return
        if kill.aim == "restore":  # only the writer of the workspace names files relative to a folder
            left -= event in ("os.rename", "os.remove") and arguments[-1] != -1 and on_stack("restore", "restore.py")
        elif kill.aim == "command":
            left -= event == "subprocess.Popen" and on_stack("perform", "driver.py")
        else:
            left -= 1
        if left == 0 and kill.aim == "command":
            signal.signal(signal.SIGALRM, die)
            signal.setitimer(signal.ITIMER_REAL, kill.delay + 1e-6)
        elif left == 0:
            die()

    sys.addaudithook(count)


def _child(
    ordeal: Scene, arguments: list[str], kill: Kill | None, number: int, prepare: Callable[[], None]
) -> NoReturn:
    code: object = 1
    try:
        environment = ordeal.environment
        os.environ.clear()
        os.environ.update(environment)
        tempfile.tempdir = str(ordeal.folder)  # what a kill leaves there goes with the rest
        os.chdir(ordeal.root)
        for stream, name in ((1, "stdout"), (2, "stderr"), (9, "where")):
            os.dup2(os.open(ordeal.folder / name, os.O_WRONLY | os.O_CREAT | os.O_TRUNC), stream)
        signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell ignores it for a job in the background
        sys.argv = ["mulligan", *arguments]
        prepare()
        if kill:
            _arm(kill, number, 9)
        mulligan.cli.main()
    except SystemExit as ended:
        code = ended.code
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(code if isinstance(code, int) else 0)


def launch(
    ordeal: Scene, arguments: list[str], kill: Kill | None, number: int, prepare: Callable[[], None] = lambda: None
) -> int:
    """`prepare` is called in the new process."""
    sys.stdout.flush()
    if (pid := os.fork()) == 0:
        _child(ordeal, arguments, kill, number, prepare)
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


def stored_blobs(ordeal: Scene) -> dict[str, Any]:
    """The journal's blobs, read from a copy so that looking does not tidy up after the kill."""
    with tempfile.TemporaryDirectory() as scratch, suppress(sqlite3.Error):
        for file in ordeal.home.glob("journal.db*"):
            Path(scratch, file.name).write_bytes(file.read_bytes())
        with closing(sqlite3.connect(f"{scratch}/journal.db")) as db:
            rows = db.execute("SELECT key, data FROM blobs WHERE key IN ('state', 'borrowed')")
            return {key: json.loads(zlib.decompress(data)) for key, data in rows}
    return {}


def outlive(ordeal: Scene) -> None:
    """A person does not edit within the milliseconds that a killed run's commands take to end."""
    deadline = time.monotonic() + 20
    while any(ordeal.home.glob("runs/*/processes/*.pid")) and time.monotonic() < deadline:
        time.sleep(0.02)


def one_run(ordeal: Ordeal, chance: random.Random, kills: int, number: int, tally: Counter[str]) -> list[str]:
    """Returns what went wrong."""
    arguments, problems = ordeal.arguments, []
    while True:
        code = launch(ordeal, arguments, draw(chance) if kills else None, number)
        said, where = ((ordeal.folder / name).read_text() for name in ("stderr", "where"))
        if "Traceback" in said or "internal error" in said or "a bug in Mulligan" in said:
            problems.append(f"crashed: {said[-1500:]}")
        if code not in (-number, 130):
            break
        kills -= 1
        stored = stored_blobs(ordeal)
        agenda = stored["state"][1].get("agenda") if "state" in stored else None
        tally.update(["kills", f"at step {agenda[0]['type'] if agenda else 'none'}", *where.splitlines()[:-1]])
        tally["with files laid over or lent"] += bool(stored.get("borrowed"))
        tally["of a resume"] += arguments[0] == "resume"
        if "state" in stored:
            arguments = ["resume", "--json"]
        if agenda and agenda[0]["type"] != "Finish" and chance.random() < 0.3:
            outlive(ordeal)
            ordeal.edit_as_a_person(chance.choice(["calc.py", "test_calc.py", "draft.txt", f"mine-{kills}.txt"]))
            tally["followed by a person's edit"] += 1
    if code not in (0, 3):
        return [*problems, f"ended with {code}: {said[-1500:]}"]
    result = json.loads((ordeal.folder / "stdout").read_text())
    tally.update(["runs", f"runs {result['status']}"])
    return [*problems, *ordeal.broken_promises(result)]


def import_ahead() -> None:
    for package in ("detect", "evidence.runners", "loops", "runs", "workspace"):
        place = Path(mulligan.__file__).parent.joinpath(*package.split("."))
        for module in pkgutil.walk_packages([str(place)], f"mulligan.{package}."):
            importlib.import_module(module.name)


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=500)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--signal", choices=["KILL", "TERM", "INT"], default="KILL")
    options = parser.parse_args()
    import_ahead()
    tally: Counter[str] = Counter()
    problems, runs = 0, 0
    while tally["kills"] < options.kills:
        chance, runs = random.Random(f"{options.seed} {runs}"), runs + 1
        with tempfile.TemporaryDirectory(prefix="mulligan-kills-") as folder:
            ordeal = Ordeal(Path(folder), fixes=runs % 3 != 0, rate_limited=runs % 8 == 0)
            kills = min(KILLS_PER_RUN, options.kills - tally["kills"])
            if found := one_run(ordeal, chance, kills, signal.Signals[f"SIG{options.signal}"], tally):
                ordeal.set_aside(kept := Path(f"{folder}-kept"))
                print(f"run {runs}, kept in {kept}:", *found, sep="\n  ")
                problems += len(found)
    for name, count in sorted(tally.items()):
        print(f"{count:5} {name}")
    print(f"{problems:5} broken promises")
    return problems == 0


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
