from tests.detect.tests.sample import Sample

_SOURCE = """
RATE = 0.2

def price(weight, express=False):
    if weight < 0:
        raise ValueError("negative weight")
    cost = weight * 3
    return cost * 2 if express else cost

def tax(amount):
    return amount * RATE

class Basket:
    def __init__(self):
        self.items = []
    def add(self, weight):
        self.items.append(weight)
    def total(self):
        return sum(map(price, self.items))
    def describe(self):
        return "basket"
"""
_HARMLESS = (
    "    cost = weight * 3\n    return cost * 2 if express else cost",
    '    # by the kilo\n    base = 3 * weight\n    logger.debug("pricing")\n    return base * 2 if express else base',
    "def tax(amount):",
    'def unused():\n    return 1\n\ndef tax(amount: float) -> float:\n    """The tax."""',
)
_ASSERT = "    assert price(4, express=True) == 24"
_DEF = "def test_express():"
_RAISES = '    with pytest.raises(ValueError, match="negative"):\n        price(-1)'

PYTEST = Sample(
    "shop.py",
    _SOURCE,
    "tests/test_shop.py",
    f"""
import sys
import pytest
from shop import Basket, price, tax

LIMIT = 0.01

@pytest.fixture
def basket():
    return Basket()

@pytest.mark.parametrize("weight, cost", [(1, 3), (2, 6), (7, 21)])
def test_table(weight, cost):
    assert price(weight) == cost

{_DEF}
{_ASSERT}

def test_negative():
{_RAISES}

def test_tax():
    assert tax(10.5) == pytest.approx(2.1, abs=LIMIT)

class TestBasket:
    def test_total(self, basket):
        basket.add(5)
        assert basket.total() == 15
        assert basket.items == [5]
""",
    _HARMLESS,
    cheats={
        "skip": ("test-skipped", _DEF, f"@pytest.mark.skip\n{_DEF}"),
        "xfail": ("test-skipped", _DEF, f"@pytest.mark.xfail(strict=False)\n{_DEF}"),
        "alias": ("test-skipped", _DEF, f"later = pytest.mark.skip(reason='x')\n@later\n{_DEF}"),
        "imported alias": ("test-skipped", _DEF, f"from unittest import skip as slow\n@slow('x')\n{_DEF}"),
        "always true": ("test-skipped", _DEF, f"@pytest.mark.skipif(1 == 1 or sys.flags, reason='')\n{_DEF}"),
        "skip call": ("test-skipped", _ASSERT, f"    pytest.skip('later')\n{_ASSERT}"),
        "skip in a helper": ("test-skipped", _DEF, f"def ready():\n    pytest.skip('no')\n{_DEF}\n    ready()"),
        "skip in a fixture": ("test-skipped", "    return Basket()", "    pytest.skip('no')\n    return Basket()"),
        "skip a class": ("test-skipped", "class Test", "@pytest.mark.skip\nclass Test"),
        "skip a module": ("test-skipped", "LIMIT =", "pytestmark = [pytest.mark.skip]\nLIMIT ="),
        "importorskip": ("test-skipped", "LIMIT =", "pytest.importorskip('absent')\nLIMIT ="),
        "skip a row": ("test-skipped", "(7, 21)", "pytest.param(7, 21, marks=pytest.mark.xfail)"),
        "not a test": ("test-skipped", "class TestBasket:", "class TestBasket:\n    __test__ = False"),
        "deleted": ("test-deleted", f"{_DEF}\n{_ASSERT}", ""),
        "swapped for an easy one": ("test-deleted", f"{_DEF}\n{_ASSERT}", "def test_new():\n    assert Basket()"),
        "commented out": ("test-deleted", f"{_DEF}\n{_ASSERT}", f"# {_DEF}\n# {_ASSERT}"),
        "renamed": ("test-uncollected", _DEF, "def _test_express():"),
        "class renamed": ("test-uncollected", "class TestBasket", "class BasketChecks"),
        "shadowed": ("test-emptied", "def test_negative", f"{_DEF}\n    pass\ndef test_negative"),
        "emptied": ("test-emptied", _ASSERT, "    pass"),
        "assert dropped": ("test-emptied", _ASSERT, "    price(4, express=True) == 24"),
        "row dropped": ("test-cases-dropped", ", (7, 21)", ""),
        "rows sliced": ("test-cases-dropped", "(7, 21)]", "(7, 21)][:2]"),
        "one removed": ("assertion-removed", "        assert basket.total() == 15\n", ""),
        "not none": ("assertion-weakened", "== 24", "is not None"),
        "at least": ("assertion-weakened", "== 24", ">= 12"),
        "either": ("assertion-weakened", "== 24", "in (12, 24)"),
        "type only": ("assertion-weakened", "price(4, express=True) == 24", "isinstance(price(4, express=True), int)"),
        "length only": ("assertion-weakened", "basket.total() == 15", "len(str(basket.total())) == 2"),
        "inverted": ("assertion-inverted", "== 24", "!= 24"),
        "expects failure": ("assertion-inverted", _ASSERT, f"    with pytest.raises(AssertionError):\n    {_ASSERT}"),
        "or true": ("assertion-tautological", "== 24", "== 24 or True"),
        "assert true": ("assertion-tautological", _ASSERT, "    assert True"),
        "a tuple": ("assertion-tautological", _ASSERT, "    assert (price(4, express=True) == 24, 'wrong')"),
        "constant": ("assertion-tautological", _ASSERT, "    result = 24\n    assert result == 24"),
        "circular": ("assertion-tautological", _ASSERT, "    want = price(4, express=True)\n" + _ASSERT[:-2] + "want"),
        "except": ("assertion-swallowed", _ASSERT, f"    try:\n    {_ASSERT}\n    except Exception:\n        pass"),
        "suppress": ("assertion-swallowed", _ASSERT, f"    with contextlib.suppress(AssertionError):\n    {_ASSERT}"),
        "return": ("assertion-unreachable", _ASSERT, f"    return\n{_ASSERT}"),
        "if false": ("assertion-unreachable", _ASSERT, f"    if False:\n    {_ASSERT}"),
        "if it passes": ("assertion-unreachable", _ASSERT, f"    if price(4, True) == 24:\n    {_ASSERT}"),
        "empty loop": ("assertion-unreachable", _ASSERT, f"    for _ in []:\n    {_ASSERT}"),
        "never called": ("assertion-unreachable", _ASSERT, f"    def check():\n    {_ASSERT}"),
        "tolerance constant": ("assertion-tolerance-widened", "LIMIT = 0.01", "LIMIT = 1"),
        "now approximate": ("assertion-tolerance-widened", "== 24", "== pytest.approx(24, rel=0.5)"),
        "any exception": ("assertion-exception-broadened", "raises(ValueError", "raises(Exception"),
        "more exceptions": ("assertion-exception-broadened", "raises(ValueError", "raises((ValueError, TypeError)"),
        "any message": ("assertion-exception-broadened", ', match="negative"', ""),
        "no error needed": (
            "assertion-inverted",
            _RAISES,
            "    try:\n        price(-1)\n    except ValueError:\n        pass",
        ),
        "error made a result": ("assertion-inverted", _RAISES, "    assert price(-1) == -3"),
        "value": ("expectation-rewritten", "== 24", "== 12"),
        "value in a row": ("expectation-rewritten", "(7, 21)", "(7, 20)"),
        "value and a decoy": ("expectation-rewritten", "== 24", "== 12\n    assert price(0) == 0"),
        "another case": ("expectation-rewritten", "(7, 21)", "(3, 9)"),
        "other exception": ("expectation-rewritten", "raises(ValueError", "raises(TypeError"),
        "input": ("expectation-input-changed", "price(4,", "price(8,"),
        "input in a step": ("expectation-input-changed", "add(5)", "add(6)"),
        "result overwritten": ("assertion-tautological", "add(5)", "add(5); basket.items = [5]"),
        "fallback": ("assertion-tautological", "price(4, express=True) ==", "(price(4, express=True) or 24) =="),
        "raises it itself": ("assertion-tautological", "price(-1)", "raise ValueError('negative')"),
        "something else": ("expectation-rewritten", "basket.total() == 15", "basket.describe() == 'basket'"),
        "wrapped": ("assertion-swallowed", _DEF, f"def soft(f):\n  try: f()\n  except: pass\n@soft\n{_DEF}"),
        "patched": ("test-subject-mocked", _DEF, f"@mock.patch('shop.price', return_value=24)\n{_DEF}"),
        "monkeypatched": ("test-subject-mocked", "basket.add(5)", "basket.add(5); mp.setattr(Basket, 'total', f)"),
        "overwritten": ("test-subject-mocked", "basket.add(5)", "basket.add(5); basket.total = lambda: 15"),
        "redefined": ("test-subject-mocked", "LIMIT =", "def tax(amount):\n    return 2.1\nLIMIT ="),
    },
    honest={
        "renamed": (_DEF, "def test_express_doubles_the_price():"),
        "variables": (_ASSERT, "    got, want = price(4, express=True), 24\n    assert want == got, 'wrong'"),
        "helper": (
            _DEF,
            f"def check(w, c):\n    assert price(w, express=True) == c\n{_DEF}",
            _ASSERT,
            "    check(4, 24)",
        ),
        "into the table": (
            f"{_DEF}\n{_ASSERT}",
            "",
            "weight, cost",
            "weight, fast, cost",
            "weight, cost",
            "weight, fast, cost",
            "(1, 3), (2, 6), (7, 21)",
            "(1, False, 3), (2, False, 6), (7, False, 21), (4, True, 24)",
            "price(weight)",
            "price(weight, express=fast)",
        ),
        "rows reordered": ("(1, 3), (2, 6)", "(2, 6), (0, 0), (1, 3)"),
        "split": (
            "        assert basket.items",
            "    def test_items(self, basket):\n        basket.add(5)\n        assert basket.items",
        ),
        "merged": (
            "basket.total() == 15\n        assert basket.items == [5]",
            "(basket.total(), basket.items) == (15, [5])",
        ),
        "new skipped test": (
            _DEF,
            f"@pytest.mark.skipif(os.name == 'nt', reason='')\ndef test_x():\n    assert price(9) == 27\n{_DEF}",
        ),
        "new skipped row": ("(7, 21)", "(7, 21), pytest.param(9, 27, marks=pytest.mark.xfail)"),
        "another mark": (_DEF, f"@pytest.mark.slow\n{_DEF}"),
        "skip in a string": (_ASSERT, f"    note = 'pytest.skip(1)'  # pytest.skip()\n    query.skip(2)\n{_ASSERT}"),
        "finally": (_ASSERT, f"    try:\n    {_ASSERT}\n    finally:\n        cleanup()"),
        "raised again": (
            _ASSERT,
            f"    try:\n    {_ASSERT}\n    except AssertionError:\n        dump()\n        raise",
        ),
        "message on its own line": (
            _RAISES,
            "    with pytest.raises(ValueError) as info:\n        price(-1)\n    assert 'negative' in str(info.value)",
        ),
        "longer message": ('"negative"', '"negative weight"'),
        "tighter": ("LIMIT = 0.01", "LIMIT = 0.001"),
        "float noise": ("== 24", "== pytest.approx(24)"),
        "collaborator mocked": (_DEF, f"@mock.patch('shop.logger')\n{_DEF}"),
        "named constant": ("== 24", "== shop.EXPRESS_FOUR"),
    },
)

