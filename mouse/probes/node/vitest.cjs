// One cold run of Vitest. Its arguments: Vitest's folder, a cache folder, and the project's own.
"use strict";
const { Run } = require("./report.cjs");
const { Session } = require("./vitest-session.cjs");

const exit = process.exit.bind(process);

async function main() {
  const run = new Run();
  const session = new Session();
  const ending = await session.run(run);
  await session.close(run);
  run.end(ending);
  exit(ending.exitCode); // whatever handles a plug-in has left open
}

main();
