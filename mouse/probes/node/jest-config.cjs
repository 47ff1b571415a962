// All that Mouse changes in Jest's config. docs/runners/jest-and-vitest.md says why.
"use strict";
const { join } = require("node:path");
const { scratch } = require("./channel.cjs");
const { fromCore } = require("./jest-install.cjs");
const testRun = require("./jest-run.cjs");
const command = require("./own-command.cjs");

const RUNTIME = require.resolve("./jest-runtime.cjs");
const MEASUREMENTS = process.env.MOUSE_COVERAGE_DIR;

const GUARDS = {
  bail: 0,
  json: false,
  notify: false,
  onlyFailures: false, // it needs the results of earlier runs
  outputFile: undefined,
  testResultsProcessor: undefined, // the session calls it
  testSequencer: require.resolve("./jest-sequencer.cjs"),
  verbose: false, // so that the console keeps what a test prints
  watchAll: false,
  watchman: false, // it writes files in the project
};
const IN_BAND = { maxWorkers: 1, runInBand: true, workerIdleMemoryLimit: undefined };
// A warm process keeps its list of files and its compiled scripts.
const WARM = {
  changedFilesWithAncestor: false,
  changedSince: undefined,
  detectOpenHandles: false,
  lastCommit: false,
  onlyChanged: false,
};

function coverage({ collectCoverage, coverageThreshold }, job) {
  const isOwn = Boolean(collectCoverage && job.isFull && !testRun.isWarm);
  return {
    collectCoverage: isOwn || Boolean(MEASUREMENTS),
    coverageDirectory: join(MEASUREMENTS || scratch, "report"),
    coverageReporters: MEASUREMENTS ? ["json"] : [],
    coverageThreshold: isOwn ? coverageThreshold : undefined,
  };
}

/** Only with Jest's own runner and framework is jest-snapshots.cjs sure to prevent all writing. */
function updateSnapshot(own) {
  const isFollowed = ({ runner, testRunner }) =>
    runner.includes("/node_modules/jest-runner/") && testRunner.includes("/node_modules/jest-circus/");
  const isSafe = testRun.configs.every(isFollowed) && process.env.JEST_JASMINE !== "1";
  return isSafe && own.updateSnapshot !== "none" ? "new" : "none";
}

/** Not frozen: the sequencer has more to say, once it knows the tests. */
function forJob(job) {
  const { own } = testRun;
  const reporters = testRun.reporters.map((_, place) => [require.resolve("./jest-own-reporter.cjs"), { place }]);
  return {
    ...own,
    ...GUARDS,
    ...coverage(own, job),
    ...((job.serial || job.isLikely || testRun.isWarm) && IN_BAND),
    ...(testRun.isWarm && WARM),
    reporters: [...reporters, [require.resolve("./jest-reporter.cjs"), {}]],
    seed: job.seed ?? own.seed,
    updateSnapshot: updateSnapshot(own),
  };
}

function forProject(config) {
  const ownRuntime = config.runtime ?? config.moduleLoader; // its name in Jest 27
  return Object.freeze({
    ...config,
    cacheDirectory: testRun.plan.cache,
    detectLeaks: config.detectLeaks && !testRun.isWarm,
    moduleLoader: RUNTIME,
    ownRuntime: ownRuntime ?? fromCore.resolve("jest-runtime"),
    runtime: RUNTIME,
    verbose: false,
  });
}

function reportOmissions({ collectCoverage, coverageThreshold, updateSnapshot }) {
  if (collectCoverage && coverageThreshold) command.omitThresholds("Jest");
  if (updateSnapshot === "all") command.omitSnapshotUpdate("--updateSnapshot");
}

module.exports = { forJob, forProject, reportOmissions };
