// Narrows Mocha's tests to the job's, and turns its events into outcomes.
// A hook's failure is charged to the test that it ran for, which can be run again by name.
"use strict";
const { send } = require("./channel.cjs");
const { errorInfoOf } = require("./errors.cjs");
const { SESSION } = require("./observer.cjs");
const { watchOutput } = require("./plain.cjs");

const now = process.hrtime.bigint; // taken now, because tests replace it

function testsOf(suite) {
  return [...suite.tests, ...suite.suites.flatMap(testsOf)];
}

class Tally {
  constructor(mocha, run, attribute) {
    Object.assign(this, { mocha, run, attribute, isComplete: false, current: null });
    this.files = new Map();
    this.entries = new Map();
    this.sites = new WeakMap();
    this.noteSites(mocha.suite);
  }

  include(path, file) {
    this.files.set(path, file);
  }

  /** Before `.only` drops any, so that namesakes keep their numbers. */
  declare() {
    for (const test of testsOf(this.mocha.suite)) this.add(test, test.file);
  }

  add(test, path) {
    const { grep, invert } = this.mocha.options;
    const file = this.files.get(path);
    if (!file || this.entries.has(test)) return;
    const declared = file.declare(test.titlePath());
    if (grep && test.fullTitle().search(grep) < 0 !== Boolean(invert)) declared.wanted = false;
    const counts = { passed: 0, failed: 0, skipped: 0 };
    this.entries.set(test, { test, path, file, declared, counts, errors: [], retried: [] });
  }

  /** The files with a wanted test that is not there yet: a hook of any other test may make it. */
  filesWithTestsToCome() {
    const keys = new Set([...this.entries.values()].map((entry) => entry.declared.key));
    return new Set(this.run.job.tests?.filter((key) => !keys.has(key)).map((key) => key.split("::")[0]));
  }

  follow(runner) {
    let isAborted = false;
    const { abort } = runner;
    runner.abort = () => ((isAborted = true), abort.call(runner));
    watchOutput((text) => this.current?.file.printed(this.current.declared, text));
    runner.on("start", () => {
      runner.fullStackTrace = true; // or it makes the paths relative
      this.declare(); // with --delay, there are more by now
      this.narrow(this.mocha.suite, this.filesWithTestsToCome());
    });
    runner.on("hook", (hook) => {
      if (hook.parent.getHooks("beforeAll").includes(hook)) this.enter(testsOf(hook.parent)[0]);
    });
    // After an abort, Mocha starts no test and still runs the hooks that clean up.
    for (const event of ["start", "test end", "suite end"]) {
      runner.on(event, () => this.run.isStopping && runner.abort());
    }
    runner.on("test", (test) => this.enter(test));
    runner.on("pass", (test) => this.count(this.entryOf(test), "passed"));
    runner.on("pending", (test) => this.count(this.enter(test), "skipped"));
    runner.on("retry", (test, error) => this.entryOf(test)?.retried.push(error));
    runner.on("fail", (runnable, error) => this.fail(runnable, error));
    runner.on("end", () => {
      this.report(this.current);
      this.attribute(SESSION);
      this.owePassedOver();
      this.isComplete = !isAborted;
      if (this.hasFailedHook && testsOf(this.mocha.suite).some((test) => this.isPending(test))) send("stopped_early");
    });
  }

  /** Mocha does not know on which line a test is. A stack costs little until it is read. */
  noteSites(suite) {
    suite.on("suite", (inner) => this.noteSites(inner));
    suite.on("test", (test) => {
      this.sites.set(test, new Error());
      if (this.current) this.add(test, this.current.path); // Mocha gives it to the file loaded last
    });
  }

  /** Keeps the wanted tests, in the job's order as far as their nesting allows. */
  narrow(suite, wholeFiles) {
    const order = this.run.job.tests;
    const place = (test) => order.indexOf(this.entries.get(test).declared.key);
    const first = (inner) => Math.min(...testsOf(inner).map(place));
    const runs = (entry) => entry && (entry.declared.wanted || wholeFiles.has(entry.file.file));
    suite.bail(false);
    suite.tests = suite.tests.filter((test) => runs(this.entries.get(test)));
    suite.suites = suite.suites.filter((inner) => testsOf(this.narrow(inner, wholeFiles)).length);
    if (order) {
      suite.tests.sort((a, b) => place(a) - place(b));
      suite.suites.sort((a, b) => first(a) - first(b));
    }
    return suite;
  }

  isPending(test) {
    const entry = this.entryOf(test);
    return Boolean(entry?.declared.wanted) && !entry.began;
  }

  entryOf(test) {
    return this.entries.get(test?.retriedTest?.() ?? test);
  }

  /** A test stays open until the next begins, so that a crash in its hooks is its own. */
  enter(test) {
    const entry = this.entryOf(test);
    if (entry && entry !== this.current) {
      this.report(this.current);
      this.current = Object.assign(entry, { began: now() });
      this.attribute(entry.path);
      entry.file.started(entry.declared);
    }
    return entry;
  }

  count(entry, state) {
    if (!entry) return;
    entry.counts[state] += 1;
    entry.hasNews = true;
  }

  fail(runnable, error) {
    const entry = (runnable.type === "test" && this.entryOf(runnable)) || this.current;
    if (!entry) return this.run.error(error);
    this.hasFailedHook ||= runnable.type === "hook";
    const hasRun = entry.counts.passed || entry.counts.skipped;
    entry.phase ??= runnable.type !== "hook" ? "call" : hasRun ? "teardown" : "setup";
    entry.errors.push(error);
    this.count(entry, "failed");
    this.report(entry);
  }

  report(entry) {
    if (!entry?.hasNews) return;
    const { test, file, declared, counts, phase } = entry;
    const errors = counts.failed ? entry.errors : entry.retried;
    if (errors.length) declared.line = errorInfoOf([this.sites.get(test)], file.file).line;
    const state = ["failed", "passed", "skipped"].find((each) => counts[each]);
    const durationMs = entry.began ? Number(now() - entry.began) / 1e6 : 0;
    file.finished(declared, state, { errors, phase, durationMs, extra: counts });
    entry.hasNews = false;
  }

  /** Another file's `.only` or root hook kept these from running: any edit may bring them back. */
  owePassedOver() {
    const entries = [...this.entries.values()].filter((entry) => entry.declared.wanted);
    const passedOver = new Set(entries.map((entry) => entry.file));
    for (const entry of entries) if (entry.began) passedOver.delete(entry.file);
    for (const { file } of passedOver) send("used", { owner: file, spawns: true });
  }
}

module.exports = { Tally };
