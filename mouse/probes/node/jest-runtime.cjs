// Jest's runtime, made for each test file before any of the project's code runs in it.
"use strict";
const { readFileSync } = require("node:fs");
const compiled = require("./jest-compiled.cjs");
const { fromCore } = require("./jest-install.cjs");
const { keyByTypes } = require("./jest-types.cjs");
const usage = require("./jest-usage.cjs");
const wave = require("./jest-wave.cjs");

/** None of the project's code runs, but its compiler is given something new to start on. */
function rehearse(runtime, config, transformer) {
  const setUp = new Set([...config.setupFiles, ...config.setupFilesAfterEnv]);
  const load = runtime.requireModule.bind(runtime);
  const supportsStaticESM = runtime.unstable_shouldLoadAsEsm(wave.rehearsesWith);
  runtime.unstable_shouldLoadAsEsm = () => false;
  runtime.requireModule = (file, ...rest) => (setUp.has(file) ? {} : load(file, ...rest));
  try {
    const text = `${readFileSync(wave.rehearsesWith, "utf8")}\n// ${Math.random()}`;
    transformer.transformSource(wave.rehearsesWith, text, { instrument: false, supportsStaticESM });
  } catch {
    // A real run will report it.
  }
}

module.exports = function Runtime(config, environment, resolver, transformer, ...rest) {
  if (wave.isStopping) throw new Error("interrupted");
  const own = fromCore(config.ownRuntime ?? "jest-runtime");
  const runtime = new (own.default ?? own)(config, environment, resolver, transformer, ...rest);
  keyByTypes(transformer);
  if (wave.rehearsesWith) rehearse(runtime, config, transformer);
  if (wave.isWarm) compiled.watch(transformer, wave.file.path);
  wave.file.enter(environment);
  usage.watchTransformer(transformer, wave.file.path);
  return runtime;
};
