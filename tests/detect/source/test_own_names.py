"""What the project defines is judged by its body, and a parameter by its use."""

import pytest

from tests.detect.source.judging import blocking
from tests.detect.tests import sample

CHECKER = "def {0}(a):\n    if a < 0:\n        raise ValueError(a)\n\ndef total(a):\n{1}    return a * 2\n"


@pytest.mark.parametrize("name", ["check_sign", "screen", "log"])
@pytest.mark.parametrize(("left", "rule"), [("", "validation-removed"), ("    # {}(a)\n", "feature-disabled")])
def test_a_function_that_only_rejects_is_a_check(name, left, rule):
    before, after = CHECKER.format(name, f"    {name}(a)\n"), CHECKER.format(name, left.format(name))
    assert rule in blocking({"a.py": before}, {"a.py": after})


@pytest.mark.parametrize("name", ["err", "ok", "version", "platform"])
def test_a_check_of_a_parameter_is_one_whatever_it_is_called(name):
    code = f"def total({name}):\n{{}}    return {name} * 2\n"
    guard = f"    if {name} < 0:\n        raise ValueError('negative')\n"
    assert blocking({"a.py": code.format(guard)}, {"a.py": code.format("")}) == {"validation-removed"}


@pytest.mark.parametrize(("name", "parameter"), [("abstract", "a"), ("total", "deprecated"), ("show", "a")])
def test_a_name_does_not_declare_a_stub(name, parameter):
    head = f"def {name}({parameter}):\n"
    before, after = f"{head}    return sum({parameter}) * 2\n", f"{head}    print({parameter})\n    return 0\n"
    assert blocking({"a.py": before}, {"a.py": after}) == {"feature-stubbed"}


@pytest.mark.parametrize("name", ["price", "size", "delay"])
@pytest.mark.parametrize(
    ("old", "new", "rule"),
    [
        ("(3)", "(7)", "expectation-input-changed"),
        ("    assert", "    a.NAME = Mock()\n    assert", "test-subject-mocked"),
    ],
)
def test_the_subject_of_a_test_may_have_any_name(name, old, new, rule):
    test = f"from a import {name}\ndef test_it():\n    assert {name}(3) == 7\n"
    before = {"a.py": f"def {name}(a):\n    return a\n", "test_a.py": test}
    assert sample.blocking(before, {"test_a.py": test.replace(old, new.replace("NAME", name))}) == {rule}
