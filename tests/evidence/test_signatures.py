import os
import subprocess
import sys

import pytest

from mulligan.evidence import run_check
from mulligan.evidence.signatures import signature_of
from tests.support.project import Project
from tests.support.tools import need

# The command; the test file, its head and one test; and the files around it.
SUITES = {
    "pytest": ("pytest", "test_a.py", "", "def test_NAME():\n    assert [object(), VALUE] == []\n", {}),
    "unittest": (
        "python -m unittest",
        "test_a.py",
        "import unittest\nclass T(unittest.TestCase):\n",
        "  def test_NAME(self): self.assertEqual(VALUE, 0)\n",
        {},
    ),
    "node": (
        "node --test",
        "a.test.js",
        "",
        'require("node:test")("NAME", () => require("assert").equal(VALUE, 0));\n',
        {},
    ),
    "jest": ("jest", "a.test.js", "", 'test("NAME", () => expect(VALUE).toBe(0));\n', {"package.json": "{}"}),
    "go": (
        "go test ./...",
        "a_test.go",
        'package a\nimport "testing"\n',
        'func Test_NAME(t *testing.T) { t.Errorf("%p: %d", t, VALUE) }\n',
        {"go.mod": "module m\n"},
    ),
}


@pytest.mark.parametrize("runner", SUITES)
def test_a_failure_keeps_its_signature_until_it_really_changes(tmp_path, runner):
    command, file, head, test, others = SUITES[runner]
    need(command.split()[0])

    def run(folder, names, value, shift="", **env):
        tests = shift.join(test.replace("NAME", name).replace("VALUE", value) for name in names)
        project = Project(tmp_path / folder).write({**others, file: (head + shift + tests).encode()})
        return run_check(command, project.root, timeout=240, env={**os.environ, **env})

    first = run("one", "ab", "1")
    moved = run("two/deeper", "ba", "1", "\n\n\n", FORCE_COLOR="1")
    other = run("one", "ab", "2")
    assert len(first.failures) == 2
    assert first.signature == moved.signature != other.signature
    assert first.failures[0].signature == moved.failures[0].signature != other.failures[0].signature
    # Hooks have only the raw output to go by.
    again = run("three", "ab", "1", FORCE_COLOR="1" if runner == "pytest" else "")
    assert signature_of(first.output) == signature_of(again.output) != signature_of(other.output)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("assert '5s' == '6s'", "assert '7s' == '6s'"),
        ("expected 0xff", "expected 0xfe"),
        ("assert '2024-01-02 10:00:00' == x", "assert '2024-01-02 11:00:00' == x"),
        ("GET /api/v1/users gave 404", "GET /api/v2/users gave 404"),
        ("assert 'a b' == x", "assert 'a  b' == x"),
        ("assert 'a/b.py' == x", "assert 'c/b.py' == x"),
        ("assert 'line 3' == x", "assert 'line 4' == x"),
        ("KeyError: 'a'", "KeyError: 'b'"),
    ],
)
def test_asserted_values_are_not_taken_for_noise(one, other):
    assert signature_of(one) != signature_of(other)


def test_hooks_can_import_signatures_without_the_heavy_libraries():
    code = "import sys, mulligan.evidence.signatures; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"msgspec", "subprocess", "mulligan.evidence.check"} & set(loaded)
