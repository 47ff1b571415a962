// Follows node:test in the process that runs the tests.
// A reporter would hear of a test too late to name one that spins or exits, and could not leave
// one out. So this wraps three methods of Node's own Test class, which Node 20 to 24 share.
"use strict";
const { createHook, executionAsyncResource } = require("node:async_hooks");
const { existsSync, writeFileSync } = require("node:fs");
const { resolve } = require("node:path");
const { readJob } = require("./channel.cjs");
const observer = require("./observer.cjs");
const { watchModules, watchOutput } = require("./plain.cjs");
const { TestFile } = require("./report.cjs");

const { stringify } = JSON;
const job = readJob();
const askedFor = job.tests ?? [];
const files = new Map();
let pathOf; // the file that a test belongs to
let isTaken = () => true;
const declared = new Map();
const running = new Set();
const ended = new Set();
const excused = new Set(); // suites whose failure is told by a test of theirs
const summary = { isEmpty: true, hasFailures: false, hasFailedItself: false, error: null };

const isSuite = (test) => test.reportedType === "suite";
const lineage = (test) => (test.parent ? [...lineage(test.parent), test] : []);
const unwrapped = (error) => (error?.code === "ERR_TEST_FAILURE" && error.cause) || error;

function fileOf(test) {
  const path = pathOf(test);
  return files.get(path) ?? files.set(path, new TestFile(path)).get(path);
}

const skip = (test) => Object.assign(test, { fn() {}, skipped: true, expectedAssertions: undefined });
const isSubtest = (test) => !lineage(test.parent).every(isSuite);

/** Which of several namesakes a subtest is under must not depend on which of them run. */
function titleAsParent(test) {
  const count = Number(declared.get(test)?.key.split("#").at(-1) ?? 0);
  return count ? `${test.name} #${count + 1}` : test.name;
}

function declare(test) {
  const line = test.loc?.file === pathOf(test) ? test.loc.line : null;
  const entry = fileOf(test).declare([...lineage(test.parent).map(titleAsParent), test.name], { line });
  return isTaken(pathOf(test)) ? entry : { ...entry, wanted: false, isAllowed: false };
}

function created(test) {
  summary.isEmpty = false;
  fileOf(test); // while its file is the one that is loading
  if (isSuite(test)) return;
  declared.set(test, declare(test));
  // A subtest may need the subtests before it, so the test that makes it runs whole.
  const prefix = `${fileOf(test).file}::${lineage(test).map(titleAsParent).join(" ")} `;
  const { wanted, isAllowed } = declared.get(test);
  if (wanted || isSubtest(test) || (isAllowed && askedFor.some((key) => key.startsWith(prefix)))) return;
  skip(test);
}

function started(test) {
  if (!declared.has(test)) return; // the root, or a hook
  if (job.stopFile && existsSync(job.stopFile) && !isSubtest(test)) skip(test);
  running.add(test);
  fileOf(test).started(declared.get(test));
}

function finished(test) {
  if (ended.has(test)) return;
  ended.add(test);
  running.delete(test);
  if (test.filtered) return;
  const state = test.skipped || test.isTodo ? "skipped" : test.passed ? "passed" : "failed";
  const reason = test.error?.failureType;
  // Node counts no suite, but fails the run for one whose hook or body throws.
  if (isSuite(test) && (state !== "failed" || excused.has(test) || reason === "subtestsFailed")) return;
  const family = lineage(test).reverse();
  const blamed = family.find((each) => each.error && each.error.failureType !== "cancelledByParent");
  const errors = state === "failed" ? [unwrapped((blamed ?? test).error)] : [];
  if (state === "failed") {
    summary.hasFailures = true;
    for (const each of family) excused.add(each);
  }
  const hook = /running (before|after)/.exec(blamed?.error.message)?.[1];
  const phase = { before: "setup", after: "teardown" }[hook];
  const durationMs = Number(test.endTime - test.startTime) / 1e6;
  fileOf(test).finished(declared.get(test) ?? declare(test), state, { errors, phase, durationMs });
}

function noteError(thrown) {
  const { name, message = String(thrown), stack, code, errno, syscall, path, hostname } = Object(thrown);
  summary.error = { name, message, stack, code, errno, syscall, path, hostname };
}

/** Of the events meant for `node --test`, a few tell of errors outside any test. */
function inspectEvent(item) {
  if (item.type === "test:diagnostic" && /^(Error|Warning): /.test(item.data.message)) {
    summary.error ??= { message: item.data.message };
  } else if (item.type === "test:fail" && item.data.name === item.data.file) {
    summary.hasFailedItself = true;
    noteError(unwrapped(item.data.details.error));
  }
}

function wrap(methods) {
  const { createSubtest, run, addReadySubtest } = methods;
  methods.createSubtest = function (...args) {
    const { reporter } = this.root;
    if (!Object.hasOwn(reporter, "push")) {
      const push = reporter.push.bind(reporter);
      reporter.push = (item) => (item && inspectEvent(item), push(item));
    }
    const test = createSubtest.apply(this, args);
    created(test);
    return test;
  };
  methods.run = function (...args) {
    started(this);
    return run.apply(this, args);
  };
  methods.addReadySubtest = function (test) {
    finished(test);
    return addReadySubtest.call(this, test);
  };
}

function observe(owner) {
  const newModules = watchModules();
  const isEvent = (chunk) => Buffer.isBuffer(chunk) && chunk[0] === 0xff; // serialised for `node --test`
  watchOutput((text, chunk) => isEvent(chunk) || running.forEach((test) => fileOf(test).printed(declared.get(test), text)));
  observer.install(/^node:internal\/test_runner\/(?!snapshot)/);
  observer.attribute(owner);
  process.on("exit", () => {
    observer.attribute(null);
    observer.loaded(owner, newModules());
  });
}

/** In a process that runs one file. */
function followFile() {
  const { MOUSE_SUMMARY } = process.env;
  const path = resolve(process.argv[1]);
  delete process.env.MOUSE_SUMMARY;
  pathOf = () => path;
  const finder = createHook({
    init(_id, type, _trigger, resource) {
      if (type !== "Test" || !resource.createSubtest) return;
      finder.disable();
      wrap(Object.getPrototypeOf(resource)); // the root comes first
    },
  }).enable();
  observe(path);
  process.on("uncaughtExceptionMonitor", (error) => running.size || noteError(error));
  process.on("exit", () => {
    const isInTest = [...running].some((test) => declared.get(test).wanted);
    const isCutShort = [...declared.keys()].some((test) => !lineage(test).some((each) => ended.has(each)));
    writeFileSync(MOUSE_SUMMARY, stringify({ ...summary, isInTest, isCutShort, hasRunTests: ended.size > 0 }));
  });
}

/** Without isolation, Node preloads modules within its root test, and notes each file there as it loads it. */
function followAllFiles(run) {
  const root = executionAsyncResource();
  const paths = new WeakMap();
  pathOf = (test) => {
    const [top] = lineage(test);
    if (!paths.has(top)) paths.set(top, resolve(root.entryFile ?? top.loc?.file ?? top.name));
    return paths.get(top);
  };
  isTaken = (path) => run.takes(path);
  if (root.createSubtest) wrap(Object.getPrototypeOf(root));
  observe(observer.SESSION);
}

module.exports = { followAllFiles, followFile };
