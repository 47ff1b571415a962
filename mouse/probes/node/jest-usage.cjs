// Says whose each module and file is: a test file's, the session's, or Jest's own business.
"use strict";
const fs = require("node:fs");
const { join } = require("node:path");
const { send } = require("./channel.cjs");
const cache = require("./jest-cache.cjs");
const testRun = require("./jest-run.cjs");
const observer = require("./observer.cjs");
const { absolute, fromRoot, globFromRoot, inProject, isForeign, root } = require("./places.cjs");

const { SESSION } = observer;
// Not jest-snapshot, nor plug-ins with names like these: what they read is the test's data.
const JEST =
  /\/node_modules\/(jest-(cli|config|haste-map|message-util|resolve|runner|runtime|util)|@jest\/(core|reporters|source-map|test-sequencer|transform)|source-map-support|resolve)\/|\/(executed|jest-(cache|types)|own-reporters)\.cjs$/;
// These read the whole project to compile a set-up file. A test that calls them means to.
const COMPILERS =
  /\/node_modules\/(@angular|@babel|@swc|@vue|[\w-]*istanbul[\w-]*|babel-jest|browserslist|esbuild|ts-jest|ts-node|typescript)\//;
const SETTINGS = /^(?!.*\/node_modules\/).*(\.json[c5]?|\.ya?ml|\/\.[^/]+)$/;
const HOOKS = "globalSetup globalTeardown testEnvironment resolver runner testRunner".split(" ");

let isInSandbox = false;
let modules = new Set();
const sources = []; // those being compiled
const lasting = new Set();
const held = new Set(); // what a warm process has loaded for good

function install() {
  if (testRun.isWarm) holdSettings();
  const test = (file) => JEST.test(file) || (!isInSandbox && COMPILERS.test(file));
  observer.install({ test }, { writesOnly: testRun.isWarm });
}

/** Jest and its compilers read theirs once, whatever they are called. */
function holdSettings() {
  const real = fs.readFileSync;
  fs.readFileSync = function readFileSync(file, ...rest) {
    if (!isInSandbox && typeof file === "string" && SETTINGS.test(file)) held.add(file);
    return real(file, ...rest);
  };
}

function attribute(owner) {
  isInSandbox = false;
  observer.attribute(owner, sortOut);
}

/** What a transformer reads besides its source is part of what it makes. */
function sortOut(use) {
  for (const kind of sources.length ? ["reads", "listed"] : []) {
    const files = (use[kind] ?? []).map((file) => join(root, file));
    cache.note(files.filter((file) => !sources.includes(file)), kind);
  }
}

function compiling(source, compile) {
  const wasInSandbox = isInSandbox;
  const finish = () => sources.splice(sources.indexOf(source), 1);
  sources.push(source);
  isInSandbox = false;
  let result;
  try {
    return (result = compile());
  } finally {
    isInSandbox = wasInSandbox;
    if (result?.then) result.then(finish, finish);
    else finish();
  }
}

/** Every module passes through the transformer, cached or not, and whatever mapped its name. */
function watchTransformer(transformer, testPath) {
  attribute(testPath);
  modules = new Set();
  isInSandbox = true;
  for (const method of ["transform", "transformAsync", "transformJson"]) {
    const real = transformer[method];
    transformer[method] = (file, ...rest) => {
      // What comes before the test file is its set-up.
      if (file === testPath && !modules.has(file)) noteLoaded(SESSION, modules);
      modules.add(file);
      const result = compiling(file, () => real.call(transformer, file, ...rest));
      // Plug-ins have loaded by now, and this process may not live to the end of the file.
      if (file === testPath && !testRun.isWarm) noteLasting(Object.keys(require.cache));
      return result;
    };
  }
}

function noteLoaded(owner, files) {
  if (!testRun.isWarm) observer.loaded(owner, files);
}

/** Modules that Jest loaded for itself: configs, transformers, environments and the like. */
function noteLasting(names) {
  const own = names.filter((name) => /^(\/|file:)/.test(name) && !isForeign(name)).map(absolute);
  const files = own.filter((file) => !lasting.has(file) && !isForeign(file));
  for (const file of files) lasting.add(file);
  if (files.length) noteLoaded(SESSION, files);
  cache.note(files);
}

function noteModules(testPath) {
  isInSandbox = false;
  noteLoaded(testPath, modules);
  if (testRun.isWorker) noteLasting(Object.keys(require.cache));
}

/** What it used is not known, so it may depend on anything. */
function noteUnseen(testPath) {
  if (!testRun.isWarm) send("used", { owner: fromRoot(testPath), spawns: true });
}

/** The config, global set-up and what they import. Only a debugger can list ES modules. */
function noteSetUp() {
  attribute(null);
  if (!testRun.isWarm) noteLasting(observer.parsedScripts());
}

function noteSession() {
  attribute(null);
  const named = testRun.configs.flatMap((config) => [
    ...HOOKS.map((name) => config[name] ?? ""),
    ...config.transform.map(([, transformer]) => transformer),
  ]);
  noteLasting([...named, ...Object.keys(require.cache)]);
  const [reads, listed] = ["reads", "listed"].map(cache.inputs);
  for (const file of [...lasting, ...reads, ...cache.inputs("module")]) held.add(file);
  const known = (files) => files.map(inProject).filter(Boolean);
  if (!testRun.isWarm) send("used", { owner: SESSION, reads: known(reads), listed: known(listed) });
}

/** A `testRegex` has no such form, and a new file that only it matches runs the whole suite. */
function patterns() {
  return testRun.configs.flatMap(({ roots, testMatch }) => {
    const globs = testMatch.map((glob) => glob.replace(/(?<![?*+@!\\])\(/g, "@("));
    return roots.flatMap((root) => globs.map((glob) => globFromRoot(root, glob)));
  });
}

module.exports = {
  attribute,
  compiling,
  held,
  install,
  noteModules,
  noteSession,
  noteSetUp,
  noteUnseen,
  patterns,
  watchTransformer,
};
