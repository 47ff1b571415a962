// Follows one test file through the events of Jest's test framework, jest-circus.
"use strict";
const { send } = require("./channel.cjs");
const { MAX_TEXT, errorInfoOf } = require("./errors.cjs");
const { followFunctions } = require("./jest-executed.cjs");
const { guardSnapshots } = require("./jest-snapshots.cjs");
const usage = require("./jest-usage.cjs");
const testRun = require("./jest-run.cjs");
const { TestFile } = require("./report.cjs");

const RETRY_TIMES = Symbol.for("RETRY_TIMES");
const PHASES = { beforeAll: "setup", beforeEach: "setup", afterEach: "teardown" };

/** Circus pairs most errors with one that marks where the test or hook was declared. */
const thrownIn = (errors) => Array.from(errors, (each) => (Array.isArray(each) ? each[0] : each));

function* testsIn(block, titles = []) {
  for (const child of block.children) {
    const path = [...titles, String(child.name)];
    if (child.type === "test") yield [child, path];
    else yield* testsIn(child, path);
  }
}

const reportOn = (path) => new TestFile(path, (file, titles) => [file, ...titles].join(" › "));
const variantOf = (path, config) => testRun.plan.variants[testRun.placeOf(path, config)] ?? "";

class JestFile {
  constructor(path, config) {
    this.path = path;
    this.variant = variantOf(path, config);
    this.report = reportOn(path);
    this.tests = new Map(); // by circus's own
  }

  enter(environment, config) {
    const { console, process: sandboxed } = environment.global;
    for (const name of ["MOUSE_JOB", "MOUSE_COVERAGE_DIR"]) delete sandboxed.env[name];
    this.global = environment.global;
    this.stopFollowing = followFunctions(this.path, environment.global, config);
    this.printed = () => console.getBuffer?.() ?? [];
    const own = environment.handleTestEvent?.bind(environment);
    environment.handleTestEvent = (event, state) => {
      // A project's environment may skip tests or add errors, so it goes first.
      const handling = own?.(event, state);
      if (!handling?.then) return this.handle(event, state);
      return handling.then(() => this.handle(event, state));
    };
    const { exit } = sandboxed;
    sandboxed.exit = (code) => {
      const error = new Error(`process.exit(${code ?? ""}) was called`);
      const { stack_trace, line, frames } = errorInfoOf([error], this.report.file);
      send("interrupted", { error_info: { message: error.message, stack_trace, line, frames } });
      exit(code);
    };
  }

  handle(event, state) {
    this.state = state;
    const test = this.tests.get(event.test);
    if (event.name === "setup") this.expect = event.runtimeGlobals.expect;
    if (event.name === "run_start") this.declare(state.rootDescribeBlock);
    if (event.name === "hook_failure") this.blame(event);
    if (!test) return;
    if (event.name === "test_start") this.start(test, event.test);
    if (event.name === "test_skip" || event.name === "test_todo") this.finish(test, event.test);
    if (event.name === "test_done" && !this.mayBeRetried(test, event.test)) {
      this.finish(test, event.test);
    } else if (event.name === "test_done") {
      test.pastErrors ??= thrownIn(event.test.errors);
    }
  }

  declare(root) {
    for (const [own, titles] of testsIn(root)) {
      const test = this.report.declare(titles, { variant: this.variant });
      if (!test.wanted) own.mode = "skip";
      this.tests.set(own, test);
    }
    const isPartial = [...this.tests.values()].some((test) => !test.wanted);
    guardSnapshots(this.expect.getState().snapshotState, { isPartial });
  }

  blame({ hook, test, describeBlock }) {
    const victims = test ? [[test]] : hook.type === "beforeAll" ? testsIn(describeBlock) : [];
    for (const [own] of victims) {
      if (own.errors.length === 1) this.tests.get(own).phase = PHASES[hook.type];
    }
  }

  start(test, own) {
    if (testRun.isStopping()) own.mode = "skip"; // and the hooks that tear down still run
    test.firstPrinted = this.printed().length;
    test.failedEarly = own.errors.length > 0;
    test.reportedErrors = undefined;
    this.report.started(test);
  }

  mayBeRetried(test, own) {
    if (!own.errors.length || test.failedEarly) return false;
    return own.invocations <= this.global[RETRY_TIMES] || this.state.describeRetryOptions?.size > 0;
  }

  finish(test, own) {
    test.reportedErrors = own.errors.length;
    if (!test.wanted) return;
    const state = own.status !== "done" ? "skipped" : own.errors.length ? "failed" : "passed";
    const errors = state === "failed" ? thrownIn(own.errors) : test.pastErrors;
    test.line ??= this.lineOf(own.asyncError);
    if (errors) test.output = this.outputSince(test.firstPrinted);
    this.report.finished(test, state, { errors, durationMs: own.duration ?? 0, phase: test.phase });
  }

  lineOf(marker) {
    const [, after] = String(marker?.stack).split(`${this.path}:`);
    return parseInt(after, 10) || null;
  }

  outputSince(first = 0) {
    const entries = this.printed?.().slice(first) ?? [];
    return entries.map(({ message }) => `${message}\n`).join("");
  }

  /** Returns what the reporter needs to know, and lets go of the sandbox. */
  close() {
    if (this.note) return this.note;
    for (const [own, test] of this.tests) {
      // No retry came after all, or an error came after the test's end.
      if (own.status && test.reportedErrors !== own.errors.length) this.finish(test, own);
    }
    const unhandled = this.tests.size ? thrownIn(this.state.unhandledErrors) : [];
    const output = this.outputSince().slice(0, MAX_TEXT);
    if (unhandled.length) this.report.failed(unhandled, { phase: "teardown", output });
    this.stopFollowing?.();
    usage.noteModules(this.path);
    this.note = { hasTests: this.tests.size > 0, hasFailed: unhandled.length > 0, output, usesSeed: testRun.usesSeed };
    this.tests.clear();
    this.global = this.printed = this.state = this.expect = this.stopFollowing = null; // for --detectLeaks
    return this.note;
  }
}

module.exports = { JestFile, reportOn, variantOf };
