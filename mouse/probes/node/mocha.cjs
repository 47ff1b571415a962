// Given to Mocha's --require: takes over the loading of test files, and the reporting.
"use strict";
const { existsSync, readFileSync, renameSync, statSync, writeFileSync } = require("node:fs");
const { resolve } = require("node:path");
const { scratch, send } = require("./channel.cjs");
const { clean, errorInfoOf } = require("./errors.cjs");
const { Tally } = require("./mocha_tally.cjs");
const observer = require("./observer.cjs");
const { fromRoot, globFromRoot } = require("./places.cjs");
const { watchModules, watchOutput } = require("./plain.cjs");
const { Run, TestFile } = require("./report.cjs");

const LINGER_MS = 1000;
const TIMER_MS = 30_000;
const POLL_MS = 100;
// Taken now, because tests replace these.
const { setInterval } = globalThis;
const exit = process.exit.bind(process);
const now = process.hrtime.bigint;
const isWorker = /\/nodejs\/worker\.c?js$/.test(process.argv[1]);
const { SESSION } = observer;
const { main, memo, arguments: ownArguments } = JSON.parse(readFileSync(`${scratch}/command.json`));
const exported = require(main);
const Mocha = exported.default ?? exported;
const newModules = watchModules();
let owner = null;

function attribute(next) {
  if (next === owner) return;
  const modules = newModules();
  if (modules.length) observer.loaded(owner ?? SESSION, modules);
  observer.attribute((owner = next));
}

/** Whether each file was last seen to do nothing for the others, and so can be left unloaded. */
const recall = () => (existsSync(memo) ? JSON.parse(readFileSync(memo)) : {});

function remember(standsAlone) {
  const draft = `${memo}.${process.pid}`;
  writeFileSync(draft, JSON.stringify({ ...recall(), ...standsAlone }));
  renameSync(draft, memo);
}

function patternsOf({ spec = [], extension = [], ignore = [], recursive }) {
  const names = extension.map((each) => `${recursive ? "**/" : ""}*.${each.replace(/^\./, "")}`);
  const globsFor = (place) => {
    if (!existsSync(place)) return [globFromRoot(".", place)];
    return (statSync(place).isDirectory() ? names : [""]).map((name) => globFromRoot(place, name));
  };
  return [...spec.flatMap(globsFor), ...ignore.map((glob) => globFromRoot(".", `!${glob}`))];
}

const rootHooksOf = (root) =>
  ["beforeAll", "beforeEach", "afterEach", "afterAll"].flatMap((name) => root.getHooks(name)).length;

const countFocused = (suite) =>
  suite.suites.reduce((sum, inner) => sum + countFocused(inner), suite._onlyTests.length + suite._onlySuites.length);

/** What one file can set up for the others just by being loaded. */
const commons = () =>
  [globalThis, Object.prototype].map(Object.getOwnPropertyNames).concat(Object.entries(process.env)).join();

/** One file at a time, so that one which throws does not stop the others. */
async function load(mocha, run, tally) {
  const { files, options, suite: root } = mocha;
  const given = new Set((options.file ?? []).map((file) => resolve(file)));
  const known = recall();
  const standsAlone = {};
  for (const path of new Set(files)) {
    const isTaken = run.takes(path);
    const name = fromRoot(path);
    if (run.isStopping) break;
    if (run.job.skipTests.includes(name) || (!isTaken && known[name] && !given.has(path))) continue;

    const file = new TestFile(path);
    const lists = ["suites", "tests", "_onlySuites", "_onlyTests"];
    const before = lists.map((list) => [list, [...root[list]]]);
    const [tests, hooks, focused] = [root.total(), rootHooksOf(root), countFocused(root)];
    let common;
    root.once("pre-require", () => (common = commons())); // by when `describe` is among the globals
    const errors = [];
    attribute(isTaken ? path : SESSION);
    file.open();
    mocha.files = [path];
    await Mocha.prototype.loadFilesAsync.call(mocha).catch((error) => errors.push(error));
    file.close();

    const isFocused = countFocused(root) > focused; // `.only` keeps every other file's tests from running
    const isShared = isFocused || given.has(path) || rootHooksOf(root) > hooks || root.total() === tests || commons() !== common;
    const modules = newModules();
    const bringsPackage = modules.some((each) => each.includes("/node_modules/")); // as for `chai.use`
    if (errors.length) mocha.ui(options.ui); // it may have stopped inside a `describe`
    else standsAlone[name] = !isShared && !bringsPackage;
    observer.loaded(isShared && !errors.length ? SESSION : path, [path, ...modules]);
    if (errors.length && isTaken) file.failed(errors);
    if (errors.length || !(isTaken || isFocused)) Object.assign(root, Object.fromEntries(before));
    else if (isTaken) tally.include(path, file);
  }
  attribute(null);
  remember(standsAlone);
  mocha.files = files;
  mocha.lazyLoadFiles(true);
  tally.declare();
  attribute(SESSION);
}

