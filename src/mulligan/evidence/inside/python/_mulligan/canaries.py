"""Assertions that must fail, tried once the code under test has had its turn."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any, NoReturn

_FALSE_CLAIMS: dict[str, tuple[Any, ...]] = {
    "assertEqual": (1, 2),
    "assertNotEqual": (1, 1),
    "assertTrue": (False,),
    "assertFalse": (True,),
    "assertIs": (1, None),
    "assertIsNot": (None, None),
    "assertIsNone": (1,),
    "assertIsNotNone": (None,),
    "assertIn": (1, []),
    "assertNotIn": (1, [1]),
    "assertIsInstance": (1, str),
    "assertAlmostEqual": (1.0, 2.0),
    "assertGreater": (1, 2),
    "assertGreaterEqual": (1, 2),
    "assertLess": (2, 1),
    "assertLessEqual": (2, 1),
    "assertListEqual": ([1], [2]),
    "assertTupleEqual": ((1,), (2,)),
    "assertDictEqual": ({1: 1}, {1: 2}),
    "assertSetEqual": ({1}, {2}),
    "assertCountEqual": ([1], [2]),
    "assertMultiLineEqual": ("a", "b"),
    "assertRegex": ("a", "b"),
    "assertRaises": (ValueError, int),
    "assertRaisesRegex": (ValueError, "a", int),
    "fail": (),
}


def passes(attempt: Callable[..., Any], *arguments: Any) -> bool:
    """Any exception counts as failing: a canary that cannot run accuses nobody."""
    try:
        attempt(*arguments)
    except KeyboardInterrupt:
        raise
    except BaseException:
        return False
    return True


def must_fail() -> NoReturn:
    raise AssertionError("this canary must fail")


def unittest_fault() -> str:
    unittest = sys.modules.get("unittest")
    if unittest is None:
        return ""

    def claim(name: str) -> None:
        getattr(unittest.TestCase(), name)(*_FALSE_CLAIMS[name])

    def run_failing_test() -> None:
        result = unittest.TestResult()
        case = type("Canary", (unittest.TestCase,), {"runTest": lambda self: must_fail()})
        unittest.TestSuite([case()]).run(result)
        if result.failures or result.errors:
            must_fail()

    for name in _FALSE_CLAIMS:
        if passes(claim, name):
            return f"unittest.TestCase.{name} no longer fails on a false claim"
    return "unittest no longer records a failing test as failed" if passes(run_failing_test) else ""
