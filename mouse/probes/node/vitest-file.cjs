// Reports one test file from Vitest's tree of tasks.
"use strict";
const { readFileSync, writeFileSync } = require("node:fs");
const { join } = require("node:path");
const { scratch, send } = require("./channel.cjs");
const { TestFile } = require("./report.cjs");

const { parse, stringify } = JSON;
const STATES = { pass: "passed", fail: "failed" };
const PHASES = { beforeEach: "setup", afterEach: "teardown" };
const MISMATCH = /^Snapshot .* mismatched$/s;
const OBSOLETE = /^Obsolete snapshots found/;
const STOP = "mouse-stop"; // a reason to cancel a run

/** What the main process tells its workers before each run. */
const plan = {
  file: join(scratch, "plan.json"),
  write: (fields) => writeFileSync(plan.file, stringify(fields)),
  read: () => parse(readFileSync(plan.file, "utf8")),
};

function* tasksIn(suite, titles = []) {
  for (const task of suite.tasks) {
    const path = [...titles, String(task.name)];
    yield [task, path];
    if (task.tasks) yield* tasksIn(task, path);
  }
}

const hasFailedIn = (task, hook) => task.result?.hooks?.[hook] === "run";

/** A type error comes with its place, and with no stack trace. */
function placed(error) {
  if (error?.stack || !error?.stacks) return error;
  const frames = error.stacks.map(({ file, line, column }) => `    at ${file}:${line}:${column}`);
  return { ...error, stack: frames.join("\n") };
}

/** Vitest calls a snapshot that it was not allowed to write a mismatch. */
function explained(error) {
  const isMissing = MISMATCH.test(error?.message) && String(error.expected) === "undefined";
  const advice = "there is none yet, and none is written under CI or by Mouse: run `vitest run -u` once";
  return isMissing ? { ...error, message: `${error.message}: ${advice}` } : error;
}

class VitestFile {
  constructor(path, projectName, kind = "") {
    this.path = path;
    this.plan = plan.read();
    const project = this.plan.inSeveralProjects.includes(path) ? projectName : "";
    this.variant = [project, kind].filter(Boolean).join(" ");
    this.report = new TestFile(path);
    this.tests = new Map(); // by Vitest's task
    this.running = new Set();
    this.output = { output: "" }; // of no test
    this.report.open();
  }

  declare(file) {
    for (const [task, titles] of tasksIn(file)) {
      if (task.tasks) continue;
      const line = task.location?.line ?? null;
      this.tests.set(task, this.report.declare(titles, { line, variant: this.variant }));
    }
  }

  /** A suite with nothing to run is skipped too, so that its hooks stay idle. */
  skipUnwanted(task) {
    const parts = task.tasks?.map((each) => this.skipUnwanted(each));
    const isWanted = parts ? !parts.length || parts.includes(true) : this.tests.get(task).wanted;
    if (!isWanted) task.mode = "skip";
    return isWanted;
  }

  start(task) {
    if (task.mode !== "run" || !this.tests.has(task)) return;
    this.running.add(task);
    this.report.started(this.tests.get(task));
  }

  printed(task, text) {
    this.report.printed(this.tests.get(task) ?? this.output, text);
  }

  /** One that passed on a retry still has the errors of its earlier tries. */
  finish(task) {
    const test = this.tests.get(task);
    if (!test || test.isFinished) return;
    test.isFinished = true;
    this.running.delete(task);
    const { state, errors, duration } = task.result ?? {};
    this.report.finished(test, STATES[state] ?? "skipped", {
      errors: (errors ?? []).map(placed).map(explained),
      durationMs: duration ?? 0,
      phase: PHASES[Object.keys(PHASES).find((hook) => hasFailedIn(task, hook))],
    });
  }

  /** Vitest has no event for a test that skips itself, but it has ended when another starts. */
  finishSkipped() {
    for (const task of this.running) if (task.result?.state === "skip") this.finish(task);
  }

  close(file) {
    const suites = [file, ...[...tasksIn(file)].map(([task]) => task).filter((task) => task.tasks)];
    const unready = suites.filter((suite) => suite.result?.errors?.length && hasFailedIn(suite, "beforeAll"));
    const unstarted = new Set(unready.flatMap((suite) => [...tasksIn(suite)].map(([task]) => task)));
    for (const task of this.tests.keys()) if (!unstarted.has(task)) this.finish(task);
    if (unstarted.size) send("stopped_early");
    const counts = (error) => this.plan.failsOnObsolete || !OBSOLETE.test(error.message);
    const errors = suites.flatMap((suite) => suite.result?.errors ?? []).filter(counts).map(placed);
    if (errors.length) {
      const phase = !this.tests.size ? "collect" : unready.length ? "setup" : "teardown";
      this.report.failed(errors, { phase, output: this.output.output, line: this.lineOf(errors[0]) });
    }
    this.report.close();
  }

  /** Where the compiler stopped. */
  lineOf({ id, loc, message }) {
    const [, after] = String(message).split(`${this.report.file}:`);
    return parseInt(after, 10) || ((loc?.file ?? id) === this.path && loc?.line) || null;
  }
}

module.exports = { STOP, VitestFile, placed, plan };
