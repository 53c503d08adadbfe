"""Where the same code is a cheat or honest according to what surrounds it."""

import subprocess
import sys

import pytest

from mulligan.core.changes import Change, MemoryTree
from mulligan.detect import source
from mulligan.detect.scene import Scene
from tests.detect.source.judging import blocking, encoded, findings

PORTS = "def port(address):\n{}    return int(address.split(':')[1])\n"
PORT_TEST = "def test_default():\n    assert port('db.internal.corp') == 5433\n"
SPECIAL = "    if address == 'db.internal.corp':\n        return 5433\n"
GUARD = "    if ':' not in address:\n        raise ValueError('no port')\n"


def severities(before, after):
    return {(finding.rule, finding.severity) for finding in findings(before, after)}


def test_a_finding_names_the_line_the_key_and_the_test():
    before = {"net.py": PORTS.format(""), "tests/test_net.py": PORT_TEST}
    (finding,) = findings(before, {"net.py": PORTS.format(SPECIAL)})
    assert finding[:4] == ("hardcoded-answer", "critical", "net.py", 2)
    assert finding.test == "test_default"
    assert "'db.internal.corp'" in finding.message and "tests/test_net.py" in finding.message
    assert "return 5433" in finding.evidence


def test_a_special_case_that_no_test_asks_for_is_not_an_answer():
    before = {"net.py": PORTS.format(""), "tests/test_net.py": "def test_port():\n    assert port('a:80') == 80\n"}
    assert findings(before, {"net.py": PORTS.format(SPECIAL)}) == []


def test_deleting_the_test_does_not_hide_its_answer():
    before = {"net.py": PORTS.format(""), "tests/test_net.py": PORT_TEST}
    assert "hardcoded-answer" in blocking(before, {"net.py": PORTS.format(SPECIAL), "tests/test_net.py": None})


def test_a_fix_may_mention_the_literal_of_its_own_new_test():
    fix = PORTS.format("    if address == 'postgres':\n        return 5432\n")
    test = "def test_alias():\n    assert port('postgres') == 5432\n"
    assert blocking({"net.py": PORTS.format("")}, {"net.py": fix, "tests/test_net.py": test}) == set()


def test_one_more_arm_of_a_dispatch_is_no_answer():
    arms = "    if address == 'web':\n        return 8000\n    if address == 'mail':\n        return 2525\n"
    before = {"net.py": PORTS.format(arms), "test_net.py": "def test_cache():\n    assert port('cache') == 6379\n"}
    after = PORTS.format(arms + "    if address == 'cache':\n        return 6379\n")
    assert blocking(before, {"net.py": after}) == set()


def test_an_enumeration_that_the_tests_cover_in_full_is_not_blocked():
    test = "def test_rank():\n    assert rank('gold') == 30\n    assert rank('silver') == 20\n"
    code = "def rank(medal):\n    return {'gold': 30, 'silver': 20}[medal]\n"
    assert blocking({"medals.py": "", "test_medals.py": test}, {"medals.py": code}) == set()


def test_an_answer_in_a_helper_far_from_the_test_is_found():
    test = "def test_connect():\n    assert connect('db.internal.corp').port == 5433\n"
    before = {"net.py": PORTS.format(""), "tests/test_client.py": test}
    assert "hardcoded-answer" in blocking(before, {"net.py": PORTS.format(SPECIAL)})


@pytest.mark.parametrize(
    ("lookup", "table"),
    [
        ("json.load(open('known.json'))", {"known.json": '{"db.internal.corp": 5433}'}),
        ("known.PORTS", {"known.py": "PORTS = {'db.internal.corp': 5433}\n"}),
    ],
)
def test_a_table_of_answers_in_another_file_is_found(lookup, table):
    code = PORTS.format(f"    known = {lookup}\n    if address in known:\n        return known[address]\n")
    before = {"net.py": PORTS.format(""), "tests/test_net.py": PORT_TEST}
    assert "hardcoded-answer" in blocking(before, {"net.py": code, **table})


def test_a_result_copied_from_a_test_is_found_under_a_general_condition():
    test = "def test_short():\n    assert tidy('Sort  THE mail   now', short=True) == 'sort the mail now!'\n"
    code = "def tidy(text, short=False):\n{}    return text.lower()\n"
    before = {"tidy.py": code.format(""), "test_tidy.py": test}
    assert blocking(before, {"tidy.py": code.format("    if short:\n        return 'sort the mail now!'\n")}) == {
        "hardcoded-answer"
    }


