// Opens and closes each test file. Jest tells reporters of tests too late to name one that hangs.
"use strict";
const { SESSION } = require("./observer.cjs");
const { JestFile } = require("./jest-file.cjs");
const usage = require("./jest-usage.cjs");
const wave = require("./jest-wave.cjs");

/** Tells apart the runs of one file in several of Jest's projects. */
function variantOf({ path, context }) {
  const runs = wave.collected.filter((test) => test.path === path);
  if (runs.length < 2) return "";
  const place = wave.configs.findIndex(({ id, name }) => (id ?? name) === (context.config.id ?? context.config.name));
  return context.config.displayName?.name ?? `project ${place + 1}`;
}

module.exports = class Reporter {
  onRunStart() {
    usage.noteSetUp();
  }

  onTestFileStart(test) {
    // Projects name their databases after it, and Mouse's workers are each Jest's first.
    process.env.JEST_WORKER_ID = String(Number(process.env.MOUSE_WORKER) + 1);
    wave.file = new JestFile(test.path, variantOf(test));
    usage.attribute(test.path);
  }

  onTestFileResult(test, result) {
    usage.noteModules(test.path);
    wave.file.close(result);
  }

  onRunComplete() {
    usage.attribute(SESSION); // global teardown comes next
  }

  getLastError() {}
};
