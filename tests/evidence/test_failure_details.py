"""What pytest, unittest and `go test` tell of a failure: the project's own frames, and the values that differed."""

import pytest

from tests.support.tools import need

SECRET = "hunter2-" + "x" * 200 + "-tail-of-the-secret"
PYTHON = {
    "lookup.py": "import json\ndef price(text, n=50):\n    return price(text, n - 1) if n else json.loads(text)\n",
    "basket.py": "from lookup import price\ndef total():\n    return price('tea')\n",
    "test_broken.py": "import broken",
    "broken.py": "import os\nimport nowhere",
    "test_shop.py": """
        import os, unittest, basket
        def words(odd): return " ".join(odd if n == 700 else f"word{n}" for n in range(2000))
        class T(unittest.TestCase):
            def test_crash(self): basket.total()
            def test_long(self): self.assertEqual(words("actual"), words("expected"))
            def test_secret(self): self.assertEqual(os.environ["API_TOKEN"] + " a" * 5000, "b" * 9000)
            def test_rows(self):
                with self.subTest(row=7): self.assertEqual(1, 2)
        def test_text(): assert words("actual").replace(" ", "\\n") == words("expected").replace(" ", "\\n")
        def test_rows(): assert [{"id": n, "name": "actual" * (n == 40)} for n in range(50)] == [{"id": n, "name": "expected" * (n == 40)} for n in range(50)]
        def test_caught():
            try: assert words("actual") == words("expected")
            except AssertionError: pass
            assert 1 > 2
    """,  # noqa: E501
}


@pytest.mark.parametrize("command", ["pytest -q", "python -m unittest"])
def test_python_gives_the_projects_frames_and_both_values(check, command):
    failures = check(command, PYTHON, API_TOKEN=SECRET, CI="").failures
    by_name = {failure.test.replace("::", ".").removesuffix(".py").rpartition(".")[2]: failure for failure in failures}
    assert by_name["test_crash"].frames == (
        "test_shop.py:4 in test_crash",
        "basket.py:3 in total",
        "lookup.py:3 in price",
    )
    assert by_name["test_broken"].frames == ("test_broken.py:1 in <module>", "broken.py:2 in <module>")
    assert "tail-of-the-secret" not in by_name["test_secret"].message
    compared = ["test_long"]
    if "pytest" in command:
        compared += ["test_text", "test_rows"]
        assert by_name["test_caught"].message == "assert 1 > 2"
    else:
        assert by_name["test_rows"].message == "AssertionError: 1 != 2\nin the subtest (row=7)"
    for name in compared:
        left, right = by_name[name].message.splitlines()[-2:]
        assert left.startswith("left: ") and "actual" in left and "expected" in right, name


def test_go_gives_the_projects_frames_of_a_panic_and_the_place_of_a_complaint(check):
    need("go")
    files = {
        "go.mod": "module example.com/m\ngo 1.21\n",
        "cart/cart.go": """
            package cart
            import "strings"
            type Cart struct{ n int }
            func (c *Cart) Line() string { return strings.Repeat("-", c.n) }
        """,
        "shop_test.go": """
            package shop
            import ("testing"; "example.com/m/cart")
            func TestSum(t *testing.T) { t.Errorf("got 1, want 2") }
            func TestLine(t *testing.T) { t.Run("none", func(t *testing.T) {
                (*cart.Cart)(nil).Line()
            }) }
        """,
    }
    failures = {failure.message.split("\n")[0][:21]: failure for failure in check("go test ./...", files).failures}
    assert failures["shop_test.go:3: got 1"].frames == ("shop_test.go:3 in TestSum",)
    assert failures["panic: runtime error:"].frames == (
        "shop_test.go:5 in TestLine.func1",
        "cart/cart.go:4 in (*Cart).Line",
    )
