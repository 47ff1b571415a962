// What the parts that Jest loads by path share about the run that is under way.
"use strict";
const { shouldStop } = require("./channel.cjs");

module.exports = {
  run: null, // the Run that reports it
  own: null, // the global config, as the project has it
  globalConfig: null, // as this run has it
  Sequencer: null, // the project's own
  reporters: [], // the project's own, if they are to run
  configs: [], // of Jest's projects
  collected: null, // Jest's tests, one for each file in each project
  file: null, // the JestFile that is running in this process
  openFiles: 0,
  results: null, // Jest's, once the last file has ended
  usesSeed: false, // a test has asked for it
  usesWorkers: false,
  isWarm: false,
  readsSharedCache: false, // if it is warm
  isWorker: false,
  isInterrupted: false, // because a test hung
  rehearsesWith: null, // a test file to compile, while a warm process gets ready

  // What workers are told too.
  plan: {
    cache: null,
    notes: null, // a folder
    variants: {}, // by `placeOf`
    updateSnapshot: "none", // the project's own setting
    firstWorker: 0,
  },

  placeOf: (path, config) => `${config.id ?? config.name} ${path}`,

  isStopping() {
    return this.isInterrupted || shouldStop();
  },

  hasGlobalHooks() {
    return this.configs.some((config) => config.globalSetup || config.globalTeardown);
  },

  /** In a fresh clone, where Jest has no timings that would tell it to stay in band. */
  wouldUseWorkers() {
    const { detectOpenHandles, maxWorkers, runInBand, workerIdleMemoryLimit } = this.own;
    if (runInBand || detectOpenHandles) return false;
    return workerIdleMemoryLimit != null || (maxWorkers > 1 && this.collected?.length > 1);
  },
};
