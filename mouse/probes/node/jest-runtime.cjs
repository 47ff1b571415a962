// Jest's runtime, made for each test file before any of the project's code runs in it.
"use strict";
const { fromCore } = require("./jest-install.cjs");
const { watchTransformer } = require("./jest-usage.cjs");
const wave = require("./jest-wave.cjs");

module.exports = function Runtime(config, environment, resolver, transformer, ...rest) {
  if (wave.isStopping) throw new Error("interrupted");
  const own = fromCore(config.ownRuntime ?? "jest-runtime");
  wave.file.enter(environment);
  watchTransformer(transformer, wave.file.path);
  return new (own.default ?? own)(config, environment, resolver, transformer, ...rest);
};
