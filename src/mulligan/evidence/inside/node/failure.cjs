// What an error says and where in the project it arose, as the fields of a failed result.
"use strict";
const { existsSync } = require("fs");
const path = require("path");
const { inspect } = require("util");
const { ROOT, relative } = require("./record.cjs");

const LONGEST_MESSAGE = 8000;
const LONGEST_VALUE = 300;
const MOST_FRAMES = 8;
const FRAME = /^(?:\s+at (?:async )?(?:(.*) \()?)?([^():]+|file:[^():]+):(\d+)(?::\d+\)?)?$/;

const plain = (text) => String(text).replace(/\x1b\[[\d;]*m/g, "");

// The places in the project that a stack names, innermost first.
function places(stack) {
  const found = new Map();
  for (const text of plain(stack).split("\n", 200)) {
    const [, name, where, line] = (text.length < 1000 && FRAME.exec(text)) || [];
    const file = where && !where.includes("node_modules") && relative(where.replace(/\?.*/, ""));
    if (!file || path.isAbsolute(file) || !existsSync(path.join(ROOT, file))) continue;
    const place = `${file}:${line}`;
    if (!found.get(place)?.name) found.set(place, { file, line: Number(line), name });
  }
  return [...found.values()];
}

function describe(message, stack = message) {
  const failure = { message: plain(message).slice(0, LONGEST_MESSAGE).replace(/\n\s+at .*/g, "").trim() };
  const own = places(stack).slice(0, MOST_FRAMES);
  if (!own.length) return failure;
  const frames = own.map(({ file, line, name }) => `${file}:${line} in ${name || "<anonymous>"}`).reverse();
  return { ...failure, path: own[0].file, line: own[0].line, frames };
}

// Adds both values, given as text, to a message that abbreviates them or has the test's own words in their place.
function withValues(said, expected, actual) {
  const isShown = (value) => value.length > 0 && said.split(/[\s,:]+/).includes(value);
  const [wanted, got] = [expected, actual].map((value) => plain(value).replace(/\s*\n\s*/g, " "));
  if (isShown(wanted) && isShown(got)) return said;
  // Long values are shown from just before their first difference.
  let same = 0;
  while (same < wanted.length && wanted[same] === got[same]) same++;
  const from = same > LONGEST_VALUE / 2 && wanted !== got ? same - LONGEST_VALUE / 4 : 0;
  const part = (text) => `${from ? "…" : ""}${text.slice(from, from + LONGEST_VALUE)}`;
  return `${said}\nexpected: ${part(wanted)}\nreceived: ${part(got)}`;
}

function words(error) {
  const text = error?.message || error?.code;
  if (!text) return inspect(error);
  const said = `${error.name || "Error"}: ${text}`;
  const compared = error.expected !== undefined || (error.actual !== undefined && "expected" in error);
  const nodeShowsBoth = error.generatedMessage && error.operator !== "==";
  if (!compared || nodeShowsBoth) return said;
  const shown = (value) => inspect(value, { depth: 6, breakLength: Infinity });
  return withValues(said, shown(error.expected), shown(error.actual));
}

// Of anything that was thrown.
function describeError(error) {
  const cause = error?.cause instanceof Error ? `\ncaused by ${words(error.cause)}` : "";
  return describe(words(error) + cause, error?.stack);
}

module.exports = { describe, describeError, withValues };

// Keeps this file out of the project's coverage.
//# sourceURL=mulligan/failure.cjs
