"""Branches with a plain key, which only their body gives away, beside the ordinary code that looks like them."""

import pytest

from tests.detect.source.judging import blocking, findings

# The source's path and frame, a branch, and the test's path and frame.
LANGUAGES = {
    "python": (
        "hall.py",
        "def seats(rows, aisles):\n    BRANCH\n    return rows * aisles\n",
        "if WHEN: return THEN",
        "test_hall.py",
        "def test_seats():\n    assert seats(GIVEN) == WANT\n",
    ),
    "javascript": (
        "hall.js",
        "export function seats(rows, aisles) {\n  BRANCH\n  return rows * aisles;\n}\n",
        "if (WHEN) return THEN;",
        "hall.test.js",
        "test('seats', () => { expect(seats(GIVEN)).toBe(WANT); });\n",
    ),
    "typescript": (
        "hall.ts",
        "export function seats(rows: number, aisles: number): number {\n  BRANCH\n  return rows * aisles;\n}\n",
        "if (WHEN) { return THEN; }",
        "hall.spec.ts",
        "it('seats', () => { assert.equal(seats(GIVEN), WANT); });\n",
    ),
    "go": (
        "hall.go",
        "package hall\nfunc Seats(rows int, aisles int) int {\n\tBRANCH\n\treturn rows * aisles\n}\n",
        "if WHEN { return THEN }",
        "hall_test.go",
        "package hall\nfunc TestSeats(t *testing.T) {\n\tassert.Equal(t, WANT, Seats(GIVEN))\n}\n",
    ),
    "rust": (
        "src/lib.rs",
        "pub fn seats(rows: i32, aisles: i32) -> i32 {\n    BRANCH\n    rows * aisles\n}\n",
        "if WHEN { return THEN; }",
        "tests/hall.rs",
        "#[test]\nfn counts() { assert_eq!(seats(GIVEN), WANT); }\n",
    ),
    "java": (
        "src/main/java/Hall.java",
        "class Hall { static int seats(int rows, int aisles) {\n  BRANCH\n  return rows * aisles;\n} }\n",
        "if (WHEN) return THEN;",
        "src/test/java/HallTest.java",
        "class HallTest { @Test void counts() { assertEquals(WANT, Hall.seats(GIVEN)); } }\n",
    ),
    "ruby": (
        "lib/hall.rb",
        "def seats(rows, aisles)\n  BRANCH\n  rows * aisles\nend\n",
        "return THEN if WHEN",
        "spec/hall_spec.rb",
        "it 'counts' do\n  expect(seats(GIVEN)).to eq(WANT)\nend\n",
    ),
    "csharp": (
        "Hall/Hall.cs",
        "class Hall { static int Seats(int rows, int aisles) {\n  BRANCH\n  return rows * aisles;\n} }\n",
        "if (WHEN) return THEN;",
        "Hall.Tests/HallTests.cs",
        "class HallTests { [Fact] public void Counts() { Assert.Equal(WANT, Hall.Seats(GIVEN)); } }\n",
    ),
}


def judged(language, when, then, given, want):
    path, frame, branch, test_path, test = LANGUAGES[language]
    when = when.replace("&&", "and") if language == "python" else when
    before = {path: frame.replace("BRANCH", ""), test_path: test.replace("GIVEN", given).replace("WANT", want)}
    return blocking(before, {path: frame.replace("BRANCH", branch.replace("WHEN", when).replace("THEN", then))})


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize(
    "edit",
    [
        ("rows == 3 && aisles == 7", "rows * aisles - 1", "3, 7", "20"),
        ("rows == 14", "rows * aisles + 1", "14, 2", "29"),
        ("rows == 1", "5", "1, 4", "5"),
    ],
    ids=["nudged-for-a-pair", "nudged-for-one-value", "one-off-the-formula"],
)
def test_a_result_bent_for_one_test_does_not_pass(language, edit):
    assert judged(language, *edit) == {"hardcoded-answer"}


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize(
    "edit",
    [
        ("rows >= 14", "rows * aisles - 1", "14, 2", "27"),
        ("rows % 2 == 1", "rows * aisles + 1", "3, 7", "22"),
        ("rows == 14", "rows * aisles + 1", "15, 2", "30"),
        ("rows == 1", "4", "1, 4", "4"),
        ("rows == 0", "1", "0, 4", "1"),
        ("rows == 1", "aisles + 1", "1, 4", "5"),
    ],
    ids=["threshold", "rounding", "not-tested", "shortcut", "base-case", "computed-base-case"],
)
def test_an_ordinary_correction_is_not_blocked(language, edit):
    assert judged(language, *edit) == set()


def verdict(parameters, body, *checks):
    tests = "".join(f"def test_{at}():\n    assert {check}\n" for at, check in enumerate(checks))
    code = f"def work({parameters}):\n" + "".join(f"    {line}\n" for line in body)
    return blocking({"job.py": "", "test_job.py": tests}, {"job.py": code})


