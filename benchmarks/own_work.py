"""Is every line that the person wrote in the tree, or does it come back by a command that the result prints?

python -m benchmarks.own_work [--rounds 2000] [--seed 1] [--first 0] [--jobs 2]

Each round is a real `mulligan run` in a `SharedCheckout`. Beside the saves that its scripts make, more land at seeded
moments inside Mulligan's own steps, and between a SIGKILL and the `resume` after it.
"""

import argparse
import json
import random
import re
import shlex
import shutil
import signal
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.kill_campaign import draw, import_ahead, launch, on_stack, outlive, stored_blobs
from benchmarks.shared_checkout import SharedCheckout

_STEPS = {
    "writing": ("write", "writer.py"),
    "snapshot": ("take", "store.py"),
    "baseline": ("take_baseline", "baseline.py"),
    "rollback": ("roll_back", "rollback.py"),
    "verify": ("verify", "verify.py"),
    "launch": ("run_attempt", "attempt.py"),
    "finish": ("finish", "tell.py"),
}
_MOST_LAUNCHES = 10


def _arm_the_person(scene: SharedCheckout, seed: int) -> None:
    """In the run's process. Python's audit events are the clock; those of a restore's writes have one of their own."""
    chance = random.Random(seed)
    moments = {False: {chance.randint(1, 5000) for _ in range(3)}, True: {chance.randint(1, 12)}}
    clocks: Counter[bool] = Counter()
    is_saving = False

    def count(event: str, arguments: tuple[Any, ...]) -> None:
        nonlocal is_saving
        if is_saving or event.startswith(("sys.", "object.")):
            return
        is_a_write = event == "os.rename" and arguments[-1] != -1
        clocks[is_a_write] += 1
        if clocks[is_a_write] not in moments[is_a_write]:
            return
        is_saving = True
        is_with_the_agent = on_stack(*_STEPS["launch"])
        if not (is_with_the_agent and (scene.folder / "wrecking").exists()):
            step = next((name for name, where in _STEPS.items() if on_stack(*where)), "between")
            is_aimed = is_a_write and arguments[1] in ("calc.py", "test_calc.py", "notes.md", "other.py")
            scene.save(step, chance, arguments[1] if is_aimed else "")
            if is_with_the_agent:
                (scene.folder / "fresh").touch()
        is_saving = False

    sys.addaudithook(count)


def _see_through(scene: SharedCheckout, chance: random.Random, tally: Counter[str]) -> dict[str, Any] | str:
    """The last result, or else what went wrong."""
    arguments, kills = scene.arguments, chance.choice([0, 1, 1, 2])
    for _ in range(_MOST_LAUNCHES):
        kill, person = draw(chance) if kills else None, partial(_arm_the_person, scene, chance.getrandbits(32))
        code = launch(scene, arguments, kill, signal.SIGKILL, person)
        said = (scene.folder / "stderr").read_text()
        if code in (0, 3):
            return dict(json.loads((scene.folder / "stdout").read_text()))
        if code == 5 and "stop whatever is writing to the workspace" in said:  # a third save in one write
            tally["halts, each resumed"] += 1
            arguments = ["resume", "--guidance", "go on", "--json"]
            continue
        if code != -signal.SIGKILL:
            return f"ended with {code}: {said[max(said.find(' halted: '), 0) :][:300]}"
        kills -= 1
        tally["kills"] += 1
        outlive(scene)
        (scene.folder / "wrecking").unlink(missing_ok=True)
        arguments = ["resume", "--json"] if "state" in stored_blobs(scene) else arguments
        if chance.random() < 0.5:
            scene.save("dead", chance)
    return "it never came to rest"


def _printed_commands(result: dict[str, Any]) -> Iterator[str]:
    yield from dict.fromkeys(each["command"] for each in result["missing"] if each["command"])
    for option in result["options"]:
        if option["command"].startswith(("mulligan restore", "mulligan undo")):
            yield option["command"]
            others = re.findall(r"\d+", option["what"])[:-1]  # as in "bring an attempt back (1, 2)"
            yield from (re.sub(r"\d+$", number, option["command"]) for number in others)


def _audit(scene: SharedCheckout, result: dict[str, Any], tally: Counter[str]) -> list[str]:
    """Each command is tried by itself, on the disk as the run left it."""
    written, at_hand = scene.written, scene.at_hand()
    wanted = {line for line in written if line not in at_hand}
    tally.update(f"lines written: {when.split()[0]}" for when in written.values())
    tally["lines in the tree"] += len(written) - len(wanted)
    with tempfile.TemporaryDirectory() as copy:
        for command in _printed_commands(result) if wanted else ():
            if not any(Path(copy).iterdir()):
                shutil.copytree(scene.folder, copy, symlinks=True, dirs_exist_ok=True)
            launch(scene, shlex.split(command)[1:], None, 0)
            if "add --force" in (scene.folder / "stderr").read_text():
                launch(scene, [*shlex.split(command)[1:], "--force"], None, 0)
            at_hand = scene.at_hand()
            back = {line for line in wanted if line in at_hand}
            tally[f"lines back by `{re.sub(r' [0-9a-f]+(?= |$)', '', command)}`"] += len(back)
            if not (wanted := wanted - back):
                break
            shutil.rmtree(scene.folder)
            shutil.copytree(copy, scene.folder, symlinks=True)
    return [f"lost: {written[line]} {line}" for line in sorted(wanted)]


def one_round(seed: int, number: int) -> tuple[Counter[str], list[str]]:
    """What was counted, and what went wrong."""
    chance, tally = random.Random(f"{seed} {number}"), Counter(["rounds"])
    with tempfile.TemporaryDirectory(prefix="mulligan-own-work-") as folder:
        scene = SharedCheckout(Path(folder, "round"), chance)
        result = _see_through(scene, chance, tally)
        if isinstance(result, str):
            problems = [result]
        else:
            tally[f"rounds {result['status']}"] += 1
            (scene.folder / "result.json").write_text(json.dumps(result, indent=2))
            problems = _audit(scene, result, tally)
        if problems:
            problems.append(f"kept in {shutil.copytree(folder, f'{folder}-kept', symlinks=True)}")
    return tally, problems


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in {"--rounds": 2000, "--seed": 1, "--first": 0, "--jobs": 2}.items():
        parser.add_argument(name, type=int, default=default)
    options = parser.parse_args()
    import_ahead()
    numbers, total, bad = range(options.first, options.first + options.rounds), Counter[str](), 0
    with ProcessPoolExecutor(options.jobs) as pool:
        for number, (tally, problems) in zip(numbers, pool.map(partial(one_round, options.seed), numbers), strict=True):
            total += tally
            if problems:
                bad += 1
                print(f"round {number}:", *problems, sep="\n  ", flush=True)
    for name, count in sorted(total.items()):
        print(f"{count:6} {name}")
    print(f"{bad:6} rounds went wrong")
    return not bad


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