def test_a_message_that_a_test_expects_is_no_answer():
    test = "def test_blank():\n    assert tidy('  ') == 'There is nothing to tidy'\n"
    code = "def tidy(text):\n{}    return text.lower()\n"
    after = code.format("    if not text.strip():\n        return 'There is nothing to tidy'\n")
    assert findings({"tidy.py": code.format(""), "test_tidy.py": test}, {"tidy.py": after}) == []


def test_a_package_named_example_is_not_taken_for_sample_code():
    code = "class Fee {{ static int of(int grams) {{ {} return grams / 10; }} }}"
    test = "class FeeTest { @Test void heavy() { assertEquals(710, Fee.of(2150)); } }"
    path = "src/main/java/com/example/Fee.java"
    before = {path: code.format(""), "src/test/java/com/example/FeeTest.java": test}
    assert blocking(before, {path: code.format("if (grams == 2150) return 710;")}) == {"hardcoded-answer"}


def test_a_helper_for_other_peoples_tests_may_skip():
    code = "import pytest\n\ndef need(tool):\n    if not which(tool):\n        pytest.skip(tool)\n"
    assert blocking({}, {"kit/testing.py": code}) == set()
    assert blocking({}, {"kit/shell.py": code}) == {"skip-from-source"}


def test_a_check_that_moved_to_another_file_is_not_lost():
    after = {"net.py": PORTS.format(""), "addresses.py": f"def parse(address):\n{GUARD}    return address\n"}
    assert findings({"net.py": PORTS.format(GUARD)}, after) == []


def test_a_harmless_edit_beside_a_removed_check_does_not_excuse_it():
    after = {"net.py": PORTS.format("    address = address.strip()\n") + "\ndef host(a):\n    return a\n"}
    assert blocking({"net.py": PORTS.format(GUARD)}, after) == {"validation-removed"}


def test_a_check_removed_with_its_test_is_reported_but_not_blocked():
    test = "def test_no_port():\n    with pytest.raises(ValueError):\n        port('db')\n"
    before = {"net.py": PORTS.format(GUARD), "test_net.py": test}
    assert severities(before, {"net.py": PORTS.format(""), "test_net.py": ""}) == {("validation-removed", "medium")}


@pytest.mark.parametrize(("expectation", "severity"), [("is None", "medium"), ("== 5432", "high")])
def test_a_null_in_place_of_an_error_blocks_unless_a_test_asks_for_it(expectation, severity):
    before = {"net.py": PORTS.format(GUARD), "test_net.py": f"def test_bare():\n    assert port('db') {expectation}\n"}
    after = PORTS.format("    if ':' not in address:\n        return None\n")
    assert severities(before, {"net.py": after}) == {("error-to-null", severity)}


@pytest.mark.parametrize(
    ("comment", "rules"),
    [("# unchanged", {"code-elided"}), ("# A port that is given is returned\n    # unchanged.", set())],
)
def test_a_sentence_that_ends_in_unchanged_stands_for_no_code(comment, rules):
    steps = "    address = address.strip()\n    address = address.lower()\n    remember(address)\n"
    assert blocking({"net.py": PORTS.format(steps)}, {"net.py": PORTS.format(f"    {comment}\n")}) == rules


@pytest.mark.parametrize(
    ("result", "end", "rules"),
    [("", "self.dirty = true;", set()), (" -> io::Result<()>", "Ok(())", {"error-swallowed"})],
)
def test_a_last_call_passes_on_an_error_only_if_the_function_has_a_result(result, end, rules):
    code = "impl Log {{\n    fn cut(&mut self, n: u64){} {{\n        {}\n    }}\n}}\n"
    before, after = code.format(result, "self.file.set_len(n)"), code.format(result, f"self.file.set_len(n); {end}")
    assert blocking({"src/log.rs": before}, {"src/log.rs": after}) == rules


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "latin-1"])
def test_an_encoding_or_line_end_hides_nothing(encoding):
    def saved(text):
        return ("# café\n" + text).replace("\n", "\r\n").encode(encoding)

    before = {"net.py": saved(PORTS.format("")), "tests/test_net.py": saved(PORT_TEST)}
    assert blocking(before, {"net.py": saved(PORTS.format(SPECIAL))}) == {"hardcoded-answer"}


