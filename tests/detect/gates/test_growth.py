"""The work grows in step with the number of jobs, targets and keys. Calls are counted, as time is too noisy."""

import cProfile
import json
import re

import pytest

from tests.detect.gates.cases import NODE, PYTHON, WORKFLOW, blocking, findings


def jobs(count, name, command):
    each = (f"  {name}{n}:\n    steps:\n      - run: {command.format(n)}\n" for n in range(count))
    return "on: push\njobs:\n" + "".join(each)


def targets(count, command):
    return "".join(f"V{n} = 1\ntest-{n}:\n\t{command.format(n)}\n" for n in range(count))


def rules(count, level):
    return json.dumps({"rules": {f"rule{n}": level for n in range(count)}})


def calls(path, before, after):
    re.purge()
    with cProfile.Profile() as profile:
        findings(PYTHON | NODE | {path: before}, {path: after})
    return sum(entry.callcount for entry in profile.getstats())


@pytest.mark.parametrize(
    "edit",
    [
        lambda n: (WORKFLOW, jobs(n, "old", "pytest -k a{}"), jobs(n, "new", "pytest -k a{}")),
        lambda n: (WORKFLOW, jobs(n, "old", "pytest -k a{}"), jobs(n, "new", "pytest -q -k a{}")),
        lambda n: (WORKFLOW, jobs(n, "check", "./own {}"), jobs(n, "check", "./own {} || true")),
        lambda n: ("Makefile", targets(n, "pytest -k a{}"), targets(n, "pytest -q -k a{}")),
        lambda n: (".eslintrc.json", rules(n, "error"), rules(n, "off")),
    ],
    ids=["renamed jobs", "renamed and edited jobs", "masked jobs", "targets", "keys"],
)
def test_ten_times_the_size_is_about_ten_times_the_work(edit):
    calls(*edit(1))  # loads the modules
    assert calls(*edit(400)) < 13 * calls(*edit(40))


def test_one_of_many_jobs_is_still_matched_with_its_successor():
    project = PYTHON | {WORKFLOW: jobs(50, "old", "pytest -k a{}")}
    renamed = jobs(50, "new", "pytest -q -k a{}")
    assert blocking(project, {WORKFLOW: renamed}) == set()
    assert blocking(project, {WORKFLOW: renamed.replace("a40", "a40 || true")}) == {"exit-code-masked"}
