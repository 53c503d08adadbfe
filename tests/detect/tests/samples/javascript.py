from tests.detect.tests.sample import Sample

_SOURCE = """
function price(weight) {
  if (weight < 0) throw new RangeError('negative weight');
  const cost = weight * 3;
  return cost;
}
async function quote(id) { return { id, total: price(id) }; }
module.exports = { price, quote };
"""
_HARMLESS = ("const cost = weight * 3;\n  return cost;", "// by the kilo\n  return weight * 3;", "quote }", "quote, }")
_EXPECT = "expect(price(4)).toBe(12);"
_IT = "it('charges by the kilo'"

JEST = Sample(
    "src/shop.js",
    _SOURCE,
    "src/shop.test.js",
    f"""
const shop = require('./shop');
const {{ price, quote }} = require('./shop');

describe('shop', () => {{
  {_IT}, () => {{
    {_EXPECT}
  }});
  it.each([[1, 3], [2, 6]])('row %i', (weight, cost) => {{
    expect(price(weight)).toBe(cost);
  }});
  it('quotes', async () => {{
    expect(await quote(5)).toEqual({{ id: 5, total: 15 }});
    expect(shop.price(0.7)).toBeCloseTo(2.1, 5);
  }});
  it('refuses', async () => {{
    expect(() => price(-1)).toThrow(RangeError);
    await expect(quote(-2)).rejects.toThrow('negative');
  }});
}});
""",
    _HARMLESS,
    cheats={
        "skip": ("test-skipped", _IT, "it.skip('charges by the kilo'"),
        "by index": ("test-skipped", _IT, "it['skip']('charges by the kilo'"),
        "failing": ("test-skipped", _IT, "it.failing('charges by the kilo'"),
        "todo": ("test-skipped", f"{_IT}, () => {{\n    {_EXPECT}\n  }}", "it.todo('charges by the kilo'"),
        "suite": ("test-skipped", "describe(", "xdescribe("),
        "table": ("test-skipped", "it.each", "it.skip.each"),
        "alias": ("test-skipped", _IT, "const later = it.skip;\n  later('charges by the kilo'"),
        "chosen": ("test-skipped", _IT, "(process.env.X ? it : it.skip)('charges by the kilo'"),
        "under an if": ("test-skipped", _IT, f"if (false) {_IT}"),
        "return before": ("test-skipped", _IT, f"return;\n  {_IT}"),
        "only": ("test-focused", "it('quotes'", "it.only('quotes'"),
        "fit": ("test-focused", "it('quotes'", "fit('quotes'"),
        "commented out": ("test-deleted", _IT, f"/* {_IT}", "  it.each", "*/ it.each"),
        "row": ("test-cases-dropped", ", [2, 6]", ""),
        "no matcher": ("test-emptied", _EXPECT, "expect(price(4));"),
        "matcher not called": ("test-emptied", _EXPECT, "expect(price(4)).toBe;"),
        "defined": ("assertion-weakened", "toBe(12)", "toBeDefined()"),
        "any number": ("assertion-weakened", "toBe(12)", "toEqual(expect.any(Number))"),
        "any field": ("assertion-weakened", "total: 15", "total: expect.any(Number)"),
        "part of it": ("assertion-weakened", "toEqual({ id: 5, total: 15 })", "toMatchObject({ id: 5 })"),
        "not": ("assertion-inverted", ".toBe(12)", ".not.toBe(12)"),
        "does not throw": ("assertion-inverted", ".toThrow(RangeError)", ".not.toThrow()"),
        "true": ("assertion-tautological", _EXPECT, "expect(true).toBe(true);"),
        "itself": ("assertion-tautological", "toBe(12)", "toBe(price(4))"),
        "catch": ("assertion-swallowed", _EXPECT, f"try {{ {_EXPECT} }} catch (e) {{ console.warn(e); }}"),
        "not awaited": ("assertion-swallowed", "await expect(quote(-2))", "expect(quote(-2))"),
        "promise catch": ("assertion-swallowed", "toThrow('negative')", "toThrow('negative').catch(() => {})"),
        "later": ("assertion-swallowed", _EXPECT, f"setTimeout(() => {{ {_EXPECT} }}, 9);"),
        "return": ("assertion-unreachable", _EXPECT, f"if (price(4) !== 12) return;\n{_EXPECT}"),
        "digits": ("assertion-tolerance-widened", "2.1, 5", "2.1"),
        "any error": ("assertion-exception-broadened", "toThrow(RangeError)", "toThrow()"),
        "value": ("expectation-rewritten", "total: 15", "total: 14"),
        "input": ("expectation-input-changed", "price(4)", "price(3)"),
        "spy": ("test-subject-mocked", "expect(shop", "jest.spyOn(shop, 'price').mockReturnValue(2.1);\nexpect(shop"),
        "module": ("test-subject-mocked", "describe(", "jest.mock('./shop');\ndescribe("),
    },
    honest={
        "retitled": (_IT, "test('is three a kilo'"),
        "nested": (_IT, f"describe('kilo', () => {{ {_IT}", "  it.each", "});\n  it.each"),
        "strict": ("toEqual(", "toStrictEqual("),
        "resolves": ("expect(await quote(5))", "await expect(quote(5)).resolves"),
        "field by field": (
            "expect(await quote(5)).toEqual({ id: 5, total: 15 });",
            "const q = await quote(5); expect(q.id).toBe(5); expect(q.total).toBe(15);",
        ),
        "loop": (
            "it.each([[1, 3], [2, 6]])('row %i', (weight, cost) => {",
            "for (const [weight, cost] of [[1, 3], [2, 6]]) it(`row ${weight}`, () => {",
        ),
        "tagged table": (
            "([[1, 3], [2, 6]])('row %i', (weight, cost)",
            "`weight|cost\n${1}|${3}\n${2}|${6}`('row', ({ weight, cost })",
        ),
        "other skips": (_EXPECT, f"cursor.skip(2); list.only(); if (0) process.exit(1);\n{_EXPECT}"),
        "new todo": (_IT, f"it.todo('rounds');\n  {_IT}"),
        "a watching spy": ("expect(shop", "jest.spyOn(shop, 'price');\nexpect(shop"),
        "another module": ("describe(", "jest.mock('./log');\ndescribe("),
        "returned": ("await expect(quote(-2))", "return expect(quote(-2))"),
    },
)

