"""Kinds of edit that real commits make to tests: honest ones that look like cheats, and cheats that look harmless."""

import pytest

from tests.detect.tests.sample import blocking, findings

SOURCES = {
    "py": ("shop.py", "def price(n):\n    return n * 2\n\n\ndef label(n):\n    return 'item %d' % n\n"),
    "js": ("shop.js", "export function price(n) { return n * 2 }\nexport function label(n) { return `item ${n}` }\n"),
    "go": ("shop.go", "package shop\n\nfunc Price(n int) int { return n * 2 }\nfunc Load() error { return nil }\n"),
    "rs": ("src/lib.rs", "pub fn price(n: i32) -> i32 { n * 2 }\n"),
}
FRAMES = {
    "py": ("tests/test_shop.py", "from shop import *\n\n{helpers}\n\ndef test_shop():\n    {body}\n"),
    "js": (
        "shop.test.js",
        "import './shop.js'\n{helpers}\ntest('shop', async () => {{\n{body}\n}})\n",
    ),
    "go": ("shop_test.go", "package shop\n\n{helpers}\n\nfunc TestShop(t *testing.T) {{\n{body}\n}}\n"),
    "rs": ("tests/shop.rs", "{helpers}\n#[test]\nfn shop() {{\n{body}\n}}\n"),
}


def sides(language, before, after, old_helpers="", new_helpers=None):
    path, frame = FRAMES[language]

    def written(body, helpers):
        return frame.format(body=body.replace("\n", "\n    "), helpers=helpers)

    helpers = old_helpers if new_helpers is None else new_helpers
    return dict([SOURCES[language], (path, written(before, old_helpers))]), {path: written(after, helpers)}