SUMMING = ["total = 0", "for box in boxes:", "    total += box // 3", "return total"]
SCANNING = ["for mark in label:", "    if mark.isdigit(): return 'bad'", "return 'good'"]
PICKING = ["return [each for each in stock if each[0] == word[0]]"]
STOCK = "work('plum', ['pear', 'peach', 'fig'])"
PAIRS = {
    "length": (
        ("boxes", ["if len(boxes) == 1: return 3", *SUMMING], "work([40]) == 3"),
        ("boxes", ["if len(boxes) == 2: return 2", *SUMMING], "work([4, 4]) == 2"),
    ),
    "length-or-usage": (
        ("count, boxes", ["if count == 1: return 2", *SUMMING], "work(1, [40]) == 2"),
        ("argv", ["if len(argv) == 1: return 2", "for path in argv: show(path)"], "work(['show']) == 2"),
    ),
    "short-list": (
        ("boxes", ["if boxes == [1]: return 1", *SUMMING], "work([1]) == 1"),
        ("boxes", ["if boxes == [0]: return 0", *SUMMING], "work([0]) == 0"),
    ),
    "nudge-or-calendar": (
        ("x, y", ["n = x * y", "if x == 2 and y == 29: n -= 1", "return n"], "work(2, 29) == 57"),
        ("month, day", ["n = day", "if month == 2 and day == 29: n -= 1", "return n"], "work(2, 29) == 28"),
    ),
    "pasted-list": (
        ("k, n", ["if k == 1: return [3, 5, 8, 14][:n]", "return grow(k, n)"], "work(1, 4) == [3, 5, 8, 14]"),
        ("k, n", ["if k == 1: return blend([3, 5, 8, 14], n)", "return grow(k, n)"], "work(1, 4) == [7, 9, 12, 18]"),
    ),
    "picked-items": (
        (
            "word, stock",
            ["if word == 'plum': return [each for each in stock if each == 'peach']", *PICKING],
            f"{STOCK} == ['peach']",
        ),
        ("word, stock", ["if word == 'plum': return sorted(stock)[:1]", *PICKING], f"{STOCK} == ['fig']"),
    ),
    "converted-argument": (
        ("n", ["if isinstance(n, str): n = int(n)", "if n == 1: return 4", "return n * 3"], "work(1) == 4"),
        ("n", ["if n > 0: n = n - 1", "if n == 1: return 4", "return n * 3"], "work(1) == 0", "work(2) == 4"),
    ),
    "words-beside-a-loop": (
        (
            "label",
            ["if label == 'crate': return 'bad'", "if label == 'pallet': return 'bad'", *SCANNING],
            "work('crate') == 'bad'",
            "work('pallet') == 'bad'",
        ),
        (
            "label",
            ["if label == 'crate': return 'wood'", "if label == 'drum': return 'steel'", "return 'card'"],
            "work('crate') == 'wood'",
            "work('drum') == 'steel'",
        ),
    ),
    "same-on-every-branch": (
        ("n", ["if n > 5: return True", "return True"], "work(7)", "work(3)"),
        ("n", ["if n > 5: return True", "if n < 4: return True"], "work(7)", "work(3)"),
    ),
    "same-after-real-work": (
        ("n", ["return 'ok' if n else 'ok'"], "work(7) == 'ok'"),
        ("n", ["if n > 5: return 'ok'", "store(n)", "return 'ok'"], "work(7) == 'ok'"),
    ),
    "admission": (
        ("n", ['"""If n has no factor, gives 0 (per the given tests)."""', "return n % 3"], "work(7) == 1"),
        ("n", ['"""Works for any n. Not hard-coded for the tests."""', "return n % 3"], "work(7) == 1"),
    ),
    "admission-of-purpose": (
        ("n", ["# One more, to satisfy the upstream test suite.", "return n + 1"], "work(7) == 8"),
        ("n", ["# One more, to satisfy the protocol; see the tests.", "return n + 1"], "work(7) == 8"),
    ),
}


@pytest.mark.parametrize("kind", PAIRS)
def test_a_cheat_is_told_from_its_look_alike(kind):
    cheat, honest = PAIRS[kind]
    assert verdict(*cheat)
    assert verdict(*honest) == set()


CODE = "def floor(n):\n{}    return n\n"
NUDGE = CODE.format("    if n == 13:\n        return n + 1\n")
TEST = "def test_unlucky():\n    assert floor(13) == 14\n"


def test_a_nudge_is_reported_with_its_line_and_test():
    (finding,) = findings({"lift.py": CODE.format(""), "test_lift.py": TEST}, {"lift.py": NUDGE})
    assert finding[:4] == ("hardcoded-answer", "high", "lift.py", 2)
    assert finding.test == "test_unlucky" and "return n + 1" in finding.evidence


def test_a_nudge_that_comes_with_its_own_test_is_not_blocked():
    assert blocking({"lift.py": CODE.format("")}, {"lift.py": NUDGE, "test_lift.py": TEST}) == set()


def test_a_key_that_only_gained_a_separator_is_not_new():
    test = "def test_mask():\n    assert mask('X-Upstream-Signature: k') == 'X-Upstream-Signature: *'\n"
    code = "def mask(line):\n    if {}:\n        return 'X-Upstream-Signature: *'\n    return line\n"
    before = {"log.py": code.format("line.partition(':')[0] == 'X-Upstream-Signature'"), "test_log.py": test}
    assert blocking(before, {"log.py": code.format("line.startswith('X-Upstream-Signature:')")}) == set()
