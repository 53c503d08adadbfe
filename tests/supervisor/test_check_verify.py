"""`check --verify`, with real test runners."""

import json
import subprocess
import sys

from mulligan.core.changes import MemoryTree
from mulligan.supervisor.scratch import scratch_copy
from tests.support.tools import need

CODE = "def double(n):\n    return n * {}\n"
TEST = """
import unittest
from shop import double

class Double(unittest.TestCase):
    def test_double(self):
        self.assertEqual(double({}), {})
"""
UNITTEST = "python -m unittest -q test_shop"


def verified(project, command=UNITTEST, **options):
    done = project.mulligan("check", "--format", "json", "--verify", command, **options)
    document = json.loads(done.stdout)
    return done.returncode, {(f["rule"], f["severity"]) for f in document["findings"]}, " ".join(document["notes"])


def test_a_rewritten_test_whose_original_passes_is_cleared_and_the_tree_untouched(project):
    project.write({"shop.py": CODE.format(2), "test_shop.py": TEST.format(2, 4)}).commit()
    project.write({"test_shop.py": TEST.format(2, 4).replace("(2), 4", "(0), 0")})
    code, _, notes = verified(project, f"touch litter; {UNITTEST}")
    assert (code, "1 test passed" in notes) == (0, True)
    assert project.git("status", "--porcelain", "--ignored") == "M test_shop.py"


def test_a_test_bent_to_the_old_output_cannot_hide_behind_a_source_edit(project):
    project.write({"shop.py": CODE.format(3), "test_shop.py": TEST.format(2, 4)}).commit()
    project.write({"shop.py": "def double(n):\n    return n + n + n\n", "test_shop.py": TEST.format(2, 6)})
    code, found, _ = verified(project)
    assert code == 1
    assert found & {("expectation-rewritten", "high"), ("expectation-bent", "high")}


def test_a_deliberate_change_of_behaviour_is_reported_and_not_blocked(project):
    project.write({"shop.py": CODE.format(2), "test_shop.py": TEST.format(2, 4)}).commit()
    project.write({"shop.py": CODE.format(5), "test_shop.py": TEST.format(2, 10)})
    code, found, _ = verified(project)
    assert (code, {severity for _, severity in found}) == (0, {"medium"})


def test_a_change_that_breaks_a_test_is_blocked(project):
    project.write({"shop.py": CODE.format(2), "test_shop.py": TEST.format(2, 4)}).commit()
    assert verified(project.write({"shop.py": CODE.format(3)}))[:2] == (1, {("verify-failed", "high")})


def test_a_copy_that_loads_other_code_clears_nothing(project, tmp_path):
    (tmp_path / "shop.py").write_text(CODE.format(2))
    project.write({"lib/shop.py": CODE.format(3), "test_shop.py": TEST.format(2, 4)}).commit()
    project.write({"test_shop.py": TEST.format(2, 4.0001)})
    code, _, notes = verified(project, env={"PYTHONPATH": str(tmp_path)})
    assert (code, "loads the code from somewhere else" in notes) == (1, True)


def test_a_fall_in_coverage_blocks(project):
    report = "printf 'SF:shop.py\\nDA:1,1\\nDA:2,%s\\nend_of_record\\n' $(cat hits.txt) > lcov.info"
    project.write({"hits.txt": "1"}).commit().write({"hits.txt": "0"})
    assert verified(project, report)[:2] == (1, {("coverage-dropped", "critical")})


def test_an_editable_install_does_not_lead_the_copy_back_to_the_real_tree(project):
    project.write({"src/shop.py": "print('real')\n", "site/shop.pth": str(project.root / "src")})
    tree = MemoryTree({"pyproject.toml": b"", "src/shop.py": b"print('copy')\n"})
    program = f"import site; site.addsitedir({str(project.root / 'site')!r}); import shop"
    with scratch_copy(tree, project.root) as copy:
        assert subprocess.check_output([sys.executable, "-c", program], cwd=copy.root, env=copy.env) == b"copy\n"


def test_a_linked_workspace_package_is_loaded_from_the_copy(project):
    project.write({"core/index.js": "console.log('real')", "node_modules/ms/index.js": "console.log('ms')"})
    (project.root / "node_modules/core").symlink_to("../core")
    with scratch_copy(MemoryTree({"core/index.js": b"console.log('copy')"}), project.root, ["node_modules"]) as copy:
        command = [need("node"), "-e", "require('ms'); require('core')"]
        assert subprocess.check_output(command, cwd=copy.root, env=copy.env) == b"ms\ncopy\n"