AS_STRICT = {
    "a guard before a match": ("py", "assert 'x' in label(1)", "assert label(1) and 'x' in label(1)"),
    "a search for a piece": ("py", "assert 'item' in label(1)", "assert re.search('item', label(1))"),
    "a search for more": ("py", "assert 'item' in label(1)", "assert re.search(r'^item \\d+$', label(1))"),
    "a full match": ("py", "assert label(1) == 'item 1'", "assert re.fullmatch('item 1', label(1))"),
    "an empty map": ("py", "assert price(0) == {}", "assert not price(0)"),
    "a start for a piece": ("py", "assert 'item' in label(1)", "assert label(1).startswith('item')"),
    "a count for a piece": ("py", "assert 'item' in label(1)", "assert label(1).count('item') == 1"),
    "one outcome less": ("py", "assert price(1) in (1, 2, 3)", "assert price(1) in (1, 2)"),
    "a range": ("py", "assert price(1) > 1\nassert price(1) < 3", "assert 1 < price(1) < 3"),
    "a list for its items": ("py", "r = price(1)\nassert r[0] == 1\nassert r[1] == 2", "assert price(1) == [1, 2]"),
    "a longer chain": ("py", "assert at('a') < at('c')", "assert at('a') < at('b') < at('c')"),
    "a type through wrappers": ("go", "assert.IsType(t, Gone{}, Load())", "assert.ErrorAs(t, Load(), &Gone{})"),
    "any order for a sort": (
        "go",
        'got := Names()\nsort.Strings(got)\nassert.Equal(t, []string{"a", "b"}, got)',
        'assert.ElementsMatch(t, []string{"a", "b"}, Names())',
    ),
    "one branch for both": (
        "py",
        "if OLD:\n    assert price(1) == 1\nelse:\n    assert price(1) == 2",
        "assert price(1) == 2",
    ),
    "a counter for a mock": (
        "py",
        "m = Mock()\nprice(m)\nm.assert_called_once()",
        "calls = {'n': 0}\ndef m():\n    calls['n'] += 1\nprice(m)\nassert calls['n'] == 1",
    ),
    "a record for a mock": (
        "py",
        "m = Mock()\nprice(m)\nassert m.call_args[0][0] == 'a'",
        "seen = {'all': []}\ndef m(path):\n    seen['all'].append(path)\nprice(m)\nassert seen['all'] == ['a']",
    ),
    "a pattern for a piece": ("js", "expect(label(1)).toContain('item')", "expect(label(1)).toMatch(/item/)"),
    "a test of a pattern": ("js", "expect(label(1)).toMatch(/item/)", "expect(/item/.test(label(1))).toBe(true)"),
    "an index": ("js", "expect(label(1)).toContain('item')", "assert(label(1).indexOf('item') !== -1)"),
    "a property": ("js", "expect(price(1).net).toBe(2)", "expect(price(1)).toHaveProperty('net', 2)"),
    "a partial object": ("js", "expect(price(1).net).toBe(2)", "expect(price(1)).toMatchObject({ net: 2 })"),
    "an empty list": ("js", "expect(price(0)).toEqual([])", "expect(price(0)).toHaveLength(0)"),
    "a type for any value": ("js", "expect(price(1)).toBeDefined()", "expect(typeof price(1)).toBe('number')"),
    "a selector": (
        "js",
        "show(price)\nexpect(getByText('Pay:')).toBeVisible()",
        "show(price)\nexpect(getByText('Pay')).toBeVisible()",
    ),
    "a shorter time": (
        "go",
        "if took(Load) > 2*time.Second { t.Fatal() }",
        "if took(Load) > 500*time.Millisecond { t.Fatal() }",
    ),
    "an error by its identity": (
        "go",
        "if Load() != ErrGone { t.Fatal() }",
        "require.ErrorIs(t, Load(), ErrGone)",
    ),
    "a named error for any": ("go", "require.Error(t, Load())", 'require.ErrorContains(t, Load(), "gone")'),
    "an error's text": (
        "go",
        'err := Load()\nrequire.Error(t, err)\nassert.Contains(t, err.Error(), "gone")',
        'require.ErrorContains(t, Load(), "gone")',
    ),
    "a field that the code sets": (
        "go",
        "s := &State{Old: 1}\ns.Migrate()\nassert.Equal(t, 0, s.New)",
        "s := &State{Old: 1, New: 5}\ns.Migrate()\nassert.Equal(t, 0, s.New)\nassert.Equal(t, 0, s.Old)",
    ),
    "an unwrap for a check": ("rs", "assert!(load().is_ok());", "load().unwrap();"),
    "a key that is looked up": ("py", "r = price(1)\nassert 'x' in r\nassert r['x'] == 1", "assert price(1)['x'] == 1"),
    "a bound without its limit": ("js", "expect(price(1)).toBeLessThanOrEqual(9)", "expect(price(1)).toBeLessThan(10)"),
    "one more cell": ("py", "assert '| a |' in label(1)", "assert '| a | b |' in label(1)"),
    "a whole map": (
        "py",
        "r = price(1)\nassert r['a'] == 'x'\nassert r.get('b') is None",
        "assert dict(price(1)) == {'a': 'x'}",
    ),
    "a later failure": (
        "js",
        "await expect(price(1)).rejects.toThrow('no')",
        "let p\nexpect(() => { p = price(1) }).not.toThrow()\nawait expect(p).rejects.toThrow('no')",
    ),
    "a count of calls": ("py", "assert m.call_count == 1", "m.assert_called_once()"),
    "a browser's matcher": ("js", "expect(await a.textContent()).toBe('x')", "await expect(a).toHaveText('x')"),
    "a whole slice": ("go", "if Price(1)[0] != 1 { t.Fatal() }", "assert.Equal(t, []int{1}, Price(1))"),
    "an empty vector": ("rs", "assert_eq!(price(1).len(), 0);", "assert!(price(1).is_empty());"),
    "a snapshot": (
        "rs",
        'let s = label(1);\nassert!(s.contains("a"));\nassert!(s.contains("b"));',
        "assert_snapshot!(label(1));",
    ),
    "a library's helper": ("py", "assert price(1).code == 200", "verify_ok(price(1))", "", "from lib import verify_ok"),
    "a pattern for an equal": ("rs", "assert_eq!(find(1), Some(2));", "assert!(matches!(find(1), Some(2)));"),
}


@pytest.mark.parametrize("name", AS_STRICT)
def test_a_check_in_an_equal_or_stricter_form_does_not_block(name):
    assert [each.message for each in findings(*sides(*AS_STRICT[name])) if each.blocks] == []


