"""`run --worktree`, on real environments, while the person goes on editing their checkout."""

import json
import os
import subprocess
import sys
import threading
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import pytest

from tests.batch.backlog import NEW_RULE, NEW_RULE_TASK, QUICK, wait_for
from tests.support.project import Project
from tests.support.scripted import BUGGY, CALC, FIX, FIXED, TESTS, Bench, Outcome, wrong
from tests.support.tools import BIN, need
from tests.workspace.scene import read_all

WORKTREE = ["--worktree"]
PACKAGE = {
    "pyproject.toml": """
        [project]
        name = "calc"
        version = "1"
        scripts = { calc-test = "calc:run_tests" }
        [build-system]
        requires = ["uv_build"]
        build-backend = "uv_build"
    """,
    "src/calc/__init__.py": f"from calc._version import VERSION\n{BUGGY}\ndef run_tests():\n    return add(2, 3) - 5\n",
    "test_calc.py": TESTS,
    ".gitignore": "_version.py\n__pycache__\n.env\n",
}
NPM = {
    "package.json": '{"name": "app", "workspaces": ["packages/*"], "scripts": {"test": "node --test"}}',
    "packages/calc/package.json": '{"name": "calc", "version": "1.0.0"}',
    "packages/calc/index.js": "exports.add = (a, b) => a - b;\n",
    "add.test.js": "require('node:test')('adds', () => require('node:assert').equal(require('calc').add(2, 3), 5));\n",
    ".gitignore": "node_modules\n.env\n",
}
GO = {
    "go.mod": "module calc\n\ngo 1.21\n",
    "calc.go": "package calc\n\nfunc Add(a, b int) int { return a - b + zero }\n",
    "calc_test.go": 'package calc\n\nimport "testing"\n\n'
    'func TestAdd(t *testing.T) {\n\tif Add(2, 3) != 5 {\n\t\tt.Fatal("wrong")\n\t}\n}\n',
    ".gitignore": "generated.go\n.env\n",
}
VERSION = {"src/calc/_version.py": "VERSION = 1\n"}
# The committed files, those that git ignores, the command that installs, and the file with the bug.
PROJECTS = {
    "editable": (
        PACKAGE,
        VERSION,
        f"{sys.executable} -m venv --without-pip .venv && uv pip install -qe .",
        "src/calc/__init__.py",
    ),
    "uv": (PACKAGE, VERSION, f"uv sync -q --python {sys.executable}", "src/calc/__init__.py"),
    "npm": (NPM, {}, "npm install --silent --no-audit", "packages/calc/index.js"),
    "go": (GO, {"generated.go": "package calc\n\nconst zero = 0\n"}, "go version", "calc.go"),
}


@pytest.fixture(autouse=True)
def _offline(_scratch_environment, monkeypatch):
    monkeypatch.setenv("UV_OFFLINE", "1")


def installed(project, kind):
    files, ignored, install, source = PROJECTS[kind]
    need(install.rpartition("&& ")[2].split()[0])
    project.write(files | ignored | {".env": "REGION=north\n"}).commit()
    subprocess.run(install, shell=True, cwd=project.root, check=True)
    if locks := [path.name for path in project.root.glob("*lock*")]:
        project.git("add", *locks)
        project.git("commit", "-qm", "lock")
    return Bench(project), source


@contextmanager
def edited_throughout(project, source):
    """With code that does not even parse, so a check that loaded it could not pass."""
    over, saves = threading.Event(), []

    def edit():
        for number in count():
            saves.append(f"half a thought ({number}\n")
            project.write({source: saves[-1], "notes.md": saves[-1]})
            if over.wait(0.05):
                return

    editor = threading.Thread(target=edit)
    editor.start()
    try:
        yield
    finally:
        over.set()
        editor.join()
    assert len(saves) > 1 and project.read(source) == project.read("notes.md") == saves[-1]


@pytest.mark.parametrize("kind", PROJECTS)
def test_it_resolves_with_no_config_and_no_write_reaches_the_checkout(project, kind):
    bench, source = installed(project, kind)
    scribble = "find -L .venv/lib node_modules .env generated.go -name '*.pth' -o -name '.env' -o -name '.*.json'"
    agent = [f"sed -i 's/a - b/a + b/' {source}", f"for file in $({scribble}); do echo >> $file; done; true"]
    before, index = read_all(project.root), project.git("ls-files", "--stage")
    with edited_throughout(project, source):
        run = bench.run(agent, check=[], flags=WORKTREE)
    assert (run.code, run.proven, run.branch) == (0, True, "mulligan/fix-the-failing-test"), run
    assert project.git("diff", "--name-only", "main", run.branch) == source
    assert {path for path, now in read_all(project.root).items() if before.get(path) != now} == {source, "notes.md"}
    assert project.git("ls-files", "--stage") == index and project.git("worktree", "list").count("\n") == 0


