// Jest's test sequencer is where Mouse narrows what was collected.
"use strict";
const { attribute } = require("./jest-usage.cjs");
const testRun = require("./jest-run.cjs");
const { SESSION } = require("./observer.cjs");
const { reportNoTests } = require("./own-command.cjs");
const { fromRoot } = require("./places.cjs");

/** Those that the job wants. One that names tests also gives their order. */
function chosen(tests) {
  const { run } = testRun;
  const taken = tests.filter((test) => run.takes(test.path));
  const places = new Map(run.job.tests ? run.job.files?.map((file, place) => [file, place]) : []);
  const placeOf = (test) => places.get(fromRoot(test.path)) ?? 0;
  return testRun.isStopping() ? [] : taken.sort((one, other) => placeOf(one) - placeOf(other));
}

/** Names that tell apart the runs of one file in several of Jest's projects. */
function variantsOf(tests) {
  const runs = new Map();
  for (const { path } of tests) runs.set(path, (runs.get(path) ?? 0) + 1);
  const repeated = tests.filter(({ path }) => runs.get(path) > 1);
  return Object.fromEntries(
    repeated.map(({ path, context: { config } }) => [
      testRun.placeOf(path, config),
      config.displayName?.name ?? `project ${testRun.configs.indexOf(config) + 1}`,
    ]),
  );
}

/** Jest decides these by the number of test files, which must not depend on Mouse's narrowing. */
function decideAsForAll(tests) {
  const { collected, globalConfig, own, run } = testRun;
  if (collected.length || !run.job.isFull || testRun.isWarm) globalConfig.passWithNoTests = true;
  else reportNoTests("Jest", own.passWithNoTests || own.onlyChanged);
  if (tests.length === 1 && !globalConfig.runInBand && testRun.wouldUseWorkers()) {
    // With a limit, Jest uses a worker even for one file.
    globalConfig.workerIdleMemoryLimit ??= Number.MAX_SAFE_INTEGER;
    globalConfig.maxWorkers = 1;
  }
}

class Sequencer {
  constructor(options) {
    this.own = new testRun.Sequencer(options);
  }

  shard(tests, options) {
    return this.own.shard(tests, options);
  }

  async sort(tests) {
    testRun.collected = await this.own.sort(tests);
    testRun.plan.variants = variantsOf(testRun.collected);
    const taken = chosen(testRun.collected);
    decideAsForAll(taken);
    attribute(SESSION); // global set-up comes next
    return taken;
  }

  /** Jest would put failed files first next time, and a failure must be repeatable in its order. */
  cacheResults() {}
}

module.exports = Object.assign(Sequencer, { chosen });
