// One cold run of Vitest. Its arguments: Vitest's folder, a cache folder, and the project's own.
"use strict";
require("./own-reporters.cjs").install();

const { Session } = require("./vitest-session.cjs");
const { send } = require("./channel.cjs");
const { failCommand } = require("./own-command.cjs");
const { Run } = require("./report.cjs");
const { major } = require("./vitest-install.cjs");

const HUNG_AFTER_MS = 1000; // for a worker that does not answer an interruption

const exit = process.exit.bind(process);
const run = new Run();
const session = new Session();

/** What `Run.end` takes, once the tests have ended or Vitest has given up on them. */
function runTests() {
  return new Promise((resolve) => {
    session.onInterrupt = () => setTimeout(resolve, HUNG_AFTER_MS, { exitCode: 1, complete: false });
    session.run(run).then(resolve);
  });
}

async function main() {
  const ending = await runTests();
  const { cancellation, vitest } = session;
  // Older versions leave a part of the exit code to their built-in reporters.
  const isLeftToMouse = major < 3 || !ending.complete || !run.files.size;
  if (isLeftToMouse && ending.exitCode) process.exitCode ||= 1;
  const before = process.exitCode;
  process.on("exit", (code) => {
    const exitCode = Number(process.exitCode ?? code);
    if (exitCode && !before) failCommand("a global teardown, or something after the last test, failed");
    if (!exitCode && ending.exitCode) send("failures_ignored");
    run.end({ ...ending, exitCode });
  });
  if (cancellation) send("cleaning_up");
  await vitest?.close(); // with no time limit, as by hand
  if (!vitest || cancellation || run.job.isLikely) exit();
  setTimeout(exit, vitest.config.teardownTimeout).unref(); // for what is left open, as by hand
}

main();
