// Tells Mouse how a run through Jest's or Vitest's API differs from the project's own command.
"use strict";
const { createHash } = require("node:crypto");
const { mkdirSync, rmSync, writeFileSync } = require("node:fs");
const { join } = require("node:path");
const { send } = require("./channel.cjs");

/** Tells apart the several starts of a runner that one script may have. */
const invocationId = (words) =>
  createHash("sha1").update([process.cwd(), ...words].join("\0")).digest("hex").slice(0, 12);

/** Only the runner knows its config. runners/node/configurable.py reads these files. */
function setRunsWhole(cache, words, reason) {
  const folder = join(cache, "runs-whole");
  if (!reason) return rmSync(join(folder, invocationId(words)), { force: true });
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, invocationId(words)), reason);
}

/** Whether its files run whole for a verdict, so that a reporter sees no test skipped by Mouse. */
const runsWholeFiles = (job) =>
  !(job.isLikely || job.isRecording || job.filter || job.skipTests?.length) &&
  !job.tests?.some((key) => key.includes("::"));

const omit = (what, why, onlyBelowFull = false) =>
  send("omitted", { what, why, only_below_full: onlyBelowFull });

const omitThresholds = (tool) =>
  omit(`${tool}'s coverage thresholds`, "only a full run can check them", true);

const omitSnapshotUpdate = (flag) =>
  omit(`the snapshot update (${flag})`, "it rewrites files; with it, any snapshot matches");

function warnOfNewSnapshots(count, command) {
  const text = `${count} new snapshot(s) passed, but Mouse writes none. Run \`mouse update-snapshots\` or \`${command}\` to save them.`;
  if (count) send("warning", { text });
}

function reportNoTests(tool, passes) {
  if (passes) return send("passes_without_tests");
  const message = `${tool} found no tests; add one, or check what it collects`;
  send("error", { message, context: "", is_empty: true });
}

const failCommand = (message) => send("command_failed", { message });

module.exports = {
  failCommand,
  invocationId,
  omit,
  omitSnapshotUpdate,
  omitThresholds,
  reportNoTests,
  runsWholeFiles,
  setRunsWhole,
  warnOfNewSnapshots,
};
