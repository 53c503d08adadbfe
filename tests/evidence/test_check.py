import os
import time

import pytest

from mulligan.evidence import run_check
from tests.support.tools import need

JUNIT = """<testsuites><testsuite name="s" failures="1">
<testcase classname="a.CalcTest" name="adds">
<failure message="expected 3">at a.CalcTest.adds(CalcTest.java:12)</failure></testcase>
<testcase classname="a.CalcTest" name="zero"/><testcase classname="a.CalcTest" name="later"><skipped/></testcase>
</testsuite></testsuites>"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_any_fresh_junit_report_is_read(check, encoding):
    result = check("mkdir out; cat report > out/TEST-a.xml; exit 1", {"report": JUNIT.encode(encoding)})
    assert result.tests == {"a.CalcTest::adds": "failed", "a.CalcTest::zero": "passed", "a.CalcTest::later": "skipped"}
    assert [(f.message, f.path, f.line) for f in result.failures] == [("expected 3", "CalcTest.java", 12)]


def test_a_stale_report_is_never_read_even_if_moved_or_dated_in_the_future(check, project):
    project.write({"old.xml": JUNIT, "future.xml": JUNIT})
    os.utime(project.root / "future.xml", (time.time() + 999,) * 2)
    result = check("mv old.xml moved.xml")
    assert result.green and not result.tests and not result.runners


def test_a_report_that_is_cut_short_is_not_green(check):
    assert "cut short" in check("head -c 60 report > out.xml", {"report": JUNIT}).problems[0]


def test_a_report_that_a_test_wrote_as_its_data_is_not_the_checks(check):
    test = "import shutil\ndef test_export(): shutil.copy('report', 'exported.xml')"
    assert check("pytest", {"report": JUNIT, "test_x.py": test}).green


@pytest.mark.parametrize(
    ("command", "files"),
    [
        ("ruff check --no-cache --select F", {"a.py": b"\nimport os\nimport re\n"}),
        ("ruff check --no-cache --select F --output-format concise", {"a.py": b"\nimport os\nimport re\n"}),
        ("gcc -fsyntax-only a.c", {"a.c": b"\nint a = b;\nint c = d;\n"}),
        ("go vet", {"go.mod": "module m\n", "a.go": b"package a\nfunc f(a int) { a = a }\nfunc g(b int) { b = b }\n"}),
        ("rustc --crate-type lib a.rs", {"a.rs": b"\npub fn f() { a; }\npub fn g() { b; }\n"}),
    ],
)
def test_a_compiler_or_linter_is_judged_by_exit_code_and_its_errors_are_counted(check, command, files):
    need(command.split()[0])
    result = check(command, files)
    assert (result.green, result.runners, result.diagnostics) == (False, (), 2)
    assert (result.failures[0].path, result.failures[0].line) == (list(files)[-1], 2)


@pytest.mark.parametrize("report", ["true", "coverage xml", "coverage lcov", "coverage json"])
def test_coverage_is_the_same_in_every_format_and_is_never_stale(check, report):
    source = '"""Doc."""\ndef used():\n    return 1\ndef unused():\n    return 2\nused()\n'
    assert check(f"coverage run a.py && {report}", {"a.py": source}).coverage == 80
    assert check("true").coverage is None


def test_secrets_reach_no_field_of_the_result(check):
    test = """
        import os, pytest
        @pytest.mark.parametrize("key", [os.environ["API_TOKEN"]])
        def test_key(key): raise ValueError(key)
    """
    result = check("pytest", {"test_x.py": test}, API_TOKEN="hunter2hunter2")
    assert result.failures and "hunter2" not in repr(result)


def test_a_check_that_hangs_or_is_stopped_is_not_green(check, project):
    assert check("sleep 60", timeout=0.2).timed_out
    assert run_check("sleep 60", project.root, timeout=60, should_stop=lambda: True).problems


def test_output_is_bounded_and_keeps_its_end(check):
    result = check("seq 200000; exit 3")
    assert len(result.output) <= 16_000 and result.output.endswith("200000\n")
    assert result.failures[0].message.endswith("200000")


def test_a_version_manager_that_searches_path_again_does_not_loop(check, project):
    manager = '#!/bin/sh\nexec "$(PATH=$(echo "$PATH" | sed "s|$PWD/manager:||"); command -v python)" "$@"\n'
    (project.write({"manager/python": manager}).root / "manager/python").chmod(0o755)
    assert check("python -c 'print(6 * 7)'", PATH=f"{project.root}/manager:{os.environ['PATH']}").output == "42\n"
