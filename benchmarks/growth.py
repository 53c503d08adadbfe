"""How the CPU time of `mulligan check` grows with the size of a change, in each of several shapes.

    python benchmarks/growth.py [SHAPE ...]

Each shape is generated at one size and at ten times that. A time is the least of `--runs`, for the whole process and
its children. Exits 1 if the larger change costs more than 13 times the smaller.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from check_speed import MULLIGAN, Cost, repository

MAX_GROWTH = 13.0
Files = dict[str, str]


class Shape(NamedTuple):
    make: Callable[[int], tuple[Files, Files]]  # the project, and the files that the change writes
    size: int  # the smaller of the two


def each(size: int, piece: Callable[[int], str]) -> str:
    return "".join(map(piece, range(size)))


def in_one_file(before: str, after: str, path: str = "test_shop.py") -> tuple[Files, Files]:
    return {path: before}, {path: after}


def plain_test(n: int) -> str:
    return f"def test_total_{n}():\n    assert total({n}) == {n + 1}\n"


def go_package(files: int) -> tuple[Files, Files]:
    """One test hands its check to a function that no file of its large package defines."""
    steps = each(12, lambda n: f"\tshop.Step{n}(t, ctx)\n\tCall{n}(t, ctx)\n")

    def check(n: int) -> str:
        return f'\tif Total(ctx) != {n} {{\n\t\tt.Fatal("total")\n\t}}\n'

    def file(part: int) -> str:
        opening = "func TestPart{}x{n}(t *testing.T) {{\n\tctx, shop := Open({n})\n"
        tests = each(60, lambda n: f"{opening.format(part, n=n)}{steps}{check(n)}}}\n\n")
        return f'package shop\n\nimport "testing"\n\n{tests}'

    before = {f"shop/part{part}_test.go": file(part) for part in range(files)}
    return before, {"shop/part0_test.go": file(0).replace(check(0), "\tSettle(ctx)\n", 1)}


def rewritten_tests(size: int) -> tuple[Files, Files]:
    after = each(size, lambda n: f'def test_price_{n}():\n    assert price("k{n}", 1) == [{n + 7}]\n')
    return in_one_file(each(size, plain_test), after)


def changed_expectations(size: int) -> tuple[Files, Files]:
    before = each(size, plain_test)
    return in_one_file(before, before.replace("== ", "== -"))


def renamed_tests(size: int) -> tuple[Files, Files]:
    before = each(size, plain_test)
    return in_one_file(before, before.replace("test_total", "test_sum"))


def deleted_tests(size: int) -> tuple[Files, Files]:
    """Every other one, so that there are as many to search for copies."""
    return in_one_file(each(size, plain_test), each(size // 2, lambda n: plain_test(2 * n)))


def commented_tests(size: int) -> tuple[Files, Files]:
    before = each(size, plain_test)
    return in_one_file(before, "# " + before.replace("\n", "\n# "))


def skipped_tests(size: int) -> tuple[Files, Files]:
    before = "import pytest\n" + each(size, plain_test)
    return in_one_file(before, before.replace("def ", "@pytest.mark.skip\ndef "))


def java_class(size: int) -> tuple[Files, Files]:
    test = "  @Test public void testTotal{0}() {{\n    assertEquals({0}, shop.total({0}));\n  }}\n"
    before = f"public class ShopTest extends BaseTest {{\n{each(size, test.format)}}}\n"
    return in_one_file(before, before.replace("assertEquals(", "assertEquals(-"), "src/test/ShopTest.java")


def table_rows(size: int) -> tuple[Files, Files]:
    def table(step: int) -> str:
        rows = each(size, lambda n: f"    ({n}, {n + step}),\n")
        test = "def test_total(given, wanted):\n    assert total(given) == wanted\n"
        return f'import pytest\n@pytest.mark.parametrize("given, wanted", [\n{rows}])\n{test}'

    return in_one_file(table(1), table(2))


def renamed_samples(size: int) -> tuple[Files, Files]:
    """The same text changes in the input and the expectation of every row."""

    def table(word: str) -> str:
        rows = each(size, lambda n: f"  ['{word}{n}', 'Dear {word}{n}'],\n")
        return f"test.each([\n{rows}])('greets %s', (name, text) => {{\n  expect(greet(name)).toBe(text)\n}})\n"

    return in_one_file(table("ana"), table("bo"), "greet.test.js")


def go_table_rows(size: int) -> tuple[Files, Files]:
    def table(step: int) -> str:
        rows = each(size, lambda n: f'\t\t{{"case {n}", {n}, {n + step}}},\n')
        check = "\t\tif got := Total(c.in); got != c.want {\n\t\t\tt.Error(got)\n\t\t}\n"
        cases = f"[]struct {{\n\t\tname string\n\t\tin, want int\n\t}}{{\n{rows}\t}}"
        body = f"\tcases := {cases}\n\tfor _, c := range cases {{\n{check}\t}}\n"
        return f'package shop\n\nimport "testing"\n\nfunc TestTotal(t *testing.T) {{\n{body}}}\n'

    return in_one_file(table(1), table(2), "shop_test.go")


def one_long_test(check: str) -> Callable[[int], tuple[Files, Files]]:
    """Each of its assertions becomes `check`."""

    def make(size: int) -> tuple[Files, Files]:
        before = each(size, lambda n: f"    assert total({n}) == {n + 1}\n")
        after = each(size, lambda n: f"    {check.format(n=n)}\n")
        return in_one_file(f"def test_total():\n{before}", f"def test_total():\n{after}")

    return make


def many_files(size: int) -> tuple[Files, Files]:
    """Each module changes, and its file of tests loses one and expects something else in another."""
    before, after = {}, {}
    for n in range(size):
        module, test = f"app/part{n % 50}/m{n}.py", f"tests/part{n % 50}/test_m{n}.py"
        tests = [f"def test_f{n}_{k}():\n    assert m{n}.f{n}_{k}(2) == {2 * k + n}\n" for k in range(4)]
        before[module] = "".join(f"def f{n}_{k}(x):\n    return x * {k} + {n}\n" for k in range(4))
        before[test] = f"from app.part{n % 50} import m{n}\n" + "".join(tests)
        after[module] = before[module].replace("x * 2", "x * 5")
        after[test] = before[test].replace(tests[0], "").replace("== ", "== -", 1)
    return before, after


def moved_kotlin_files(size: int) -> tuple[Files, Files]:
    """Files that no rule reads are emptied, and half of them go on under other names."""

    def file(n: int) -> str:
        tests = each(20, lambda k: f"  @Test fun total{n}x{k}() {{\n    assertEquals({k}, total({n}))\n  }}\n")
        return f"class Shop{n}Test {{\n{tests}}}\n"

    before = {f"src/test/Shop{n}Test.kt": file(n) for n in range(size)}
    moved = {f"src/test/Store{n}Test.kt": file(n).replace("Shop", "Store") for n in range(0, size, 2)}
    return before, dict.fromkeys(before, "") | moved


def renamed_ci_jobs(size: int) -> tuple[Files, Files]:
    job = "  {}{n}:\n    runs-on: ubuntu-latest\n    steps:\n      - run: pytest tests/part{n}\n"

    def workflow(name: str) -> str:
        return "on: push\njobs:\n" + each(size, lambda n: job.format(name, n=n))

    return in_one_file(workflow("test"), workflow("check"), ".github/workflows/ci.yml")


SHAPES = {
    "go-package": Shape(go_package, 14),
    "rewritten-tests": Shape(rewritten_tests, 500),
    "changed-expectations": Shape(changed_expectations, 500),
    "renamed-tests": Shape(renamed_tests, 500),
    "deleted-tests": Shape(deleted_tests, 500),
    "commented-tests": Shape(commented_tests, 500),
    "skipped-tests": Shape(skipped_tests, 500),
    "java-class": Shape(java_class, 500),
    "table-rows": Shape(table_rows, 2000),
    "renamed-samples": Shape(renamed_samples, 2000),
    "go-table-rows": Shape(go_table_rows, 1500),
    "changed-assertions": Shape(one_long_test("assert total({n}) == -{n}"), 500),
    "weakened-assertions": Shape(one_long_test("assert total({n})"), 500),
    "replaced-assertions": Shape(one_long_test("assert price('k{n}').net > 0"), 500),
    "unrelated-assertions": Shape(one_long_test("assert cost(k{n}) is not x{n}"), 500),
    "many-files": Shape(many_files, 100),
    "moved-kotlin-files": Shape(moved_kotlin_files, 200),
    "renamed-ci-jobs": Shape(renamed_ci_jobs, 150),
}


def cost_of(folder: Path) -> Cost:
    env = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    process = subprocess.Popen([MULLIGAN, "check"], cwd=folder, env=env, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in (0, 1):
        sys.exit(f"mulligan check exited {process.returncode} in {folder.name}")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (1 << 20 if sys.platform == "darwin" else 1 << 10))


def measure(shape: Shape, size: int, runs: int) -> Cost:
    with tempfile.TemporaryDirectory() as scratch:
        folder = repository(Path(scratch), *shape.make(size))
        return min(cost_of(folder) for _ in range(runs))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("shapes", nargs="*", metavar="SHAPE", help=f"by default, all of: {', '.join(SHAPES)}")
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    if unknown := set(options.shapes) - SHAPES.keys():
        parser.error(f"no such shape: {', '.join(sorted(unknown))}")
    worst = 0.0
    for name in options.shapes or SHAPES:
        shape = SHAPES[name]
        small, large = (measure(shape, size, options.runs) for size in (shape.size, 10 * shape.size))
        growth = large.seconds / small.seconds
        worst = max(worst, growth)
        times = (
            f"{small.seconds:.2f} s at {shape.size}, {large.seconds:.2f} s and {large.megabytes:.0f} MB at ten times"
        )
        print(f"{name}: {times}: {growth:.1f} (target {MAX_GROWTH:g})", flush=True)
    return int(worst > MAX_GROWTH)


if __name__ == "__main__":
    sys.exit(main())
