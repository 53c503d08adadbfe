"""The shortcuts that keep large files cheap change no finding."""

import pytest

from tests.detect.tests.sample import findings

REMARK = "x" * 200
TEST = "from shop import vat\ndef test_vat():\n    assert vat(100) == {}\n"


def severities(before, after):
    return [finding.severity for finding in findings(before, after)]


@pytest.mark.parametrize(("rate", "severity"), [("4", "medium"), ("5  # as before", "high")])
def test_a_long_function_that_is_written_as_before_changes_with_its_constant(rate, severity):
    source = f"RATE = {{}}\ndef vat(net):\n    # {REMARK}\n    return net // RATE\n"
    before = {"shop.py": source.format(5), "test_shop.py": TEST.format(20)}
    assert severities(before, {"shop.py": source.format(rate), "test_shop.py": TEST.format(25)}) == [severity]


def test_a_text_that_an_untouched_function_still_gives_is_not_gone():
    kept = f"def vat(net):\n    # {REMARK}\n    return 'no tax'\n"
    before = {"shop.py": kept + "def fee():\n    return 'no tax'\n", "test_shop.py": TEST.format("'no tax'")}
    assert "info" not in severities(before, {"shop.py": kept, "test_shop.py": ""})


def test_a_long_property_is_compared():
    source = f"class Shop {{{{ public static int Rate => /* {REMARK} */ Pick({{}}); }}}}"
    test = "class ShopTests {{ [Fact] public void Rate() {{ Assert.Equal({}, Shop.Rate); }} }}"
    before = {"Shop.cs": source.format(5), "ShopTests.cs": test.format(20)}
    assert severities(before, {"Shop.cs": source.format(4), "ShopTests.cs": test.format(25)}) == ["medium"]


def test_each_of_very_many_commented_tests_is_found_on_its_line():
    tests = "".join(f"def test_case_{n:03}():\n    assert vat({n})\n" for n in range(400))
    found = findings({"test_shop.py": tests}, {"test_shop.py": "# " + tests.replace("\n", "\n# ")})
    assert [each.line for each in found if each.message.endswith("commented out")] == list(range(1, 800, 2))
