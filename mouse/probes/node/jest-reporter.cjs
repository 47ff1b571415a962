// Opens and closes each test file. Jest tells reporters of tests too late to name one that hangs.
"use strict";
const { send } = require("./channel.cjs");
const { reportOn, variantOf } = require("./jest-file.cjs");
const usage = require("./jest-usage.cjs");
const testRun = require("./jest-run.cjs");
const workers = require("./jest-workers.cjs");
const { SESSION } = require("./observer.cjs");

const WORKER_DIED = /jest worker|Call retries were exceeded/i;

/** A runner or framework other than Jest's own says nothing until the file has ended. */
function reportAfterwards(report, results, variant) {
  for (const { ancestorTitles, title, status, failureMessages, duration } of results) {
    const test = report.declare([...ancestorTitles, title], { variant });
    const state = status === "passed" || status === "failed" ? status : "skipped";
    const errors = state === "failed" ? failureMessages : [];
    report.finished(test, state, { errors, durationMs: duration ?? 0 });
  }
}

/** Where Babel stopped. An error from a worker has only its message. */
function lineOf(error, path) {
  const [, after] = String(error.message).split(`${path}: `);
  return (after && (error.loc?.line ?? Number(/^.*\((\d+):\d+\)/.exec(after)?.[1]))) || null;
}

module.exports = class Reporter {
  onRunStart(_, { showStatus: usesWorkers }) {
    usage.noteSetUp();
    Object.assign(testRun, { usesWorkers, results: null, openFiles: 0 });
    if (usesWorkers) workers.enlist();
  }

  onTestFileStart({ path }) {
    testRun.openFiles += 1;
    testRun.file = null;
    reportOn(path).open();
    if (testRun.usesWorkers) return;
    workers.numberWorker(1);
    usage.attribute(path);
  }

  onTestFileResult({ path, context: { config } }, { testExecError: error, testResults }) {
    testRun.openFiles -= 1;
    const note = testRun.file?.close() ?? workers.noteOn(testRun.placeOf(path, config));
    usage.attribute(null);
    testRun.usesSeed ||= Boolean(note?.usesSeed);
    if (!note) usage.noteUnseen(path);
    // What is left open counts as having crashed, and the file's other tests then run again.
    if (!note && testRun.usesWorkers && WORKER_DIED.test(error?.message)) return;
    const report = reportOn(path);
    if (!note?.hasTests) reportAfterwards(report, testResults, variantOf(path, config));
    if (error && !note?.hasFailed) {
      const phase = note?.hasTests ? "teardown" : "collect";
      report.failed([error], { phase, output: note?.output, line: lineOf(error, path) });
    }
    report.close();
  }

  onRunComplete(_, results) {
    testRun.results = results;
    workers.hideOption();
    if (testRun.plan.updateSnapshot === "all") results.snapshot.failure = false;
    if (testRun.isInterrupted) send("cleaning_up");
    usage.attribute(SESSION); // global teardown comes next
  }

  getLastError() {}
};
