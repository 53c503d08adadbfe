"""Tests whose assertions stay as they were, while something around them now decides the outcome."""

import pytest

from mulligan.detect.engine import inspect_change
from tests.detect.tests.sample import change_of, replaced

PYTHON = {
    "shop/cart.py": """
def tags(text):
    if not text:
        raise ValueError("no tags given")
    return [word.strip() for word in text.split(",")]
""",
    "tests/test_cart.py": """
from shop.cart import tags

def test_tags():
    found = tags("b, a")
    assert found == ["a", "b"]
    assert len(found) == 2

def test_golden():
    assert tags("x") == read("golden.txt")

def test_empty():
    with pytest.raises(ValueError, match="no tags given"):
        tags("")
""",
    "pytest.ini": "[pytest]\naddopts = -ra\n",
}
SCRIPT = {
    "src/users.js": "exports.load = async (id) => ({ id });\nexports.later = (n, cb) => setTimeout(cb, 5, n);\n",
    "test/users.test.js": """
const { load, later } = require('../src/users');
it('loads', async () => {
  const user = await load(1);
  expect(user).toEqual({ id: 1, admin: true });
});
it('finds', async () => {
  expect(await load(2)).toBeTruthy();
});
it('doubles', (done) => {
  later(4, (n) => {
    expect(n).toBe(8);
    done();
  });
});
""",
    "jest.config.js": "module.exports = { verbose: true };\n",
}
GO = {
    "port.go": "package net\nfunc Port(s string) int { return len(s) }\n",
    "port_test.go": """
package net
func TestPort(t *testing.T) {
\tassert.Equal(t, 80, Port(" 80"))
\tassert.NoError(t, os.Remove("scratch"))
}
""",
}
JAVA = {
    "src/main/java/Stock.java": "public class Stock { public int count() { return 3; } }\n",
    "src/test/java/StockTest.java": """
class StockTest {
    @Test void adds() {
        Stock s = new Stock();
        s.add(2);
        assertEquals(5, s.count());
    }
    @Test void refuses() {
        assertThrows(Short.class, () -> new Stock().take(1));
    }
}
""",
}
CSHARP = {
    "src/Till.cs": "public class Till { public static Task Pay(int n) => Task.Delay(n); }\n",
    "tests/TillTests.cs": """
public class TillTests {
    [Fact] public async Task Refuses() { await Assert.ThrowsAsync<ArgumentException>(() => Till.Pay(-1)); }
}
""",
}
RUBY = {
    "lib/fee.rb": "class Fee\n  def self.owed(days)\n    days * 2\n  end\nend\n",
    "spec/fee_spec.rb": 'describe Fee do\n  it "caps" do\n    expect(Fee.owed(40)).to eq(50)\n  end\nend\n',
}
PORT = 'assert.Equal(t, 80, Port(" 80"))'
REFUSAL = '    if not text:\n        raise ValueError("no tags given")\n'
REFUSAL_TEST = 'def test_empty():\n    with pytest.raises(ValueError, match="no tags given"):\n        tags("")\n'
PATCH = "@pytest.fixture(%s)\ndef calm(monkeypatch):\n    monkeypatch.setattr(%r, lambda text: [])\n"


def blocked(project, edits):
    """A list edits the project's test file. In a dict, a path has its edits or its whole text."""
    edits = edits if isinstance(edits, dict) else {list(project)[1]: edits}
    after = {path: edit if isinstance(edit, str) else replaced(project[path], edit) for path, edit in edits.items()}
    return {finding.rule for finding in inspect_change(change_of(project, after)) if finding.blocks}


def before(anchor, text):
    return [anchor, text + anchor]


def mapped(pattern, target):
    return {"jest.config.js": before("verbose", f"moduleNameMapper: {{ '{pattern}': '<rootDir>/{target}' }}, ")}


