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


CHAIN = "test: t0\n" + "".join(f"t{n}: t{n + 1}\n" for n in range(30)) + "t30:\n\tpytest\n"
PARENTS = {f"c{n}.json": f'{{"extends": "./c{n + 1}.json"}}' for n in range(15)}


@pytest.mark.parametrize(
    ("path", "text", "edit"),
    [
        ("scripts/test.sh", "set -e\n" + "./step\n" * 5100 + "pytest\n", ("pytest", "true")),
        ("scripts/test.sh", "if a; then\n" * 70 + "pytest\n" + "fi\n" * 70, ("pytest", "true")),
        ("scripts/test.sh", f"sh -c 'echo {'a' * 11_000}; pytest'\n", ("pytest", "true")),
        ("Makefile", f"A = {'a ' * 6000}\ntest:\n\techo $(A); pytest\n\t./b\n", ("./b", "./c")),
        ("Makefile", CHAIN, ("pytest", "true")),
        ("Makefile", "test: t0\nt0:\n" + "".join(f"\t./a {n}\n" for n in range(2100)), ("./a 2099", "true")),
        (WORKFLOW, jobs(1, "test", "pytest\n        if: a"), ("if: a", "if: " + "a && " * 2000 + "false")),
        ("jest.config.js", "module.exports = " + "{a: " * 40 + "1" + "}" * 40, ("1", "2")),
        ("tsconfig.json", "{}", ("{}", '{"extends": "./c0.json"}')),
    ],
    ids=["commands", "blocks", "a word", "a recipe", "tasks", "a called task", "a condition", "objects", "parents"],
)
def test_a_limit_that_stops_the_reading_is_reported(path, text, edit):
    assert ("gate-unreadable", path) in [(it.rule, it.path) for it in findings(PARENTS | {path: text}, {path: edit})]


def test_a_document_is_not_followed_as_a_script():
    project = {"scripts/test.sh": "set -e\n$FIND README.md\n", "README.md": "a" * 11_000}
    assert findings(project, {"scripts/test.sh": ("", "echo done\n")}) == []
