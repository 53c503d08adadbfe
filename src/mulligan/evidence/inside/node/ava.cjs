// Listens to the events that AVA's own reporters are given.
"use strict";
const { expectRunner, hookImports, isIdle } = require("./attach.cjs");
const { describe } = require("./failure.cjs");
const { EventLog, claim } = require("./record.cjs");
const { canary, isPartial, isSelected } = require("./selection.cjs");

const WORKER_REPORT = "MULLIGAN_AVA_REPORT"; // tells the thread or process of a test file where its runner reports
// What can go wrong outside any test, with words for an event that carries no error.
const CRASHES = {
  "hook-failed": "a hook failed",
  "uncaught-exception": "an exception was not caught",
  "unhandled-rejection": "a rejection was not handled",
  "internal-error": "AVA failed",
  "shared-worker-error": "a shared worker failed",
  "missing-ava-import": "the file does not import AVA",
  "process-exit": "process.exit() was called",
  "worker-failed": "the file's worker ended with an error",
};
let record = null;
let run = null; // while it lasts

function watch() {
  if (isIdle("reset-cache")) return;
  hookImports();
  expectRunner("ava");
}

function watchWorker() {
  const report = new EventLog(process.env[WORKER_REPORT]);
  delete process.env[WORKER_REPORT];
  process.on("exit", () => report.write(require("./canaries.cjs").verdict(require("assert"))));
}

function listening(Api) {
  return class extends Api {
    async run(...args) {
      if (!record && (record = claim("ava"))) {
        process.env[WORKER_REPORT] = record.file;
        process.on("exit", (code) => run || record.close(code));
      }
      if (record && canary) this.options.match = [canary];
      const status = await super.run(...args);
      run?.finish();
      run = null;
      return status;
    }

    emit(name, plan) {
      if (record && name === "run" && plan?.status?.emitStateChange) listen(plan.status, plan.files);
      return super.emit(name, plan);
    }
  };
}

// The scheduler has the last word on which files run.
function selecting(scheduler) {
  const failingTestsFirst = (files, ...rest) => scheduler.failingTestsFirst(record ? files.filter(isSelected) : files, ...rest);
  return { ...scheduler, failingTestsFirst };
}

function listen(status, files) {
  record.attached();
  if (isPartial && !files.length) process.exit(0); // to AVA, having nothing to run is an error
  const { emitStateChange, suggestExitCode } = status;
  if (isPartial) status.suggestExitCode = () => suggestExitCode.call(status, { matching: false });
  run = new Run();
  status.emitStateChange = (event) => {
    run?.hear(event);
    return emitStateChange.call(status, event);
  };
}

class Run {
  constructor() {
    this.unrun = new Map(); // file -> title -> id; AVA refuses two tests of one title
    this.crashes = new Map();
  }

  hear(event) {
    const { type, testFile: file, title } = event;
    if (type === "selected-test") this.plan(file, title, event.skip || event.todo);
    else if (type === "test-passed") this.end(file, title, event.knownFailing ? "skipped" : "passed");
    else if (type === "test-failed") this.end(file, title, "failed", failure(event, "the test failed"));
    else if (type in CRASHES) this.crash(file || ".", failure(event, CRASHES[type]));
    else if (type === "timeout") this.timeOut();
  }

  // The tests that a crash kept from running fail with it.
  finish() {
    for (const [file, why] of this.crashes) this.failRest(file, why);
  }

  plan(file, title, isOff) {
    const id = record.name(file, [title]);
    if (isOff) return record.outcome(id, file, "skipped");
    if (!this.unrun.has(file)) this.unrun.set(file, new Map());
    this.unrun.get(file).set(title, id);
    record.add("planned", { ids: [id] });
  }

  end(file, title, outcome, why) {
    const id = this.unrun.get(file)?.get(title);
    if (id) record.outcome(id, file, outcome, why);
    this.unrun.get(file)?.delete(title);
  }

  crash(file, why) {
    if (this.crashes.has(file)) return;
    this.crashes.set(file, why);
    record.broken(file, why);
  }

  timeOut() {
    for (const file of this.unrun.keys()) this.failRest(file, { message: "AVA timed out before this test ended" });
  }

  failRest(file, why) {
    for (const title of this.unrun.get(file)?.keys() ?? []) this.end(file, title, "failed", why);
  }
}

function failure({ err, stack }, otherwise) {
  if (!err) return describe(otherwise, stack);
  const isAssertion = err.type === "ava" || err.avaAssertionError;
  const heading = isAssertion ? err.message : [err.name, err.message].filter(Boolean).join(": ");
  const details = (err.formattedDetails ?? err.values ?? []).map(({ label, formatted }) => `${label}\n${formatted}`);
  const said = [heading, ...details, err.formattedError ?? err.formatted].filter(Boolean).join("\n");
  const source = err.source ? `${err.source.file}:${err.source.line}` : "";
  return describe(said || otherwise, `${err.stack}\n${source}`);
}

module.exports = { listening, selecting, watch, watchWorker };

// Keeps this file out of the project's coverage.
//# sourceURL=mulligan/ava.cjs
