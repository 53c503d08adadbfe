// Ways into a runner's process, and what is reported when none of them works.
"use strict";
const { realpathSync } = require("fs");
const Module = require("module");
const path = require("path");
const { pathToFileURL } = require("url");
const { claim, endedByProject } = require("./record.cjs");

const ABOUT_ITSELF = ["--version", "--help", "-h"];

// The script that this process runs, behind any link in node_modules/.bin.
function program() {
  try {
    return realpathSync(process.argv[1]);
  } catch {
    return process.argv[1] || "";
  }
}

// Whether the command line asks the runner for something other than tests.
function isIdle(...words) {
  return process.argv.slice(2).some((word) => words.includes(word) || ABOUT_ITSELF.includes(word));
}

// Says that this process is a runner. If its adapter never gets hold of it, it leaves a report with no handshake.
function expectRunner(runner, isHeld = () => false) {
  process.on("exit", (code) => {
    const owesNoReport = isHeld() && !endedByProject(code);
    const record = owesNoReport ? null : claim(runner); // null too if the adapter has made its own
    record?.close(code);
  });
}

function hookImports() {
  const hooks = path.join(__dirname, "import-hooks.mjs");
  if (Module.registerHooks && process.features.require_module) Module.registerHooks({ resolve: require(hooks).resolve });
  else Module.register?.(pathToFileURL(hooks));
}

module.exports = { expectRunner, hookImports, isIdle, program };

// Keeps this file out of the project's coverage.
//# sourceURL=mulligan/attach.cjs
