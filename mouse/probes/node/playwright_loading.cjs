// Playwright says that files failed to load, but not which: an error may lie in a module of theirs.
"use strict";
const { pathToFileURL } = require("node:url");

/** No event tells of a file being loaded, but its suite is given this field just before. */
function watchLoading(note) {
  Object.defineProperty(Object.prototype, "_requireFile", {
    configurable: true,
    set(initial) {
      let path;
      const set = (value) => {
        path = value;
        if (this.type === "file" && value) note(value);
      };
      Object.defineProperty(this, "_requireFile", { get: () => path, set, enumerable: true });
      set(initial);
    },
  });
  return () => delete Object.prototype._requireFile;
}

/** What loading a file threw, if anything. Node remembers a success, so that runs nothing twice. */
async function thrownBy(path) {
  if (require.cache[path]) return [];
  return import(pathToFileURL(path)).then(
    () => [],
    (error) => [error],
  );
}

/** The errors of each of these files that has any. */
async function blame(paths, errors) {
  const blamed = new Map();
  for (const path of paths) {
    const own = errors.filter((error) => error.location?.file === path || error.stack?.includes(`${path}:`));
    const found = own.length ? own : await thrownBy(path);
    if (found.length) blamed.set(path, found);
  }
  return blamed;
}

module.exports = { blame, watchLoading };