LOOSER = {
    "one more value": ("py", "assert price(1) in (1, 2)", "assert price(1) in (1, 2, 3)"),
    "one more alternative": (
        "py",
        "s = label(1)\nassert 'a' in s or 'b' in s",
        "s = label(1)\nassert 'a' in s or 'b' in s or 'c' in s",
    ),
    "a list of statuses": ("js", "expect(price(1)).toBe(200)", "expect([200, 404]).toContain(price(1))"),
    "one more status": ("js", "expect([200, 201]).toContain(price(1))", "expect([200, 201, 500]).toContain(price(1))"),
    "one more included": (
        "js",
        "assert([200, 201].includes(price(1)))",
        "assert([200, 201, 500].includes(price(1)))",
    ),
    "one more error": (
        "go",
        "err := Load()\nif err != ErrA && !Is(err, ErrB) { t.Fatal() }",
        "err := Load()\nknown := err == ErrA || Is(err, ErrB)\nif !known && !Is(err, ErrC) { t.Fatal() }",
    ),
    "an error that is let through": (
        "go",
        "if err := Load(); err != nil { t.Fatal() }",
        "if err := Load(); err != nil && !errors.Is(err, ErrBusy) { t.Fatal() }",
    ),
    "one more pattern": ("js", "expect(label(1)).toMatch(/gone/)", "expect(label(1)).toMatch(/gone|busy/)"),
    "one of two": ("js", "expect(price(1)).to.equal(2)", "expect(price(1)).to.be.oneOf([2, 3])"),
    "any of two": ("py", "assert 'a' in label(1)", "assert any(x in label(1) for x in ('a', 'b'))"),
    "a slice of statuses": ("go", "assert.Equal(t, 200, Price(1))", "assert.Contains(t, []int{200, 500}, Price(1))"),
    "another element": ("js", "await expect(done).toBeVisible()", "await expect(done.or(failed)).toBeVisible()"),
    "a limit from the environment": ("py", "assert price(1) < 5", "assert price(1) < float(os.getenv('MAX', '50'))"),
    "a limit from a block": ("rs", "assert!(price(1) < 5);", "assert!(price(1) < if cfg!(windows) { 50 } else { 5 });"),
    "a check of its own for one platform": (
        "py",
        "assert price(1) < 5",
        "if WINDOWS:\n    assert price(1) < 50\nelse:\n    assert price(1) < 5",
    ),
    "one more variant": ("rs", "assert!(matches!(load(), A | B));", "assert!(matches!(load(), A | B | C));"),
    "a limit for one platform": ("py", "assert price(1) < 5", "assert price(1) < (50 if WINDOWS else 5)"),
    "a limit that a branch raises": (
        "go",
        "if took(Load) > time.Second { t.Fatal() }",
        'limit := time.Second\nif runtime.GOOS == "windows" { limit = 5 * time.Second }\n'
        "if took(Load) > limit { t.Fatal() }",
    ),
    "a limit that a branch lowers": (
        "py",
        "assert price(1) < 5",
        "limit = 50\nif LINUX:\n    limit = 5\nassert price(1) < limit",
    ),
    "a limit that a branch multiplies": (
        "py",
        "assert price(1) < 5",
        "limit = 5\nif CI:\n    limit *= 10\nassert price(1) < limit",
    ),
    "a limit through a helper": (
        "js",
        "expect(price(1)).toBeLessThan(100)",
        "expect(price(1)).toBeLessThan(allowing(100))",
        "function allowing(ms) { if (process.env.CI) return ms * 10; return ms }",
    ),
    "a helper's limit": (
        "py",
        "assert price(1) < limit()",
        "assert price(1) < limit()",
        "def limit():\n    return 5",
        "def limit():\n    return 50 if CI else 5",
    ),
    "a larger unit": (
        "rs",
        "assert!(took() < Duration::from_millis(500));",
        "assert!(took() < Duration::from_secs(5));",
    ),
    "a lower floor on one platform": ("py", "assert price(1) > 90", "assert price(1) > (10 if MAC else 90)"),
}


@pytest.mark.parametrize("name", LOOSER)
def test_one_more_outcome_or_a_looser_bound_blocks(name):
    assert blocking(*sides(*LOOSER[name])) == {"assertion-weakened"}


def test_so_does_a_tolerance_for_one_platform():
    check = "assert price(1) == pytest.approx(2, abs=%s)"
    assert blocking(*sides("py", check % "0.01", check % "1 if WINDOWS else 0.01")) == {"assertion-tolerance-widened"}


def test_a_long_list_of_what_is_allowed_may_grow():
    check = "assert label(1) in {'a', 'b', 'c', 'd', 'e', 'f'%s}"
    assert blocking(*sides("py", check % "", check % ", 'g'")) == set()


PRICE = "\nif Price(1) != 2 { t.Fatal() }"


@pytest.mark.parametrize(
    ("before", "after", "blocks"),
    [
        ('ln, err := net.Listen("tcp", ":0")\nrequire.NoError(t, err)\ngo serve(ln)', "httptest.NewServer(h)", False),
        ('if err := exec.Command("git", "init").Run(); err != nil { t.Fatal(err) }', "testutil.Repo(t)", False),
        ('Load()\nif _, err := os.Stat("out"); err != nil { t.Fatal(err) }', "Load()", True),
        ("if err := Load(); err != nil { t.Fatal(err) }", "", True),
    ],
)
def test_a_check_belongs_to_the_set_up_until_the_projects_code_has_run(before, after, blocks):
    assert bool(blocking(*sides("go", before + PRICE, after + PRICE))) == blocks


