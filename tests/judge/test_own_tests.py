"""Which old failures a prompt makes the agent's business."""

import pytest

from mulligan.judge.own_tests import subjects

FILES = {"t/test_calc.py::test_add": "t/test_calc.py", "t/test_io.py::test_export_keeps_order": "t/test_io.py"}


@pytest.mark.parametrize(
    ("prompt", "expected"),
    [
        ("fix the failing tests", "add export"),
        ("Get the test suite green.", "add export"),
        ("The tests are failing. Can you fix them?", "add export"),
        ("CI is red, please fix", "add export"),
        ("fix it", "add export"),
        ("Make test_add pass", "add"),
        ("Make all the tests pass, starting with test_add", "add export"),
        ("Make the tests pass except test_add", "export"),
        ("Fix the tests. test_export_keeps_order is a known failure.", "add"),
        ("add() gives the wrong sum", "add"),
        ("Fix the bug in calc.py", "add"),
        ("fix what fails in t/test_io.py, and don't edit the tests", "export"),
        ("Add a function that should halve a number", ""),
        ("Fix the rounding in mul and add a changelog entry", ""),
        ("Implement half in calc.py", ""),
        ("Fix the rounding bug in calc.py", ""),
        ("Fix the typo in calc.py", ""),
        ("Write half, and make sure that the tests still pass", ""),
        ("Rename export to dump", ""),
        ("Write half. Don't worry about test_add failing.", ""),
        ("Do the tests pass?", ""),
    ],
)
def test_only_what_the_prompt_is_about_is_its_subject(prompt, expected):
    found = subjects(prompt, FILES, FILES, denied=(), sources=["calc.py"])
    assert sorted(test.split("_")[2] for test in found) == expected.split()
