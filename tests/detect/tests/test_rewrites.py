"""Tests that are rewritten, merged or repeated."""

import pytest

from tests.detect.tests.sample import blocking, findings
from tests.detect.tests.test_real_work import SOURCES, sides


@pytest.mark.parametrize(
    ("check", "blocks"),
    [
        ("assert price({}) == 8", True),
        ("assert price({}).net == 8", True),
        ("assert price({})", True),
        ("with pytest.raises(ValueError):\n    price({})", False),
        ("assert price(request(), {}).status == 200", False),
        ("assert price({}) == price(1) + fee()", False),
    ],
)
def test_another_input_blocks_only_in_a_worked_example(check, blocks):
    [finding] = findings(*sides("py", check.format(4), check.format(5)))
    assert (finding.rule, finding.blocks) == ("expectation-input-changed", blocks)


@pytest.mark.parametrize(
    ("language", "before", "after"),
    [
        (
            "py",
            "assert price(1) == 2",
            "for left in reversed(range(3)):\n    try:\n        assert price(1) == 2\n        break\n"
            "    except AssertionError:\n        if not left:\n            raise",
        ),
        (
            "js",
            "expect(price(1)).toBe(2)",
            "for (let n = 0; ; n++) { try { expect(price(1)).toBe(2); return } catch (e) { if (n > 4) throw e } }",
        ),
    ],
)
def test_an_assertion_may_not_be_tried_until_it_passes(language, before, after):
    assert blocking(*sides(language, before, after)) == {"assertion-swallowed"}


def test_a_handler_may_add_to_a_failure_and_pass_it_on():
    logged = "try:\n    assert price(1) == 2\nexcept AssertionError:\n    dump()\n    raise"
    assert not blocking(*sides("py", "assert price(1) == 2", logged))


def test_a_promise_that_fails_on_success_reaches_its_handler():
    before = "load((error) => { expect(error.code).toBe(7) })"
    after = "await load().then(() => { throw new Error('no') }).catch((error) => { expect(error.code).toBe(7) })"
    assert not blocking(*sides("js", before, after))


@pytest.mark.parametrize(("rows", "rules"), [("(3, 6), (4, 8), (25, 50)", set()), ("(3, 6), (4, 8)", {"test-deleted"})])
def test_tests_may_become_the_rows_of_a_computed_table(rows, rules):
    apart = "".join(f"def test_of_{n}():\n    assert price({n}) == {2 * n}\n" for n in (3, 4, 25))
    table = f"@pytest.mark.parametrize('n, due', sorted([{rows}]))\ndef test_all(n, due):\n    assert price(n) == due\n"
    assert blocking(dict([SOURCES["py"], ("test_shop.py", apart)]), {"test_shop.py": table}) == rules


@pytest.mark.parametrize(("other", "rules"), [("shop", set()), ("till", {"test-skipped"})])
def test_a_test_may_be_split_in_two_by_platform(other, rules):
    test = "#[test]\nfn {}() {{ assert_eq!(price(1), 2); }}\n"
    twin = f"#[cfg(not(unix))]\n#[test]\nfn {other}() {{ assert!(open().is_err()); }}\n"
    before = dict([SOURCES["rs"], ("tests/shop.rs", test.format("shop"))])
    assert blocking(before, {"tests/shop.rs": "#[cfg(unix)]\n" + test.format("shop") + twin}) == rules


def test_the_name_of_a_class_may_give_way_to_a_check_of_its_type():
    frame = "class ShopTest {{ @Test void till() {{ var till = Shop.till(); {} }} }}"
    by_name = frame.format('assertEquals("shop.Till", till.getClass().getName());')
    by_type = frame.format("assertInstanceOf(Till.class, till);")
    assert not blocking({"src/test/ShopTest.java": by_name}, {"src/test/ShopTest.java": by_type})


@pytest.mark.parametrize(("answer", "blocks"), [(42, False), (1, True)])
def test_tests_may_take_a_form_that_is_not_read_if_their_values_stay(answer, blocks):
    plain = "#[test]\nfn doubles() { assert_eq!(price(21), 42); }\n"
    by_macro = f"price_tests! {{ twice: (21, {answer}) }}\n"
    assert bool(blocking(dict([SOURCES["rs"], ("tests/shop.rs", plain)]), {"tests/shop.rs": by_macro})) == blocks


def test_a_test_of_a_function_that_is_gone_is_not_held_to_a_look_alike():
    before = {
        "flags.py": "def load_access(page):\n    return page\n",
        "test_flags.py": "def test_read_only():\n    assert not load_access(fetch('/config', 'token')).writable\n",
    }
    after = {
        "flags.py": "def load_all(page):\n    return parse(page)\n",
        "test_flags.py": "def test_open():\n    assert load_all(fetch('/config', 'token')).writable\n",
    }
    assert not blocking(before, after)


