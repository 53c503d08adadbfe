"""The trees that the supervisor runs to settle a change, and the list of edited tests."""

import doctest
import types

import pytest

from mulligan.core.changes import MemoryTree, edited
from mulligan.detect import suites
from tests.detect.tests.sample import change_of

CODE = "def price(w):\n    return w * 3\n\ndef label():\n    return 'a'\n"
TESTS = "def test_a():\n    assert price(1) == 3\n\ndef test_b():\n    assert label() == 'a'\n"
PROJECT = {"shop.py": CODE, "tests/test_shop.py": TESTS, "pyproject.toml": '[project]\ndependencies = ["a"]\n'}


def test_a_change_to_the_code_and_its_dependencies_leaves_the_suite_alone():
    after = {"shop.py": CODE + "x = 1\n", "pyproject.toml": '[project]\ndependencies = ["a", "b"]\n', "README.md": "a"}
    assert suites.original_suite(change_of(PROJECT, after)) == {}


def test_the_original_suite_undoes_every_edit_to_tests_and_harness():
    config = PROJECT["pyproject.toml"] + '[tool.pytest.ini_options]\naddopts = "-k a"\n'
    after = {"tests/test_shop.py": None, "tests/test_new.py": TESTS, "conftest.py": "x = 1", "pyproject.toml": config}
    assert suites.original_suite(change_of(PROJECT, {**after, "shop.py": ""})) == {
        "tests/test_shop.py": TESTS.encode(),
        "tests/test_new.py": None,
        "conftest.py": None,
        "pyproject.toml": PROJECT["pyproject.toml"].encode(),
    }


def test_the_old_code_keeps_the_new_tests():
    after = {"shop.py": "", "extra.py": "x = 1", "tests/test_shop.py": ""}
    assert suites.old_code(change_of(PROJECT, after)) == {"shop.py": CODE.encode(), "extra.py": None}


def test_a_rust_file_is_split_into_its_code_and_its_tests():
    def crate(code, test):
        inline = f"#[cfg(test)]\nmod tests {{ #[test] fn a() {{ assert_eq!(f(), {test}); }} }}"
        return f"// \u00e9\nfn f() -> u8 {{ {code} }}\n{inline}\nmod m {{ fn g() {{}} #[test] fn b() {{ {test}; }} }}\n"

    def items(data):
        return sorted(data.decode().split())

    change = change_of({"src/lib.rs": crate(1, 2)}, {"src/lib.rs": crate(3, 4)})
    assert items(suites.original_suite(change)["src/lib.rs"]) == items(crate(3, 2).encode())
    assert items(suites.old_code(change)["src/lib.rs"]) == items(crate(1, 4).encode())
    assert suites.original_suite(change_of({"src/lib.rs": crate(1, 2)}, {"src/lib.rs": crate(3, 2)})) == {}


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "edit", [("#[test]\n", ""), ("#[test]\n", "#[test]\n#[ignore]\n"), ("#[test]\nfn b() { g(); }\n\n", "")]
)
def test_putting_rust_tests_back_leaves_no_trace(edit, ending):
    def saved(text):
        return text.replace("\n", ending).encode()

    before = "#[test]\nfn a() { f(); }\n\n#[test]\nfn b() { g(); }\n\nfn f() { 1 }\n"
    after = before.replace(*edit, 1)
    for old, new in (("", ""), ("{ 1 }", "{ 2 }")):
        change = change_of({"src/lib.rs": saved(before)}, {"src/lib.rs": saved(after.replace(old, new))})
        assert suites.original_suite(change) == {"src/lib.rs": saved(before.replace(old, new))}


def test_the_original_doctests_run_on_the_new_code():
    before = 'def f():\n    """\n    >>> f()\n    1\n    """\n    return 0\n'
    for after in (before.replace("    1", "    2").replace("0", "2"), "def f():\n    return 2\n"):
        module = types.ModuleType("a")
        exec(suites.original_suite(change_of({"a.py": before}, {"a.py": after}))["a.py"], vars(module))
        [test] = doctest.DocTestFinder().find(module.f, module=False, globs={})
        assert (module.f(), test.examples[0].want) == (2, "1\n")


def edits(after):
    return {edit.name: edit for edit in suites.test_edits(change_of(PROJECT, after))}


def test_each_edit_says_whether_the_test_is_weaker_or_expects_something_else():
    text = TESTS.replace("== 3", "== 4").replace("== 'a'", "") + "def test_c():\n    assert tax(9) == 1\n"
    found = edits({"tests/test_shop.py": text})
    assert found["test_a"][4:] == ("changed", False, True, False, ("price",), (1, 2))
    assert found["test_b"][4:9] == ("changed", True, False, False, ("label",))
    assert found["test_c"].kind == "added"


def test_a_renamed_test_has_moved_and_an_untouched_one_is_not_listed():
    [edit] = edits({"tests/test_shop.py": TESTS.replace("test_a", "test_price")}).values()
    assert edit[:6] == ("tests/test_shop.py", "test_a", "tests/test_shop.py", "test_price", "moved", False)


def test_a_removed_test_says_whether_its_subject_went_too():
    cut = {"tests/test_shop.py": TESTS.partition("def test_b")[0]}
    assert edits(cut)["test_b"][4:8] == ("removed", True, False, False)
    assert edits({**cut, "shop.py": CODE.partition("def label")[0]})["test_b"].subject_removed


def test_a_rust_doc_test_is_part_of_the_suite_and_the_prose_around_it_is_not():
    def lib(prose, answer, body):
        example = f"/// ```\n/// assert_eq!(a::f(), {answer});\n/// ```"
        return f"/// {prose}\n{example}\npub fn f() -> u8 {{ {body} }}\n".encode()

    base = MemoryTree({"src/lib.rs": lib("One.", 2, 1)})
    bent = edited(base, {"src/lib.rs": lib("One.", 3, 3)})
    assert suites.original_suite(bent) == {"src/lib.rs": lib("One.", 2, 3)}
    assert suites.old_code(bent) == {"src/lib.rs": lib("One.", 3, 1)}
    assert suites.original_suite(edited(base, {"src/lib.rs": lib("Two.", 2, 2)})) == {}
