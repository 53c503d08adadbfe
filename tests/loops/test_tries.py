"""What counts as another try, as a poll, and as a stall."""

import json

import pytest

from mulligan.core.steps import Step
from mulligan.loops import Watcher
from tests.loops.steps import RED, alarms_of, edit, first_stop, read, rounds, say, sh
from tests.loops.test_stalls import fix

CALLS = {
    "edit-refused": lambda n: edit("a.py", f"old {n}", "new", failed=True),
    "same-failure": lambda n: sh(f"pytest -k case{n}", RED, 1),
    "repeated-action": lambda n: read("a.py"),
}


def think(text):
    return Step("think", text=text)


@pytest.mark.parametrize("rule", CALLS)
def test_calls_sent_in_one_message_are_one_try(rule):
    assert alarms_of([CALLS[rule](n)._replace(batch="one") for n in range(20)]) == []


@pytest.mark.parametrize("rule", CALLS)
def test_message_after_message_of_them_is_still_a_loop(rule):
    steps = [CALLS[rule](n)._replace(batch=str(n // 4)) for n in range(40)]
    found, step = first_stop(steps)
    assert found == rule and step in (17, 25)


def test_a_cycle_sent_a_round_at_a_time_is_stopped():
    assert first_stop([read(f"{n % 3}.py", batch=str(n // 3)) for n in range(30)])[0] == "cycle"


def test_a_message_that_never_ends_is_stopped():
    assert first_stop([sh("pytest", RED, 1, batch="one")] * 200)


@pytest.mark.parametrize(
    "look",
    [
        lambda n, at: read(f"{n}.py", at=at),
        lambda n, at: sh(f"cd src && sed -n 1,80p {n}.py", "text", at=at),
        lambda n, at: sh(f"git -C app show HEAD:{n}.py", "text", at=at),
        lambda n, at: sh(f"xxd {n}.bin | head", "text", at=at),
        lambda n, at: Step("other", "mcp__files__read_file", str(n), "text", at=at),
    ],
)
@pytest.mark.parametrize("files", [1, 6])
def test_reading_is_no_poll_at_any_pace(look, files):
    stops = {first_stop([look(n % files, 1e9 + pace * n) for n in range(40)]) for pace in (1, 6, 600)}
    assert len(stops) == 1 and stops != {None}


@pytest.mark.parametrize("shares_the_message", [True, False])
def test_all_that_one_message_looks_at_after_a_wait_is_a_poll(shares_the_message):
    def look(n):
        wait = sh("sleep 30", batch=f"look {n}" if shares_the_message else f"wait {n}")
        return [wait, read("server.log", batch=f"look {n}"), read("worker.log", batch=f"look {n}")]

    assert alarms_of(rounds(20, look)) == []
    assert first_stop(rounds(70, look))[0] == "endless-poll"


@pytest.mark.parametrize("call", [sh("git diff", "+ a"), sh("pytest", RED, 1)])
def test_subagents_that_do_the_same_are_in_no_loop_unless_one_of_them_is(call):
    assert alarms_of([call._replace(subagent=str(n)) for n in range(9)]) == []
    assert first_stop([call._replace(subagent="one")] * 5)


def test_a_loop_in_reasoning_is_stopped():
    assert first_stop([think("Wait, I should look at the imports again.")] * 5) == ("repeated-text", 0)
    assert first_stop([think("Wait, I should look at the imports again. " * 50)] * 2) == ("repeated-text", 0)


def test_saying_what_it_has_just_thought_is_no_repeat():
    words = "The parser drops the last line, so I will fix that."
    assert alarms_of([think(words), say(words)] * 2) == []


def test_reasoning_about_a_wait_belongs_to_its_poll():
    poll = [sh("sleep 30; cat status", "running"), think("It is still running."), say("I will wait some more.")]
    assert alarms_of(poll * 20) == []
    assert first_stop([poll[0], *[poll[1]] * 9])[0] == "repeated-text"


def test_a_new_result_now_and_then_is_no_stall():
    assert alarms_of(rounds(30, lambda n: [edit("a.py", fix(n), fix(n + 1)), sh("./show", f"total {n // 3}")])) == []


def test_the_counts_of_an_earlier_release_are_kept():
    watcher = Watcher()
    for _ in range(4):
        watcher.see(read("a.py"))
    version, limits, history = json.loads(watcher.dump())
    earlier = {key: history[key] for key in ("calls", "novelties", "sights", "trail", "repeats", "nudged")}
    carried = Watcher.load(json.dumps([version, limits, earlier | {"polling": False}]).encode())
    assert [alarm.level for alarm in carried.see(read("a.py"))] == ["stop"]