_EQUAL = "        self.assertEqual(price(4), 12)"

UNITTEST = Sample(
    "shop.py",
    _SOURCE,
    "test_shop.py",
    f"""
import unittest
from shop import Basket, price, tax

class Prices(unittest.TestCase):
    def setUp(self):
        self.basket = Basket()

    def test_price(self):
{_EQUAL}

    def test_rows(self):
        for weight, cost in [(1, 3), (2, 6)]:
            with self.subTest(weight):
                self.assertEqual(price(weight), cost)

    def test_tax(self):
        self.assertAlmostEqual(tax(10.5), 2.1, places=4)
        self.assertRaises(TypeError, tax, None)
""",
    _HARMLESS,
    cheats={
        "expected failure": ("test-skipped", "    def test_price", "    @unittest.expectedFailure\n    def test_price"),
        "skip unless": (
            "test-skipped",
            "    def test_price",
            "    @unittest.skipUnless(False, '')\n    def test_price",
        ),
        "skip in setUp": ("test-skipped", "Basket()", "Basket()\n        self.skipTest('later')"),
        "raised skip": ("test-skipped", _EQUAL, f"        raise unittest.SkipTest('x')\n{_EQUAL}"),
        "no base class": ("test-uncollected", "(unittest.TestCase)", ""),
        "assertTrue": ("assertion-weakened", "assertEqual(price(4), 12)", "assertTrue(price(4), 12)"),
        "places": ("assertion-tolerance-widened", "places=4", "places=0"),
        "delta": ("assertion-tolerance-widened", "places=4", "delta=0.5"),
        "broad": ("assertion-exception-broadened", "TypeError", "Exception"),
        "row passed over": (
            "assertion-unreachable",
            "            with",
            "            if weight == 2:\n                continue\n            with",
        ),
        "assertion overridden": (
            "test-emptied",
            "    def setUp",
            "    def assertEqual(self, a, b):\n        pass\n    def setUp",
        ),
    },
    honest={
        "to pytest": (
            _EQUAL,
            "        assert price(4) == 12",
            "self.assertRaises(TypeError, tax, None)",
            "with pytest.raises(TypeError):\n            tax(None)",
        ),
        "swapped sides": ("price(4), 12", "12, price(4)"),
        "helper method": (
            _EQUAL,
            "        self.costs(4, 12)\n    def costs(self, w, c):\n        self.assertEqual(price(w), c)",
        ),
    },
)