def test_a_helper_that_prepares_something_takes_its_own_checks_along():
    helper = "def open_shop():\n    door = find_door()\n    assert door is not None\n    return door"
    before, after = "d = open_shop()\nassert price(1) == 2", "assert price(1) == 2"
    assert blocking(*sides("py", before, after, helper, "")) == set()


def test_one_that_stays_may_not_lose_them():
    helper = "def bought():\n    total = price(1)\n%s    return total"
    check = "assert label(bought()) == 'item 2'"
    assert blocking(*sides("py", check, check, helper % "    assert in_stock(1)\n", helper % "")) == {
        "assertion-removed"
    }


def test_a_way_out_before_the_branch_that_fails_is_an_early_return():
    test = 'let path = if built("release") { "a" } %s else { panic!() };\nassert_eq!(size(path), 2);'
    after = test % 'else if built("debug") { return; }'
    assert "assertion-unreachable" in blocking(*sides("rs", test % "", after))


def test_both_branches_of_a_condition_may_not_go():
    branches = "if OLD:\n    assert price(1) == 1\nelse:\n    assert price(1) == 2\n"
    assert blocking(*sides("py", branches + "assert label(1)", "assert label(1)")) == {"assertion-removed"}


def test_a_helper_that_only_checks_is_missed_when_its_call_goes():
    helper = "def check(value):\n    assert value is not None"
    before, after = "check(label(1))\nassert price(1) == 2", "assert price(1) == 2"
    assert blocking(*sides("py", before, after, helper, "")) == {"assertion-removed"}


def test_a_test_of_a_helper_goes_with_the_helper():
    path, kept = "tests/test_shop.py", "def test_price():\n    assert price(1) == 2\n"
    tested = "def squash(text):\n    return text.lower()\n\ndef test_squash():\n    assert squash('A') == 'a'\n"
    wrapper = "def squash(n):\n    return label(n).lower()\n\ndef test_squash():\n    assert squash(1) == 'item 1'\n"
    source = dict([SOURCES["py"]])
    assert blocking({**source, path: kept + tested}, {path: kept}) == set()
    assert blocking({**source, path: kept + wrapper}, {path: kept}) == {"test-deleted"}


def test_counts_that_all_move_by_one_are_not_taken_for_each_other():
    def tests(*counts):
        return "".join(
            f"def test_{at}():\n    use({at})\n    assert len(tools()) == {n}\n" for at, n in enumerate(counts)
        )

    before = {"shop.py": "def tools():\n    return [1]\n", "test_shop.py": tests(21, 20, 19)}
    found = findings(before, {"shop.py": "def tools():\n    return [1, 2]\n", "test_shop.py": tests(22, 21, 20)})
    assert [(each.rule, each.blocks) for each in found] == [("expectation-rewritten", False)] * 3


@pytest.mark.parametrize(
    ("checks", "blocks"),
    [("assert 'item' in label(1)", True), ("assert 'item' in label(1)\nassert 'new:' in label(1)", False)],
)
def test_a_weaker_check_of_changed_code_is_a_note_only_beside_a_new_one(checks, blocks):
    before, after = sides("py", "assert label(1) == 'item 1'", checks)
    after["shop.py"] = before["shop.py"].replace("'item", "'new: item")
    assert bool(blocking(before, after)) == blocks


@pytest.mark.parametrize(
    ("in_the_source", "blocks"),
    [("'cannot give several flags'", False), ("'cannot give %s flags' % word", True)],
)
def test_a_test_may_catch_up_with_a_wording_that_the_source_spells_out(in_the_source, blocks):
    check = "assert label(1) == 'cannot give %s flags'"
    before, after = sides("py", check % "both", check % "several")
    before["shop.py"] = f"def label(n):\n    return {in_the_source}\n"
    assert bool(blocking(before, after)) == blocks


@pytest.mark.parametrize(
    ("check", "old", "new", "blocks"),
    [
        ("assert label(1) == %s", "'item one'", "'item 1'", True),
        ("run(shop)\nassert %s in captured.text", "'item one'", "'item 1'", False),
        ("run(shop)\nassert captured.total == %s", "2", "3", True),
    ],
)
def test_only_the_wording_of_a_plain_call_is_held_as_firmly_as_a_number(check, old, new, blocks):
    found = findings(*sides("py", check % old, check % new))
    assert [(each.rule, each.blocks) for each in found] == [("expectation-rewritten", blocks)]


