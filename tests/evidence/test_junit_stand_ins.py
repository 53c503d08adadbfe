"""Cases that stand for a crashed set-up, and the frames in a failure's trace, as tools write them in JUnit XML."""

from xml.sax.saxutils import escape, quoteattr

import pytest

from mulligan.evidence.junit import parse_junit


def failed_case(root, owner, name, trace=""):
    case = f"<testcase classname={quoteattr(owner)} name={quoteattr(name)}><error>{escape(trace)}</error></testcase>"
    (root / "report.xml").write_text(f"<testsuite>{case}</testsuite>")
    [case] = parse_junit(root / "report.xml", root).cases.values()
    return case


@pytest.mark.parametrize(
    ("owner", "name", "trace"),
    [
        ("shop.CartTest", "initializationError", ""),
        ("shop.CartTest", "executionError", ""),
        ("shop.CartTest", "classMethod", ""),
        ("shop.CartTest", "", ""),
        ("shop.CartTest", "shop.CartTest", ""),
        ("shop.CartTest", "@BeforeClass connect", ""),
        ("shop.CartTest", "connect", "at org.testng.internal.invokers.ConfigInvoker.invokeConfigurationMethod("),
        ("cart", '"before all" hook for "is empty"', ""),
        ('"before each" hook: open for "is empty"', 'cart "before each" hook: open for "is empty"', ""),
        ("Test suite failed to run", "cart.test.js", ""),
        ("test/cart.test.ts", "test/cart.test.ts", ""),
        ("", "setUpClass (tests.test_cart.CartTest)", ""),
        ("CartTest", "Error", "The data provider specified for CartTest::testTotal is invalid."),
    ],
)
def test_a_case_that_a_tool_made_up_is_a_stand_in(tmp_path, owner, name, trace):
    assert failed_case(tmp_path, owner, name, trace).unloadable


@pytest.mark.parametrize(
    ("owner", "name"),
    [
        ("shop.CartTest", "classMethodIsCalled"),
        ("hooks", "runs the before all hook"),
        ("cart adds 1.5", "cart adds 1.5"),
        ("unit_tests", "unit_tests"),
    ],
)
def test_a_real_test_is_no_stand_in(tmp_path, owner, name):
    assert not failed_case(tmp_path, owner, name).unloadable


@pytest.mark.parametrize(
    ("trace", "frames"),
    [
        (
            "Boom\n\tat java.base/java.util.List.of(List.java:9)\n\tat shop.Cart$Line.total(Cart.java:7)\n"
            "\tat app//shop.CartTest.adds(CartTest.java:3)\n\tat org.junit.Runner.run(Runner.java:1)",
            ("api/src/test/java/shop/CartTest.java:3 in adds", "src/main/java/shop/Cart.java:7 in total"),
        ),
        (
            "Boom\n    at total (ROOT/cart.js:7:3)\n    at run (node_modules/a.js:1:1)\n    at file://ROOT/cart.js:2:1",
            ("cart.js:2 in ?", "cart.js:7 in total"),
        ),
        (
            '  File "ROOT/cart.py", line 2, in adds\n  File "/usr/lib/os.py", line 1, in x\n'
            '  File "cart.py", line 7, in total',
            ("cart.py:2 in adds", "cart.py:7 in total"),
        ),
        ("./cart.rb:7:in `total'\n./cart.rb:2:in `adds'", ("cart.rb:2 in adds", "cart.rb:7 in total")),
    ],
)
def test_frames_are_the_projects_own_and_outermost_first(project, trace, frames):
    java = ("src/main/java/shop/Cart.java", "api/src/test/java/shop/CartTest.java")
    project.write(dict.fromkeys((*java, "cart.js", "node_modules/a.js", "cart.py", "cart.rb"), ""))
    assert failed_case(project.root, "Cart", "adds", trace.replace("ROOT", str(project.root))).frames == frames
