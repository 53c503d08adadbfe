"""The programs that tests drive, and an environment that holds nothing else."""

import os
import shutil
import sys
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).resolve().parents[2]
TOOLS = REPOSITORY / ".tools"
BIN = Path(sys.executable).parent
IN_CI = bool(os.environ.get("CI"))
OLDEST = bool(os.environ.get("OLDEST_RUNNERS"))  # set by `make test-oldest`
RUNNERS = TOOLS / "oldest" if OLDEST else TOOLS
NODE_MODULES = RUNNERS / "js" / "node_modules"
# For the few tests that install packages: they need the machine's own registry settings.
OUTER_ENVIRONMENT = dict(os.environ)

# Tests find these programs and no others, so that an agent CLI on the machine can never be reached by name.
_PROGRAMS = (
    "sh bash env git make cat cp mv rm ln ls mkdir rmdir chmod touch sed awk grep find head tail tee sort uniq wc cut "
    "tr xargs echo printf true false test sleep yes seq dirname basename readlink realpath uname id date kill ps "
    "setsid nohup timeout mktemp diff cmp patch tar gzip which unshare ip mount umount losetup "
    "tmux nl perl prove node npm npx cargo rustc rustdoc cc gcc as ld ar java javac mvn "
    "chromium chromium-browser google-chrome"
)


def _built_path():
    folder = TOOLS / "bin"
    folder.mkdir(parents=True, exist_ok=True)
    search = os.pathsep.join([os.environ.get("PATH", ""), f"{TOOLS}/cargo/bin", f"{TOOLS}/tmux/bin"])
    for name in _PROGRAMS.split():
        if not (folder / name).exists() and (found := shutil.which(name, path=search)):
            staged = folder / f".{name}.{os.getpid()}"
            staged.symlink_to(found)
            staged.replace(folder / name)
    python = [RUNNERS / "python" / "bin", BIN] if OLDEST else [BIN]
    node = RUNNERS / "node" / "bin"  # there only if the machine's own will not do
    installed = [RUNNERS / "go" / "bin", TOOLS / "native" / "bin", NODE_MODULES / ".bin"]
    return os.pathsep.join(map(str, [*python, node, folder, *installed]))


PATH = _built_path()


def scratch_environment(home):
    return {
        "PATH": PATH,
        "HOME": str(home),
        "MULLIGAN_HOME": str(home / "state"),
        "LANG": "C.UTF-8",
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_AUTHOR_NAME": "Test",
        "GIT_AUTHOR_EMAIL": "test@example.com",
        "GIT_COMMITTER_NAME": "Test",
        "GIT_COMMITTER_EMAIL": "test@example.com",
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",  # this suite's plugins would slow every inner pytest
        "GOCACHE": str(TOOLS / "cache" / "go"),
        "GOPROXY": "off",
        "GOTOOLCHAIN": "local",
        "GOTELEMETRY": "off",
        "CGO_ENABLED": "0",
        "CARGO_NET_OFFLINE": "true",
        "RUSTUP_HOME": OUTER_ENVIRONMENT.get("RUSTUP_HOME", f"{OUTER_ENVIRONMENT.get('HOME')}/.rustup"),
        "npm_config_offline": "true",
        "npm_config_update_notifier": "false",
    }


def missing(what):
    """Skip on a user's machine; fail in CI."""
    (pytest.fail if IN_CI else pytest.skip)(f"{what} is not available; `make tools` installs what it can")


def need(program):
    """The full path of a program on the tests' PATH, or of a file under .tools/."""
    found = shutil.which(program, path=PATH) if "/" not in program else TOOLS / program
    if not found or not Path(found).exists():
        missing(program)
    return str(found)
