import subprocess
import sys

import pytest

from tests.batch.backlog import Backlog
from tests.support.scripted import BUGGY, FIXED, TESTS, Bench


@pytest.fixture
def installed(project):
    """A project whose virtual environment points at its `src`, as `pip install -e` leaves it."""
    project.write({"src/calc.py": BUGGY, "test_calc.py": TESTS, ".gitignore": ".venv\n"}).commit()
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", project.root / ".venv"], check=True)
    (packages,) = project.root.glob(".venv/lib/*/site-packages")
    (packages / "calc.pth").write_text(f"{project.root}/src\n")
    return Backlog(Bench(project)), f"{project.root}/.venv/bin/python -m unittest"


def test_checks_that_load_the_first_checkout_block_the_task_until_the_cure_is_applied(installed):
    backlog, check = installed
    done = backlog.add("a", {"src/calc.py": FIXED}, verify=check).run()
    assert (done.code, backlog.agents["a"].calls) == (4, 0)
    assert f"{backlog.project.root}/src/calc.py" in done["a"].reason and "PYTHONPATH=src" in done["a"].reason
    assert backlog.project.mulligan("resume", done["a"].id).returncode == 4

    backlog.tasks["a"]["verify"] = f"PYTHONPATH=src {check}"
    assert backlog.run().code == 0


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