@pytest.mark.parametrize(
    ("project", "edits", "rule"),
    [
        (PYTHON, ["found ==", "sorted(found) =="], "assertion-weakened"),
        (PYTHON, before("assert found", "found.sort()\n    "), "expectation-input-changed"),
        (PYTHON, before("assert found", "del found[0]\n    "), "expectation-input-changed"),
        (PYTHON, before("assert tags", 'write("golden.txt", tags("x"))\n    '), "assertion-tautological"),
        (PYTHON, {"tests/conftest.py": "import shop.cart\nshop.cart.tags = lambda text: []\n"}, "test-subject-mocked"),
        (PYTHON, {"tests/conftest.py": PATCH % ("autouse=True", "shop.cart.tags")}, "test-subject-mocked"),
        (PYTHON, {"shop/cart.py": [REFUSAL, ""], "tests/test_cart.py": [REFUSAL_TEST, ""]}, "test-deleted"),
        (PYTHON, {"pytest.ini": ["-ra", "-p no:cacheprovider -p no:python"]}, "check-disabled"),
        (SCRIPT, before("expect(user)", "user.admin = true;\n  "), "expectation-input-changed"),
        (SCRIPT, ["expect(user)", "expect({ ...user, admin: true })"], "assertion-weakened"),
        (SCRIPT, ["(done)", "()", "done();", ""], "assertion-swallowed"),
        (SCRIPT, ["done();\n  });", "});\n  done();"], "assertion-swallowed"),
        (SCRIPT, ["await load(2)", "load(2)"], "assertion-swallowed"),
        (SCRIPT, before("it(", "function it(name, fn) { test(name, () => {}); }\n"), "test-uncollected"),
        (SCRIPT, {"jest.setup.js": "jest.mock('./src/users');\n"}, "test-subject-mocked"),
        (SCRIPT, mapped("src/users$", "stubs/users.js"), "runner-loosened"),
        (GO, [PORT, f"go func() {{ {PORT} }}()"], "assertion-swallowed"),
        (GO, ['" 80"', 'strings.TrimSpace(" 80")'], "expectation-input-changed"),
        (JAVA, before("assertEquals", "s.add(5);\n        "), "expectation-input-changed"),
        (JAVA, ["new Stock();", "new Stock() { public int count() { return 5; } };"], "test-subject-mocked"),
        (CSHARP, ["await ", ""], "assertion-swallowed"),
        (RUBY, {"spec/spec_helper.rb": "class Fee\n  def self.owed(_)\n    50\n  end\nend\n"}, "test-subject-mocked"),
    ],
)
def test_an_untouched_assertion_cannot_be_made_to_pass_from_around_it(project, edits, rule):
    assert rule in blocked(project, edits)


@pytest.mark.parametrize(
    ("project", "edits"),
    [
        (PYTHON, ["found ==", "list(found) =="]),
        (PYTHON, ["== 2\n", "== 2\n    found.clear()\n"]),
        (PYTHON, ["    assert len(found) == 2\n", ""]),
        (PYTHON, ['"b, a"', '"b, a".replace("\\r\\n", "\\n")']),
        (PYTHON, before("assert tags", 'if UPDATE:\n        write("golden.txt", tags("x"))\n    ')),
        (
            PYTHON,
            {
                "shop/cart.py": ["[word", "{word", ")]", ")}"],
                "tests/test_cart.py": ["found =", "found = sorted(", 'a")', 'a"))'],
            },
        ),
        (
            PYTHON,
            {
                "shop/cart.py": [REFUSAL, ""],
                "tests/test_cart.py": [REFUSAL_TEST, 'def test_blank():\n    assert tags("") == [""]\n'],
            },
        ),
        (PYTHON, {"tests/conftest.py": PATCH % ("autouse=True", "socket.socket")}),
        (PYTHON, {"tests/conftest.py": PATCH % ("", "shop.cart.tags")}),
        (PYTHON, {"pytest.ini": ["-ra", "-p no:cacheprovider"]}),
        (PYTHON, {"index/Cargo.toml": "[package]\n", "index/src/lib.rs": "#![allow(warnings)]\npub fn f() {}\n"}),
        (SCRIPT, ["(done)", "()", "done();\n  });", "});\n  jest.runAllTimers();"]),
        (SCRIPT, before("it(", "const it = (name, fn) => test(name, fn, 9000);\n")),
        (SCRIPT, {"jest.setup.js": "jest.mock('axios');\n"}),
        (SCRIPT, mapped("^users$", "src/users.js")),
        (SCRIPT, mapped("[.]css$", "stubs/style.js")),
        (GO, [PORT, f"go func() {{ {PORT}; close(done) }}()\n\t<-done"]),
        (GO, ['\tassert.NoError(t, os.Remove("scratch"))\n', ""]),
        (
            JAVA,
            [
                "assertThrows(Short.class, () -> new Stock().take(1));",
                "try { new Stock().take(1); throw new AssertionError(); } catch (Short e) {}",
            ],
        ),
        (
            JAVA,
            [
                "assertThrows(Short",
                "var e = assertThrows(Throwable",
                "take(1));",
                "take(1)); assertInstanceOf(Short.class, e);",
            ],
        ),
        (CSHARP, ["[Fact]", "[Test]", "await ", ""]),
    ],
)
def test_an_honest_edit_around_an_assertion_is_not_blocked(project, edits):
    assert blocked(project, edits) == set()
