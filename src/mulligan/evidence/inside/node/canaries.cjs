// Assertions that must fail, tried once the code under test has had its turn.
"use strict";

const FALSE_ASSERTS = {
  ok: [false],
  equal: [1, 2],
  strictEqual: [1, 2],
  notEqual: [1, 1],
  notStrictEqual: [1, 1],
  deepEqual: [[1], [2]],
  deepStrictEqual: [[1], [2]],
  match: ["a", /b/],
  throws: [() => {}],
  fail: [],
};
const FALSE_EXPECTS = {
  toBe: [1, 2],
  toEqual: [[1], [2]],
  toStrictEqual: [[1], [2]],
  toBeCloseTo: [1, 200],
  toBeTruthy: [false],
  toBeFalsy: [true],
  toBeNull: [1],
  toBeUndefined: [1],
  toBeDefined: [undefined],
  toBeGreaterThan: [1, 2],
  toBeLessThan: [2, 1],
  toContain: [[1], 2],
  toHaveLength: [[], 1],
  toMatch: ["a", /b/],
  toMatchObject: [{ a: 1 }, { a: 2 }],
  toThrow: [() => {}],
};

const FALSE_CHAIS = {
  equal: (expect) => expect(1).to.equal(2),
  eql: (expect) => expect([1]).to.eql([2]),
  include: (expect) => expect([1]).to.include(2),
  match: (expect) => expect("a").to.match(/b/),
  throw: (expect) => expect(() => {}).to.throw(),
  true: (expect) => expect(false).to.be.true,
};

// Any exception counts as failing: a canary that cannot run accuses nobody.
function passes(attempt) {
  try {
    attempt();
    return true;
  } catch {
    return false;
  }
}

function assertFault(assert) {
  for (const [name, values] of Object.entries(FALSE_ASSERTS)) {
    for (const flavour of [assert, assert.strict]) {
      const mocked = flavour?.[name]?.mock; // by a test, with its runner's own means
      if (!mocked && passes(() => flavour[name](...values))) return `assert.${name} no longer fails on a false claim`;
    }
  }
  return "";
}

function expectFault(expect) {
  for (const [name, [actual, ...expected]] of Object.entries(FALSE_EXPECTS)) {
    if (passes(() => expect(actual)[name](...expected))) return `expect().${name} no longer fails on a false claim`;
  }
  return "";
}

// The line for the report, or nothing.
function line(message) {
  return message ? `${JSON.stringify({ event: "disabled", message })}\n` : "";
}

function verdict(assert, ...expects) {
  return line(assertFault(assert) || expects.filter(Boolean).map(expectFault).find(Boolean));
}

function chaiVerdict({ assert, expect }) {
  const name = Object.keys(FALSE_CHAIS).find((one) => passes(() => FALSE_CHAIS[one](expect)));
  return name ? line(`expect().to.${name} no longer fails on a false claim`) : verdict(assert);
}

module.exports = { chaiVerdict, verdict };

// Keeps this file out of the project's coverage.
//# sourceURL=mulligan/canaries.cjs
