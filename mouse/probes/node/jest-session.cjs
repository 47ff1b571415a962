// Runs a job through Jest's own API: once in a cold process, again and again in a warm one.
"use strict";
const usage = require("./jest-usage.cjs");

usage.install(); // before Jest takes its copy of `fs`

const { commandLine, fromCore } = require("./jest-install.cjs");
const wave = require("./jest-wave.cjs");
const { SESSION } = require("./observer.cjs");
const { Run } = require("./report.cjs");

const SEQUENCER = require.resolve("./jest-sequencer.cjs");

class Session {
  /** Resolves to what `Run.end` takes. */
  async run() {
    const run = (wave.run = new Run());
    try {
      await this.configure();
      const results = await this.runCollected(run.job.seed);
      run.seed = this.globalConfig.randomize ? this.globalConfig.seed : undefined;
      usage.noteSession();
      const failed = results.numFailedTests + results.numRuntimeErrorTestSuites;
      return { exitCode: failed ? 1 : 0, patterns: usage.patterns() };
    } catch (error) {
      run.error(error);
      return { exitCode: 1, complete: false };
    }
  }

  /** Jest reads its config again, but by then Mouse's sequencer has displaced the project's. */
  async configure() {
    if (this.argv) return;
    usage.attribute(SESSION);
    const { argv, projects } = await commandLine();
    const { globalConfig, configs } = await fromCore("jest-config").readConfigs(argv, projects);
    wave.Sequencer = await fromCore("jest-util").requireOrImportModule(globalConfig.testSequencer);
    wave.configs = configs;
    Object.assign(this, { argv: { ...argv, testSequencer: SEQUENCER }, projects });
  }

  async runCollected(seed) {
    const argv = seed == null ? this.argv : { ...this.argv, seed };
    usage.attribute(null); // Jest's crawl looks at every file
    const { results, globalConfig } = await fromCore("@jest/core").runCLI(argv, this.projects);
    this.globalConfig = globalConfig;
    return results;
  }
}

/** The test that is running ends, hooks tear down, and nothing else starts. */
function stopGently() {
  wave.isStopping = true;
}

module.exports = { Session, stopGently };
