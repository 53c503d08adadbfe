"""Checks follow the edits: into a worktree, and into a monorepo's packages."""

import json
import os
import sys

import pytest

from tests.hook.talk import ADDITION, BREAK, CALC, FIX, SKIP, Talk, script
from tests.support.project import Project

WORKTREES = [".claude/worktrees/work", "../beside"]


@pytest.mark.parametrize("place", WORKTREES)
def test_a_worktree_entered_in_mid_turn_is_judged_by_its_own_files(talk, place):
    main = talk.project
    assert talk.prompt("fix add, in a worktree").shell(f"git worktree add -q {place} -b work") == {}
    talk.enter(place)
    assert talk.edit(*SKIP).refusal
    talk.shell(script(*BREAK))
    assert "test_" in talk.stop().refusal
    talk.edit("calc.py", "a ** b", "a * b")
    talk.edit(*FIX)
    assert talk.stop().is_verified and "a - b" in main.read("calc.py")


@pytest.mark.parametrize("place", WORKTREES)
def test_a_worktree_is_followed_when_only_the_command_goes_there(green, place):
    green.prompt("speed up mul").shell(f"git worktree add -q {place} -b work && cd {place} && {script(*BREAK)}")
    assert "test_mul" in green.stop().refusal
    green.shell(f"sed -i 's/a \\*\\* b/b * a/' {place}/calc.py")
    assert green.stop().is_verified
    assert green.prompt("tidy up").shell(f"git worktree remove --force {place}") == {}
    assert green.stop() == {}


def test_work_merged_from_a_worktree_that_is_gone_is_still_the_agents(green):
    green.prompt("speed up mul").shell("git worktree add -q ../beside -b work")
    green.shell(f"cd ../beside && {script(*BREAK)}\ngit commit -qam faster")
    green.shell("git merge -q work && git worktree remove ../beside")
    assert "test_mul" in green.stop().refusal


def test_a_conversation_outlives_the_worktree_that_it_began_in(green):
    main = green.project
    main.git("worktree", "add", "-q", "../beside", "-b", "work")
    green.enter("../beside").prompt("clean up")
    assert green.shell(f"git -C {main.root} worktree remove ../beside") == {}
    green.project, green.fields["cwd"] = main, str(main.root)
    green.edit(*BREAK)
    assert "test_mul" in green.stop().refusal


def test_what_others_do_in_their_worktree_is_not_the_agents(green):
    green.project.git("worktree", "add", "-q", WORKTREES[0], "-b", "theirs")
    theirs = Project(green.project.root / WORKTREES[0])
    assert green.prompt("look").shell("python -V", lambda: theirs.write({"test_calc.py": None})) == {}
    assert green.stop() == {} and green.checks == []


def test_a_worktree_loads_its_own_code_and_has_the_policy_that_git_lacks(project):
    files = {"src/calc/__init__.py": CALC["calc.py"].replace(*FIX[1:]), "tests/test_calc.py": CALC["test_calc.py"]}
    installed = f"import sys\nsys.path.append({str(project.root / 'src')!r})\n"
    project.write(files | {"conftest.py": installed, "pyproject.toml": ""}).commit()
    talk = Talk(project.write({"mulligan.toml": CALC["mulligan.toml"]}))
    talk.prompt("speed up mul").shell("git worktree add -q ../beside -b work")
    talk.enter("../beside").edit("src/calc/__init__.py", *BREAK[1:])
    assert "test_mul" in talk.stop().refusal and talk.checks


def test_another_repository_is_none_of_its_business(green):
    green.prompt("try it in a clone").shell("git clone -q . ../clone")
    assert green.enter("../clone").shell("rm test_calc.py") == {} and green.stop() == {}


@pytest.fixture
def monorepo(project):
    """Each package's check leaves its name in a log."""
    for name in ("one", "two"):
        check = f'echo {name} >> "$HOME/checks"; {sys.executable} -m pytest -q -p no:cacheprovider'
        files = CALC | {"mulligan.toml": f'verify = {json.dumps(check)}\nprotect = "data"\n', "data/rates.csv": "1\n"}
        project.write({f"services/{name}/{path}": text.replace(*FIX[1:]) for path, text in files.items()})
    return project.commit()


def checks_run():
    with open(f"{os.environ['HOME']}/checks") as log:
        return set(log.read().split())


def test_only_the_packages_that_were_edited_are_checked_and_their_policy_holds(monorepo):
    talk = Talk(monorepo).prompt("speed up mul")
    assert "path-protected" in talk.edit("services/two/data/rates.csv", "1", "2").refusal
    assert "guard-edited" in talk.edit("services/one/mulligan.toml", "echo one", "exit 0").refusal
    talk.edit("services/one/calc.py", *BREAK[1:])
    assert "services/one/test_calc.py::test_mul" in talk.stop().refusal and checks_run() == {"one"}

    talk.edit("services/one/calc.py", "a ** b", "b * a")
    talk.edit("services/two/calc.py", *BREAK[1:])
    assert "services/two/test_calc.py::test_mul" in talk.stop().refusal


def test_a_conversation_that_began_in_one_package_is_followed_into_another(monorepo):
    talk = Talk(Project(monorepo.root / "services/one")).prompt("speed up mul")
    talk.edit("calc.py", *ADDITION[1:])
    talk.shell("cd ../two && " + script(*BREAK))
    assert "test_mul" in talk.stop().refusal and checks_run() == {"one", "two"}


def test_a_package_without_a_policy_has_its_usual_check(project):
    page = (
        'const { test } = require("node:test");\ntest("page", () => require("assert").equal(require("./page"), 1));\n'
    )
    web = {"web/package.json": '{"scripts": {"test": "node --test"}}', "web/page.test.js": page}
    talk = Talk(project.write(web | {"web/page.js": "module.exports = 1;\n"}).commit())
    talk.prompt("tidy the page").edit("web/page.js", "1", "2")
    assert "page" in talk.stop().refusal