def test_uv_run_and_an_activated_environment_use_the_worktrees_copy(project, tmp_path):
    bench, source = installed(project, "uv")
    venv, before = project.root / ".venv", read_all(project.root)
    env = {
        "PATH": f"{venv}/bin:{os.environ['PATH']}",
        "VIRTUAL_ENV": str(venv),
        "MULLIGAN_HOME": f"{tmp_path}/my state",
    }
    checks = ["uv run python -m unittest", "calc-test", f"cd {project.root} && python -m unittest"]
    agent = [f"sed -i 's/a - b/a + b/' {source}", 'touch "$VIRTUAL_ENV/new" "$(dirname "$(which calc-test)")/new"']
    run = bench.run(agent, check=checks, flags=WORKTREE, env=env)
    assert run.code == 0 and "PYTHONPATH" not in run.progress, run
    assert read_all(project.root) == before


def test_links_and_settings_that_name_the_checkout_are_pointed_at_the_worktree(bench):
    project = bench.project.write({".gitignore": "node_modules\n.env\n"}).commit()
    project.write({".env": f"DATA={project.root}/data.txt\n", "node_modules/.keep": "", "../shared/x": "neighbour"})
    (project.root / "node_modules/own").symlink_to(project.root)
    (project.root / "node_modules/shared").symlink_to("../../shared")
    before = read_all(project.root)
    agent = [FIX, '. ./.env; echo its > "$DATA"; echo its > node_modules/own/linked.txt']
    run = bench.run(agent, check=f"{QUICK} && grep -q neighbour node_modules/shared/x", flags=WORKTREE)
    assert run.code == 0 and read_all(project.root) == before, run
    assert project.git("diff", "--name-only", "main", run.branch).split() == ["calc.py", "data.txt", "linked.txt"]


def test_caches_build_folders_other_worktrees_and_bulk_are_not_borrowed(bench):
    project = bench.project.write({".gitignore": "__pycache__\nbuild\n.tools\n*.log\n*.iso\n"}).commit()
    project.write({"__pycache__/a.pyc": "", "build/CMakeCache.txt": "", ".tools/settings.json": "{}", "old.log": ""})
    project.git("worktree", "add", "-q", "--detach", ".tools/trees/other")
    with (project.root / "huge.iso").open("wb") as file:
        file.truncate(600 << 20)
    run = bench.run(FIX, check=QUICK, flags=WORKTREE)
    assert "copied from your checkout: .tools/settings.json\n" in run.progress, run
    assert "not copied, as over 500 MB: huge.iso" in run.progress


def test_a_submodule_that_the_checkout_has_is_there(bench):
    library = Project(bench.outside / "library").write({"answer.txt": "42\n"}).commit()
    bench.project.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(library.root), "lib")
    bench.project.commit().write({"lib/answer.txt": "uncommitted\n"})
    run = bench.run(FIX, check=f"{QUICK} && grep -q 42 lib/answer.txt", flags=WORKTREE)
    assert run.code == 0 and bench.project.git("diff", "--name-only", "main", run.branch) == "calc.py", run


def test_a_manifest_that_names_the_checkout_blocks_before_the_agent_is_paid(bench):
    bench.project.write({"lib/x": "", "go.mod": f"module app\nreplace lib => {bench.project.root}/lib\n"}).commit()
    run = bench.run(FIX, check=QUICK, flags=WORKTREE)
    assert (run.code, bench.agent.calls) == (4, 0) and "go.mod names" in run.reason, run


def test_every_command_finds_the_run_from_the_checkout(bench):
    project = bench.project.write({"docs/guide.md": ""}).commit()
    run = bench.run(NEW_RULE, task=NEW_RULE_TASK["task"], flags=WORKTREE)
    assert (run.code, run.branch) == (3, None), run
    below = Project(project.root / "docs")
    assert [each["id"] for each in json.loads(below.mulligan("list", "--json").stdout)["runs"]] == [run.id]
    assert "Its worktree is" in below.mulligan("show").stdout and "+    return n * 3" in below.mulligan("diff").stdout
    assert below.mulligan("approve").returncode == 0
    branch = Outcome(below.mulligan("show", "--json")).branch
    assert "n * 3" in project.git("show", f"{branch}:calc.py") and project.read("calc.py") == BUGGY
    assert "n * 3" in below.mulligan("diff").stdout and "n * 3" in below.mulligan("report").stdout
    assert str(project.root) in below.mulligan("stats").stdout
    undone = below.mulligan("undo")
    assert undone.returncode == 2 and branch in undone.stderr


