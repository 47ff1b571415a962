// Starts the project's own Vitest, with its own arguments, so that it writes nothing there.
"use strict";
const fs = require("node:fs");
const Module = require("node:module");
const path = require("node:path");
const url = require("node:url");
const { scratch } = require("./channel.cjs");
const coverage = require("./vitest-coverage.cjs");

const [folder, cache, ...ownArguments] = process.argv.slice(2);
const [major, minor] = require(path.join(folder, "package.json")).version.split(".").map(Number);
const NODE_POOLS = ["forks", "threads", "vmForks", "vmThreads"];
const BUNDLED_CONFIG = /\.timestamp-\d+-\w+(\.mjs)?$/;

// Which files run is Mouse's business, and so is what becomes of the results.
const DROPPED = `changed related shard update reporter outputFile ui open api standalone inspect
  inspectBrk mergeReports clearCache listTags`.split(/\s+/);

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
  if (packages) fs.symlinkSync(packages, path.join(scratch, "node_modules"));
}

function optionsFrom(given, measures) {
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
    coverage: measures ? coverage.options(options.coverage) : { enabled: false },
    experimental: { ...options.experimental, fsModuleCache: false },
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
async function start() {
  Object.assign(process.env, { TEST: "true", VITEST: "true" });
  process.env.NODE_ENV ??= "test";
  divertBundledConfigs();
  const { createVitest, parseCLI } = await import(shipped("node.js"));
  const { filter, options } = parseCLI(["vitest", ...ownArguments]);
  const create = (measures) => createVitest("test", optionsFrom(options, measures), { cacheDir: cache });
  let vitest = await create(true);
  if (coverage.lacksProvider(vitest, folder)) {
    await vitest.close();
    vitest = await create(false);
  }
  coverage.redirect(vitest);
  vitest.reporters = []; // the config's may write files
  Object.assign(vitest.config, { shard: undefined, changed: false, related: undefined });
  vitest.projects.forEach(instrument);
  return { vitest, filters: [...filter] };
}

module.exports = { isFollowed, major, serverOf, start };
