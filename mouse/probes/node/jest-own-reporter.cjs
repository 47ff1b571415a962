// Stands in Jest's config for one of the project's reporters.
"use strict";
const wave = require("./jest-wave.cjs");
const { contained, diverted } = require("./own-reporters.cjs");

module.exports = function OwnReporter(globalConfig, { place }, context) {
  const own = wave.reporters[place];
  own.instance = contained(diverted(() => new own.Reporter(globalConfig, own.options, context)));
  return own.instance;
};
