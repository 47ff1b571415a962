// What a runner's reporter tells Mouse: a Run in the main process, and a TestFile wherever it runs.
"use strict";
const { existsSync } = require("node:fs");
const { readJob, relay, send, shouldStop } = require("./channel.cjs");
const { MAX_TEXT, errorInfoOf } = require("./errors.cjs");
const { fromRoot } = require("./places.cjs");

class Run {
  constructor() {
    this.job = readJob();
    this.only = this.job.files && new Set(this.job.files);
    this.files = new Set();
    relay();
    send("collected");
  }

  /** As `shouldStop`, without reading the job again. */
  get isStopping() {
    return Boolean(this.job.stopFile) && existsSync(this.job.stopFile);
  }

  /** Ask this of every file that the project's own command collects, and run those that it takes. */
  takes(path) {
    const file = fromRoot(path);
    const isWanted = (!this.only || this.only.has(file)) && !this.job.skipFiles.includes(file);
    if (isWanted) this.files.add(file);
    return isWanted;
  }

  /** An error that belongs to no test file. */
  error(thrown) {
    const { message, stack_trace } = errorInfoOf([thrown], "");
    send("error", { message, context: stack_trace });
  }

  /**
   * A test or file that is still open counts as having crashed, and the rest then run again.
   * `patterns` are globs from the root. Give `exitCode` 0 where the only error is "no tests".
   */
  end({ exitCode, patterns = [], complete = true }) {
    const nothing = { usage: {}, spawning_modules: [], outside: [], written: [] };
    send("observed", { ...nothing, collected: [...this.files], patterns, seed: this.seed });
    send("done", { exit_code: exitCode, complete });
  }
}

// Mouse knows a key with a secret in it only by a digest: see runners/secret_keys.py.
const MASKED = /\*\*\*~([0-9a-f]{8})/;
function digestOf(key) {
  const name = key.slice(key.indexOf("::") + 2);
  return require("node:crypto").createHash("sha256").update(name).digest("hex").slice(0, 8);
}

class TestFile {
  /** `idOf(file, titles)` is a test's id in the runner's own style. */
  constructor(path, idOf = (file, titles) => [file, ...titles].join(" > ")) {
    const job = readJob();
    this.file = fromRoot(path);
    this.idOf = idOf;
    this.counts = new Map();
    this.only = job.tests && !job.tests.includes(this.file) ? new Set(job.tests) : null;
    this.skipped = new Set(job.skipTests);
    const own = job.skipTests.filter((key) => key.startsWith(`${this.file}::`));
    this.skippedDigests = new Set(own.flatMap((key) => MASKED.exec(key)?.[1] ?? []));
    this.filter = job.filter?.toLowerCase();
  }

  /** Until `close`, a crash or hang outside any test is this file's failure. */
  open() {
    send("loading", { test_id: this.file, file: this.file });
  }

  close() {
    send("loaded", { file: this.file });
  }

  /**
   * Call this for every test in the order of declaration, wanted or not, to number namesakes.
   * `variant` tells apart the runs of one file in several projects.
   */
  declare(titles, { line = null, variant = "" } = {}) {
    const name = titles.join(" ");
    const count = this.counts.get(name) ?? 0;
    this.counts.set(name, count + 1);
    const suffix = (count ? ` #${count + 1}` : "") + (variant && ` [${variant}]`);
    const test_id = this.idOf(this.file, titles) + suffix;
    const key = `${this.file}::${name}#${count}${variant && `@${variant.replaceAll("#", "")}`}`;
    const isAskedFor = !this.only || this.only.has(key);
    const isAllowed =
      !this.skipped.has(key) &&
      !(this.skippedDigests.size && this.skippedDigests.has(digestOf(key))) &&
      (!this.filter || [test_id, name].some((text) => text.toLowerCase().includes(this.filter)));
    const wanted = isAskedFor && isAllowed;
    return { test_id, key, name: titles.at(-1), line, isAllowed, wanted, output: "" };
  }

  started(test) {
    if (test.wanted) send("started", { test_id: test.test_id, key: test.key });
  }

  printed(test, text) {
    if (test.output.length < MAX_TEXT) test.output += text;
  }

  /** `state` is "passed", "failed" or "skipped". A pass with `errors` got past them by a retry. */
  finished(test, state, { errors = [], durationMs = 0, phase = "call", extra = {} } = {}) {
    if (!test.wanted) return;
    const { test_id, key, name, line, output } = test;
    const outcome = { test_id, key, file: this.file, name, line, duration_ms: durationMs, [state]: 1 };
    Object.assign(outcome, extra); // other fields of an Outcome
    const errorInfo = () => errorInfoOf(errors, this.file, { phase, output, line });
    if (state === "failed") send("failed", { outcome: Object.assign(outcome, { error_info: errorInfo() }) });
    if (state === "passed" && errors.length) outcome.hidden_error_info = errorInfo();
    send("finished", { outcome });
  }

  /** The file itself: it did not load, or something failed outside its tests. */
  failed(errors, { phase = "collect", output = "", line = null } = {}) {
    const { file } = this;
    const whole = { test_id: file, key: file, name: file, line, output, wanted: true };
    this.finished(whole, "failed", { errors, phase });
  }
}

module.exports = { Run, TestFile, shouldStop };
