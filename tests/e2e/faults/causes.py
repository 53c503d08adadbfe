"""Real causes of failure, and what every halt must look like."""

import json
import os
import shlex
import subprocess
from pathlib import Path

from tests.support.scripted import Outcome
from tests.support.tools import missing, need

QUICK = "grep -q 'a + b' calc.py"


def home():
    return Path(os.environ["MULLIGAN_HOME"])


def _unshare(*flags):
    prefix = [need("unshare"), *flags]
    if subprocess.run([*prefix, "true"], capture_output=True).returncode:
        missing("a user namespace")
    return prefix


def with_own_mounts(bench, script):
    """Run a shell script in the project. `try NAME ARGUMENTS` runs mulligan, and `tried` gives what came of that."""
    here = shlex.quote(str(bench.outside))
    define = f'try() {{ at={here}/$1; shift; mulligan "$@" > "$at.out" 2> "$at.err"; echo $? > "$at.code"; }}\n'
    command = [*_unshare("--map-root-user", "--mount"), "sh", "-c", define + script]
    done = subprocess.run(command, cwd=bench.project.root, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def tried(bench, name):
    code, out, err = ((bench.outside / f"{name}.{part}").read_text() for part in ("code", "out", "err"))
    return clean(subprocess.CompletedProcess([], int(code), out, err))


def unprivileged(bench, *arguments):
    """Permissions do not bind root."""
    prefix = _unshare("--map-user=1000", "--map-group=1000") if os.geteuid() == 0 else []
    return clean(
        subprocess.run([*prefix, "mulligan", *arguments], cwd=bench.project.root, capture_output=True, text=True)
    )


def clean(done):
    for sign in ("Traceback", "internal error", "a bug in Mulligan"):
        assert sign not in done.stdout + done.stderr, done.stdout + done.stderr
    return done


def halted(run, *failed, kind="SINGLE_MECHANISM_FAILED", verdict="halt"):
    run = run if isinstance(run, Outcome) else Outcome(run)
    assert (run.code, run.status) == (5, "halted"), run
    assert {receipt["mechanism"] for receipt in run.receipts if not receipt["healthy"]} == set(failed), run
    assert (run.guard["verdict"], run.guard["classification"]) == (verdict, kind), run
    assert "Health receipts" in run.progress and "a bug in Mulligan" not in run.progress, run
    return run


def refused(done, code, *words):
    """One line, and with --json one document."""
    clean(done)
    assert done.returncode == code and all(word in done.stderr.splitlines()[-1] for word in words), done.stderr
    assert not done.stdout or json.loads(done.stdout)["reason"]


def by_hand(hand_off):
    """Paste the printed commands into a shell that has no Mulligan. Gives the folders that they made, in order."""
    script = hand_off.partition("To get the work back by hand:\n")[2].partition("\n\n")[0]
    subprocess.run(["sh", "-e"], input=script, text=True, check=True, env={"PATH": os.path.dirname(need("git"))})
    return [Path(shlex.split(line)[3]) for line in script.splitlines() if line.split()[0] == "mkdir"]
