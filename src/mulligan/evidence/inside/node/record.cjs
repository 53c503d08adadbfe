// Writes the report of one run of one runner: a JSON event a line, each on disk at once.
"use strict";
const { appendFileSync, existsSync, realpathSync } = require("fs");
const path = require("path");
const { fileURLToPath } = require("url");

const ROOT = process.env.MULLIGAN_CHECK_ROOT || path.sep;
const { stringify } = JSON;

class EventLog {
  constructor(file) {
    this.file = file;
    this.seen = new Map();
    this.held = null;
  }

  add(event, fields) {
    const whole = (_, value) => (typeof value === "string" ? Buffer.from(value).toString() : value); // no lone surrogates
    this.write(`${stringify({ event, ...fields }, whole)}\n`);
  }

  write(line) {
    if (this.held) this.held.push(line);
    else if (line) appendFileSync(this.file, line);
  }

  // One write for all the events that `addMany` adds, as a file may have tens of thousands of tests.
  atOnce(addMany) {
    const lines = (this.held = []);
    try {
      addMany();
    } finally {
      this.held = null;
      this.write(lines.join(""));
    }
  }

  // The handshake: the runner has taken the adapter on, so a report with no tests means that none ran.
  attached() {
    this.isAttached = true;
    this.add("attached");
  }

  // At the exit. A runner that the project's code ended before the handshake was cut short, not out of reach.
  close(code) {
    if (this.isAttached || !endedByProject(code)) this.add("end");
  }

  // Two tests may have one name; the second is "name #2".
  name(file, titles) {
    const id = `${relative(file)}::${titles.join(" > ")}`;
    this.seen.set(id, (this.seen.get(id) || 0) + 1);
    return this.seen.get(id) > 1 ? `${id} #${this.seen.get(id)}` : id;
  }

  result(file, titles, outcome, failure) {
    this.outcome(this.name(file, titles), file, outcome, failure);
  }

  outcome(id, file, outcome, failure) {
    this.add("result", { id, outcome, file: relative(file), ...failure });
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
  record.add("start", { runner, needs_handshake: true });
  return record;
}

const relatives = new Map();

function relative(file) {
  if (!path.isAbsolute(file)) return fromRoot(file); // which depends on the working folder
  if (!relatives.has(file)) relatives.set(file, fromRoot(file));
  return relatives.get(file);
}

function fromRoot(file) {
  let full = path.resolve(file.startsWith("file://") ? fileURLToPath(file) : file);
  if (!full.startsWith(ROOT) && existsSync(full)) full = realpathSync(full);
  const inner = path.relative(ROOT, full);
  return inner.startsWith("..") ? full : inner || ".";
}

// Called at the exit: whether `process.exit(0)` came from code that is neither Node's nor an installed package's.
function endedByProject(code) {
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = 50;
  const frames = String(new Error().stack).split("\n");
  Error.stackTraceLimit = stackTraceLimit;
  const exit = frames.map((frame) => /\(node:internal\/process\/per_thread:/.test(frame)).lastIndexOf(true);
  const caller = (exit >= 0 && frames[exit + 1]) || "";
  const isInstalled = /node_modules[\\/][^.]|\bnode:/.test(caller); // Vite loads configs from node_modules/.vite-temp
  return code === 0 && caller !== "" && !isInstalled;
}

module.exports = { EventLog, ROOT, claim, endedByProject, relative };

// Keeps this file out of the project's coverage.
//# sourceURL=mulligan/record.cjs