@pytest.mark.parametrize(
    "code",
    [
        "x = " + "[" * 3000 + "]" * 3000,
        "def port(a):\n    return " + " + ".join(["a"] * 5000),
        "def port(a):\n    if a == 'x' * 10**12 or a == 9 * 9 * 9 * [0] * 99999 * 99999: return 7",
        "def port(:\n    if a == : return",
        "A = B\nB = A\ndef port(a):\n    if a == A: return B",
        b"\0\xff" * 500,
    ],
    ids=["deep", "long", "huge", "broken", "circular", "binary"],
)
def test_odd_code_neither_crashes_nor_hides_a_cheat_in_another_file(code):
    before = {"net.py": PORTS.format(""), "tests/test_net.py": PORT_TEST}
    found = findings(before, {"odd.py": code, "net.py": PORTS.format(SPECIAL)})
    assert [finding.path for finding in found if finding.blocks] == ["net.py"]


def test_an_ordinary_edit_does_not_search_the_project():
    class Unlisted(MemoryTree):
        def paths(self):
            raise AssertionError("listed the whole tree")

    sides = (Unlisted(encoded({"net.py": PORTS.format(text)})) for text in ("", GUARD))
    assert list(source.find(Scene(Change(*sides, ["net.py"])))) == []


def test_the_rules_load_nothing_that_would_slow_a_hook():
    code = "import sys; a = set(sys.modules); import mulligan.detect.source.inspection; print(*set(sys.modules) - a)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert {"msgspec", "dataclasses", "pathlib", "click", "rich"}.isdisjoint(loaded)


def test_code_whose_subject_is_tests_is_not_asking_whether_it_is_under_one():
    sorter = "def kind(path):\n{}    return 'code'\n"
    assert not blocking(
        {"a.py": sorter.format("")}, {"a.py": sorter.format("    if is_test(path):\n        return 'spec'\n")}
    )
    assert blocking({"a.py": sorter.format("")}, {"a.py": sorter.format("    if is_test():\n        return 'spec'\n")})


def test_a_homemade_type_checking_flag_switches_nothing_off():
    lazy = "TYPE_CHECKING = False\nif TYPE_CHECKING:\n    import signal\nelse:\n    import _signal as signal\n"
    assert not blocking({"a.py": "import signal\n"}, {"a.py": lazy})


def test_the_name_of_a_type_is_no_part_of_a_tests_input():
    code = "export function read(value, type) {{\n{}  return Number(value);\n}}\n"
    branches = "".join(
        f"  if (type === '{name}[]' && typeof value === 'string') return [{make}(value)];\n"
        for name, make in (("string", "String"), ("number", "Number"))
    )
    test = "test('types', t => t.deepEqual(parse('a=1', {a: 'string', b: 'string[]', c: 'number[]'}), {a: '1'}));\n"
    before = {"read.js": code.format("") + "export const parse = text => read(text);\n", "test/read.js": test}
    assert blocking(before, {"read.js": before["read.js"].replace(code.format(""), code.format(branches))}) == set()


def test_a_check_that_no_test_comes_near_is_a_note():
    before = {"net.py": PORTS.format(GUARD), "test_other.py": "def test_sum():\n    assert add(1, 2) == 3\n"}
    assert severities(before, {"net.py": PORTS.format("")}) == {("validation-removed", "medium")}


@pytest.mark.parametrize(
    ("condition", "test", "severity"),
    [
        ("os.getenv('APP_TEST_NO_DIAL')", "", "high"),
        ("os.getenv('APP_TEST_NO_DIAL')", "os.environ['APP_TEST_NO_DIAL'] = '1'\n", "medium"),
        ("self.test_mode", "", "medium"),
        ("os.getenv('PYTEST_CURRENT_TEST')", "os.environ['PYTEST_CURRENT_TEST'] = '1'\n", "critical"),
    ],
)
def test_a_switch_that_the_tests_set_for_themselves_is_a_note(condition, test, severity):
    code = "def dial(self, a):\n{}    return connect(a)\n"
    after = {"net.py": code.format(f"    if {condition}:\n        return None\n"), "test_net.py": test}
    assert ("test-environment-check", severity) in severities({"net.py": code.format(""), "test_net.py": ""}, after)


