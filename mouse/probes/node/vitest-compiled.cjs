// What Vite has compiled, in a warm process: filled while it is idle, and dropped as files change.
"use strict";
const { isForeign } = require("./places.cjs");
const { serverOf } = require("./vitest-install.cjs");
const { graphsOf } = require("./vitest-usage.cjs");

const MAX_AHEAD = 2000; // modules; the rest are compiled when a test wants them
const SOURCE = /\.([cm]?[jt]sx?|vue|svelte)$/;
const EVENTS = { added: "create", modified: "update", deleted: "delete" };

class Compiled {
  constructor(vitest) {
    this.vitest = vitest;
    this.generation = 0;
  }

  async forget(changed) {
    this.generation += 1;
    // A new or lost file can change what any import finds, and a plug-in may read data unseen.
    const isLocal = changed.every(({ path, kind }) => kind === "modified" && SOURCE.test(path));
    for (const project of this.vitest.projects) {
      const { pluginContainer } = serverOf(project);
      for (const { path, kind } of changed) {
        await pluginContainer.watchChange?.(path, { event: EVENTS[kind] });
      }
      for (const graph of graphsOf(project)) {
        if (isLocal) for (const { path } of changed) graph.onFileChange(path);
        else graph.invalidateAll();
        if (!isLocal) graph._unresolvedUrlToModuleMap?.clear();
      }
      if (!isLocal || project.config.includeSource?.length) project.testFilesList = null;
    }
  }

  /** Until the next request. */
  async fillInBackground(specs) {
    const { generation } = this;
    let allowance = MAX_AHEAD;
    for (const project of this.vitest.projects) {
      const tests = specs.filter((spec) => spec.project === project).map(({ path }) => path);
      const files = new Set([...project.config.setupFiles, ...tests]);
      for (const file of files) {
        await new Promise(setImmediate);
        if (generation !== this.generation || allowance-- <= 0) return;
        if (isForeign(file) || !SOURCE.test(file)) continue;
        const imports = await compile(project, file).catch(() => []); // a run will say why
        for (const each of imports) if (each.file?.startsWith("/")) files.add(each.file);
      }
    }
  }
}

/** Resolves to the modules that the file imports. */
async function compile(project, file) {
  const isWeb = ["jsdom", "happy-dom"].includes(project.config.environment);
  const server = serverOf(project);
  if (project.vitenode) await project.vitenode.fetchModule(file, isWeb ? "web" : "ssr");
  else await server.environments[isWeb ? "client" : "ssr"].transformRequest(file);
  const nodes = graphsOf(project).flatMap((graph) => [...(graph.getModulesByFile(file) ?? [])]);
  return nodes.flatMap((node) => [...node.importedModules]);
}

module.exports = { Compiled };
