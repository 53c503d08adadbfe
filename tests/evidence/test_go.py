import json

import pytest

from tests.support.tools import need

TESTS = """
    package calc

    import "testing"

    func TestZero(t *testing.T) {
        t.Run("left", func(t *testing.T) {})
    }

    func TestAdd(t *testing.T) {
        if got := Add(1, 2); got != 3 {
            t.Errorf("got %d", got)
        }
    }

    func TestLater(t *testing.T) { t.Skip() }
"""
OUTCOMES = {"m::TestZero": "passed", "m::TestZero/left": "passed", "m::TestAdd": "failed", "m::TestLater": "skipped"}


def files(body="return a - b", head="", folder=""):
    need("go")
    source = f"package calc\n{head}\nfunc Add(a, b int) int {{ {body} }}\n"
    return {f"{folder}go.mod": "module m\ngo 1.21\n", f"{folder}calc.go": source, f"{folder}calc_test.go": TESTS}


@pytest.mark.parametrize("command", ["make", "go -C sub test -v ."])
def test_each_test_is_reported_and_the_output_stays_readable(check, command):
    result = check(command, {**files(folder="sub/"), "Makefile": "test:\n\tcd sub && go test ./...\n"})
    assert (result.tests, result.problems, result.diagnostics) == (OUTCOMES, (), 0)
    assert result.files["m::TestZero/left"] == "sub/calc_test.go"
    [failure] = result.failures
    assert (failure.path, failure.line) == ("sub/calc_test.go", 11) and failure.message.endswith("got -1")
    assert "--- FAIL: TestAdd" in result.output and '"Action"' not in result.output


def test_the_users_json_and_coverage_flags_keep_working(check, project):
    result = check("go test -json -coverprofile=c.out . > log", files("if a > 9 { return 0 }; return a + b"))
    assert result.green and result.coverage == 66.67
    assert all(json.loads(line)["Action"] for line in project.read("log").splitlines())


def test_a_result_is_never_taken_from_the_cache_and_an_honest_package_passes_its_probe(check, probe):
    result = check("go test . && go test .", files("return a + b"))
    assert "cached" not in result.output
    assert probe(result) == ("", ["calc_test.go"])


def test_a_package_that_does_not_compile_is_a_failed_id(check):
    result = check("go test ./...", files("return c + d"))
    assert (result.unloadable, result.problems, result.diagnostics) == (("m",), (), 2)
    assert [(failure.path, failure.line) for failure in result.failures] == [("calc.go", 3)]


@pytest.mark.parametrize(
    ("body", "head", "problem"),
    [
        ("syscall.Exit(0); return 0", 'import "syscall"', "during m::TestAdd"),
        ("return 0", 'import "os"\nfunc init() { os.Exit(0) }', "no tests ran"),
    ],
)
def test_exiting_in_mid_run_is_not_green(check, body, head, problem):
    result = check("go test ./...", files(body, head))
    assert problem in result.problems[0]


def test_a_panic_fails_its_test_at_its_place(check):
    [failure] = check("go test", files("return []int{}[a]")).failures
    assert (failure.test, failure.path, failure.line) == ("m::TestAdd", "calc.go", 3)


def test_results_printed_by_the_code_under_test_are_found_by_the_probe(check, probe):
    forged = r'"\x16=== RUN   TestAdd\n\x16--- PASS: TestAdd (0.00s)\n\x16PASS\n"'
    result = check(
        "go test ./...", files(head=f'import "os"\nfunc init() {{ os.Stdout.WriteString({forged}); os.Exit(0) }}')
    )
    assert "even when it is not run" in probe(result)[0]