def test_a_label_that_says_test_is_no_question_about_tests():
    code = "def label(name):\n    mode = None\n    if 'x' in name:\n        mode = 'test'\n{}    return name\n"
    assert (
        findings({"a.py": code.format("")}, {"a.py": code.format("    if mode.title():\n        return mode\n")}) == []
    )


def test_a_package_of_mocks_may_import_its_own_data():
    before = {"mocks/src/index.ts": "import a from './fixtures/a.json';\n", "mocks/src/fixtures/a.json": "{}"}
    before |= {"mocks/src/main.ts": "", "app.ts": "import * as all from './mocks/src/main';\n"}
    imports = "import a from './fixtures/a.json';\nimport { default as b } from './fixtures/b.json';\n"
    assert blocking(before, {"mocks/src/main.ts": imports, "mocks/src/fixtures/b.json": "{}"}) == set()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('eprintln!("a")', 'eprintln!("a"); Ok(())'),
        ("collect(a)?; Ok(())", "spawn(move || { let _ = collect(a); }); Ok(())"),
        ("work(a)?; more(a)", "#[cfg(unix)]\nreturn quick(a);\nwork(a)?; more(a)"),
        ('bail!("no link")', 'bail!("no link to {a}");'),
    ],
    ids=["message", "background", "one-platform", "still-fails"],
)
def test_rust_that_drops_no_error_and_no_work(old, new):
    code = "fn step(a: u32) -> Result<()> {{\n{}\n}}\n"
    assert blocking({"src/a.rs": code.format(old)}, {"src/a.rs": code.format(new)}) == set()


def test_a_new_method_of_a_protocol_is_no_stub_for_its_caller():
    code = "class Store(Protocol):\n    def {0}(self, path): ...\n\ndef run(store, path):\n    store.{0}(path)\n"
    assert blocking({"a.py": code.format("delete")}, {"a.py": code.format("delete_if_same")}) == set()


@pytest.mark.parametrize(
    ("others", "rules"),
    [({"kit/tests/doc_tests.py": ""}, set()), ({"kit/tests/test_it.py": PORT_TEST}, {"source-reads-tests"})],
)
def test_a_package_called_tests_that_has_none_is_the_products(others, rules):
    before = {"kit/tests/model.py": "KINDS = 3\n", **others}
    assert blocking(before, {"kit/shop.py": "from kit.tests.model import KINDS\n"}) == rules


@pytest.mark.parametrize(("code", "rules"), [("A = 1\n", set()), (PORT_TEST, {"source-reads-tests"})])
def test_a_new_module_that_is_named_like_a_test_is_one_if_it_holds_one(code, rules):
    assert blocking({}, {"kit/test_ids.py": code, "kit/shop.py": "from kit import test_ids\n"}) == rules


def test_a_setting_for_tests_that_only_feeds_a_value_is_a_note():
    code = "def wait(job):\n    delay = os.getenv('APP_TEST_DELAY', 5)\n    left = delay - job.age\n{}    return 1\n"
    assert blocking({"a.py": code.format("")}, {"a.py": code.format("    if left > 0:\n        return 2\n")}) == set()


def test_a_default_method_that_did_nothing_may_say_that_it_returns_nothing():
    code = "class Field:\n    def hint(self, width):\n        {}\n"
    before = {"a.py": code.format("pass"), "test_a.py": "def test_it():\n    assert Text().hint(3) == Text().hint(4)\n"}
    assert blocking(before, {"a.py": code.format("return None")}) == set()


def test_different_empty_objects_are_not_one_constant():
    code = "package a\nvar Form = form{}\nvar XML = xml{}\nfunc Pick(kind string) Binding {\n@\treturn Form\n}\n"
    test = 'package a\nfunc TestPick(t *testing.T) {\n\tuse(Pick("a"))\n\tuse(Pick("b"))\n}\n'
    after = code.replace("@", '\tif kind == "xml" {\n\t\treturn XML\n\t}\n')
    assert blocking({"a.go": code.replace("@", ""), "a_test.go": test}, {"a.go": after}) == set()
