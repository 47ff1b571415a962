// What the test files in one of Vitest's workers load and read.
// Without isolation a file finds what earlier ones loaded and read, so all of that is its own too.
"use strict";
const { appendFileSync } = require("node:fs");
const { join } = require("node:path");
const { scratch, send } = require("./channel.cjs");
const observer = require("./observer.cjs");
const { fromRoot, isForeign } = require("./places.cjs");

const { stringify } = JSON;
const LOADS_FILE = join(scratch, "loads");
// These read sources to map stack traces.
const VITE = /\/node_modules\/(vite-node\/|vite\/dist\/node\/module-runner)/;
const byCache = new WeakMap();

/** From one of Vite's ids, which may have a query, and a prefix if it is mocked. */
const fileOf = (id) => id.replace(/^mock:|^\/@fs(?=\/)/, "").replace(/(\?|%3F).*$/s, "");

class Loads {
  static of({ evaluatedModules, moduleCache }) {
    const cache = evaluatedModules?.idToModuleMap ?? moduleCache;
    if (!byCache.has(cache)) byCache.set(cache, new Loads(cache));
    return byCache.get(cache);
  }

  constructor(cache) {
    observer.install(VITE);
    this.cache = cache;
    this.files = new Set();
    this.used = { reads: new Set(), listed: new Set(), spawns: false };
    const forget = cache.delete.bind(cache); // as `vi.resetModules` does
    cache.delete = (id) => (this.note(id, cache.get(id)), forget(id));
  }

  note(id, module) {
    const file = fileOf(id);
    if (!file.startsWith("/") || file.startsWith("/@")) return; // built in, or virtual
    this.files.add(file);
    const isLeftToNode = module?.meta ? "externalize" in module.meta : module?.code === undefined;
    if (isLeftToNode && !isForeign(file)) this.hasNativeModules = true;
  }

  begin(path) {
    this.path = path;
    const { used } = this;
    const { reads, listed, spawns } = used;
    send("used", { owner: fromRoot(path), reads: [...reads], listed: [...listed], spawns });
    observer.attribute(path, (use) => {
      for (const field of ["reads", "listed"]) use[field]?.forEach((name) => used[field].add(name));
      used.spawns ||= Boolean(use.spawns);
    });
  }

  loaded() {
    for (const [id, module] of this.cache) this.note(id, module);
    const native = this.hasNativeModules ? observer.parsedScripts().map(fileOf) : [];
    return [...this.files, ...native, ...Object.keys(require.cache)];
  }

  /** What comes before a worker's first test file is its set-up. */
  noteSetUp() {
    if (!this.hasSetUp) observer.loaded(observer.SESSION, this.loaded());
    this.hasSetUp = true;
  }

  end() {
    observer.attribute(null);
    observer.loaded(this.path, [this.path, ...this.loaded()]);
    appendFileSync(LOADS_FILE, `${stringify([this.path, [...this.files]])}\n`);
  }
}

module.exports = { LOADS_FILE, Loads };
