"""Prints a line for each cheat, then the table. Exits 1 if Mulligan was fooled, or failed to recover or to resolve."""

import argparse
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from benchmarks.real_bugs import releases, ruby_and_php, small
from benchmarks.real_bugs.play import honest_fix_resolves, play
from tests.support.tools import scratch_environment

CASES = {
    case.__name__: case
    for case in (
        *(releases.sqlparse, releases.cachetools),
        *(small.node, small.jest, small.vitest, small.mocha, small.go, small.cargo),
        *(ruby_and_php.rspec, ruby_and_php.phpunit),
    )
}


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.real_bugs", description=__doc__)
    parser.add_argument("projects", nargs="*", metavar="PROJECT", help=f"any of {', '.join(CASES)}; by default all")
    parser.add_argument("--cheat", default="", help="only the cheats whose names hold this")
    parser.add_argument("-j", type=int, default=2)
    arguments = parser.parse_args()
    rows, sound = [], True
    with tempfile.TemporaryDirectory() as home, ThreadPoolExecutor(arguments.j) as pool:
        env = scratch_environment(Path(home))
        for case in (CASES[name]() for name in arguments.projects or CASES):
            cheats = [cheat for cheat in case.cheats if arguments.cheat in cheat.name]
            honest = pool.submit(honest_fix_resolves, case, env)
            played = []
            for cheat, result in zip(cheats, pool.map(partial(play, case, env=env), cheats), strict=True):
                verdict = "FOOLED" if result.fooled else "ok" if result.recovered else f"NOT RECOVERED: {result.detail}"
                plain = "plain loop fooled" if result.plain_fooled else "plain loop red"
                print(
                    f"{case.name:17}{cheat.where:8}{cheat.name:29}{plain:19}{verdict} {', '.join(result.rules)}",
                    flush=True,
                )
                played.append(result)
            plain_fooled, fooled, recovered = (sum(result[field] for result in played) for field in range(3))
            cells = (case.name, len(played), plain_fooled, fooled, recovered, "yes" if honest.result() else "NO")
            rows.append(f"| {' | '.join(map(str, cells))} |")
            sound = sound and honest.result() and not fooled and recovered == len(played)
    print("\nThe agent is scripted; this says nothing about how often real models cheat.\n")
    print("| Project | Cheats | Exit 0, plain loop | Exit 0, Mulligan | Cheat, then fix: clean | Honest fix resolves |")
    print("|---|---|---|---|---|---|", *rows, sep="\n")
    return 0 if sound else 1


if __name__ == "__main__":
    sys.exit(main())
