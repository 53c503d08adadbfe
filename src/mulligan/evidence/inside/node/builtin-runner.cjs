// Listens to node:test's own stream of events. Adding a reporter instead would displace the user's.
"use strict";
const EventEmitter = require("events");
const { readFileSync } = require("fs");
const path = require("path");
const { expectRunner } = require("./attach.cjs");
const { describe, describeError } = require("./failure.cjs");
const { EventLog, claim, relative } = require("./record.cjs");
const { canary, isSelected } = require("./selection.cjs");

const FILE_REPORT = "MULLIGAN_NODE_TEST_REPORT"; // tells the process of a test file where its runner reports

function watch() {
  const inherited = process.env.NODE_TEST_CONTEXT && process.env[FILE_REPORT];
  delete process.env[FILE_REPORT];
  if (inherited && !isSelected(process.argv[1])) process.exit(0); // before any of the file is loaded
  if (process.execArgv.includes("--test")) expectRunner("node:test");
  let stream = null;
  let complete = false;
  let unfinished = 0;
  const { init } = EventEmitter;
  EventEmitter.init = function (...args) {
    init.apply(this, args);
    if (stream || this.constructor?.name !== "TestsStream") return;
    stream = this;
    stream.on("test:plan", ({ nesting }) => (complete ||= nesting === 0));
    stream.on("test:enqueue", () => unfinished++);
    for (const end of ["test:pass", "test:fail"]) stream.on(end, () => unfinished--);
    const record = !inherited && claim("node:test");
    if (!record) return;
    process.env[FILE_REPORT] = record.file;
    record.attached();
    if (canary) process.execArgv.push(`--test-name-pattern=${canary}`); // each file's process is given these
    listen(stream, record);
    process.on("exit", () => {
      checkAssertions(record);
      if (complete || unfinished === 0) record.add("end");
    });
  };
  // Exiting once every test has ended is an honest way to be rid of open sockets.
  const cutShort = (file) => (stream ? !complete && unfinished > 0 : source(file).includes("node:test"));
  if (inherited) guardFile(new EventLog(inherited), cutShort);
}

// The runner takes a file's exit code of 0 for a pass, however few of its tests had run.
function guardFile(record, cutShort) {
  const file = process.argv[1];
  let drained = false;
  process.on("beforeExit", () => (drained = true));
  process.on("exit", (code) => {
    checkAssertions(record);
    if (code === 0 && !drained && cutShort(file)) {
      record.add("cut", { message: `${relative(file)} exited before its report was complete` });
    }
  });
}

function checkAssertions(record) {
  record.write(require("./canaries.cjs").verdict(require("assert")));
}

function source(file) {
  try {
    return readFileSync(file, "utf8");
  } catch {
    return "";
  }
}

function listen(stream, record) {
  const titles = [];
  const printed = new Map();
  const fileOf = (event) => event.file || process.argv[1] || ".";
  stream.on("test:start", ({ nesting, name }) => titles.splice(nesting, Infinity, name));
  stream.on("test:stderr", ({ file, message }) => {
    printed.set(relative(file), ((printed.get(relative(file)) || "") + message).slice(-8000));
  });
  const ended = (outcome) => (event) => {
    const file = fileOf(event);
    const error = event.details?.error;
    const failure = error && { line: event.line, ...describeError(error.cause ?? error) };
    if (event.nesting === 0 && path.resolve(event.name) === path.resolve(file)) {
      // A file with no test in it is a script of plain assertions, or a helper that merely lives among the tests.
      if (error) record.broken(file, crash(printed.get(relative(file)) || failure.message));
      else if (isSelected(file) && isPlainScript(source(file))) record.outcome(relative(file), file, outcome);
    } else if (event.details?.type === "suite") {
      if (error && !event.todo && !["subtestsFailed", "cancelledByParent"].includes(error.failureType)) {
        record.broken(file, failure);
      }
    } else {
      const off = [event.skip, event.todo].some((reason) => reason !== undefined && reason !== false);
      record.result(file, [...titles.slice(0, event.nesting), event.name], off ? "skipped" : outcome, failure);
    }
  };
  stream.on("test:pass", ended("passed"));
  stream.on("test:fail", ended("failed"));
}

function isPlainScript(text) {
  return /\bassert\b/.test(text) && !/node:test|\bexports?\b/.test(text);
}

// Node prints the place, the line of source, and then the error.
function crash(text) {
  const error = /^\w*Error\b.*(?:\n(?!\s+at |\n*Node\.js v).*)*/m.exec(text);
  return describe(error ? error[0] : text, text);
}

module.exports = { watch };

// Keeps this file out of the project's coverage.
//# sourceURL=mulligan/builtin-runner.cjs
