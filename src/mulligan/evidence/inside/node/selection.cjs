// The test files that this run of the check is for. Files are run whole, as their tests may depend on each other.
"use strict";
const { readFileSync } = require("fs");
const { relative } = require("./record.cjs");

const { MULLIGAN_CHECK_SELECTION, MULLIGAN_CHECK_ONLY } = process.env;

function selectedFiles() {
  if (!MULLIGAN_CHECK_SELECTION) return null;
  try {
    const { tests = {}, files = [] } = JSON.parse(readFileSync(MULLIGAN_CHECK_SELECTION, "utf8"));
    const all = new Set([...files, ...Object.entries(tests).map(([id, file]) => file || id.split("::")[0])]);
    return all.has(".") ? null : all; // "." stands for a failure that any file may have caused
  } catch {
    return null;
  }
}

const files = selectedFiles();

module.exports = {
  canary: MULLIGAN_CHECK_ONLY, // in a probe, the name of the only tests to run
  isPartial: files !== null,
  isSelected: (file) => files === null || files.has(relative(file)),
};

// Keeps this file out of the project's coverage.
//# sourceURL=mulligan/selection.cjs
