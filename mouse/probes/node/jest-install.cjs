// The project's own Jest, and its command line with what Mouse must override.
"use strict";
const { existsSync } = require("node:fs");
const { createRequire } = require("node:module");
const path = require("node:path");

const [, , program, cacheDirectory, ...words] = process.argv;

// Package by package, because pnpm shows each one only its own dependencies.
const cliManifest = createRequire(program).resolve("jest-cli/package.json");
const fromCore = createRequire(createRequire(cliManifest).resolve("@jest/core"));

const OVERRIDES = {
  // Nothing is written in the project.
  cacheDirectory,
  ci: true,
  collectCoverage: false,
  coverage: false,
  json: false,
  outputFile: undefined,
  reporters: [path.join(__dirname, "jest-reporter.cjs")],
  testResultsProcessor: "",
  updateSnapshot: false,
  watchman: false,
  // Every test that Mouse chose runs, once.
  bail: 0,
  changedFilesWithAncestor: false,
  changedSince: "",
  lastCommit: false,
  onlyChanged: false,
  onlyFailures: false,
  passWithNoTests: true,
  watch: false,
  watchAll: undefined,
  // In this process, where a crash or a hang has one culprit.
  maxWorkers: 1,
  runInBand: true,
  workerIdleMemoryLimit: null,
  detectOpenHandles: false,
  notify: false,
  verbose: false, // so that the console keeps what a test prints
};

const MEASURING = process.env.MOUSE_COVERAGE_DIR && {
  collectCoverage: true,
  coverage: true,
  coverageDirectory: path.join(process.env.MOUSE_COVERAGE_DIR, "report"),
  coverageReporters: ["json"],
};

/** Before Jest 30 its parser is not exported, and has moved once. */
function parser() {
  const build = path.join(path.dirname(cliManifest), "build");
  const places = ["run.js", "cli/index.js", "index.js"].map((name) => path.join(build, name));
  return require(places.find(existsSync)).buildArgv;
}

async function commandLine() {
  // As Jest's own entry point leaves them, for configs that look.
  process.argv = [process.execPath, program, ...words];
  process.env.NODE_ENV ??= "test";
  const argv = { ...(await parser()(words)), ...OVERRIDES, ...MEASURING };
  return { argv, projects: argv.projects ?? [process.cwd()] };
}

module.exports = { commandLine, fromCore };