def test_a_follow_up_adds_to_the_branch_unless_that_is_checked_out(bench):
    project = bench.project
    first = bench.run(FIX, "echo two > two.txt", "echo three > three.txt", check=QUICK, flags=WORKTREE)
    second = bench.resume("--guidance", "add a second file")
    assert (second.code, second.branch) == (0, first.branch), second
    assert project.git("log", "--format=%s", f"main..{first.branch}") == "add a second file\nfix the failing test"
    project.git("switch", "-q", first.branch)
    third = bench.resume("--guidance", "add a third")
    assert third.branch == f"{first.branch}-2" and project.git("status", "--porcelain") == ""
    assert project.git("diff", "--name-only", first.branch, third.branch) == "three.txt"


def test_what_the_person_commits_and_stashes_meanwhile_outlasts_a_rollback(bench):
    project = bench.project
    theirs = 'cd "$MULLIGAN_CHECKOUT" && echo a > a && git add a && git commit -qm mine && echo b > a && git stash -q'
    run = bench.run(wrong("a * b"), [wrong("b - a"), f"({theirs})"], FIX, check=QUICK, flags=WORKTREE)
    assert run.code == 0 and run.attempts[1]["rolled_back"], run
    assert project.git("log", "-1", "--format=%s") == "mine" and "+b" in project.git("stash", "show", "-p")


def test_a_stash_that_the_agent_drops_is_named(bench):
    bench.project.write({"calc.py": BUGGY + "# idea\n"}).git("stash", "-q")
    run = bench.run(["git stash drop -q", FIX], check=QUICK, flags=WORKTREE)
    bench.project.git(*run.notes[-1].partition(": git ")[2].split())
    assert "# idea" in bench.project.git("stash", "show", "-p")


def test_a_plan_that_is_not_committed_is_followed_and_left_as_it_is(bench):
    plan = f"## Repair\nFix add.\n\nVerify: `{QUICK}`\n"
    bench.project.write({"plan.md": plan})
    run = bench.run(wrong("a * b"), wrong("b - a"), FIX, task="", check=[], flags=[*WORKTREE, "--plan", "plan.md"])
    assert (run.code, bench.project.read("plan.md")) == (0, plan), run
    assert bench.project.git("show", f"{run.branch}:calc.py") == FIXED.strip()


def test_setup_can_use_what_was_borrowed(bench):
    files = {".gitignore": ".env\nmade\n", "mulligan.toml": 'setup = "cp .env made"\n'}
    bench.project.write(files).commit().write({".env": "REGION=north\n"})
    assert bench.run(FIX, check=f"{QUICK} && grep -q north made", flags=WORKTREE).code == 0


def test_the_channels_hear_of_the_branch(bench):
    heard = bench.outside / "heard.json"
    bench.project.write({"mulligan.toml": f'[[channels]]\nkind = "command"\ncmd = "cat > {heard}"\n'})
    run = bench.run(FIX, check=QUICK, flags=WORKTREE)
    assert json.loads(heard.read_text())["run"]["branch"] == run.branch == "mulligan/fix-the-failing-test"


def test_from_a_subfolder_a_killed_run_is_resumed_to_its_branch(project):
    project.write({f"app/{path}": text for path, text in CALC.items()} | {".gitignore": ".env\n"}).commit()
    bench = Bench(Project(project.write({".env": "A=1\n", "app/.env": "B=1\n"}).root / "app"))
    bench.outside = project.root.parent
    arguments = bench.arguments([FIX, "sleep 600"], check=f"{QUICK} && cat .env ../.env", flags=WORKTREE)
    with subprocess.Popen([BIN / "mulligan", *arguments], cwd=bench.project.root) as run:
        wait_for(lambda: any("a + b" in file.read_text() for file in trees().glob("*/app/calc.py")))
        run.kill()
    resumed = bench.resume()
    assert resumed.code == 0 and project.git("diff", "--name-only", "main", resumed.branch) == "app/calc.py", resumed
    assert not list(trees().iterdir())


def trees():
    return Path(os.environ["MULLIGAN_HOME"], "batches/single/trees")


def test_it_needs_a_commit(project):
    done = project.write(CALC).mulligan(*Bench(project).arguments(FIX, flags=WORKTREE))
    assert done.returncode == 2 and "commit the project first" in done.stderr
    assert not trees().exists()
