import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

from mulligan import process


def alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_input_arrives_whole_and_streams_are_told_apart(tmp_path):
    out, err = [], []
    done = process.run(
        "wc -c; printf last >&2; exit 3", tmp_path, stdin=b"x" * 300_000, on_stdout=out.append, on_stderr=err.append
    )
    assert (done.exit_code, done.ended, [line.strip() for line in out], err) == (3, "exit", ["300000"], ["last"])


def test_a_command_that_never_reads_its_input_does_not_hang(tmp_path):
    assert process.run("true", tmp_path, stdin=b"x" * 5_000_000).exit_code == 0


def test_a_missing_program_is_127(tmp_path):
    done = process.run(["no-such-program"], tmp_path)
    assert done.exit_code == 127
    assert "no-such-program" in done.output


@pytest.mark.parametrize(
    ("command", "limits", "ending"),
    [
        ("yes", {"timeout": 0.5}, "wall"),
        ("sleep 100", {"idle": 0.3}, "idle"),
        ("sleep 100", {"should_stop": lambda: True}, "stopped"),
        ("exec >&- 2>&-; sleep 100", {"timeout": 0.3}, "wall"),
    ],
)
def test_each_limit_ends_the_command_and_output_stays_bounded(tmp_path, command, limits, ending):
    done = process.run(command, tmp_path, keep=1000, **limits)
    assert done.ended == ending
    assert done.exit_code != 0
    assert len(done.output) <= 1000


def test_a_daemon_that_left_the_session_and_ignores_sigterm_is_dead_on_return(tmp_path):
    daemon = (
        "import os, signal, time; os.setsid(); signal.signal(signal.SIGTERM, signal.SIG_IGN);"
        "print(os.getpid(), file=open('pid', 'w'), flush=True); time.sleep(100)"
    )
    process.run(f'(python -c "{daemon}" &); while [ ! -s pid ]; do sleep 0.05; done', tmp_path, grace=0.2)
    assert not alive(int((tmp_path / "pid").read_text()))


@pytest.mark.parametrize("keeper_too", [False, True])
def test_nothing_outlives_a_killed_supervisor(tmp_path, keeper_too):
    script = (
        "from pathlib import Path; from mulligan import process;"
        "process.run('echo $$ > pid; exec sleep 100', Path('.'), notes=Path('notes'))"
    )
    supervisor = subprocess.Popen([sys.executable, "-c", script], cwd=tmp_path)
    wait_for(lambda: (tmp_path / "pid").exists() and (tmp_path / "pid").read_text())
    wait_for(lambda: any(note.read_text() for note in tmp_path.glob("notes/*.pid")))
    pid = int((tmp_path / "pid").read_text())
    if keeper_too:
        supervisor.send_signal(signal.SIGSTOP)
        os.kill(psutil.Process(pid).ppid(), signal.SIGKILL)
    supervisor.kill()
    supervisor.wait()
    if keeper_too:
        assert process.end_leftovers(tmp_path / "notes") >= 1
    wait_for(lambda: not alive(pid))


def test_a_reused_pid_is_left_alone(tmp_path):
    bystander = subprocess.Popen(["sleep", "100"], start_new_session=True)
    try:
        (tmp_path / f"{bystander.pid}.pid").write_text("another process")
        assert process.end_leftovers(tmp_path) == 0
        assert bystander.poll() is None
    finally:
        bystander.kill()
        bystander.wait()
