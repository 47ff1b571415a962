// Jest's runtime, made for each test file before any of the project's code runs in it.
"use strict";
const { readFileSync } = require("node:fs");
const compiled = require("./jest-compiled.cjs");
const { JestFile } = require("./jest-file.cjs");
const { keyByTypes } = require("./jest-types.cjs");
const usage = require("./jest-usage.cjs");
const testRun = require("./jest-run.cjs");
const { leaveNote } = require("./jest-workers.cjs");

/** None of the project's code runs, but its compiler is given something new to start on. */
function rehearse(runtime, config, transformer) {
  const setUp = new Set([...config.setupFiles, ...config.setupFilesAfterEnv]);
  const load = runtime.requireModule.bind(runtime);
  const supportsStaticESM = runtime.unstable_shouldLoadAsEsm(testRun.rehearsesWith);
  runtime.unstable_shouldLoadAsEsm = () => false;
  runtime.requireModule = (file, ...rest) => (setUp.has(file) ? {} : load(file, ...rest));
  try {
    const text = `${readFileSync(testRun.rehearsesWith, "utf8")}\n// ${Math.random()}`;
    transformer.transformSource(testRun.rehearsesWith, text, { instrument: false, supportsStaticESM });
  } catch {
    // A real run will report it.
  }
}

/** The runtime looks at the seed only for `jest.getSeed()`. */
function watchSeed(globalConfig) {
  const get = (own, name) => {
    testRun.usesSeed ||= name === "seed";
    return own[name];
  };
  return new Proxy(globalConfig, { get });
}

module.exports = function Runtime(config, environment, resolver, transformer, ...rest) {
  if (testRun.isStopping()) throw new Error("interrupted");
  const own = require(config.ownRuntime);
  const [cacheFS, coverageOptions, testPath, globalConfig, ...more] = rest;
  const file = (testRun.file = new JestFile(testPath, config));
  const given = [cacheFS, coverageOptions, testPath, globalConfig && watchSeed(globalConfig), ...more];
  const runtime = new (own.default ?? own)(config, environment, resolver, transformer, ...given);
  keyByTypes(transformer);
  if (testRun.rehearsesWith) rehearse(runtime, config, transformer);
  if (testRun.isWarm) compiled.watch(transformer, testPath);
  file.enter(environment, config);
  usage.watchTransformer(transformer, testPath);
  const teardown = runtime.teardown.bind(runtime);
  runtime.teardown = () => {
    const note = file.close();
    if (testRun.isWorker) leaveNote(testRun.placeOf(testPath, config), note);
    return teardown();
  };
  return runtime;
};
