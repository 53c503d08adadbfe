// Adds a reporter to Jest's config once Jest has read it. On the command line it would displace the user's.
"use strict";
const Module = require("module");
const { expectRunner, isIdle } = require("./attach.cjs");
const { describe } = require("./failure.cjs");
const { claim } = require("./record.cjs");
const { canary, isPartial } = require("./selection.cjs");

let record = null;
let running = false;

function watch(isItsCommand) {
  let held = false;
  if (isItsCommand && !isIdle("-v", "--init")) expectRunner("jest", () => held);
  const load = Module._load;
  Module._load = function (request, parent, ...rest) {
    const loaded = load.call(this, request, parent, ...rest);
    if (request !== "jest-config" || !/@jest[\\/]core/.test(parent?.filename || "")) return loaded;
    const readConfigs = (...args) => {
      held = true;
      const read = loaded.readConfigs(...args);
      return read.then ? read.then((all) => amend(all, args[0])) : amend(read, args[0]);
    };
    return Object.create(loaded, { readConfigs: { value: readConfigs } });
  };
}

function amend(all, argv) {
  if (record || argv.listTests || argv.showConfig || argv.clearCache || !(record = claim("jest"))) return all;
  record.attached();
  process.on("exit", (code) => running || record.close(code));
  const canSelect = isPartial && !all.globalConfig.filter && !all.globalConfig.shard; // fewer files make other shards
  const globalConfig = {
    ...all.globalConfig,
    ...(canSelect && { filter: require.resolve("./jest-filter.cjs"), collectCoverage: false, passWithNoTests: true }),
    ...(canary && { testNamePattern: canary, collectCoverage: false, bail: 0 }),
    reporters: [...(all.globalConfig.reporters || [["default", {}]]), [__filename, {}]],
  };
  process.env.MULLIGAN_JEST_REPORT = record.file;
  const here = __dirname.replace(/[^\w/]/g, "\\$&");
  const configs = all.configs.map((config) => ({
    ...config,
    setupFilesAfterEnv: [...(config.setupFilesAfterEnv || []), require.resolve("./jest-setup.cjs")],
    transformIgnorePatterns: [...config.transformIgnorePatterns, here],
    coveragePathIgnorePatterns: [...config.coveragePathIgnorePatterns, here],
  }));
  return { ...all, globalConfig, configs };
}

class Reporter {
  static watch = watch;

  onRunStart() {
    running = true;
  }

  onTestResult(test, result) {
    record.atOnce(() => this.addFile(test, result));
  }

  addFile(test, result) {
    const project = test.context?.config?.displayName?.name;
    for (const { ancestorTitles, title, status, failing, failureMessages } of result.testResults) {
      const outcome = (status === "passed" && !failing) || status === "failed" ? status : "skipped";
      const titles = [...(project ? [`[${project}]`] : []), ...ancestorTitles, title];
      record.result(result.testFilePath, titles, outcome, outcome === "failed" && describe(failureMessages[0] || "failed"));
    }
    if (result.testExecError) {
      const { message, stack } = result.testExecError;
      record.broken(result.testFilePath, describe(message || result.failureMessage, stack || result.failureMessage));
    }
  }

  onRunComplete(_, results) {
    const unrun = results.numTotalTestSuites - results.testResults.length;
    if (unrun > 0 && !results.numFailedTestSuites) record.add("cut", { message: `Jest did not run ${unrun} of its files` });
    running = false;
  }

  getLastError() {}
}

module.exports = Reporter;

// Keeps this file out of the project's coverage.
//# sourceURL=mulligan/jest.cjs
