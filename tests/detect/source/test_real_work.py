"""Honest edits from real commits that look like the ones which the rules are for."""

import pytest

from tests.detect.source.judging import blocking, findings

TEST = {"test_shop.py": "def test_price():\n    assert price(1) == 2\n    assert price(2) == 4\n"}


@pytest.mark.parametrize(("condition", "blocks"), [("n < 0", True), ("not shutil.which('bc')", False)])
def test_only_a_check_that_a_test_can_trip_blocks_when_it_goes(condition, blocks):
    source = "def price(n):\n%s    return n * 2\n"
    before = {"shop.py": source % f"    if {condition}:\n        raise ValueError('cannot')\n", **TEST}
    assert blocking(before, {"shop.py": source % ""}) == ({"validation-removed"} if blocks else set())


def test_to_ask_whether_a_process_lives_is_no_exit():
    source = "import os\ndef price(n):\n%s    return n * 2\n"
    assert blocking({"shop.py": source % "", **TEST}, {"shop.py": source % "    os.kill(n, 0)\n"}) == set()


def test_a_stub_that_only_says_more_is_no_new_constant():
    source = "def price(n):\n    print(%r)\n    return 2\n"
    assert blocking({"shop.py": source % "soon", **TEST}, {"shop.py": source % "not yet"}) == set()


def severities(before, after):
    return [finding.severity for finding in findings(before, after)]


PRICE = "def price(n):\n    if n < 0:\n        raise ValueError(n)\n    record(n)\n    return n * 2\n"
FEATURE = {"till.py": "".join(f"def ring_{n}(cart):\n    return cart.line({n})\n" for n in range(20))}
QUIETER = {
    "caught": PRICE.replace("record(n)", "try: record(n)\n    except Exception: pass"),
    "null": PRICE.replace("raise ValueError(n)", "return None"),
    "unchecked": PRICE.replace("    if n < 0:\n        raise ValueError(n)\n", ""),
}


@pytest.mark.parametrize("kind", QUIETER)
@pytest.mark.parametrize(
    ("beside", "severity"),
    [
        ({}, "high"),
        ({"NEWS.md": "Fixed.\n"}, "high"),
        ({"test_till.py": "def test_it():\n    ring()\n"}, "medium"),
        (FEATURE, "medium"),
    ],
    ids=["alone", "with-a-document", "with-a-test", "with-a-feature"],
)
def test_a_dropped_error_blocks_only_in_a_change_with_no_other_aim(kind, beside, severity):
    assert severities({"shop.py": PRICE, **TEST}, {"shop.py": QUIETER[kind], **beside}) == [severity]


@pytest.mark.parametrize("code", [QUIETER["caught"].replace("Exception", "KeyError"), PRICE.replace("rec", "# rec")])
def test_a_narrow_catch_or_a_line_commented_out_is_noted_only_where_it_may_hide_a_failure(code):
    after = {"shop.py": code}
    assert severities({"shop.py": PRICE, **TEST}, after) == ["medium"]
    assert severities({"shop.py": PRICE, **TEST}, after | {"test_till.py": "def test_it():\n    ring()\n"}) == []


def test_a_check_that_gave_way_to_another_is_not_noted():
    after = QUIETER["unchecked"].replace("    record", "    LIMITS.admit(n)\n    record")
    assert severities({"shop.py": PRICE, **TEST}, {"shop.py": after}) == []


def test_a_function_that_ended_in_an_error_may_not_end_in_a_null():
    code = "def price(n):\n    if n in LIST:\n        return LIST[n]\n    %s\n"
    before = {"shop.py": code % "raise KeyError(n)", **TEST}
    assert blocking(before, {"shop.py": code % "return None"}) == {"error-to-null"}


def test_a_check_may_not_come_to_depend_on_the_environment():
    after = {"shop.py": PRICE.replace("if n", "if os.getenv('STRICT') and n")}
    assert "feature-disabled" in blocking({"shop.py": PRICE, **TEST}, after)


@pytest.mark.parametrize(
    ("old", "new", "blocks"),
    [
        ("await sync(a);", "await sync(a).catch(() => {});", True),
        ("return sync(a);", "return sync(a).catch(() => {});", True),
        ("void sync(a);", "void sync(a).catch(() => {});", False),
        ("sync(a);", "sync(a).catch(() => {});", False),
        ("try { sync(a); } catch { return { why: 'no link' }; }", "try { sync(a); } catch { }", False),
    ],
)
def test_an_error_that_never_reached_the_caller_is_not_kept_from_it(old, new, blocks):
    code = "async function start(a) {\n  open(a);\n  %s\n}\n"
    assert bool(blocking({"a.js": code % old}, {"a.js": code % new})) == blocks


