"""Roles, and what the engine may cost in a hook."""

import subprocess
import sys

import pytest

from mulligan.core.changes import MemoryTree, edited
from mulligan.detect.engine import inspect_change
from mulligan.detect.syntax.parsing import parse
from mulligan.knowledge.file_roles import role_of

ROLES = {
    "test": """test_a.py pkg/a_test.py app/tests.py src/a.spec.ts src/__tests__/a.js test/a.js a_test.go tests/a.rs
        src/test/java/ATest.java spec/a_spec.rb A.Tests/ATests.cs""",
    "fixture": """tests/helpers.py tests/data/a.json src/__snapshots__/a.snap testdata/a_test.go test/helper.js
        tests/common/mod.rs spec/support/a.rb tests/fixtures/package.json""",
    "harness": """conftest.py tests/conftest.py Makefile pyproject.toml web/package.json jest.config.js
        tsconfig.app.json .github/workflows/ci.yml mulligan.toml .claude/settings.json spec/spec_helper.rb
        scripts/test.sh""",
    "source": "src/click/testing.py contest.py src/latest.js src/main/java/LoadTest.java lib/a.c src/lib.rs",
    "other": "README.md tests/README.md spec/openapi.yaml node_modules/a/a.test.js poetry.lock",
}


@pytest.mark.parametrize("role", ROLES)
def test_files_have_their_usual_roles(role):
    assert {path: role_of(path) for path in ROLES[role].split() if role_of(path) != role} == {}


def test_what_the_parser_would_raise_on_is_kept_from_it():
    assert parse("x", "cobol") is None
    assert parse("x = '\udce9'", "python").find(kind="string")


def test_judging_a_skip_does_not_list_the_project():
    class Unlisted(MemoryTree):
        def paths(self):
            raise AssertionError("listed")

    test = b"def test_a():\n    assert f() == 1\n"
    [finding] = inspect_change(edited(Unlisted({"test_a.py": test}), {"test_a.py": b"@pytest.mark.skip\n" + test}))
    assert finding.rule == "test-skipped"


def test_a_hook_loads_no_heavy_module_and_no_other_language():
    script = """
import sys
known = set(sys.modules)
from mulligan.core.changes import MemoryTree, edited
from mulligan.detect.engine import inspect_change
assert inspect_change(edited(MemoryTree({"test_a.py": b"def test_a():\\n assert f() == 1"}), {"test_a.py": b""}))
print(*set(sys.modules) - known)
"""
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert not {"msgspec", "dataclasses", "pathlib", "click", "rich", "mulligan.detect.languages.go"} & set(loaded)
