import subprocess
import sys

import pytest

from tests.batch.backlog import Backlog
from tests.support.scripted import BUGGY, FIXED, TESTS, Bench


@pytest.fixture
def installed(project):
    """A project whose virtual environment lies elsewhere and points at its `src`, as `pip install -e` leaves it."""
    project.write({"src/calc.py": BUGGY, "test_calc.py": TESTS}).commit()
    venv = project.root.parent / "environment"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    (packages,) = venv.glob("lib/*/site-packages")
    (packages / "calc.pth").write_text(f"{project.root}/src\n")
    return Backlog(Bench(project)), f"{venv}/bin/python -m unittest"


def test_checks_and_agents_that_would_load_the_first_checkout_get_the_worktrees_code(installed):
    backlog, check = installed
    done = backlog.add("a", [{"src/calc.py": FIXED}, f"{check} 2> tried.txt"], verify=check).run()
    assert (done.code, done["a"].proven, backlog.project.read("src/calc.py")) == (0, True, BUGGY), done
    assert backlog.project.git("show", "mulligan/a:tried.txt").endswith("OK")


def test_checks_that_insist_on_the_first_checkout_block_the_task_until_the_cure_is_applied(installed):
    backlog, check = installed
    insisting = f"import sys\nsys.path.insert(0, '{backlog.project.root}/src')\n"
    backlog.project.write({"test_calc.py": insisting + TESTS}).commit()
    done = backlog.add("a", {"src/calc.py": FIXED}, verify=check).run()
    assert (done.code, backlog.agents["a"].calls) == (4, 0)
    assert f"{backlog.project.root}/src/calc.py" in done["a"].reason and "relative path" in done["a"].reason
    assert backlog.project.mulligan("resume", done["a"].id).returncode == 4

    backlog.project.write({"test_calc.py": TESTS}).commit()
    assert backlog.run().code == 0


def test_a_task_borrows_what_its_setup_did_not_bring(backlog):
    backlog.project.write({".gitignore": ".env\nsettings.json\n"}).commit().write(
        {".env": "A=1", "settings.json": "{}"}
    )
    backlog.top["setup"] = 'ln -s "$MULLIGAN_CHECKOUT/.env" .env'
    check = "test -L .env && test -f settings.json && grep -q 'a + b' calc.py"
    assert backlog.add("a", {"calc.py": FIXED}, verify=check).run().code == 0


def test_an_editable_install_that_the_checks_never_reach_is_no_alarm(installed):
    backlog, check = installed
    assert backlog.add("a", {"src/calc.py": FIXED}, verify=f"cd src && {check} discover -s ..").run().code == 0


def test_a_borrowed_node_modules_blocks_only_if_it_links_back_to_the_project(backlog):
    project = backlog.project
    project.write({"packages/lib/index.js": "", ".gitignore": "node_modules\n"}).commit()
    project.write({"node_modules/.pnpm/left/index.js": "", "node_modules/@own/.keep": ""})
    (project.root / "node_modules/left").symlink_to(".pnpm/left")
    backlog.top["setup"] = 'ln -sfn "$MULLIGAN_CHECKOUT/node_modules" node_modules'
    assert backlog.add("a", {"calc.py": FIXED}).run().code == 0
    (project.root / "node_modules/@own/lib").symlink_to("../../packages/lib")
    done = backlog.add("b", {"calc.py": FIXED}).run()
    assert done.code == 4 and "@own/lib" in done["b"].reason and "npm ci" in done["b"].reason