/** Without --exit, Mocha waits for what tests left running, and fails if that throws. */
function awaitExit(run, ending) {
  const began = now();
  const end = (exitCode) => {
    process.off("exit", end);
    run.end({ ...ending, exitCode });
  };
  process.on("exit", end);
  process.once("uncaughtExceptionMonitor", (error) => {
    send("command_failed", { message: `after the last test: ${errorInfoOf([error], "").message}` });
    end(1); // Mocha's own handler throws, after which no exit handler runs
  });
  // In a narrowed run, the hook that closes a shared server may be in a file that was left out.
  const { isFull, isLikely } = run.job;
  const patienceMs = () => (!isLikely && process.getActiveResourcesInfo().includes("Timeout") ? TIMER_MS : LINGER_MS);
  setInterval(() => {
    const isOver = !isFull && Number(now() - began) / 1e6 > patienceMs();
    if (isOver || run.isStopping) exit(ending.exitCode);
  }, POLL_MS).unref();
}

/** With --parallel, each file has a Mocha of its own in a worker, which reports it. */
function followWorker(mocha, Reporter) {
  const run = new Run();
  const tally = new Tally(mocha, run, attribute);
  mocha.loadFilesAsync = () => load(mocha, run, tally);
  return function (runner, options) {
    tally.follow(runner);
    runner.on("end", () => attribute(null));
    return new Reporter(runner, options);
  };
}

function takeOver(mocha) {
  const run = new Run();
  const tally = new Tally(mocha, run, attribute);
  const { config, package: manifest } = mocha.options;
  const reads = [config, manifest].filter((file) => typeof file === "string").map(fromRoot);
  send("used", { owner: SESSION, reads });
  mocha.suite.setMaxListeners(0);
  mocha.loadFilesAsync = () => load(mocha, run, tally);
  mocha.run = (done) => {
    if (mocha.options.parallel) {
      mocha.files = mocha.files.filter((path) => run.takes(path));
      attribute(SESSION); // for global fixtures
    }
    return Mocha.prototype.run.call(mocha, done);
  };
  // With no files, Mocha says so and exits, as it does for any bad setting.
  watchOutput((text) => {
    if (mocha.files.length || !text.includes("Error: No test files found")) return;
    send("error", { message: "Mocha found no test files", context: clean(text) });
    run.end({ exitCode: 1 });
  });
  mocha.options.failZero &&= run.job.isFull;
  return class Reporter {
    constructor(runner) {
      this.runner = runner;
      runner.once("start", () => (this.hasStarted = true));
      if (!mocha.options.parallel) tally.follow(runner);
      else runner.on("fail", (runnable, error) => runnable.file || console.error(error));
    }

    done(failures, finish) {
      attribute(null);
      const { parallel, passOnFailingTestSuite } = mocha.options;
      // Mocha counts a global fixture's error among the failures, and tells no reporter.
      if (failures > this.runner.failures) {
        send("command_failed", { message: `a global ${this.hasStarted ? "teardown" : "set-up"} failed` });
      }
      if (passOnFailingTestSuite) send("failures_ignored");
      const complete = Boolean(parallel ? this.hasStarted : tally.isComplete);
      awaitExit(run, { exitCode: passOnFailingTestSuite ? 0 : failures, patterns: patternsOf(mocha.options), complete });
      finish(failures);
    }
  };
}

// The first Mocha to be made is the program's own; a test may make others.
const { reporter } = Mocha.prototype;
Mocha.prototype.reporter = function (...args) {
  if (this.options.isWorker) {
    reporter.apply(this, args);
    return reporter.call(this, followWorker(this, this._reporter));
  }
  if (isWorker) return reporter.apply(this, args);
  Mocha.prototype.reporter = reporter;
  attribute(null); // its search for test files comes next
  return this.reporter(takeOver(this));
};
if (!isWorker) process.argv.splice(2, Infinity, ...ownArguments); // Mocha has read Mouse's by now
observer.install(/\/node_modules\/mocha\//);
attribute(SESSION);
