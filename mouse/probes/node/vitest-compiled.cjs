// What Vite has compiled, in a warm process. It is dropped as files change.
"use strict";
const { serverOf } = require("./vitest-install.cjs");
const { graphsOf } = require("./vitest-usage.cjs");

const SOURCE = /\.([cm]?[jt]sx?|vue|svelte)$/;
const EVENTS = { added: "create", modified: "update", deleted: "delete" };

class Compiled {
  constructor(vitest) {
    this.vitest = vitest;
  }

  async forget(changed) {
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
}

module.exports = { Compiled };
