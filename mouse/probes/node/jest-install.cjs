// The project's own Jest, and its command line.
"use strict";
const { existsSync } = require("node:fs");
const { createRequire } = require("node:module");
const path = require("node:path");

const [, , program, cache, ...words] = process.argv;

// Package by package, because pnpm shows each one only its own dependencies.
const cliManifest = createRequire(program).resolve("jest-cli/package.json");
const fromCore = createRequire(createRequire(cliManifest).resolve("@jest/core"));

/** Before Jest 30 its parser is not exported, and has moved once. */
function parser() {
  const build = path.join(path.dirname(cliManifest), "build");
  const places = ["run.js", "cli/index.js", "index.js"].map((name) => path.join(build, name));
  return require(places.find(existsSync)).buildArgv;
}

async function commandLine() {
  // As Jest's own entry point leaves them, for configs that look.
  process.argv = [process.execPath, program, ...words];
  process.env.NODE_ENV ??= "test";
  // Other settings are derived from these, so they cannot wait for jest-config.cjs.
  const argv = { ...(await parser()(words)), watch: false, watchAll: undefined };
  return { argv, projects: argv.projects ?? [process.cwd()] };
}

module.exports = { cache, commandLine, fromCore, words };
