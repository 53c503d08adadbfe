// Every Node process that a check starts loads this file. It waits for a test runner and does nothing else.
"use strict";
const { env } = process;
const inCheck = env.MULLIGAN_CHECK_REPORTS || env.MULLIGAN_NODE_TEST_REPORT || env.MULLIGAN_MOCHA_REPORT;

if (parseInt(process.versions.node, 10) >= 14) {
  if (env.MULLIGAN_AVA_REPORT) require("./ava.cjs").watchWorker();
  else if (inCheck && require("worker_threads").isMainThread) watch();
}

function watch() {
  const program = require("./attach.cjs").program().replace(/\\/g, "/");
  require("./builtin-runner.cjs").watch();
  require("./jest.cjs").watch(/\/jest(-cli)?\/bin\/jest\.[cm]?js$/.test(program));
  require("./mocha.cjs").watch(/\/mocha\/bin\/_?mocha(\.[cm]?js)?$/.test(program));
  if (!env.MULLIGAN_CHECK_REPORTS) return;
  if (/\/vitest(\.m?js)?$/.test(program)) require("./vitest.cjs").watch(program);
  if (/\/ava\/(entrypoints\/)?cli\.m?js$/.test(program)) require("./ava.cjs").watch();
}

// Keeps this file out of the project's coverage.
//# sourceURL=mulligan/preload.cjs
