// Starts Mocha's own program, which moves to a child process if the project has options for node.
"use strict";
const { pathToFileURL } = require("node:url");
const { relay } = require("./channel.cjs");
const { SESSION, loaded } = require("./observer.cjs");

relay();
process.argv.splice(1, 1);
import(pathToFileURL(process.argv[1])).then(() => {
  // That child is handed the settings, and never loads the config's modules.
  const isRunHere = require.resolve("./mocha.cjs") in require.cache;
  if (!isRunHere) loaded(SESSION, Object.keys(require.cache));
});