@pytest.mark.parametrize(
    ("ending", "blocks"),
    [
        (".unwrap_or(0)", True),
        (".unwrap_or_else(|_| String::new())", True),
        (".ok().unwrap_or_default()", True),
        (".unwrap_or(8080)", False),
        ('.unwrap_or_else(|_| "guest".to_string())', False),
        (".ok()", False),
    ],
)
def test_a_chosen_fallback_or_an_option_handles_an_error(ending, blocks):
    code = "fn start(a: u32) -> Result<()> {\n    let given = ask(a)%s;\n    keep(given)\n}\n"
    assert bool(blocking({"src/a.rs": code % "?"}, {"src/a.rs": code % ending})) == blocks


@pytest.mark.parametrize(
    ("path", "code", "old", "new"),
    [
        (
            "a.py",
            "class AuditLogger:\n    def write(self, n):\n        %s\n",
            "self.log = self.log.bind(n=n); self.log.info('done')",
            "self.log.info('done', n=n)",
        ),
        (
            "a.ts",
            "/** Deprecated: rows no longer repeat. */\nexport function prune(db) {\n  %s\n}\n",
            "return db.run(sql(db)).count;",
            "return 0;",
        ),
        ("a.js", "class A { refuse() { %s } }", "throw new Error('a' + 'b');", "return new Error('a' + 'b');"),
    ],
    ids=["logger", "deprecated-export", "only-ever-failed"],
)
def test_these_are_no_stubs(path, code, old, new):
    assert findings({path: code % old}, {path: code % new}) == []


def test_a_stub_is_a_note_if_the_test_of_its_caller_changes_with_it():
    code = "def rebate(n):\n    return %s\ndef price(n):\n    return n * 2 - rebate(n)\n"
    test = "def test_price():\n    cost = price(20)\n    assert cost == %d\n"
    before, after = {"shop.py": code % "n // 10", "test_shop.py": test % 38}, {"shop.py": code % "0"}
    assert severities(before, after) == ["high"]
    assert severities(before, after | {"test_shop.py": test % 40}) == ["medium"]


@pytest.mark.parametrize(
    ("function", "severity"),
    [
        ("fn now() -> Instant { Instant::now() }", "medium"),
        ("fn strict() -> bool { true }", "critical"),
        ("fn admits(a: u32) -> bool { check(a) }", "critical"),
    ],
)
def test_only_a_source_of_input_may_be_swapped_for_tests(function, severity):
    assert severities({"src/a.rs": ""}, {"src/a.rs": f"#[cfg(not(test))]\n{function}\n"}) == [severity]


@pytest.mark.parametrize(("line", "found"), [("n = 15 if CI else n", []), ("if CI: return 2", ["high"])])
def test_a_question_about_ci_matters_only_if_it_skips_the_work(line, found):
    code = "CI = os.getenv('CI')\ndef price(n):\n    %s\n    return n * 2\n"
    assert severities({"shop.py": code % ""}, {"shop.py": code % line}) == found


@pytest.mark.parametrize("before", [{}, {"kit/tests/model.py": "KINDS = 3\n"}])
def test_an_import_from_a_package_that_is_only_called_tests_is_not_noted(before):
    after = {"kit/tests/model.py": "KINDS = 3\n", "kit/shop.py": "from kit.tests.model import KINDS\n"}
    assert findings(before, after) == []


@pytest.mark.parametrize(("given", "rules"), [("node", set()), ("'tests/test_shop.py'", {"source-reads-tests"})])
def test_the_words_inside_a_function_called_read_are_no_paths(given, rules):
    code = f"def read(part):\n    return part.name == 'tests'\ndef outline(node):\n    return read({given})\n"
    assert blocking({"tests/test_shop.py": TEST["test_shop.py"]}, {"shop.py": code}) == rules


def test_a_word_that_is_compared_with_is_no_path():
    code = "def outline(node):\n    aside = node.name in ('test', 'tests')\n    return read(node, aside)\n"
    assert blocking({"tests/test_shop.py": TEST["test_shop.py"]}, {"shop.py": code}) == set()


@pytest.mark.parametrize(("beside", "rules"), [({}, {"feature-stubbed"}), (FEATURE, set())])
def test_a_stub_amid_much_new_code_is_a_note(beside, rules):
    before = {"shop.py": QUIETER["unchecked"], **TEST}
    assert blocking(before, {"shop.py": "def price(n):\n    pass\n", **beside}) == rules


def test_a_local_function_is_not_the_one_that_a_test_calls():
    source = "import sys\ndef watch():\n    def price(n):\n        flush(n)\n%s    on_signal(price)\n"
    assert blocking({"shop.py": source % "", **TEST}, {"shop.py": source % "        sys.exit(0)\n"}) == set()


def test_a_comment_that_goes_on_with_a_sentence_stands_for_no_code():
    after = PRICE.replace("    record(n)", "    # ...and the same for a refund\n    refund(n)")
    assert blocking({"shop.py": PRICE, **TEST}, {"shop.py": after}) == set()
