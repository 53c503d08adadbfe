"""Steps to build a conversation from."""

import json

from mulligan.core.steps import Step
from mulligan.loops import Watcher

RED = "FAILED tests/test_calc.py::test_add - assert 1 == 3\nE   assert 1 == 3\n1 failed, 4 passed in 0.12s"
GREEN = "5 passed in 0.10s"


def sh(command, result="", code=0, **more):
    return Step("shell", "Bash", command, result, code, failed=bool(code), **more)


def edit(path, old, new, **more):
    return Step("edit", "Edit", json.dumps([path, old, new]), "done", paths=(path,), old=old, new=new, **more)


def read(path, result="text", **more):
    return Step("read", "Read", json.dumps(path), result, paths=(path,), **more)


def say(text):
    return Step("say", text=text)


def prompt(text):
    return Step("prompt", text=text)


def alarms_of(steps, settings=None):
    watcher = Watcher(settings)
    return [alarm for step in steps for alarm in watcher.see(step)]


def first_stop(steps, settings=None):
    """Its rule and step. A stop that no nudge came before fails the test."""
    alarms = alarms_of(steps, settings)
    stop = next((alarm for alarm in alarms if alarm.level == "stop"), None)
    if stop:
        assert (stop.rule, "nudge") in [(alarm.rule, alarm.level) for alarm in alarms[: alarms.index(stop)]]
    return stop and (stop.rule, stop.step)


def rounds(count, make):
    return [step for number in range(count) for step in make(number)]
