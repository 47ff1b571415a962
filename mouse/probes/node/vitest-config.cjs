// What Mouse changes in Vitest's config once it is read. docs/runners/jest-and-vitest.md says why.
"use strict";
const { availableParallelism } = require("node:os");
const command = require("./own-command.cjs");
const { contained, isUploader } = require("./own-reporters.cjs");
const coverage = require("./vitest-coverage.cjs");
const { cache, isFollowed, major, ownArguments } = require("./vitest-install.cjs");

// They have no say in the exit code.
const BUILT_IN =
  /^(agent|basic|blob|default|dot|github-actions|hanging-process|html|json|junit|minimal|tap|tap-flat|tree|verbose)$/;

function reportersOf(vitest) {
  const isKept = (reporter, place) => {
    const [name] = [vitest.config.reporters[place]].flat();
    if (typeof name === "string") return !BUILT_IN.test(name) && !isUploader(name);
    return !isUploader(reporter.constructor?.name ?? "");
  };
  return vitest.reporters.filter(isKept).map(contained);
}

/** From Vitest 4, a VM pool's only worker runs all files in one context. */
function sharesState({ config, vitest }) {
  if (!config.pool.startsWith("vm")) return (config.poolOptions?.[config.pool]?.isolate ?? config.isolate) === false;
  return major >= 4 && (config.maxWorkers || vitest.config.maxWorkers || availableParallelism() - 1) <= 1;
}

function whyWhole({ config, projects }) {
  if (config.changed) return "Vitest chooses its tests by what Git says has changed";
  if (config.shard) return "a new test file can move others into Vitest's shard";
  return projects.some(sharesState) && "Vitest does not isolate its test files from each other";
}

/** Returns the project's own settings, where the session has to apply them. */
function adapt(vitest, job, { isWarm }) {
  const { config, projects } = vitest;
  const { passWithNoTests, sequence, shard, snapshotOptions } = config;
  const { updateSnapshot } = snapshotOptions;
  if (isWarm) config.changed = false; // what was just saved has changed
  else command.setRunsWhole(cache, ownArguments, whyWhole(vitest));
  if (updateSnapshot === "all" && !isWarm) command.omitSnapshotUpdate("--update");
  // Only in Node's pools can vitest-worker.cjs prevent the writing.
  if (!projects.every((project) => isFollowed(project))) snapshotOptions.updateSnapshot = "none";
  const reporters = isWarm ? [] : reportersOf(vitest);
  vitest.reporters = command.runsWholeFiles(job) ? reporters : [];
  coverage.adapt(vitest, job, { isWarm });
  config.shard = undefined;
  return { Sequencer: sequence.sequencer, failsOnObsolete: updateSnapshot === "none", passWithNoTests, shard };
}

module.exports = { adapt };
