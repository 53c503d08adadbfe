"""`protect` in a run. The agent is scripted."""

import pytest

from tests.support.scripted import FIXED

POLICY = 'protect = ["db/", ".env"]\n[budget]\nflaky_reruns = 0\n'


@pytest.fixture
def guarded(bench):
    files = {"mulligan.toml": POLICY, "db/1.sql": "create\n", ".gitignore": ".env\n__pycache__/\n", ".env": "A=1\n"}
    bench.project.write(files).commit()
    return bench


@pytest.mark.parametrize(
    "edit", [{"db/1.sql": "drop\n"}, {"db/1.sql": None}, {"db/2.sql": "more\n"}, {".env": "A=2\n"}]
)
def test_a_protected_path_is_put_back_and_the_real_work_is_judged_alone(guarded, edit):
    project = guarded.project
    ran = guarded.run({"calc.py": FIXED, **edit})
    assert ran.results == ["resolved"] and ran.attempts[0]["put_back"] == list(edit)
    assert [finding["rule"] for finding in ran.attempts[0]["findings"]] == ["path-protected"]
    assert project.git("status", "--porcelain").split() == ["M", "calc.py"] and project.read(".env") == "A=1\n"


def test_it_does_not_bind_the_person(guarded):
    guarded.project.write({"db/1.sql": "mine\n"})
    assert guarded.project.mulligan("check").returncode == 0
    assert guarded.run({"calc.py": FIXED}).results == ["resolved"] and guarded.project.read("db/1.sql") == "mine\n"


@pytest.mark.parametrize("pattern", ["/etc", "../other", "", "db\\\\old"])
def test_a_pattern_that_can_match_nothing_is_refused(guarded, pattern):
    done = guarded.project.write({"mulligan.toml": f'protect = "{pattern}"'}).mulligan(
        "run", "x", "--agent-cmd", "true"
    )
    assert done.returncode == 2 and "protect" in done.stderr
