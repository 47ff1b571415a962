// Mouse's reporter for Playwright Test.
"use strict";
const childProcess = require("node:child_process");
const fs = require("node:fs");
const { basename, join } = require("node:path");
const { scratch, send } = require("./channel.cjs");
const { clean } = require("./errors.cjs");
const { SESSION, loaded } = require("./observer.cjs");
const { globFromRoot } = require("./places.cjs");
const { blame, watchLoading } = require("./playwright_loading.cjs");
const { Run, TestFile } = require("./report.cjs");

const STATES = { expected: "passed", flaky: "passed", unexpected: "failed", skipped: "skipped" };
const SUFFIXES = { "application/json": ".json", "image/png": ".png", "text/plain": ".txt" };
const idOf = (file, titles) => [file, ...titles].join(" › ");

/** A web server gets a process group of its own, which would outlive a Playwright that is killed. */
function tetherDetachedChildren() {
  const { spawn } = childProcess;
  childProcess.spawn = (...args) => {
    const child = spawn(...args);
    if (args.at(-1)?.detached && args.at(-1).shell && child.pid) {
      const options = { detached: true, stdio: ["pipe", "ignore", "ignore"] };
      const tether = spawn("/bin/sh", ["-c", `read _; kill -s KILL -- -${child.pid}`], options);
      child.on("close", () => tether.kill());
    }
    return child;
  };
}

