// Runs in the sandbox of each test file, where the code under test may have changed `expect`.
"use strict";
const report = process.env.MULLIGAN_JEST_REPORT;

if (report && typeof afterAll === "function" && typeof jest !== "undefined") {
  const { appendFileSync } = jest.requireActual("fs");
  const assert = jest.requireActual("assert");
  const { verdict } = jest.requireActual("./canaries.cjs");
  const original = expect;
  afterAll(() => {
    const line = verdict(assert, original, expect !== original && expect);
    if (line) appendFileSync(report, line);
  });
}

// Keeps this file out of the project's coverage.
//# sourceURL=mulligan/jest-setup.cjs
