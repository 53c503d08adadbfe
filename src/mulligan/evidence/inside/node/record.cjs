// Writes the report of one run of one runner: a JSON event a line, each on disk at once.
"use strict";
const { appendFileSync, existsSync, realpathSync } = require("fs");
const path = require("path");
const { fileURLToPath } = require("url");

const ROOT = process.env.MULLIGAN_CHECK_ROOT || path.sep;
const LONGEST_MESSAGE = 8000;
const { stringify } = JSON;

class EventLog {
  constructor(file) {
    this.file = file;
    this.seen = new Map();
  }

  add(event, fields) {
    const whole = (_, value) => (typeof value === "string" ? Buffer.from(value).toString() : value); // no lone surrogates
    appendFileSync(this.file, `${stringify({ event, ...fields }, whole)}\n`);
  }

  // Two tests may have one name; the second is "name #2".
  name(file, titles) {
    const id = `${relative(file)}::${titles.join(" > ")}`;
    this.seen.set(id, (this.seen.get(id) || 0) + 1);
    return this.seen.get(id) > 1 ? `${id} #${this.seen.get(id)}` : id;
  }

  result(file, titles, outcome, failure) {
    this.add("result", { id: this.name(file, titles), outcome, file: relative(file), ...failure });
  }

  // A failure that belongs to no test: the file did not load, or a hook threw.
  broken(file, failure) {
    this.add("result", { id: relative(file), outcome: "failed", file: relative(file), unloadable: true, ...failure });
  }
}

// Starts a report, unless this runner was started by another's tests: the outer one holds the variable.
function claim(runner) {
  const folder = process.env.MULLIGAN_CHECK_REPORTS;
  delete process.env.MULLIGAN_CHECK_REPORTS;
  if (!folder || !existsSync(folder)) return null;
  const record = new EventLog(path.join(folder, `${Date.now()}000000-${process.pid}.jsonl`));
  record.add("start", { runner });
  return record;
}

function relative(file) {
  let full = path.resolve(file.startsWith("file://") ? fileURLToPath(file) : file);
  if (!full.startsWith(ROOT) && existsSync(full)) full = realpathSync(full);
  const inner = path.relative(ROOT, full);
  return inner.startsWith("..") ? full : inner || ".";
}

// The message, and the innermost place in the project that the stack names.
function describe(message, stack = message) {
  const text = String(message).replace(/\x1b\[[\d;]*m/g, "").slice(0, LONGEST_MESSAGE);
  const failure = { message: text.replace(/\n\s+at .*/g, "").trim() };
  for (const line of String(stack).replace(/\x1b\[[\d;]*m/g, "").split("\n", 200)) {
    const place = line.length < 1000 && /^(?:\s+at (?:.* \(|async )?)?([^():]+|file:[^():]+):(\d+)(?::\d+\)?)?$/.exec(line);
    const file = place && !place[1].includes("node_modules") && relative(place[1]);
    if (file && !path.isAbsolute(file) && existsSync(path.join(ROOT, file))) {
      return { ...failure, path: file, line: Number(place[2]) };
    }
  }
  return failure;
}

module.exports = { EventLog, claim, describe, relative };

// Keeps this file out of the project's coverage.
//# sourceURL=mulligan/record.cjs