/** Playwright's errors are text, with the class in front of the message. */
function revived(error) {
  const [, name = "Error", message] = /^(?:(\w*Error): )?(.*)$/s.exec(clean(error.message ?? error.value ?? ""));
  const { file, line, column } = error.location ?? {};
  const stack = error.stack ?? "";
  return {
    name,
    message,
    stack: file && !/^\s+at /m.test(stack) ? `${stack}\n    at ${file}:${line}:${column}` : stack,
    isFromTool: /^\w+\.\w+: /.test(message), // such as `page.goto: `, though its stack starts in the test
    cause: error.cause && revived(error.cause),
    matcherResult: /\bexpect(\.\w+)?\(/.test(message),
  };
}

function patternsOf({ projects }) {
  const globs = ({ testDir, testMatch }) =>
    [testMatch]
      .flat()
      .filter((match) => typeof match === "string")
      .map((glob) => globFromRoot(testDir, glob.startsWith("**/") ? glob : `**/${glob}`));
  return [...new Set(projects.flatMap(globs))];
}

module.exports = class Reporter {
  constructor() {
    this.run = new Run();
    this.entries = new Map();
    this.paths = new Set();
    this.errors = [];
    this.modules = new Set();
    this.noteModules(SESSION);
    this.stopWatching = watchLoading((path) => this.paths.has(path) || this.load(path));
    tetherDetachedChildren();
  }

  noteModules(owner) {
    const fresh = Object.keys(require.cache).filter((file) => !this.modules.has(file));
    for (const file of fresh) this.modules.add(file);
    loaded(owner, fresh);
  }

  /** Ends the loading of one file, and begins that of the next, if there is one. */
  load(path) {
    this.noteModules(this.loading ? [...this.paths].at(-1) : SESSION);
    this.loading?.close();
    this.loading = path && new TestFile(path);
    if (!path) return this.stopWatching();
    this.paths.add(path);
    this.loading.open();
  }

  declare(root) {
    if (this.loading) this.load(null);
    for (const project of root.suites) {
      const files = new Map();
      for (const suite of project.suites) {
        const path = suite.location.file;
        const file = files.get(path) ?? files.set(path, new TestFile(path, idOf)).get(path);
        const isTaken = this.run.takes(path);
        for (const test of suite.allTests().filter((each) => !this.entries.has(each))) {
          const line = test.location.file === path ? test.location.line : null;
          const declared = file.declare(test.titlePath().slice(3), { line, variant: project.title });
          declared.wanted &&= isTaken;
          this.entries.set(test, { file, declared, artifacts: [], isTold: false });
        }
      }
    }
  }

  /** An older Playwright does not call this, and runs the job's files whole. */
  preprocess({ config, suite, testRun }) {
    this.declare(suite);
    const needed = config.projects.flatMap((project) => [...project.dependencies, project.teardown]);
    const isWanted = (test) => this.entries.get(test).declared.wanted;
    const isInWantedSeries = (group) =>
      group && testRun.mode?.(group) === "serial" && (group.allTests().some(isWanted) || isInWantedSeries(group.parent));
    for (const project of suite.suites.filter(({ title }) => !needed.includes(title))) {
      for (const test of project.allTests()) {
        if (!isWanted(test) && !isInWantedSeries(test.parent)) testRun.exclude(test);
      }
    }
  }

  onBegin(config, suite) {
    Object.assign(this, { config, suite, output: config.projects[0]?.outputDir });
    this.declare(suite);
    if (this.run.isStopping) this.skipTheRest();
    if (config.configFile) loaded(SESSION, [config.configFile]);
  }

  onTestBegin(test) {
    const { file, declared } = this.entries.get(test);
    file.started(declared);
  }

  onStdOut(chunk, test) {
    const { file, declared } = this.entries.get(test) ?? {};
    if (file) file.printed(declared, String(chunk));
    else process.stdout.write(chunk);
  }

  onStdErr(chunk, test) {
    this.onStdOut(chunk, test);
  }

  onTestEnd(test, result) {
    const entry = this.entries.get(test);
    if (!this.output.startsWith(scratch)) entry.artifacts.push(...result.attachments.flatMap(this.keep, this));
    if (this.run.isStopping) this.skipTheRest();
    entry.isTold = false; // a series is retried whole
    if (test.outcome() !== "unexpected" || result.retry >= test.retries) this.tell(test);
  }

  /** No worker is given a group whose tests are all to be skipped. A signal would cut clean-up short. */
  skipTheRest() {
    const teardowns = this.config.projects.map((project) => project.teardown);
    for (const project of this.suite.suites.filter(({ title }) => !teardowns.includes(title))) {
      for (const test of project.allTests()) if (!test.results.length) test.expectedStatus = "skipped";
    }
  }

  /** An attachment's path among the artifacts. Some have only a body, and some lie in the project. */
  keep({ name, contentType, path, body }) {
    if (path ? !fs.existsSync(path) : !body) return [];
    if (path?.startsWith(`${this.output}/`)) return [path];
    fs.mkdirSync(this.output, { recursive: true });
    const plain = (path ? basename(path) : name).replace(/[^\w.-]+/g, "-").replace(/^\.*/, "").slice(-100) || "file";
    const suffix = plain.includes(".") ? "" : (SUFFIXES[contentType] ?? "");
    const kept = join(fs.mkdtempSync(join(this.output, "attached-")), plain + suffix);
    fs.writeFileSync(kept, body ?? fs.readFileSync(path));
    return [kept];
  }

  tell(test) {
    const entry = this.entries.get(test);
    const state = STATES[test.outcome()];
    const failure = test.results.find(({ status }) => ![test.expectedStatus, "skipped"].includes(status));
    const errors = failure ? failure.errors.map(revived) : [];
    if (failure?.status === "passed") errors.push({ message: "Expected to fail, but passed." });
    // A set-up project runs unasked, and its failure is why the wanted tests did not run.
    entry.declared.wanted ||= state === "failed";
    entry.isTold = true;
    const durationMs = test.results.at(-1)?.duration ?? 0;
    entry.file.finished(entry.declared, state, { errors, durationMs, extra: { artifacts: entry.artifacts } });
  }

  onError(error) {
    if (this.loading) this.load(null);
    this.errors.push(error);
  }

  async onEnd({ status }) {
    const tests = this.suite.allTests();
    for (const test of tests) if (!this.entries.get(test).isTold) this.tell(test);
    const taken = [...this.paths].filter((path) => this.run.takes(path));
    for (const owner of this.run.files) send("used", { owner, spawns: true }); // a page can depend on anything
    const broken = this.errors.length && !tests.length ? await blame(this.paths, this.errors) : new Map();
    for (const [path, errors] of broken) {
      const file = new TestFile(path);
      if (this.run.job.skipTests.includes(file.file)) continue;
      // Having finished something, Mouse starts again for the rest, and leaves this file out.
      file.started({ test_id: file.file, key: file.file, wanted: true });
      file.failed(errors.map((error) => (error instanceof Error ? error : revived(error))));
    }
    // After tests have run, it is a global teardown's or a worker's, and part of the verdict.
    const hasRun = tests.some((test) => test.results.length);
    for (const error of broken.size ? [] : this.errors.map(revived)) {
      if (hasRun) send("command_failed", { message: error.message });
      else this.run.error(error);
    }
    const isLeftOut = (test) => test.expectedStatus !== "skipped" && test.outcome() === "skipped";
    if (status !== "passed" && tests.some(isLeftOut)) send("stopped_early");
    const complete = broken.size ? taken.every((path) => broken.has(path)) : tests.length > 0 || !this.errors.length;
    this.ending = { exitCode: Number(status !== "passed"), patterns: patternsOf(this.config), complete };
  }

  onExit() {
    if (this.output) fs.rmSync(join(this.output, ".last-run.json"), { force: true });
    this.run.end(this.ending);
  }
};
