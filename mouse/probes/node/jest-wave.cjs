// What the parts that Jest loads by path share about the run that is under way.
"use strict";

module.exports = {
  run: null, // the Run that reports it
  Sequencer: null, // the project's own
  configs: [], // of Jest's projects
  collected: null, // Jest's tests, one for each file in each project
  file: null, // the JestFile that is running
  isWarm: false,
  rehearsesWith: null, // a test file to compile, while a warm process gets ready
  isStopping: false,

  hasGlobalHooks() {
    return this.configs.some((config) => config.globalSetup || config.globalTeardown);
  },
};
