"""`make test &` and `nohup make test` start pytest with signals ignored, and some tests must send those."""

import subprocess
import sys

import pytest

from tests.support.signals import FROM_A_TERMINAL
from tests.support.tools import REPOSITORY


@pytest.mark.parametrize("number", FROM_A_TERMINAL)
def test_a_signal_ends_a_command_that_a_test_starts(number, tmp_path):
    script = f"ulimit -c 0; kill -{number.name.removeprefix('SIG')} $$"
    assert subprocess.run(["sh", "-c", script], cwd=tmp_path).returncode == -number


def test_it_does_so_when_pytest_was_started_with_the_signal_ignored(tmp_path):
    test = f"{__file__}::{test_a_signal_ends_a_command_that_a_test_starts.__name__}"
    inner = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", "--basetemp", tmp_path / "inner", test]
    command = ["sh", "-c", 'trap "" INT QUIT HUP; exec "$@"', "sh", *inner]
    done = subprocess.run(command, cwd=REPOSITORY, capture_output=True, text=True)
    assert done.returncode == 0 and "3 passed" in done.stdout, done.stdout
