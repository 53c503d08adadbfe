// Jest's `filter`: keeps the selected files. Jest 30 wants paths back and older versions want objects, so it gives both.
"use strict";
const { isSelected } = require("./selection.cjs");

module.exports = async (files) => ({ filtered: files.filter(isSelected).flatMap((test) => [test, { test }]) });

// Keeps this file out of the project's coverage.
//# sourceURL=mulligan/jest-filter.cjs
