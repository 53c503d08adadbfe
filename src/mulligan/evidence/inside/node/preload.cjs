// Every Node process that a check starts loads this file. It waits for a test runner and does nothing else.
"use strict";
const { MULLIGAN_CHECK_REPORTS, MULLIGAN_NODE_TEST_REPORT } = process.env;

if ((MULLIGAN_CHECK_REPORTS || MULLIGAN_NODE_TEST_REPORT) && parseInt(process.versions.node, 10) >= 14) {
  if (require("worker_threads").isMainThread) {
    require("./builtin-runner.cjs").watch();
    require("./jest.cjs").watch();
    if (/[\\/]vitest(\.m?js)?$/.test(process.argv[1] || "")) require("./vitest.cjs").watch();
  }
}

// Keeps this file out of the project's coverage.
//# sourceURL=mulligan/preload.cjs
