// Preloaded into `node --test`, which passes it on to the process of each test file.
"use strict";
const { isMainThread } = require("node:worker_threads");
const { scratch } = require("./channel.cjs");

const command = require(`${scratch}/command.json`);

// Or a test's forks would load this too.
function leaveArguments() {
  const at = process.execArgv.findIndex((word) => word.endsWith(__filename));
  const apart = Number(process.execArgv[at] === __filename);
  if (at >= 0) process.execArgv.splice(at - apart, 1 + apart);
}

if (isMainThread && process.env.MOUSE_SUMMARY) {
  leaveArguments();
  require("./node_test_child.cjs").followFile();
} else if (isMainThread && process.execArgv.includes("--test")) {
  if (!command.isIsolated) leaveArguments();
  require("./node_test_parent.cjs").follow(command);
}
