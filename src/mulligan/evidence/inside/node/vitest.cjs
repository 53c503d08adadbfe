// Adds a reporter to Vitest through a Vite plugin. On the command line it would displace the user's.
"use strict";
const Module = require("module");
const path = require("path");
const { pathToFileURL } = require("url");
const { claim, describe } = require("./record.cjs");

// Both are served from memory, as Vite refuses files outside the project.
const SETUP = "mulligan-canaries.js";
const REPORTER = "mulligan-reporter.js";
const IDLE = ["list", "bench", "init", "--version", "-v", "--help", "-h"];
let record = null;
let running = false;

function watch() {
  if (!Module.register || !process.env.MULLIGAN_CHECK_REPORTS) return;
  if (process.argv.slice(2).some((word) => IDLE.includes(word))) return;
  const hooks = path.join(__dirname, "vite-hooks.mjs");
  if (Module.registerHooks && process.features.require_module) Module.registerHooks({ resolve: require(hooks).resolve });
  else Module.register(pathToFileURL(hooks));
  // Reporters that are named on the command line override those of the config.
  if (process.argv.some((word) => /^--reporters?(=|$)/.test(word))) {
    const end = process.argv.includes("--") ? process.argv.indexOf("--") : process.argv.length;
    process.argv.splice(end, 0, `--reporter=/${REPORTER}`);
    globalThis[Symbol.for(REPORTER)] = Reporter;
  }
}

// Called for the root config first, and then for each of its projects.
function plugin() {
  const first = !record && (record = claim("vitest"));
  if (!record) return null;
  if (first) process.prependListener("exit", () => running || record.add("end"));
  let setup;
  return {
    name: "mulligan",
    config: {
      order: "post",
      handler(config) {
        const test = (config.test ??= {});
        setup = path.resolve(test.root || config.root || ".", SETUP);
        if (!test.browser?.enabled) test.setupFiles = [test.setupFiles ?? [], setup].flat();
        if (process.env.MULLIGAN_CHECK_ONLY) test.testNamePattern = process.env.MULLIGAN_CHECK_ONLY;
        if (!first) return;
        const chosen = [test.reporters ?? []].flat();
        test.reporters = [...(chosen.length ? chosen : ["default"]), new Reporter()];
      },
    },
    resolveId: {
      order: "pre",
      handler: (id) => (id.endsWith(`/${SETUP}`) ? setup : id.endsWith(`/${REPORTER}`) ? `/${REPORTER}` : null),
    },
    load(id) {
      if (id === `/${REPORTER}`) return `export default globalThis[Symbol.for("${REPORTER}")];`;
      return id === setup ? setupSource() : null;
    },
  };
}

function setupSource() {
  return `
    import { afterAll, expect, vi } from "vitest";
    const load = (await vi.importActual("node:module")).createRequire(${JSON.stringify(__filename)});
    const { appendFileSync } = load("fs");
    const { verdict } = load("./canaries.cjs");
    afterAll(() => {
      const line = verdict(load("assert"), expect, globalThis.expect !== expect && globalThis.expect);
      if (line) appendFileSync(${JSON.stringify(record.file)}, line);
    });
  `;
}

function failure(task) {
  const error = task.result?.errors?.[0] ?? task;
  const said = `${error.name}: ${error.message}`;
  // The message abbreviates long values, and two different failures would read the same.
  const whole = /…|\.\.\./.test(said) && error.actual !== undefined ? `${said}\nreceived: ${error.actual}` : said;
  const mapped = (error.stacks || []).map(({ file, line }) => `${file}:${line}`).join("\n");
  return describe(whole, `${mapped}\n${error.stack}`);
}

function walk(file, task, titles) {
  const state = task.result?.state;
  if (task.tasks) {
    if (state === "fail" && task.result.errors?.length) record.broken(file, failure(task));
    for (const inner of task.tasks) walk(file, inner, [...titles, inner.name]);
  } else if (state === "pass") record.result(file, titles, task.fails ? "skipped" : "passed");
  else if (state === "fail") record.result(file, titles, "failed", failure(task));
  else if (["skip", "todo"].some((off) => off === state || off === task.mode)) record.result(file, titles, "skipped");
  else record.add("planned", { ids: [record.name(file, titles)] });
}

class Reporter {
  onPathsCollected() {
    running = true;
  }

  onTestRunStart() {
    running = true;
  }

  onTestRunEnd(modules, errors) {
    this.onFinished(modules.map((module) => module.task), errors);
  }

  // Before Vitest 3 only this is called, from Vitest 4 only the one above, and in between both.
  onFinished(files = [], errors = []) {
    if (!record || !running) return;
    running = false;
    for (const file of files) walk(file.filepath, file, file.projectName ? [`[${file.projectName}]`] : []);
    for (const error of errors) record.broken(error.VITEST_TEST_PATH || ".", failure(error));
  }
}

module.exports = { plugin, watch };

// Keeps this file out of the project's coverage.
//# sourceURL=mulligan/vitest.cjs
