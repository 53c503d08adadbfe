// Listens to node:test's own stream of events. Adding a reporter instead would displace the user's.
"use strict";
const EventEmitter = require("events");
const { appendFileSync, readFileSync } = require("fs");
const path = require("path");
const { inspect } = require("util");
const { EventLog, claim, describe, relative } = require("./record.cjs");

const FILE_REPORT = "MULLIGAN_NODE_TEST_REPORT"; // tells the process of a test file where its runner reports

function watch() {
  const inherited = process.env.NODE_TEST_CONTEXT && process.env[FILE_REPORT];
  delete process.env[FILE_REPORT];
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
    const only = process.env.MULLIGAN_CHECK_ONLY;
    if (only) process.execArgv.push(`--test-name-pattern=${only}`); // each file's process is given these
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
  const line = require("./canaries.cjs").verdict(require("assert"));
  if (line) appendFileSync(record.file, line);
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
    const cause = error?.cause ?? error;
    const said = cause?.cause instanceof Error ? `${words(cause)}\ncaused by ${words(cause.cause)}` : words(cause);
    const failure = error && { line: event.line, ...describe(said, cause?.stack) };
    if (event.nesting === 0 && path.resolve(event.name) === path.resolve(file)) {
      // A file with no test in it is a script of plain assertions, or a helper that merely lives among the tests.
      if (error) record.broken(file, crash(printed.get(relative(file)) || said));
      else if (/\bassert\b/.test(source(file)) && !/node:test|\bexports?\b/.test(source(file))) {
        record.add("result", { id: relative(file), outcome, file: relative(file) });
      }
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

function words(error) {
  const said = error?.message || error?.code;
  return said ? `${error.name || "Error"}: ${said}` : inspect(error);
}

// Node prints the place, the line of source, and then the error.
function crash(text) {
  const error = /^\w*Error\b.*(?:\n(?!\s+at |\n*Node\.js v).*)*/m.exec(text);
  return describe(error ? error[0] : text, text);
}

module.exports = { watch };

// Keeps this file out of the project's coverage.
//# sourceURL=mulligan/builtin-runner.cjs
