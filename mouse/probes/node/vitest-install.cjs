// Starts the project's own Vitest, with its own arguments, so that it writes nothing there.
"use strict";
const fs = require("node:fs");
const Module = require("node:module");
const path = require("node:path");
const url = require("node:url");
const { scratch } = require("./channel.cjs");

const [folder, cache, ...ownArguments] = process.argv.slice(2);
const [major, minor] = require(path.join(folder, "package.json")).version.split(".").map(Number);
const NODE_POOLS = ["forks", "threads", "vmForks", "vmThreads"];
const BUNDLED_CONFIG = /\.timestamp-\d+-\w+(\.mjs)?$/;

// These would wait for a person.
const DROPPED = "ui open api standalone inspect inspectBrk".split(" ");

const shipped = (name) => url.pathToFileURL(path.join(folder, "dist", name)).href;

/** Vite saves each config, bundled, in the project, and imports it from there. */
function divertBundledConfigs() {
  const diverted = (name) =>
    BUNDLED_CONFIG.test(name) ? path.join(scratch, path.basename(String(name))) : name;
  const users = [
    [fs.promises, "writeFile"],
    [fs.promises, "unlink"],
    [fs, "unlink"],
    [url, "pathToFileURL"],
  ];
  for (const [owner, method] of users) {
    const real = owner[method];
    owner[method] = (name, ...rest) => real(diverted(name), ...rest);
  }
  const { mkdir } = fs.promises;
  fs.promises.mkdir = async (name, ...rest) =>
    String(name).endsWith("/.vite-temp") ? undefined : mkdir(name, ...rest);
  Module.syncBuiltinESMExports();
  // For the packages that a config imports by a computed name.
  const packages = Module.createRequire(path.resolve("x")).resolve.paths("x").find(fs.existsSync);
  const link = path.join(scratch, "node_modules");
  if (packages && !fs.existsSync(link)) fs.symlinkSync(packages, link);
}

function optionsFrom(given, job) {
  const { exclude, ...options } = given;
  for (const name of DROPPED) delete options[name];
  if (exclude) options.cliExclude = [exclude].flat();
  if (typeof options.typecheck?.only === "boolean") options.typecheck.enabled ??= true;
  return Object.assign(options, {
    run: true,
    watch: false,
    ui: false,
    api: false,
    cache: false,
    bail: 0,
    includeTaskLocation: true,
    experimental: { ...options.experimental, fsModuleCache: false },
    ...(job.serial && { fileParallelism: false }),
  });
}

/** The source of a module whose default export is the project's test runner, followed by Mouse. */
function runnerSource(own) {
  const quoted = JSON.stringify;
  const [name, from] = own
    ? ["default", own]
    : major > 4 || (major === 4 && minor > 0)
      ? ["TestRunner", shipped("index.js")]
      : ["VitestTestRunner", shipped("runners.js")];
  // In a VM pool, the imported one would load the probe again for every file.
  return `import Module from "node:module";
import { ${name} as Runner } from ${quoted(from)};
const { createRequire } = process.getBuiltinModule?.("node:module") ?? Module;
export default createRequire(${quoted(__filename)})("./vitest-worker.cjs").followed(Runner, globalThis);
`;
}

function instrument(project, place) {
  const { config } = project;
  const attachmentsDir = path.join(scratch, "attachments");
  Object.assign(config, { attachmentsDir, bail: 0, includeTaskLocation: true });
  if (config.browser) config.browser.screenshotFailures = false;
  if (!isFollowed(project)) return;
  // Vite must compile a project's own runner, and leaves an .mjs file to Node.
  const file = path.join(scratch, `runner-${place}.${config.runner ? "js" : "mjs"}`);
  fs.writeFileSync(file, runnerSource(config.runner));
  config.runner = file;
  serverOf(project).config.server.fs.allow.push(scratch);
}

/** Whether its tests run in Node, where they can speak for themselves. */
const isFollowed = ({ config }, pool = config.pool) =>
  NODE_POOLS.includes(pool) && NODE_POOLS.includes(config.pool) && !config.browser?.enabled;

const serverOf = (project) => project.vite ?? project.server;

/** Resolves to Vitest, and to the filters that the project's arguments put on files. */
async function start(job) {
  process.argv = [process.execPath, path.join(folder, "vitest.mjs"), ...ownArguments];
  Object.assign(process.env, { TEST: "true", VITEST: "true" });
  process.env.NODE_ENV ??= "test";
  divertBundledConfigs();
  const { createVitest, parseCLI } = await import(shipped("node.js"));
  const { filter, options } = parseCLI(["vitest", ...ownArguments]);
  const vitest = await createVitest("test", optionsFrom(options, job), { cacheDir: cache });
  vitest.projects.forEach(instrument);
  return { vitest, filters: [...filter] };
}

module.exports = { cache, folder, isFollowed, major, ownArguments, serverOf, start };