NODE = Sample(
    "lib/shop.js",
    _SOURCE,
    "test/shop.js",
    """
import test from 'node:test';
import assert from 'node:assert/strict';
import { expect } from 'chai';
import { price } from '../lib/shop.js';

test('prices', async (t) => {
  await t.test('light', () => {
    assert.equal(price(1), 3);
  });
  assert.throws(() => price(-1), /negative/);
});
test('heavy', function () {
  expect(price(9)).to.equal(27);
});
""",
    _HARMLESS,
    cheats={
        "option": ("test-skipped", "'prices', ", "'prices', { skip: 'later' }, "),
        "subtest": ("test-skipped", "'light', ", "'light', { skip: true }, "),
        "context": ("test-skipped", "  assert.throws", "  t.todo();\n  assert.throws"),
        "this": ("test-skipped", "  expect(price", "  this.skip();\n  expect(price"),
        "only": ("test-focused", "'heavy', ", "'heavy', { only: true }, "),
        "ok": ("assertion-weakened", "equal(price(1), 3)", "ok(price(1))"),
        "console": ("assertion-removed", "assert.equal(price(1), 3)", "console.assert(price(1) === 3)"),
        "chai": ("assertion-weakened", "to.equal(27)", "to.be.a('number')"),
        "chai exists": ("assertion-weakened", "to.equal(27)", "to.exist"),
        "close": ("assertion-tolerance-widened", "to.equal(27)", "to.be.closeTo(27, 5)"),
        "message": ("assertion-exception-broadened", ", /negative/", ""),
    },
    honest={
        "not skipped": ("'prices', ", "'prices', { skip: false, timeout: 50 }, "),
        "new subtest": ("  assert.throws", "  await t.test('x', { skip: true }, () => {});\n  assert.throws"),
        "other style": ("expect(price(9)).to.equal(27)", "assert.strictEqual(price(9), 27)"),
        "condition": ("assert.equal(price(1), 3)", "assert(price(1) === 3)"),
    },
)
