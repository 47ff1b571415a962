// Jest's test sequencer is where Mouse narrows what was collected, and puts its runtime in.
"use strict";
const { SESSION } = require("./observer.cjs");
const { attribute } = require("./jest-usage.cjs");
const wave = require("./jest-wave.cjs");
const { fromRoot } = require("./places.cjs");

const RUNTIME = require.resolve("./jest-runtime.cjs");

function instrument(context) {
  const { config } = context;
  if (config.runtime === RUNTIME) return;
  const ownRuntime = config.runtime ?? config.moduleLoader; // its name in Jest 27
  context.config = Object.freeze({ ...config, ownRuntime, runtime: RUNTIME, moduleLoader: RUNTIME });
}

/** Those that the job wants. One that names tests also gives their order. */
function chosen(tests) {
  const { run } = wave;
  const taken = tests.filter((test) => run.takes(test.path));
  const places = new Map(run.job.tests ? run.job.files?.map((file, place) => [file, place]) : []);
  const placeOf = (test) => places.get(fromRoot(test.path)) ?? 0;
  return taken.sort((one, other) => placeOf(one) - placeOf(other));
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
    for (const test of wave.collected) instrument(test.context);
    attribute(SESSION); // global set-up comes next
    return chosen(wave.collected);
  }

  /** Jest would put failed files first next time, and a failure must be repeatable in its order. */
  cacheResults() {}
}

module.exports = Object.assign(Sequencer, { chosen });
