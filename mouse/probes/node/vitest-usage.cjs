// What only Vitest's main process sees: the config, global set-up, and what plug-ins compile in.
"use strict";
const { existsSync, readFileSync } = require("node:fs");
const { join } = require("node:path");
const { send } = require("./channel.cjs");
const executed = require("./executed.cjs");
const observer = require("./observer.cjs");
const { fromRoot, globFromRoot, inProject, root } = require("./places.cjs");
const { serverOf } = require("./vitest-install.cjs");
const { LOADS_FILE } = require("./vitest-loads.cjs");

const { SESSION } = observer;
const TOOLS =
  /\/node_modules\/(@?(vite|vitest|vitejs|esbuild|rolldown|rollup|babel|swc)|[\w-]*vite-[\w-]+|fdir|@nodelib|tsconfck)\//;

const read = new Set();
let ignored = /\/node_modules\//;
let scripts;

function install() {
  observer.install({ test: (file) => !file || file.startsWith(__dirname) || ignored.test(file) });
}

/** Installed plug-ins read the whole project, so only what its own code or dotenv reads counts. */
function watchSettings() {
  ignored = /^(?!.*\/node_modules\/[^/]*dotenv).*\/node_modules\/|^node:/;
  observer.attribute(SESSION, (use) => use.reads?.forEach((file) => read.add(join(root, file))));
}

function watchGlobalSetUp() {
  ignored = TOOLS;
}

/** Vite 6 has a graph for each environment. */
function graphsOf(project) {
  const server = serverOf(project);
  return Object.values(server.environments ?? [server]).map((each) => each.moduleGraph);
}

/** The files that a plug-in built into this one, such as a style sheet's `@import`. */
function filesInlinedIn(file, graphs) {
  const nodes = graphs.flatMap((graph) => [...(graph.getModulesByFile(file) ?? [])]);
  return nodes.flatMap((node) => {
    const code = (node.transformResult ?? node.ssrTransformResult)?.code ?? "";
    const parts = [...node.importedModules].filter((part) => part.file && !code.includes(part.url));
    return parts.map((part) => part.file).filter((part) => part !== file);
  });
}

function noteInlinedFiles(vitest) {
  const graphs = vitest.projects.flatMap(graphsOf);
  const known = new Map();
  const lines = existsSync(LOADS_FILE) ? readFileSync(LOADS_FILE, "utf8").split("\n") : [];
  for (const [path, files] of lines.slice(0, -1).map((line) => JSON.parse(line))) {
    for (const file of files) if (!known.has(file)) known.set(file, filesInlinedIn(file, graphs));
    const inlined = files.flatMap((file) => known.get(file));
    if (!inlined.length) continue;
    observer.loaded(path, inlined);
    executed.noteInlined(path, inlined);
  }
}

/** The configs and global set-up, with what they import. */
function settingsOf(vitest) {
  const files = [vitest, ...vitest.projects].flatMap((each) => {
    const { configFile, configFileDependencies } = serverOf(each).config;
    const { globalSetup, environment } = each.config;
    const runner = each.runner?.evaluatedModules?.idToModuleMap ?? each.runner?.moduleCache;
    return [configFile, ...configFileDependencies, globalSetup, environment, ...(runner?.keys() ?? [])];
  });
  const own = vitest.coreWorkspaceProject?.runner?.moduleCache?.keys() ?? [];
  return [...files.flat(), ...own, ...Object.keys(require.cache)].filter(Boolean);
}

/** Whether they exist or not. A config may also load those of the current folder. */
function envFilesOf(vitest) {
  return [vitest, ...vitest.projects].flatMap((each) => {
    const { envDir, mode, root } = serverOf(each).config;
    const names = [".env", ".env.local", `.env.${mode}`, `.env.${mode}.local`];
    return [envDir || root, process.cwd()].flatMap((folder) => names.map((name) => join(folder, name)));
  });
}

function noteSession(vitest) {
  observer.attribute(null);
  const envFiles = envFilesOf(vitest);
  const outside = envFiles.filter((file) => !inProject(file) && existsSync(file));
  send("used", { owner: SESSION, reads: envFiles.map(inProject).filter(Boolean), outside });
  noteInlinedFiles(vitest);
  observer.loaded(SESSION, [...settingsOf(vitest), ...observer.parsedScripts()]);
}

/** What a warm process has loaded and cannot load again. */
function held(vitest) {
  scripts ??= observer.parsedScripts();
  const files = [...settingsOf(vitest), ...envFilesOf(vitest), ...scripts, ...read];
  return files.filter((name) => /^(\/|file:)/.test(name));
}

/** What it used is not known, so it may depend on anything. */
function noteUnseen(path) {
  send("used", { owner: fromRoot(path), spawns: true });
}

/** Not `exclude`, which in one project may cover another's tests, nor `includeSource`. */
function patterns(vitest) {
  return vitest.projects.flatMap(({ config: { dir, root, include, typecheck } }) => {
    const globs = [...include, ...(typecheck?.enabled ? typecheck.include : [])];
    return globs.filter((glob) => !/^!(?!\()/.test(glob)).map((glob) => globFromRoot(dir || root, glob));
  });
}

module.exports = {
  graphsOf,
  held,
  install,
  noteSession,
  noteUnseen,
  patterns,
  watchGlobalSetUp,
  watchSettings,
};
