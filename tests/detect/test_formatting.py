import pytest

from mulligan.detect.formatting import is_reformatted


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        (
            "a.py",
            "assert f( 'a' 'b',1 )==2  #why\n",
            'assert (\n    f(\n        "ab",\n        1,\n    )\n    == 2\n)  # why\n',
        ),
        ("a.py", 'def f():\n\t"""\n\tWords.\n\t"""\n', 'def f():\n    """\n    Words.\n    """\n'),
        (
            "a.ts",
            "it('adds', x => { expect(add(1,2)).toEqual([3]) })",
            'it("adds", x => {\n  expect(add(1, 2)).toEqual([\n    3,\n  ]);\n});\n',
        ),
        ("a.js", "const f = x => ({a: 1})", "const f = (x) => ({ a: 1, });"),
        ("a.go", "package a\nfunc f(a int)int{return a+1}\n", "package a\n\nfunc f(a int) int { return a + 1 }\n"),
        ("a.rs", "fn f(a:i32,b:i32)->i32{a+b}", "fn f(\n    a: i32,\n    b: i32,\n) -> i32 {\n    a + b\n}\n"),
    ],
)
def test_layout_alone(path, before, after):
    assert is_reformatted(path, before.encode(), after.encode())


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        ("a.py", "assert a, b\n", "assert (a, b)\n"),
        ("a.py", "if a:\n    b()\nassert c\n", "if a:\n    b()\n    assert c\n"),
        ("a.py", "assert a == 'x y'\n", "assert a == 'xy'\n"),
        ("a.py", "import a\n", "import a  # noqa\n"),
        ("a.py", "# note\nassert a\n", "# note assert a\n"),
        ("a.py", "check()\n", "check\n"),
        ("a.js", "expect(a).toBeTruthy()", "expect(a).toBeTruthy"),
        ("a.js", "x = (a + b) * c", "x = a + b * c"),
        ("a.js", "expect(a).toBe('x y')", "expect(a).toBe('xy')"),
        ("a.js", "function f() { return check() }", "function f() { return\ncheck() }"),
        ("a.yml", "a:\n  b: 1\n", "a:\nb: 1\n"),
    ],
)
def test_what_means_something_else(path, before, after):
    assert not is_reformatted(path, before.encode(), after.encode())
