"""Install what the tests drive into .tools/: test runners, agent CLIs, servers and a browser.

Whatever cannot be installed is named, and its tests skip. With CI set, that is an error.
With --oldest, install the oldest supported version of each test runner into .tools/oldest/ instead.
"""

import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

TOOLS = Path(__file__).resolve().parent.parent / ".tools"

# Folder -> the conda-forge package that fills it.
CONDA = {"go": "go-nocgo=1.26", "gitea": "gitea=1.25.5", "temporal": "temporalio-cli=1.7.0"}
# These are installed only where the machine has no cargo, no tmux, or no Node that all the runners below support.
RUST, TMUX, NODE = "rust", "tmux", "nodejs=24"
OLDEST_USABLE_NODE = {22: 20, 24: 12, 26: 0}  # major version -> its first minor version that will do
TAP_AND_COVERAGE = ["tape@5.11.0", "bats@1.13.0", "c8@10.1.3", "chai@4.5.0"]
NPM = {
    "js": ["jest@30.5.2", "vitest@5.1.2", "vite@8.4.6", "mocha@12.0.3", "ava@8.6.0", *TAP_AND_COVERAGE],
    "claude": ["@anthropic-ai/claude-code@2.1.358"],
    "codex": ["@openai/codex@0.177.3"],
    "gemini": ["@google/gemini-cli@0.72.0"],
    "opencode": ["opencode-ai@1.19.5"],
    "copilot": ["@github/copilot@1.0.102"],
}
CACHETOOLS = ("5.2.0", "5.3.0", "5.3.3", "5.4.0", "5.5.0")  # the history of the project in the hooks' scripted day

OLDEST_CONDA = {"oldest/node": "nodejs=18", "oldest/python": "python=3.8", "oldest/go": "go-nocgo=1.21"}
OLDEST_NPM = ["jest@27.5.1", "vitest@1.6.1", "mocha@9.2.2", "ava@5.3.1", *TAP_AND_COVERAGE]
OLDEST_PIP = ["pytest==7.0.1", "pytest-xdist==2.5.0", "pytest-cov==3.0.0"]


def install(name: str, pins: list[str], command: list[str]) -> bool:
    stamp = TOOLS / f"{name}.installed"
    if stamp.exists() and stamp.read_text() == " ".join(pins):
        return True
    if not shutil.which(command[0]):
        print(f"toolchains: no {name}: {command[0]} is not on PATH", file=sys.stderr)
        return False
    print(f"toolchains: installing {' '.join(pins)}", flush=True)
    shutil.rmtree(TOOLS / name, ignore_errors=True)
    done = subprocess.run([*command, *pins], capture_output=True, text=True, stdin=subprocess.DEVNULL)
    if done.returncode:
        print(f"toolchains: no {name}:\n{done.stderr[-2000:]}", file=sys.stderr)
        return False
    stamp.write_text(" ".join(pins))
    return True


def conda(name: str, pin: str) -> bool:
    return install(name, [pin], ["micromamba", "create", "-qy", "-p", str(TOOLS / name), "-c", "conda-forge"])


def npm(name: str, pins: list[str]) -> bool:
    quiet = ["--no-audit", "--no-fund", "--no-package-lock"]
    return install(name, pins, ["npm", "install", "--ignore-scripts", *quiet, "--prefix", str(TOOLS / name)])


def chromium() -> bool:
    if any(map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))):
        return True
    if not (os.environ.get("CI") and os.geteuid() == 0 and shutil.which("apt-get")):
        print("toolchains: no chromium: install it with the system's package manager", file=sys.stderr)
        return False
    print("toolchains: installing chromium", flush=True)
    script = "apt-get update -qq && apt-get install -qqy --no-install-recommends chromium fonts-dejavu-core"
    return subprocess.run(script, shell=True, stdout=subprocess.DEVNULL).returncode == 0


def native_runners() -> bool:
    script = Path(__file__).with_name("native_runners.py")
    return not script.exists() or subprocess.run([sys.executable, script], stdin=subprocess.DEVNULL).returncode == 0


def history() -> bool:
    fetch = "import sys; from benchmarks.real_bugs.releases import release; release(*sys.argv[1:])"
    commands = ([sys.executable, "-c", fetch, "cachetools", version] for version in CACHETOOLS)
    if missing := [command[-1] for command in commands if subprocess.run(command, cwd=TOOLS.parent).returncode]:
        print(f"toolchains: no cachetools {', '.join(missing)}", file=sys.stderr)
    return not missing


def has_usable_node() -> bool:
    if not shutil.which("node"):
        return False
    version = subprocess.run(["node", "--version"], capture_output=True, text=True).stdout
    found = re.match(r"v(\d+)\.(\d+)", version)
    if not found:
        return False
    major, minor = map(int, found.groups())
    return major > max(OLDEST_USABLE_NODE) or (major in OLDEST_USABLE_NODE and minor >= OLDEST_USABLE_NODE[major])


def oldest() -> bool:
    (TOOLS / "oldest").mkdir(exist_ok=True)
    pip = [str(TOOLS / "oldest" / "python" / "bin" / "python"), "-m", "pip", "install", "--quiet"]
    ready = [conda(name, pin) for name, pin in OLDEST_CONDA.items()]
    return all([*ready, npm("oldest/js", OLDEST_NPM), install("oldest/pytest", OLDEST_PIP, pip)])


def main() -> int:
    TOOLS.mkdir(exist_ok=True)
    os.environ["PATH"] = f"{TOOLS / 'node' / 'bin'}{os.pathsep}{os.environ['PATH']}"
    if sys.argv[1:] == ["--oldest"]:
        return 0 if oldest() else 1
    ready = [has_usable_node() or conda("node", NODE), bool(shutil.which("cargo")) or conda("cargo", RUST)]
    ready.append(bool(shutil.which("tmux")) or conda("tmux", TMUX))
    with ThreadPoolExecutor(5) as pool:  # micromamba locks its cache, so its packages take turns
        jobs = [pool.submit(lambda: min(map(conda, CONDA, CONDA.values()))), pool.submit(chromium)]
        jobs += [pool.submit(native_runners), pool.submit(history)]
        jobs += [pool.submit(npm, name, pins) for name, pins in NPM.items()]
    ready += [job.result() for job in jobs]
    return 1 if os.environ.get("CI") and not all(ready) else 0


if __name__ == "__main__":
    sys.exit(main())
