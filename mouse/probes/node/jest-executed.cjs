// What recording a test file's functions needs to know about Jest.
"use strict";
const executed = require("./executed.cjs");

const IGNORES_TYPES = /\/node_modules\/(babel-jest|@swc\/jest|esbuild-jest|next)\//;
const TYPED_NAMES = ["/a.ts", "/a.tsx", "/a.mts", "/a.cts"];

const timers = () => process.getActiveResourcesInfo?.().filter((kind) => kind === "Timeout").length ?? 0;

/** An unknown transformer may be ts-jest under another name, whatever its pattern. */
function mayCheckTypes({ transform }) {
  const isForTypes = (pattern) => /ts/.test(pattern) || TYPED_NAMES.some((name) => new RegExp(pattern).test(name));
  return transform.some(([pattern, file]) => !IGNORES_TYPES.test(file) && isForTypes(pattern));
}

/** Jest's process outlives a test file, so a timer may yet call a function, and fail the run. */
function followFunctions(path, realm, config) {
  const before = timers();
  const stop = executed.follow(path, realm, { compiler: config.id ?? config.name, checksTypes: mayCheckTypes(config) });
  return () => stop(timers() > before ? "it leaves a timer running" : null);
}

module.exports = { followFunctions };