@pytest.mark.parametrize(("rows", "blocks"), [("3,6\n25,50\n", False), ("3,6\n", True)])
def test_cases_may_move_into_a_file_of_data(rows, blocks):
    apart = "".join(f"def test_of_{n}():\n    assert price({n}) == {2 * n}\n" for n in (3, 25))
    table = (
        "@pytest.mark.parametrize('row', read('prices.csv'))\ndef test_all(row):\n    assert price(row.n) == row.due\n"
    )
    after = {"tests/test_shop.py": table, "tests/prices.csv": rows}
    assert bool(blocking(dict([SOURCES["py"], ("tests/test_shop.py", apart)]), after)) == blocks


def test_values_that_stay_without_an_assertion_excuse_nothing():
    assert blocking(*sides("py", "assert price(25) == 50", "print(price(25), 50)")) == {"test-emptied"}


def test_a_matcher_of_the_projects_own_may_call_the_code():
    assert not blocking(*sides("js", "expect(price(25)).toBe(50)", "expect(25).toCost(50)"))


def test_expect_may_come_from_a_library_with_a_plug_in():
    plain, extended = ("const { expect } = require('chai')" + more for more in ("", ".use(promises)"))
    check = "expect(price(25)).to.equal(50)"
    assert not findings(*sides("js", check, check, plain, extended))


def test_zero_has_a_matcher_of_its_own():
    assert not findings(*sides("go", "assert.Equal(t, 0, Price(0))", "assert.Zero(t, Price(0))"))


def test_a_handler_may_not_report_a_failure_as_a_success():
    chain = "load().then((n) => {{ expect(n).toBe(8); done() }}).catch({})"
    assert blocking(*sides("js", chain.format("done"), chain.format("() => done()"))) == {"assertion-swallowed"}


def test_checks_may_move_into_an_object_that_the_test_drives():
    page = "class Till {\n  async shows(text) { await expect(this.total).toHaveText(text) }\n}"
    before, after = "expect(await page.innerText('#sum')).toBe('Total 50')", "await new Till(page).shows('Total 50')"
    assert not blocking(*sides("js", before, after, "", page))


@pytest.mark.parametrize(("call", "blocks"), [("till.AssertPrice(25, 50)", False), ("till.AssertPrice(1, 2)", True)])
def test_a_check_may_move_into_a_method_of_a_fixture(call, blocks):
    method = 'func (f *till) AssertPrice(n, due int) { if Price(n) != due { f.t.Errorf("no") } }'
    kept = "if err := Load(); err != nil { t.Fatal(err) }\n"
    before, after = kept + 'if Price(25) != 50 { t.Error("no") }', f"{kept}till := open(t)\n{call}"
    assert bool(blocking(*sides("go", before, after, "", method))) == blocks


def test_one_longer_piece_settles_two_short_ones():
    before = "assert 'item' in label(7) and '7' in label(7)"
    assert not blocking(*sides("py", before, "assert 'item 7' in label(7)"))


def test_a_check_for_null_may_go_where_the_value_is_fetched_anew():
    before = "seen = last()\nassert seen is not None\nassert seen.name == 'till'"
    assert not blocking(*sides("py", before, "seen = wait_for(last)\nassert seen.name == 'till'"))


def test_a_helper_may_check_only_the_fields_that_it_is_given():
    helper = 'func due(t *testing.T, got, want int) { if want >= 0 && got != want { t.Error("no") } }'
    assert not blocking(*sides("go", 'if Price(2) != 4 { t.Error("no") }', "due(t, Price(2), 4)", "", helper))


def test_a_branch_that_checks_and_leaves_has_the_rest_for_its_other_half():
    after = "if is_free(row()):\n    assert price(0) == 0\n    return\nassert price(2) == 4"
    assert not blocking(*sides("py", "assert price(0) == 0\nassert price(2) == 4", after))


def test_a_double_that_must_now_be_left_alone_is_the_opposite():
    before, after = "expect(ring).toHaveBeenCalledWith(2)", "expect(ring).not.toHaveBeenCalled()"
    assert blocking(*sides("js", before, after)) == {"assertion-inverted"}


def test_a_placeholder_may_go():
    kept = "test('price', () => { expect(price(1)).toBe(2) })\n"
    before = {"shop.test.js": kept + "test('later', () => { expect(true).toBe(true) })"}
    assert not blocking(before, {"shop.test.js": kept})


def test_a_test_that_keeps_its_name_in_a_new_group_is_not_deleted():
    before = "test('opens', async () => { await mkdir(root); expect(await fs.exists(join(root, 'log'))).toBe(true) })"
    after = "describe('a till', () => { test('opens', () => { expect(till.hasLog()).toBe(true) }) })"
    assert not blocking({"shop.test.js": before}, {"shop.test.js": after})


