// Listens to the runner that Mocha's `run` returns. A reporter of its own would displace the user's.
"use strict";
const { readFileSync } = require("fs");
const Module = require("module");
const path = require("path");
const { expectRunner, isIdle } = require("./attach.cjs");
const { describeError } = require("./failure.cjs");
const { EventLog, claim } = require("./record.cjs");
const { canary, isPartial, isSelected } = require("./selection.cjs");

const WORKER_REPORT = "MULLIGAN_MOCHA_REPORT"; // tells a worker of --parallel where its runner reports
const inherited = process.env[WORKER_REPORT];
const DECLARES_TESTS = /\b(?:describe|context|suite|it|test)(?:\.\w+)?\s*\(/;
// All files share one process, so root hooks, globals and plugins in one of them serve the others too.
const SERVES_OTHERS = [
  /^(?:before|after|beforeEach|afterEach|setup|teardown|suiteSetup|suiteTeardown|run)\s*\(/m,
  /\b(?:global|globalThis|process\.env)(?:\.\w+|\[.*?\])\s*=[^=]/,
  /(?:\bchai\.|["']chai["']\)\.|^)use\(|\bshould\(\)|["'](?:should|[^"'\n]*\/register[\w.-]*)["']/m,
];

let record = null;
let patched = false;
let current = null; // the Mocha that is loading or running; any other belongs to one of its tests
let unloadable = 0;

function watch(isItsCommand) {
  delete process.env[WORKER_REPORT];
  const { load } = Module.prototype;
  Module.prototype.load = function (file) {
    const loaded = load.call(this, file);
    if (/[\\/]mocha[\\/]lib[\\/]mocha\.c?js$/.test(file)) patch(this.exports);
    else if (/[\\/]mocha[\\/]lib[\\/]nodejs[\\/]esm-utils\.c?js$/.test(file)) watchSetUp(this.exports);
    return loaded;
  };
  if (isItsCommand && !isIdle("init", "-V")) expectRunner("mocha", () => patched);
}

function open() {
  if (record) return record;
  if (inherited) return (record = new EventLog(inherited));
  record = claim("mocha");
  record?.attached();
  if (record) process.on("exit", (code) => current || record.close(code));
  return record;
}

// Modules named by --require are loaded before there is a Mocha.
function watchSetUp(loader) {
  const { requireOrImport } = loader;
  if (!requireOrImport) return;
  loader.requireOrImport = async (file, ...rest) => {
    try {
      return await requireOrImport(file, ...rest);
    } catch (error) {
      if (!current) open()?.broken(file, describeError(error));
      throw error;
    }
  };
}

function patch(Mocha) {
  const { loadFilesAsync, run } = Mocha.prototype ?? {};
  if (!loadFilesAsync || !run) return;
  patched = true;
  Mocha.prototype.loadFilesAsync = function (...args) {
    if (current || !open()) return loadFilesAsync.apply(this, args);
    current = this;
    return loadEach(this, () => loadFilesAsync.apply(this, args)).finally(() => (current = null));
  };
  Mocha.prototype.run = function (done) {
    if (current || !open()) return run.call(this, done);
    current = this;
    const hasWorkers = this.options.parallel && !this.isWorker && this._runnerClass !== Mocha.Runner;
    narrow(this, hasWorkers);
    if (hasWorkers) process.env[WORKER_REPORT] = record.file;
    const runner = run.call(this, (failures) => {
      current = null;
      if (!hasWorkers) checkAssertions(this.files[0]);
      done?.(unloadable ? failures + unloadable : failures);
    });
    if (!hasWorkers) listen(runner);
    return runner;
  };
}

// Mocha gives up at the first file that does not load, which would hide the results of all the others.
async function loadEach(mocha, loadFiles) {
  const { files, suite, options } = mocha;
  mocha.lazyLoadFiles(true);
  for (const file of files.filter((one) => isNeeded(one, options))) {
    const [suites, tests] = [suite.suites.length, suite.tests.length];
    mocha.files = [file];
    try {
      await loadFiles();
    } catch (error) {
      record.broken(file, describeError(error));
      if (options.bail || mocha.isWorker || options.delay) throw error;
      console.error("\n Exception during run:", error);
      unloadable++;
      suite.suites.length = suites;
      suite.tests.length = tests;
      mocha.ui(options.ui); // the old interface may be stuck inside the `describe` that threw
    } finally {
      mocha.files = files;
    }
  }
}

function isNeeded(file, options) {
  const isNamedAsSetUp = [options.file ?? []].flat().some((named) => path.resolve(named) === path.resolve(file));
  if (isSelected(file) || isNamedAsSetUp) return true;
  try {
    const source = readFileSync(file, "utf8");
    return !DECLARES_TESTS.test(source) || SERVES_OTHERS.some((sign) => sign.test(source));
  } catch {
    return true;
  }
}

function narrow(mocha, hasWorkers) {
  if (canary) Object.assign(mocha.options, { grep: new RegExp(canary), fgrep: undefined, invert: false });
  if (!isPartial) return;
  mocha.options.failZero = false;
  if (hasWorkers) mocha.files = mocha.files.filter(isSelected);
  const isWanted = ({ file }) => !file || isSelected(file);
  mocha.suite.suites = mocha.suite.suites.filter(isWanted);
  mocha.suite.tests = mocha.suite.tests.filter(isWanted);
}

// A hook that fails is a stand-in for its file, and the tests that it kept from running fail with it.
function listen(runner) {
  const ids = new Map();
  const unrun = new Set();
  const failedHooks = [];
  const fileOf = (runnable) => runnable.file || runnable.parent?.file || ".";
  const first = (test) => test.retriedTest?.() || test; // each retry is a copy
  const idOf = (test) => {
    if (!ids.has(first(test))) ids.set(first(test), record.name(fileOf(test), test.titlePath()));
    return ids.get(first(test));
  };
  const ended = (test, outcome, failure) => {
    unrun.delete(first(test));
    record.outcome(idOf(test), fileOf(test), outcome, failure);
  };
  const plan = () => {
    runner.suite.eachTest((test) => {
      idOf(test);
      const matches = test.fullTitle().search(runner._grep) >= 0;
      if (matches !== Boolean(runner._invert)) unrun.add(test);
    });
    record.add("planned", { ids: [...unrun].map(idOf) });
  };
  runner.once("start", plan);
  runner.on("test", (test) => record.add("began", { id: idOf(test) }));
  runner.on("pass", (test) => ended(test, "passed"));
  runner.on("pending", (test) => ended(test, "skipped"));
  // First in line, since a reporter may rewrite the error's values.
  runner.prependListener("fail", (runnable, error) => {
    const failure = describeError(error);
    if (runnable.type === "test") return ended(runnable, "failed", failure);
    failure.message = `${runnable.title}: ${failure.message}`;
    record.broken(fileOf(runnable), failure);
    if (runnable.type === "hook") failedHooks.push([runnable.parent, failure]);
  });
  runner.prependOnceListener("end", () => {
    for (const [suite, failure] of failedHooks) suite.eachTest((test) => unrun.has(test) && ended(test, "failed", failure));
  });
}

function checkAssertions(testFile) {
  let chai;
  try {
    chai = Module.createRequire(path.resolve(testFile))("chai");
  } catch {
    // The project does without it.
  }
  const { chaiVerdict, verdict } = require("./canaries.cjs");
  record.write(verdict(require("assert")) || (chai ? chaiVerdict(chai) : ""));
}

module.exports = { watch };

// Keeps this file out of the project's coverage.
//# sourceURL=mulligan/mocha.cjs
