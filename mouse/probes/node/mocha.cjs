// Given to Mocha's --require: takes over the loading of test files, and the reporting.
"use strict";
const { existsSync, readFileSync, renameSync, statSync, writeFileSync } = require("node:fs");
const { resolve } = require("node:path");
const { send } = require("./channel.cjs");
const { Tally } = require("./mocha_tally.cjs");
const observer = require("./observer.cjs");
const { fromRoot, globFromRoot } = require("./places.cjs");
const { watchModules, watchOutput } = require("./plain.cjs");
const { Run, TestFile } = require("./report.cjs");

const LINGER_MS = 1000;
const { setTimeout } = globalThis; // taken now, because tests replace it
const { SESSION } = observer;
const { MOUSE_MOCHA, MOUSE_MOCHA_MEMO } = process.env;
const exported = require(MOUSE_MOCHA);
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
const recall = () => (existsSync(MOUSE_MOCHA_MEMO) ? JSON.parse(readFileSync(MOUSE_MOCHA_MEMO)) : {});

function remember(standsAlone) {
  const draft = `${MOUSE_MOCHA_MEMO}.${process.pid}`;
  writeFileSync(draft, JSON.stringify({ ...recall(), ...standsAlone }));
  renameSync(draft, MOUSE_MOCHA_MEMO);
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
    if (run.job.skipTests.includes(name) || (!isTaken && known[name] && !given.has(path))) continue;

    const file = new TestFile(path);
    const lists = ["suites", "tests", "_onlySuites", "_onlyTests"];
    const before = lists.map((list) => [list, [...root[list]]]);
    const [tests, hooks] = [root.total(), rootHooksOf(root)];
    let common;
    root.once("pre-require", () => (common = commons())); // by when `describe` is among the globals
    const errors = [];
    attribute(isTaken ? path : SESSION);
    file.open();
    mocha.files = [path];
    await Mocha.prototype.loadFilesAsync.call(mocha).catch((error) => errors.push(error));
    file.close();

    const isShared = given.has(path) || rootHooksOf(root) > hooks || root.total() === tests || commons() !== common;
    const modules = newModules();
    const bringsPackage = modules.some((each) => each.includes("/node_modules/")); // as for `chai.use`
    if (errors.length) mocha.ui(options.ui); // it may have stopped inside a `describe`
    else standsAlone[name] = !isShared && !bringsPackage;
    observer.loaded(isShared && !errors.length ? SESSION : path, [path, ...modules]);
    if (errors.length && isTaken) file.failed(errors);
    if (errors.length || !isTaken) Object.assign(root, Object.fromEntries(before));
    else tally.include(path, file);
  }
  attribute(null);
  remember(standsAlone);
  mocha.files = files;
  mocha.lazyLoadFiles(true);
  tally.declare();
  attribute(SESSION);
}

/** Without --exit, Mocha waits for what tests left running, and fails if that throws. */
function linger(run, ending) {
  process.once("exit", () => run.end(ending));
  process.once("uncaughtExceptionMonitor", (error) => {
    run.error(error);
    process.exit(1);
  });
  setTimeout(() => process.exit(ending.exitCode), LINGER_MS).unref();
}

function takeOver(mocha) {
  const run = new Run();
  const tally = new Tally(mocha, run, attribute);
  const { config, package: manifest } = mocha.options;
  const reads = [config, manifest].filter((file) => typeof file === "string").map(fromRoot);
  send("used", { owner: SESSION, reads });
  mocha.suite.setMaxListeners(0);
  let hasFiles = false;
  mocha.loadFilesAsync = () => ((hasFiles = true), load(mocha, run, tally));
  // With no files, Mocha says so and exits, as it does for any bad setting.
  watchOutput((text) => {
    if (!hasFiles && text.includes("No test files found")) run.end({ exitCode: 0 });
  });
  mocha.options.failZero = false;
  return class Reporter {
    constructor(runner) {
      tally.follow(runner);
    }

    done(failures, exit) {
      attribute(null);
      const ending = { exitCode: failures, patterns: patternsOf(mocha.options), complete: tally.isComplete };
      if (mocha.options.exit) run.end(ending);
      else linger(run, ending);
      exit(failures);
    }
  };
}

// The first Mocha to be made is the program's own; a test may make others.
const { reporter } = Mocha.prototype;
Mocha.prototype.reporter = function () {
  Mocha.prototype.reporter = reporter;
  attribute(null); // its search for test files comes next
  return this.reporter(takeOver(this));
};
observer.install(/\/node_modules\/mocha\//);
attribute(SESSION);