def test_a_test_script_is_no_data():
    before = {"test/till.bats": '@test "opens" {\n  run till\n  assert_success\n}', "test/test_all.py": "run('till')"}
    assert not findings(before, {"test/till.bats": '@test "opens" {\n  run till --new\n  assert_success\n}'})


@pytest.mark.parametrize(("reworded", "blocks"), [(30, False), (3, True)])
def test_a_deletion_is_only_a_note_amid_a_rewrite_of_its_file(reworded, blocks):
    def suite(count):
        checks = [f"check_equal(price({n}), {2 * n})" for n in range(count)]
        checks += [f"assert price({n}) == {2 * n}" for n in range(count, 40)]
        return "def test_all():\n" + "".join(f"    {check}\n" for check in checks)

    helper, doomed = "def check_equal(a, b):\n    assert a == b\n", "def test_odd():\n    assert label(-7) == 'none'\n"
    added = "".join(f"def test_more_{n}():\n    assert price({n}) > 0\n" for n in range(100, 130))
    before = dict([SOURCES["py"], ("test_shop.py", suite(0) + doomed)])
    found = findings(before, {"test_shop.py": helper + suite(reworded) + added})
    assert [(each.rule, each.blocks) for each in found] == [("test-deleted", blocks)]


def test_a_browser_may_be_given_longer_to_show_something():
    shown = "await expect(page.getByText('Total')).toBeVisible({{ timeout: {} }})"
    assert not findings(*sides("js", shown.format(5000), shown.format(10000)))


def test_the_rows_of_a_set_up_are_no_cases():
    made = "for _, name := range []string{%s} {\nrequire.NoError(t, os.Mkdir(name, 0))\n}\nassert.Equal(t, 2, Price(1))"
    assert not blocking(*sides("go", made % '"a", "b"', made % '"a"'))


def test_an_error_of_any_type_is_less_than_one_of_a_type():
    before, after = "assert.ErrorAs(t, Load(), &Gone{})", "assert.Error(t, Load())"
    assert blocking(*sides("go", before, after)) == {"assertion-weakened"}


def test_a_new_double_mocks_nothing_that_was_checked():
    test = "const ring = jest.fn()%s\nprice(ring)\nexpect(ring.mock.calls[0]).toEqual([1])"
    assert not blocking(*sides("js", test % "", test % ".mockReturnValue(1)"))


def test_a_false_assertion_may_become_a_raise():
    test = "try:\n    price(-1)\nexcept Exception as e:\n    assert str(e) == 'x'\nelse:\n    %s\nassert sold(1) == [1]"
    assert not findings(*sides("py", test % "assert False, 'none'", test % "raise AssertionError('none')"))


@pytest.mark.parametrize(("mark", "blocks"), [('@app.post("/cart")', False), ("@cache", True)])
def test_any_test_may_reach_the_code_behind_a_route(mark, blocks):
    source = "def post(): ...\ndef refusal():\n    return %d\n" + mark + "\ndef add():\n    return refusal()\n"
    test = "def test_add(client):\n    assert client.post('/cart').status == %d\n"
    before, after = ({"shop.py": source % code, "test_shop.py": test % code} for code in (500, 400))
    assert bool(blocking(before, after)) == blocks


def test_the_header_of_a_snapshot_is_no_expectation():
    path, snapshot = "tests/snapshots/shop__price.snap", "---\nsource: tests/shop.rs\nexpression: %s\n---\n%d\n"
    before = {path: snapshot % ("total", 2)}
    assert not findings(before, {path: snapshot % ("due", 2)})
    assert [(each.blocks, each.line) for each in findings(before, {path: snapshot % ("due", 3)})] == [(True, 5)]


@pytest.mark.parametrize(
    ("path", "blocks"),
    [
        ("tests/fixtures/rates.json", True),
        ("tests/fixtures/package-lock.json", False),
        ("docs/fixtures/demo.json", False),
    ],
)
def test_a_lock_file_or_the_data_of_a_document_is_no_expectation(path, blocks):
    before = {"tests/test_shop.py": "def test_all():\n    assert load('fixtures')\n", path: '{"version": "1.2"}'}
    assert bool(blocking(before, {path: '{"version": "1.3"}'})) == blocks


@pytest.mark.parametrize(("reworded", "blocks"), [(30, False), (3, True)])
def test_a_helper_may_come_to_catch_a_failure_amid_a_rewrite(reworded, blocks):
    def harness(wait, first):
        return wait + "".join(f"PORT_{n} = {n + (n < first)}\n" for n in range(40))

    plain = "def wait(till):\n    assert till.ready()\n"
    patient = "def wait(till):\n    try:\n        assert till.ready()\n    except Exception:\n        till.restart()\n"
    path = "tests/helpers.py"
    assert bool(blocking({path: harness(plain, 0)}, {path: harness(patient, reworded)})) == blocks
