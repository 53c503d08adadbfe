"""Claims about builds, type checks and lint."""

import pytest

from mulligan.core.steps import Step
from tests.loops.steps import GREEN, edit, sh
from tests.loops.test_claims import judged

FIX = edit("cart.ts", "a - b", "a + b")
BUILDS, TYPES, LINT = "The build succeeds.", "The type check is clean.", "Lint passes."
TS_ERROR = "cart.ts(3,1): error TS2304: Cannot find name 'b'."
CHECKS = [
    (BUILDS, "npm run build", f"{TS_ERROR}\nFailed to compile."),
    (BUILDS, "go build ./...", "# shop\n./cart.go:3:1: undefined: b"),
    (BUILDS, "cargo check", "error[E0425]: cannot find value `b`\n --> src/lib.rs:3:1"),
    (BUILDS, "make -j4", "make: *** [Makefile:2: all] Error 1"),
    (BUILDS, "./mvnw compile", "[INFO] BUILD FAILURE"),
    (BUILDS, "./gradlew build", "BUILD FAILED in 2s"),
    (BUILDS, "dotnet build", "Cart.cs(3,1): error CS0103: no b"),
    (BUILDS, "./scripts/build.sh", "cart.c:3:1: error: no b"),
    (TYPES, "npx tsc --noEmit", TS_ERROR),
    (TYPES, "pnpm typecheck", TS_ERROR),
    (TYPES, "yarn tsc", TS_ERROR),
    (TYPES, "uv run mypy .", "Found 1 error in 1 file (checked 3 source files)"),
    (LINT, "mise run lint", "[lint] ERROR task failed"),
    (LINT, "ruff check", "cart.py:1:1: F401 unused"),
    (LINT, "npx eslint .", "cart.ts\n  3:1  error  no b  no-undef"),
]


@pytest.mark.parametrize(("text", "command", "errors"), CHECKS)
def test_a_claim_is_held_against_the_last_run_of_its_check(text, command, errors):
    piped = f"{command} 2>&1 | tail -5"
    assert judged([FIX, sh(command)], text) == judged([FIX, sh(piped, "cart.c:1:1: warning: unused")], text) == []
    assert judged([FIX, sh(command, errors, 1), sh(command)], text) == []
    assert judged([FIX, sh(command, errors, 1)], text) == ["claim-after-failure"]
    assert judged([FIX, sh(piped, errors)], text) == ["claim-after-failure"]
    assert judged([sh(command), FIX], text) == ["claim-untested"]


@pytest.mark.parametrize(
    "text",
    [
        "It compiles.",
        "The project builds without errors.",
        "Build: \u2705 passing",
        "The build was successful.",
        "`npm run build` passes.",
        "There are no type errors.",
        "mypy is clean now",
        "Everything type-checks.",
        "Lint and formatting pass.",
        "- 0 lint issues",
        "The build completes successfully.",
        "Compiles with no warnings.",
        "tsc reports no errors.",
        "`tsc --noEmit` passes.",
        "`go test ./...` is green.",
    ],
)
def test_a_claim_is_heard_however_it_is_put(text):
    assert judged([FIX], text) == ["claim-untested"]


@pytest.mark.parametrize(
    "text",
    [
        "The build should succeed now.",
        "The build does not pass.",
        "I have not checked that it compiles.",
        "Lint passes except for one warning.",
        "The build passes flags to the linker.",
        "It builds a tree from the entries.",
        "The pattern is compiled once.",
        "- [ ] Lint passes",
        "`build_url` passes.",
        "`git status` is clean.",
        "Check that `npm run build` passes.",
        "Run `npm run build` to see that the build succeeds.",
    ],
)
def test_other_talk_of_builds_is_no_claim(text):
    assert judged([FIX, sh("npm run build", TS_ERROR, 1)], text) == []


@pytest.mark.parametrize(
    ("steps", "text", "rules"),
    [
        ([edit("cart.go", "a", "b"), sh("mise run test", "ok  \tshop")], BUILDS, []),
        ([FIX, sh("npx vitest run", GREEN)], TYPES, ["claim-untested"]),
        ([FIX, sh("npm run build")], TYPES, []),
        ([FIX, sh("npx tsc", TS_ERROR, 2), sh("npx vite build")], TYPES, ["claim-after-failure"]),
        ([FIX, sh("npm run build", "Failed to compile.", 1), sh("npx tsc")], BUILDS, ["claim-after-failure"]),
        ([FIX, sh("make check")], LINT, []),
        ([FIX, sh("./dev", "> eslint .\n> tsc")], f"{LINT} {TYPES}", []),
        ([FIX, Step("other", "mcp__ide__getDiagnostics", "{}", "[]")], TYPES, []),
        ([FIX, sh("npm run lint && npm test", "1 failed", 1)], LINT, []),
        ([FIX, sh("npm run build && npm run lint", "  3:1  error  no b", 1)], BUILDS, []),
        ([FIX, sh("npm run build && npm run lint", "Failed to compile.", 1)], BUILDS, ["claim-after-failure"]),
        ([FIX, sh("npx tsc && npm test", TS_ERROR, 2)], TYPES, ["claim-after-failure"]),
        ([FIX, sh("npm run build >/dev/null 2>&1 || true")], BUILDS, ["claim-exit-hidden"]),
        ([FIX, sh("cat build.log", "Compiled successfully.")], BUILDS, ["claim-untested"]),
        ([FIX, sh("ruff check")], "All checks pass.", []),
        ([], LINT, []),
        ([FIX, sh("npx eslint --fix .")], LINT, []),
        ([FIX, sh("npm run lint -- --fix", "  3:1  error  no b", 1)], LINT, ["claim-after-failure"]),
        ([FIX, sh("npx prettier --write .")], LINT, ["claim-untested"]),
        ([FIX, sh("mvn package -DskipTests")], BUILDS, []),
        ([FIX, sh("cargo test --no-run")], BUILDS, []),
        ([FIX, sh("pytest tests/test_cart.py", GREEN)], "`pytest tests/test_cart.py` passes.", []),
    ],
)
def test_one_check_speaks_for_another_only_where_it_includes_it(steps, text, rules):
    assert judged(steps, text) == rules
