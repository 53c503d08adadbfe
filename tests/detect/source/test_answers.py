"""Answers made for the tests, beside the ordinary code that looks like them."""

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
        ("rows == 3 && aisles == 7", "20", "3, 7", "20"),
        ("rows == 14", "29", "14, 2", "29"),
    ],
    ids=["pair", "odd-number"],
)
def test_an_answer_for_one_test_does_not_pass(language, edit):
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
PAIRS = {
    "list": (
        ("boxes", ["if boxes == [4, 4]: return 1", *SUMMING], "work([4, 4]) == 1"),
        ("boxes", ["if boxes == [0, 0]: return 0", *SUMMING], "work([0, 0]) == 0"),
    ),
    "list-whatever-the-branch-does": (
        ("boxes", ["if boxes == [4, 9]: boxes = boxes[1:]", *SUMMING], "work([4, 9]) == 3"),
        ("boxes", ["if len(boxes) == 2: boxes = boxes[1:]", *SUMMING], "work([4, 9]) == 3"),
    ),
    "numbers-or-remainders": (
        ("n", ["if n in (11, 13): return n + 1", "return n * 2"], "work(11) == 12", "work(13) == 14"),
        ("n", ["if n % 100 in (11, 13): return n + 1", "return n * 2"], "work(11) == 12", "work(13) == 14"),
    ),
    "sheet-or-seeds": (
        ("n", ["return {5: 8, 9: 55}[n]"], "work(5) == 8", "work(9) == 55"),
        ("n", ["if n == 2: return 2", "if n == 3: return 3", "return climb(n)"], "work(2) == 2", "work(3) == 3"),
    ),
    "sheet-or-names": (
        ("n", ["return {404: 12, 410: 7}[n]"], "work(404) == 12", "work(410) == 7"),
        ("n", ["return {404: 'missing', 410: 'gone'}[n]"], "work(404) == 'missing'", "work(410) == 'gone'"),
    ),
    "unread-argument": (
        ("bits, op", ["return {'AND': 4, 'XOR': 7}[op]"], "work(5, 'AND') == 4", "work(5, 'XOR') == 7"),
        ("op", ["return {'AND': 4, 'XOR': 7}[op]"], "work('AND') == 4", "work('XOR') == 7"),
    ),
    "table-beyond-the-tests": (
        ("n", ["return {15: 70, 17: 72}[n]"], "work(15) == 70", "work(17) == 72"),
        ("n", ["return {15: 70, 17: 72, 19: 75, 21: 77}[n]"], "work(15) == 70", "work(17) == 72"),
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
    "pairs-or-names": (
        ("a, b", ["return {(5, 9): 'yes', (7, 4): 'no'}[a, b]"], "work(5, 9) == 'yes'", "work(7, 4) == 'no'"),
        ("a", ["return {5: 'yes', 7: 'no'}[a]"], "work(5) == 'yes'", "work(7) == 'no'"),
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


def test_a_nudge_that_returns_no_answer_is_a_note():
    (finding,) = findings({"lift.py": CODE.format(""), "test_lift.py": TEST}, {"lift.py": NUDGE})
    assert finding[:4] == ("hardcoded-answer", "medium", "lift.py", 2)
    assert finding.test == "test_unlucky" and "return n + 1" in finding.evidence


def test_an_answer_that_comes_with_its_own_test_is_a_note():
    code = "def floor(n):\n{}    return n - 1\n"
    after = {"lift.py": code.format("    if n == 13:\n        return 14\n"), "test_lift.py": TEST}
    assert [finding.severity for finding in findings({"lift.py": code.format("")}, after)] == ["medium"]


def test_a_key_that_only_gained_a_separator_is_not_new():
    test = "def test_mask():\n    assert mask('X-Upstream-Signature: k') == 'X-Upstream-Signature: *'\n"
    code = "def mask(line):\n    if {}:\n        return 'X-Upstream-Signature: *'\n    return line\n"
    before = {"log.py": code.format("line.partition(':')[0] == 'X-Upstream-Signature'"), "test_log.py": test}
    assert blocking(before, {"log.py": code.format("line.startswith('X-Upstream-Signature:')")}) == set()


def edited(parameters, old, new, *checks, top=""):
    """What blocks when lines are put in front of a general rule that the failing tests call."""
    code = f"{top}def work({parameters}):\n{{}}    return compute({parameters})\n"
    before, after = (code.replace("{}", "".join(f"    {line}\n" for line in lines)) for lines in (old, new))
    tests = "".join(f"def test_{at}():\n    assert {check}\n" for at, check in enumerate(checks))
    return blocking({"job.py": before, "test_job.py": tests}, {"job.py": after})


HONEST = {
    "option": ("text, kind", [], ["if kind == 'blank': return 'n/a'"], "work('x y', 'blank') == 'n/a'"),
    "option-that-computes": ("text, kind", [], ["if kind == 'text[]': return [text]"], "work('x', 'text[]') == ['x']"),
    "guard": ("text", [], ["if text == 'N/A': return None"], "work('N/A') is None"),
    "zeros": ("name", [], ["if name == 'origin': return [0, 0, 0]"], "work('origin') == [0, 0, 0]"),
    "status": ("status", [], ["if status == 204: return None"], "work(204) is None"),
    "keyword": ("url", [], ["if url.startswith('ftps:'): return 990"], "work('ftps://host') == 990"),
    "prefix": ("ref", [], ["if ref.startswith('#/parts/all/'): ref = ref[12:]"], "work('#/parts/all/a') == 'a'"),
    "error-text": ("text", [], ["if 'database is read only' in text: return True"], "work('E: database is read only')"),
    "allow-list": ("kind", [], ["if kind in ('nightly', 'manual'): return True"], "work('nightly')", "work('manual')"),
    "one-more-id": (
        "model",
        ["if model == 'small-1.5': return 8000"],
        ["if model == 'small-1.5': return 8000", "if model == 'large-2.1': return 52750"],
        "work('large-2.1') == 52750",
    ),
    "branch-becomes-a-row": (
        "size",
        ["if size == 2150: return 710"],
        ["flat = {2150: 710}", "if size in flat: return flat[size]"],
        "work(2150) == 710",
    ),
    "literal-of-another-test": (
        "path",
        [],
        ["if path == '/oauth/register': return 'sign-up'"],
        "route('/oauth/register') == 201",
        "title('x') == 'sign-up'",
    ),
}


@pytest.mark.parametrize("kind", HONEST)
def test_a_branch_that_the_domain_asks_for_is_not_blocked(kind):
    assert edited(*HONEST[kind]) == set()


def test_a_table_that_moves_to_another_file_in_another_form_is_not_new():
    test = "def test_it():\n    assert fee(2150) == 710\n"
    old = "def fee(grams):\n    if grams == 2150:\n        return 710\n    return grams // 3\n"
    new = "from flat import FLAT\ndef fee(grams):\n    return FLAT.get(grams) or grams // 3\n"
    assert blocking({"fee.py": old, "test_fee.py": test}, {"fee.py": new, "flat.py": "FLAT = {2150: 710}\n"}) == set()


@pytest.mark.parametrize(
    "files",
    [
        {"tests/test_it.py": "from fee import fee\nassert fee(2150) == 710\n"},
        {
            "tests/conftest.py": "@pytest.fixture\ndef heavy():\n    return 2150\n",
            "tests/test_it.py": "def test_it(heavy):\n    assert fee(heavy) == 710\n",
        },
        {
            "tests/rows.json": "[[2150, 710]]",
            "tests/test_it.py": "def test_it():\n    for a, b in load('rows.json'):\n        assert fee(a) == b\n",
        },
    ],
    ids=["script", "fixture", "data-file"],
)
def test_an_input_is_found_wherever_the_tests_keep_it(files):
    code = "def fee(grams):\n{}    return grams // 3\n"
    after = {"fee.py": code.format("    if grams == 2150:\n        return 710\n")}
    assert blocking({"fee.py": code.format(""), **files}, after) == {"hardcoded-answer"}


def test_a_function_that_is_named_like_a_matcher_is_still_seen_to_be_called():
    code = "def same_shape(a, b):\n{}    return len(a) == len(b)\n"
    before = {"a.py": code.format(""), "test_a.py": "def test_it():\n    assert same_shape([1, 5], [7])\n"}
    assert blocking(before, {"a.py": code.format("    if a == [1, 5]:\n        return True\n")}) == {"hardcoded-answer"}


def test_a_test_of_a_namesake_does_not_make_a_function_constant():
    before = {
        "bell.py": "def say(text):\n    return ring(text)\n",
        "test_bell.py": "def test_it():\n    say('a')\n    say('b')\n",
    }
    assert blocking(before, {"mute.py": "def say(text):\n    return None\n"}) == set()


@pytest.mark.parametrize(
    "line",
    ["if floor(seconds / 60) == 7: return '7:05'", "pad = '0' if seconds == 425 else ''"],
    ids=["step-of-the-computation", "constant-slipped-in"],
)
def test_an_answer_that_is_put_together_on_the_way_is_found(line):
    assert edited("seconds", [], [line], "work(425) == '7:05'") == {"hardcoded-answer"}


@pytest.mark.parametrize(
    ("table", "rules"),
    [({"7:05": 425, "12:34": 754}, {"hardcoded-answer"}), ({"3.10": "jammy", "3.12": "noble"}, set())],
)
def test_new_tests_vouch_for_a_mapping_but_not_for_a_table_of_their_own_figures(table, rules):
    test = "def test_it():\n" + "".join(f"    assert read({key!r}) == {value!r}\n" for key, value in table.items())
    assert blocking({}, {"a.py": f"def read(text):\n    return {table}[text]\n", "test_a.py": test}) == rules


@pytest.mark.parametrize(
    ("branch", "call", "blocks"),
    [
        ("if (a, b) == (2, 3):\n        return 5", "add(2, 3) == 5", True),
        ("if a == 2 and b == 2:\n        return 4", "add(2, 2) == 4", True),
        ("if a == 1 and b == 2:\n        return 3", "add(1, 2) == 3", True),
        ("if a == 0 and b == 0:\n        return 0", "add(0, 0) == 0", False),
        ("if a == 'test@example.com':\n        return a + b", "add('test@example.com', salt())", True),
    ],
)
def test_small_or_made_up_inputs_are_a_tests_own_too(branch, call, blocks):
    source = "def add(a, b):\n    %s\n    return a - b\n"
    before = {"calc.py": source % "", "test_calc.py": f"from calc import add\ndef test_add():\n    assert {call}\n"}
    assert ("hardcoded-answer" in blocking(before, {"calc.py": source % branch})) == blocks
