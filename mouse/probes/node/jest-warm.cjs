// Jest's warm process. It takes the arguments of jest.cjs.
"use strict";
const fs = require("node:fs");
const testRun = require("./jest-run.cjs");

testRun.isWarm = true;
require("./jest-scripts.cjs").keepScripts();

const { Session, ending } = require("./jest-session.cjs");
const { allowWarmReads } = require("./jest-cache.cjs");
const compiled = require("./jest-compiled.cjs");
const { forJob } = require("./jest-config.cjs");
const { fromCore } = require("./jest-install.cjs");
const { chosen } = require("./jest-sequencer.cjs");
const types = require("./jest-types.cjs");
const usage = require("./jest-usage.cjs");
const { root } = require("./places.cjs");
const { Run } = require("./report.cjs");
const { serve } = require("./resident.cjs");

const REHEARSAL = require.resolve("./jest-rehearsal.cjs");
const PLAIN_ENVIRONMENT = /\/node_modules\/jest-environment-(node|jsdom)\//;
const home = process.cwd();
void [process.stdout, process.stderr]; // opened now, or they would look like a test's leak

class WarmSession extends Session {
  async prepare() {
    testRun.run = { job: {}, takes: () => false };
    await this.configure({});
    testRun.globalConfig = forJob({});
    testRun.rehearsesWith = REHEARSAL; // it has begun, though nothing is compiled yet
    await super.runCollected();
    const samples = new Map(testRun.collected.map((test) => [test.context, test]));
    for (const { context, path } of samples.values()) {
      // Another environment might start a browser or a database.
      if (!PLAIN_ENVIRONMENT.test(context.config.testEnvironment)) continue;
      testRun.rehearsesWith = path;
      await this.schedule([{ context, path: REHEARSAL }]);
    }
    testRun.rehearsesWith = null;
    usage.noteSession();
  }

  async takeJob(changed) {
    this.takeIn(changed);
    const before = openResources();
    const outcome = await this.run();
    testRun.run.end(outcome);
    await new Promise(setImmediate); // for what has been closed to go
    // A server or a timer that a test left behind would meet the next run, cold or warm.
    return { reusable: outcome.complete && openResources() <= before };
  }

  /** Only failed tests count here: the cold run that follows has Jest's own exit code. */
  async run() {
    const run = (testRun.run = new Run());
    try {
      await this.configure(run.job);
      allowWarmReads();
      const { numFailedTests, numRuntimeErrorTestSuites } = await this.runJob(run.job);
      const hasFailed = numFailedTests || numRuntimeErrorTestSuites || !(await compiled.checkTypes());
      return ending(hasFailed ? 1 : 0);
    } catch (error) {
      run.error(error);
      return { exitCode: 1, complete: false };
    }
  }

  takeIn(changed) {
    testRun.isInterrupted = false;
    process.chdir(home);
    if (changed.some(({ kind }) => kind !== "modified")) testRun.collected = null;
    compiled.refresh(changed.map(({ path }) => path));
  }

  /** While no file comes or goes, what Jest collected and resolved still holds. */
  async runCollected() {
    if (!testRun.collected || testRun.hasGlobalHooks()) return super.runCollected();
    return this.schedule(chosen(testRun.collected));
  }

  async schedule(tests) {
    fromCore("jest-resolve").default.clearDefaultResolverCache(); // ignored files come unannounced
    const scheduler = await fromCore("@jest/core").createTestScheduler(testRun.globalConfig, {}, {});
    const watcher = { isInterrupted: () => testRun.isStopping(), isWatchMode: () => false, on() {} };
    return scheduler.scheduleTests(tests, watcher);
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
  stop: () => (testRun.isInterrupted = true),
  // TypeScript remembers which files exist.
  held: () => [...usage.held, ...(types.areChecked() ? [root] : [])],
});
