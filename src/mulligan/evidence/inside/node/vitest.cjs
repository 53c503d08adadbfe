// Adds a reporter to Vitest through a Vite plugin. On the command line it would displace the user's.
"use strict";
const path = require("path");
const { expectRunner, hookImports, isIdle } = require("./attach.cjs");
const { describe, withValues } = require("./failure.cjs");
const { claim } = require("./record.cjs");
const { canary, isPartial, isSelected } = require("./selection.cjs");

// Both are served from memory, as Vite refuses files outside the project.
const SETUP = "mulligan-canaries.js";
const REPORTER = "mulligan-reporter.js";
let record = null;
let running = false;
let hasPluginHook = false; // from Vitest 4, `configureVitest` can amend a config that is already resolved

function watch(program) {
  if (isIdle("list", "bench", "init", "doctor", "-v", "--clearCache", "--listTags", "--list-tags")) return;
  hookImports();
  const version = majorVersion(path.dirname(program));
  if (version !== null) expectRunner("vitest");
  hasPluginHook = version >= 4;
  // Reporters that are named on the command line override those of the config.
  if (!hasPluginHook && process.argv.some((word) => /^--reporters?(=|$)/.test(word))) {
    const end = process.argv.includes("--") ? process.argv.indexOf("--") : process.argv.length;
    process.argv.splice(end, 0, `--reporter=/${REPORTER}`);
    globalThis[Symbol.for(REPORTER)] = Reporter;
  }
}

// Null for a script that only has Vitest's name.
function majorVersion(folder) {
  try {
    const { name, version } = require(path.join(folder, "package.json"));
    return name === "vitest" ? parseInt(version, 10) : null;
  } catch {
    return null;
  }
}

// Wraps a function of Vite that takes a config. Vitest 5 resolves each config first, and makes its server from that.
function withPlugin(takesConfig) {
  return async (config = {}, ...rest) => {
    const plugins = config.plugins ?? [];
    const hasIt = plugins.some((one) => one?.name === "mulligan");
    try {
      return await takesConfig(hasIt ? config : { ...config, plugins: [...plugins, plugin()] }, ...rest);
    } catch (error) {
      record?.attached(); // a config that does not load is the project's failure, not the adapter's
      throw error;
    }
  };
}

// Called for the root config first, and then for each of its projects.
function plugin() {
  const isRoot = !record && (record = claim("vitest"));
  if (!record) return null;
  if (isRoot) process.prependListener("exit", (code) => running || record.close(code));
  let setup;
  return {
    name: "mulligan",
    config: {
      order: "post",
      handler(config) {
        const test = (config.test ??= {});
        setup = path.resolve(test.root || config.root || ".", SETUP);
        if (canary) test.testNamePattern = canary;
        if (hasPluginHook) return;
        if (!test.browser?.enabled) test.setupFiles = [test.setupFiles ?? [], setup].flat();
        const chosen = [test.reporters ?? []].flat();
        if (isRoot) test.reporters = [...(chosen.length ? chosen : ["default"]), new Reporter()];
      },
    },
    configureVitest({ vitest, project }) {
      if (!hasPluginHook) return;
      const { config } = project;
      const loadsThroughVite = !config.browser?.enabled && config.experimental?.viteModuleRunner !== false;
      if (loadsThroughVite) config.setupFiles = [...config.setupFiles, setup];
      if (isPartial) vitest.config.coverage.enabled = false;
      const { reporters } = vitest.config;
      if (!reporters.some((one) => one instanceof Reporter)) reporters.push(new Reporter());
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

// Every version passes the files that it has found through `filterTestsBySource`.
function select(vitest) {
  const finder = vitest.specifications ?? vitest;
  const { filterTestsBySource } = finder;
  if (!filterTestsBySource || vitest.config.shard) return; // fewer files make other shards
  vitest.config.passWithNoTests = true;
  finder.filterTestsBySource = (found, ...rest) =>
    filterTestsBySource.call(finder, found.filter((one) => isSelected(one.moduleId ?? one[1])), ...rest);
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
  const compared = [error.expected, error.actual].some((value) => value !== undefined && value !== "undefined");
  const mapped = (error.stacks || []).map(({ method, file, line }) => `  at ${method || ""} (${file}:${line}:0)`);
  return describe(compared ? withValues(said, error.expected, error.actual) : said, mapped.join("\n") || error.stack);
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
  onInit(vitest) {
    record?.attached();
    if (record && isPartial) select(vitest);
  }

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
    for (const file of files) record.atOnce(() => walk(file.filepath, file, file.projectName ? [`[${file.projectName}]`] : []));
    for (const error of errors) record.broken(error.VITEST_TEST_PATH || ".", failure(error));
  }
}

module.exports = { watch, withPlugin };

// Keeps this file out of the project's coverage.
//# sourceURL=mulligan/vitest.cjs
