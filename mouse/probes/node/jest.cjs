// One cold run of Jest. Its arguments: Jest's program, a cache folder, and the project's own.
"use strict";
const { Session, stopGently } = require("./jest-session.cjs");
const wave = require("./jest-wave.cjs");

const exit = process.exit.bind(process);

process.on("SIGINT", stopGently);
new Session().run().then((ending) => {
  wave.run.end(ending);
  exit(ending.exitCode); // whatever handles the tests have left open
});
