// Stands in Jest's config for one of the project's reporters.
"use strict";
const testRun = require("./jest-run.cjs");
const { contained, diverted } = require("./own-reporters.cjs");

module.exports = function OwnReporter(globalConfig, { place }, context) {
  const own = testRun.reporters[place];
  own.instance = contained(diverted(() => new own.Reporter(globalConfig, own.options, context)));
  return own.instance;
};
