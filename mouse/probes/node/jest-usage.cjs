// Says whose each module and file is: a test file's, the session's, or Jest's own business.
"use strict";
const fs = require("node:fs");
const wave = require("./jest-wave.cjs");
const observer = require("./observer.cjs");
const { globFromRoot } = require("./places.cjs");

const { SESSION } = observer;
// Not jest-snapshot, nor plug-ins with names like these: what they read is the test's data.
const JEST =
  /\/node_modules\/(jest-(cli|config|haste-map|message-util|resolve|runner|runtime|util)|@jest\/(core|reporters|source-map|test-sequencer|transform)|source-map-support|resolve)\/|\/jest-types\.cjs$/;
// These read the whole project to compile a set-up file. A test that calls them means to.
const COMPILERS =
  /\/node_modules\/(@babel|@swc|[\w-]*istanbul[\w-]*|babel-jest|browserslist|esbuild|ts-jest|ts-node|typescript)\//;
const SETTINGS = /^(?!.*\/node_modules\/).*(\.json[c5]?|\.ya?ml|\/\.[^/]+)$/;
const HOOKS = "globalSetup globalTeardown testEnvironment resolver runner testRunner".split(" ");

let isInSandbox = false;
let modules = new Set();
let hasListedScripts = false;
const held = new Set(); // what a warm process has loaded for good

function install() {
  if (wave.isWarm) holdSettings();
  const test = (file) => JEST.test(file) || (!isInSandbox && COMPILERS.test(file));
  observer.install({ test }, { writesOnly: wave.isWarm });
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
  observer.attribute(owner);
}

/** Every module passes through the transformer, cached or not, and whatever mapped its name. */
function watchTransformer(transformer, testPath) {
  isInSandbox = true;
  for (const method of ["transform", "transformAsync", "transformJson"]) {
    const real = transformer[method];
    transformer[method] = (file, ...rest) => {
      // What comes before the test file is its set-up.
      if (file === testPath && !modules.has(file)) noteLoaded(SESSION, modules);
      modules.add(file);
      isInSandbox = false;
      try {
        return real.call(transformer, file, ...rest);
      } finally {
        isInSandbox = true;
      }
    };
  }
}

function noteLoaded(owner, files) {
  if (!wave.isWarm) observer.loaded(owner, files);
}

function noteLasting(files) {
  noteLoaded(SESSION, files);
  for (const file of files) {
    if (/^(\/|file:)/.test(file) && !file.includes("/node_modules/")) held.add(file);
  }
}

function noteModules(testPath) {
  attribute(null);
  noteLoaded(testPath, modules);
  modules = new Set();
}

/** The config, global set-up and what they import. Only a debugger can list ES modules. */
function noteSetUp() {
  attribute(null);
  if (!wave.isWarm) observer.loaded(SESSION, observer.parsedScripts());
}

/** What Jest loaded for itself: transformers, environments and the like. */
function noteSession() {
  attribute(null);
  const named = wave.configs.flatMap((config) => [
    ...HOOKS.map((name) => config[name] ?? ""),
    ...config.transform.map(([, transformer]) => transformer),
  ]);
  noteLasting([...named, ...Object.keys(require.cache)]);
}

/** A `testRegex` has no such form, and a new file that only it matches runs the whole suite. */
function patterns() {
  return wave.configs.flatMap(({ roots, testMatch }) => {
    const globs = testMatch.map((glob) => glob.replace(/(?<![?*+@!\\])\(/g, "@("));
    return roots.flatMap((root) => globs.map((glob) => globFromRoot(root, glob)));
  });
}

module.exports = {
  attribute,
  held,
  install,
  noteModules,
  noteSession,
  noteSetUp,
  patterns,
  watchTransformer,
};
