// Jest's warm process. It takes the arguments of jest.cjs.
"use strict";
const fs = require("node:fs");
const wave = require("./jest-wave.cjs");

wave.isWarm = true;
require("./jest-scripts.cjs").keepScripts();

const { Session, stopGently } = require("./jest-session.cjs");
const compiled = require("./jest-compiled.cjs");
const { fromCore } = require("./jest-install.cjs");
const { chosen } = require("./jest-sequencer.cjs");
const types = require("./jest-types.cjs");
const usage = require("./jest-usage.cjs");
const { root } = require("./places.cjs");
const { serve } = require("./resident.cjs");

const REHEARSAL = require.resolve("./jest-rehearsal.cjs");
const PLAIN_ENVIRONMENT = /\/node_modules\/jest-environment-(node|jsdom)\//;
const home = process.cwd();
void [process.stdout, process.stderr]; // opened now, or they would look like a test's leak

class WarmSession extends Session {
  async prepare() {
    wave.run = { job: {}, takes: () => false };
    await this.configure();
    wave.rehearsesWith = REHEARSAL; // it has begun, though nothing is compiled yet
    await super.runCollected();
    const samples = new Map(wave.collected.map((test) => [test.context, test]));
    for (const { context, path } of samples.values()) {
      // Another environment might start a browser or a database.
      if (!PLAIN_ENVIRONMENT.test(context.config.testEnvironment)) continue;
      wave.rehearsesWith = path;
      await this.schedule([{ context, path: REHEARSAL }]);
    }
    wave.rehearsesWith = null;
    usage.noteSession();
  }

  async takeJob(changed) {
    this.takeIn(changed);
    const before = openResources();
    const ending = await this.run();
    if (!ending.exitCode && !(await compiled.checkTypes())) ending.exitCode = 1;
    wave.run.end(ending);
    await new Promise(setImmediate); // for what has been closed to go
    // A server or a timer that a test left behind would meet the next run, cold or warm.
    return { spent: ending.complete === false || openResources() > before };
  }

  takeIn(changed) {
    wave.isStopping = false;
    process.chdir(home);
    if (changed.some(({ kind }) => kind !== "modified")) wave.collected = null;
    compiled.refresh(changed.map(({ path }) => path));
  }

  /** While no file comes or goes, what Jest collected and resolved still holds. */
  async runCollected(seed) {
    if (!wave.collected || wave.hasGlobalHooks()) return super.runCollected(seed);
    return this.schedule(chosen(wave.collected));
  }

  async schedule(tests) {
    fromCore("jest-resolve").default.clearDefaultResolverCache(); // ignored files come unannounced
    const scheduler = await fromCore("@jest/core").createTestScheduler(this.globalConfig, {}, {});
    const neverInterrupted = { isInterrupted: () => false, isWatchMode: () => false, on() {} };
    return scheduler.scheduleTests(tests, neverInterrupted);
  }
}

/** Sockets, timers and child processes. Descriptors show those that do not keep Node alive. */
function openResources() {
  const lasting = process.getActiveResourcesInfo().filter((kind) => !/Req|Immediate/.test(kind));
  const isSocket = (name) => fs.statSync(`/dev/fd/${name}`, { throwIfNoEntry: false })?.isSocket();
  return lasting.length + fs.readdirSync("/dev/fd").filter(isSocket).length;
}

const session = new WarmSession();
serve({
  prepare: () => session.prepare(),
  run: (changed) => session.takeJob(changed),
  stop: stopGently,
  // TypeScript remembers which files exist.
  held: () => [...usage.held, ...(types.areChecked() ? [root] : [])],
});