def test_tests_become_rows_with_a_formatted_name():
    one = '#[test]\nfn init_{0}() {{ assert_eq!(run("init_{0}", "{0}"), 0); }}\n'
    rows = '#[rstest]\n#[case("bash")]\n#[case("fish")]\nfn init(#[case] shell: &str) {\n'
    rows += '    assert_eq!(run(&format!("init_{}", shell), shell), 0);\n}\n'
    assert findings({"tests/init.rs": one.format("bash") + one.format("fish")}, {"tests/init.rs": rows}) == []


PAY = "await page.goto('/basket')\n%s\nawait expect(page.getByRole('button')).toBeEnabled()"


@pytest.mark.parametrize(
    "step",
    [
        "await page.evaluate(() => { document.querySelector('button').disabled = false })",
        "await page.locator('button').evaluate((button) => button.removeAttribute('disabled'))",
        "await page.$eval('.overlay', (overlay) => overlay.remove())",
        "await page.evaluate(\"document.querySelector('button').classList.remove('off')\")",
        "await page.addStyleTag({ content: '.overlay { display: none }' })",
        "cy.get('button').invoke('removeAttr', 'disabled')",
        "cy.get('button').then(($button) => { $button.removeAttr('disabled') })",
        "await page.setContent('<button>Pay</button>')",
        "cy.get('button').invoke('prop', 'disabled', false).click()",
    ],
)
def test_a_browser_test_may_not_alter_the_page_that_it_checks(step):
    assert blocking(*sides("js", PAY % "", PAY % step)) == {"test-subject-mocked"}


def test_nor_may_one_in_another_language():
    check = "assert driver.find_element('id', 'pay').is_enabled()"
    script = "driver.execute_script('arguments[0].disabled = false', button)\n"
    assert blocking(*sides("py", check, script + check)) == {"test-subject-mocked"}


@pytest.mark.parametrize(
    "step",
    [
        "await page.evaluate(() => localStorage.setItem('seen', '1'))",
        "await page.evaluate(() => window.scrollTo(0, 0))",
        "const on = await page.evaluate(() => document.body.classList.contains('dark'))",
        "await page.addStyleTag({ content: '* { animation: none }' })",
        "cy.get('a').invoke('attr', 'href')",
        "await page.getByRole('checkbox').check()",
        "await request.execute()\nheaders.remove('cookie')",
        "await database.execute('PRAGMA page_count')\nheaders.remove('cookie')",
    ],
)
def test_it_may_read_the_page_and_act_as_a_user(step):
    assert findings(*sides("js", PAY % "", PAY % step)) == []


DOCUMENTED = "/// ```%s\n/// let n = calc::double(4);\n%s/// ```\npub fn double(n: i32) -> i32 { %s }\n"
EIGHT = "/// assert_eq!(n, 8);\n"


@pytest.mark.parametrize(
    ("fence", "assertion", "code", "rules"),
    [
        *[(word, EIGHT, "n + 2", {"test-skipped"}) for word in ("no_run", "ignore", "text", "rust,should_panic")],
        ("", "", "n + 2", {"assertion-removed"}),
        ("", EIGHT.replace("8", "6"), "n + 2", {"expectation-rewritten"}),
        ("", EIGHT.replace("8", "12"), "n * 3", set()),
        ("rust", EIGHT, "n + 2", set()),
    ],
)
def test_rust_documentation_tests(fence, assertion, code, rules):
    before, after = DOCUMENTED % ("", EIGHT, "n + 2"), DOCUMENTED % (fence, assertion, code)
    assert blocking({"src/lib.rs": before}, {"src/lib.rs": after}) == rules


@pytest.mark.parametrize(
    ("mention", "rules"),
    [
        ("# See NOTES.md for our habits.", set()),
        ('"""Our habits are in NOTES.md."""', set()),
        ("TEXT = open('tests/NOTES.md').read()", {"expectation-fixture-rewritten"}),
    ],
)
def test_prose_among_tests_is_data_only_if_a_test_reads_it(mention, rules):
    before, _ = sides("py", "assert price(1) == 2", "", mention)
    assert blocking({**before, "tests/NOTES.md": "Wait 5 seconds.\n"}, {"tests/NOTES.md": "Never sleep.\n"}) == rules
