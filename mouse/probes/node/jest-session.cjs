// Runs a job through Jest's own API: once in a cold process, again and again in a warm one.
"use strict";
const { join } = require("node:path");
const usage = require("./jest-usage.cjs");

usage.install(); // before Jest takes its copy of `fs`

const transformCache = require("./jest-cache.cjs");
const config = require("./jest-config.cjs");
const { reportOn } = require("./jest-file.cjs");
const { cache, commandLine, fromCore, words } = require("./jest-install.cjs");
const testRun = require("./jest-run.cjs");
const { SESSION } = require("./observer.cjs");
const { invocationId, warnOfNewSnapshots } = require("./own-command.cjs");

class Session {
  async configure(job) {
    if (this.argv) return;
    usage.attribute(SESSION);
    const { argv, projects } = await commandLine();
    const jestConfig = fromCore("jest-config");
    const read = await jestConfig.readConfigs(argv, projects);
    const own = (testRun.own = read.globalConfig);
    Object.assign(testRun.plan, {
      cache: join(cache, invocationId(words)),
      firstWorker: Number(process.env.MOUSE_WORKER ?? 0) * own.maxWorkers,
      updateSnapshot: own.updateSnapshot,
    });
    testRun.configs = read.configs.map(config.forProject);
    // Jest would read it again, and a config can have effects.
    jestConfig.readConfigs = async () => ({ ...read, globalConfig: testRun.globalConfig, configs: testRun.configs });
    testRun.Sequencer = await load(own.testSequencer);
    await this.loadTransformers(job);
    // Jest's own way to interrupt would kill its workers. This only keeps more files from starting.
    const { TestWatcher } = { ...fromCore("jest-watcher") };
    (TestWatcher ?? fromCore("@jest/core").TestWatcher).prototype.isInterrupted = () => testRun.isStopping();
    Object.assign(this, { argv, projects });
  }

  /** A project's own may depend on anything, so in a full run it is asked about every file. */
  async loadTransformers(job) {
    const files = testRun.configs.flatMap(({ transform }) => transform.map(([, file]) => file));
    const areLocal = files.some((file) => !file.includes("/node_modules/"));
    transformCache.open({ afresh: areLocal && job.isFull });
    if (!areLocal) return;
    const { createScriptTransformer } = fromCore("@jest/transform");
    // What fails here will fail again in the run.
    await usage.compiling(null, () => Promise.allSettled(testRun.configs.map((each) => createScriptTransformer(each))));
  }

  /** Resolves to Jest's results. */
  async runJob(job) {
    testRun.globalConfig = config.forJob(job);
    const results = await this.runCollected();
    if (!testRun.isStopping()) reportSnapshots(results);
    return results;
  }

  async runCollected() {
    usage.attribute(null); // Jest's crawl looks at every file
    return (await fromCore("@jest/core").runCLI(this.argv, this.projects)).results;
  }
}

const load = (file) => fromCore("jest-util").requireOrImportModule(file);

/** An obsolete snapshot fails its file, so that the failure lasts until that file passes. */
function reportSnapshots({ snapshot, success, testResults }) {
  warnOfNewSnapshots(snapshot.added, "jest");
  if (success || !snapshot.failure) return;
  for (const { snapshot: own, testExecError, testFilePath } of testResults) {
    if (!own?.unchecked || testExecError) continue;
    const message = `obsolete snapshots, which \`jest -u\` removes: ${own.uncheckedKeys.join(", ")}`;
    reportOn(testFilePath).failed([{ message }], { phase: "teardown" });
  }
}

/** What `Run.end` takes. */
function ending(exitCode, complete = true) {
  if (!testRun.own) return { exitCode, complete };
  const { randomize, seed, showSeed } = testRun.globalConfig ?? {};
  if (randomize || showSeed || testRun.usesSeed) testRun.run.seed = seed;
  usage.noteSession();
  return { exitCode, complete, patterns: usage.patterns() };
}

module.exports = { Session, ending, load };
