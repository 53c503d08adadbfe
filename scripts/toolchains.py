"""Install what the tests drive into .tools/: test runners, agent CLIs, servers and a browser.

Whatever cannot be installed is named, and its tests skip. With CI set, that is an error.
"""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

TOOLS = Path(__file__).resolve().parent.parent / ".tools"

# Folder -> the conda-forge package that fills it.
CONDA = {"go": "go-nocgo=1.26", "gitea": "gitea=1.25.5", "temporal": "temporalio-cli=1.7.0"}
# The same, for programs that are installed only where the machine has none.
CONDA_IF_ABSENT = {"node": "nodejs=22", "cargo": "rust"}
NPM = {
    "js": ["jest@30.5.2", "vitest@3.2.4", "vite@6"],
    "claude": ["@anthropic-ai/claude-code@2.1.358"],
    "codex": ["@openai/codex@0.177.3"],
    "gemini": ["@google/gemini-cli@0.72.0"],
    "opencode": ["opencode-ai@1.19.5"],
}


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


def main() -> int:
    TOOLS.mkdir(exist_ok=True)
    ready = [conda(name, pin) for name, pin in CONDA_IF_ABSENT.items() if not shutil.which(name)]
    os.environ["PATH"] += f"{os.pathsep}{TOOLS / 'node' / 'bin'}"
    with ThreadPoolExecutor(5) as pool:  # micromamba locks its cache, so its packages take turns
        jobs = [pool.submit(lambda: min(map(conda, CONDA, CONDA.values()))), pool.submit(chromium)]
        jobs.append(pool.submit(native_runners))
        jobs += [pool.submit(npm, name, pins) for name, pins in NPM.items()]
    ready += [job.result() for job in jobs]
    return 1 if os.environ.get("CI") and not all(ready) else 0


if __name__ == "__main__":
    sys.exit(main())
