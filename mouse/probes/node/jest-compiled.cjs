// Keeps the code that a warm Jest has compiled true to the files.
// Jest knows it by its source's time alone, which a move or a quick save leaves the same.
"use strict";
const types = require("./jest-types.cjs");
const testRun = require("./jest-run.cjs");
const { TestFile } = require("./report.cjs");

// What these make of a file depends on no other.
const SELF_CONTAINED = /\/node_modules\/(babel-jest|@swc\/jest)\//;
const TS_JEST = /\/node_modules\/ts-jest\//;

const caches = new Set();
const compiled = new Set(); // the project's files that are in them
const unchecked = new Set(); // those of them whose types may have broken since
let checks = [];

function forget(files) {
  for (const file of files) {
    const isCompiled = compiled.delete(file);
    unchecked.delete(file);
    for (const cache of isCompiled ? caches : []) {
      for (const key of cache.keys()) if (key.startsWith(file)) cache.delete(key);
    }
  }
}

function watch(transformer, testPath) {
  caches.add(transformer._cache.transformedFiles);
  for (const method of ["transform", "transformAsync"]) {
    const real = transformer[method].bind(transformer);
    transformer[method] = (file, ...rest) => {
      if (!file.includes("/node_modules/")) compiled.add(file);
      if (unchecked.has(file)) checks.push({ testPath, file, compile: () => real(file, ...rest) });
      return real(file, ...rest);
    };
  }
}

function refresh(changed) {
  checks = [];
  if (!changed.length) return;
  const transformers = testRun.configs.flatMap(({ transform }) => transform.map(([, file]) => file));
  const areKnown = transformers.every((file) => SELF_CONTAINED.test(file) || TS_JEST.test(file));
  forget(types.refresh(changed) && areKnown ? changed : [...compiled]);
  if (types.areChecked()) for (const file of compiled) unchecked.add(file);
}

/** After the tests, whose failures need not wait for it. Resolves to whether all types hold. */
async function checkTypes() {
  const broken = new Set();
  for (const { testPath, file, compile } of checks) {
    if (testRun.isStopping() || broken.has(testPath)) continue;
    if (unchecked.has(file)) forget([file]);
    try {
      await compile();
      compiled.add(file);
    } catch (error) {
      broken.add(testPath);
      new TestFile(testPath).failed([error]);
    }
    await new Promise(setImmediate); // to hear a request to stop
  }
  return !broken.size;
}

module.exports = { checkTypes, refresh, watch };
