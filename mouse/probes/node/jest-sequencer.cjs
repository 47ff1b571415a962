// Jest's test sequencer is where Mouse narrows what was collected.
"use strict";
const { attribute } = require("./jest-usage.cjs");
const wave = require("./jest-wave.cjs");
const { SESSION } = require("./observer.cjs");
const { reportNoTests } = require("./own-command.cjs");
const { fromRoot } = require("./places.cjs");

/** Those that the job wants. One that names tests also gives their order. */
function chosen(tests) {
  const { run } = wave;
  const taken = tests.filter((test) => run.takes(test.path));
  const places = new Map(run.job.tests ? run.job.files?.map((file, place) => [file, place]) : []);
  const placeOf = (test) => places.get(fromRoot(test.path)) ?? 0;
  return wave.isStopping() ? [] : taken.sort((one, other) => placeOf(one) - placeOf(other));
}

/** Names that tell apart the runs of one file in several of Jest's projects. */
function variantsOf(tests) {
  const runs = new Map();
  for (const { path } of tests) runs.set(path, (runs.get(path) ?? 0) + 1);
  const repeated = tests.filter(({ path }) => runs.get(path) > 1);
  return Object.fromEntries(
    repeated.map(({ path, context: { config } }) => [
      wave.placeOf(path, config),
      config.displayName?.name ?? `project ${wave.configs.indexOf(config) + 1}`,
    ]),
  );
}

/** Jest decides these by the number of test files, which must not depend on Mouse's narrowing. */
function decideAsForAll(tests) {
  const { collected, globalConfig, own, run } = wave;
  if (collected.length || !run.job.isFull || wave.isWarm) globalConfig.passWithNoTests = true;
  else reportNoTests("Jest", own.passWithNoTests || own.onlyChanged);
  if (tests.length === 1 && !globalConfig.runInBand && wave.wouldUseWorkers()) {
    // With a limit, Jest uses a worker even for one file.
    globalConfig.workerIdleMemoryLimit ??= Number.MAX_SAFE_INTEGER;
    globalConfig.maxWorkers = 1;
  }
}

class Sequencer {
  constructor(options) {
    this.own = new wave.Sequencer(options);
  }

  shard(tests, options) {
    return this.own.shard(tests, options);
  }

  async sort(tests) {
    wave.collected = await this.own.sort(tests);
    wave.plan.variants = variantsOf(wave.collected);
    const taken = chosen(wave.collected);
    decideAsForAll(taken);
    attribute(SESSION); // global set-up comes next
    return taken;
  }

  /** Jest would put failed files first next time, and a failure must be repeatable in its order. */
  cacheResults() {}
}

module.exports = Object.assign(Sequencer, { chosen });
