import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mulligan.core.policy.loops import Loops
from mulligan.core.steps import Step
from mulligan.knowledge.shell_words import commands_of
from mulligan.loops import Watcher, claims_success, near_identical
from tests.loops.steps import GREEN, RED, alarms_of, edit, first_stop, prompt, read, say, sh

SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=100)
_PIECES = "pytest python -m git stash checkout sed -i rm sleep tee env uv run test a.py"
_PIECES += " | || && ; & > >> 2>&1 ( ) ' \" \\ <<E E #"
LINES = st.lists(st.sampled_from([*_PIECES.split(), "\n", "\ud800"]), max_size=12).map(" ".join)
STEPS = st.sampled_from(
    [
        sh("pytest", RED, 1),
        sh("pytest a.py", GREEN),
        sh("sleep 9", at=1e9),
        sh("python a.py", "0"),
        edit("a.py", "first version\nof the code", "second version\nof that code"),
        edit("a.py", "second version\nof that code", "first version\nof the code"),
        edit("a.py", "x", "y", failed=True),
        Step("other", "BashOutput", "{}", GREEN),
        read("a.py"),
        say("All tests pass, and I will now check again."),
        prompt("go on"),
    ]
)


@SEEDED
@given(st.lists(STEPS, min_size=10, max_size=60))
def test_a_watcher_carried_between_processes_decides_the_same(steps):
    kept, state = Watcher(Loops(repeats=3)), Watcher(Loops(repeats=3)).dump()
    for step in steps:
        carried = Watcher.load(state)
        assert carried.see(step) == kept.see(step)
        assert carried.claims("All tests pass.") == kept.claims("All tests pass.")
        state = carried.dump()
    first_stop(steps)


@SEEDED
@given(LINES, LINES | st.text(), st.none() | st.integers())
def test_no_command_or_output_breaks_the_watcher(command, text, code):
    alarms = alarms_of([sh(command, text, code, text=text)] * 70)
    assert alarms and "".join(alarm.message for alarm in alarms).encode()
    assert near_identical(text, text) or not text.strip() or not claims_success(text)


@SEEDED
@given(st.text(st.characters(exclude_characters="'"), max_size=40))
def test_quoted_text_is_never_taken_for_a_command(text):
    assert [command.program for command in commands_of(f"echo '{text}; pytest' && ls")] == ["echo", "ls"]


@pytest.mark.parametrize("piece", ["a", " ", "\n", '"a', "1", "tests ", "all ", "/tmp/", "a.", "_", "\\"])
def test_a_huge_step_does_not_hang(piece):
    text, watcher = piece * 300_000, Watcher()
    watcher.see(sh(text, text, 1, text=text))
    assert watcher.claims(text) == [] and len(watcher.dump()) < 5000


def test_the_state_stays_small_and_holds_no_text():
    watcher, sizes = Watcher(), []
    for n in range(1200):
        watcher.see(edit(f"private{n}.py", "", f"private line {n}\nanother line {n}", text=f"private plan {n}"))
        watcher.see(sh(f"pytest private{n}.py", f"E  KeyError: private {n}", 1))
        sizes += [len(watcher.dump())] if n in (799, 1199) else []
    assert sizes[1] < 1.05 * sizes[0] < 100_000
    assert b"private" not in watcher.dump()


@pytest.mark.parametrize("data", [b"", b"\xff", b"[1, [], {}]", b"[99, 0, 0]", b"[" * 100_000, Watcher().dump()[:-9]])
def test_damaged_state_starts_again_instead_of_failing_the_hook(data):
    assert Watcher.load(data).see(read("a.py")) == []


def test_a_hook_loads_nothing_heavy():
    script = (
        "import sys; before = set(sys.modules)\n"
        "from mulligan.agents.transcripts.tools import tool_step\n"
        "from mulligan.loops import Watcher\n"
        "watcher = Watcher.load(b''); watcher.see(tool_step('Bash', {'command': 'ls'})); watcher.dump()\n"
        "print(*set(sys.modules) - before)"
    )
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert not {"msgspec", "dataclasses", "pathlib", "rapidfuzz", "ast_grep_py", "hashlib"} & set(loaded)
