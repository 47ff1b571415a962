// ts-jest checks types as it compiles, so a file's compiled code stands for a check of others too.
// Its cache looks only two imports deep, and its language service never reads a file twice.
"use strict";
const { createHash } = require("node:crypto");
const { existsSync, mkdirSync, readFileSync } = require("node:fs");
const path = require("node:path");
const { scratch } = require("./channel.cjs");
const testRun = require("./jest-run.cjs");

const compilers = new Set();
const sources = new Map(); // the digest and imports of each file
// A warm process keeps what it compiles to itself, so that no mistake of its own reaches a verdict.
const OWN_CACHE = path.join(scratch, "compiled");

const digestOf = (text) => createHash("sha1").update(text).digest("hex");
const textOf = (file) => (existsSync(file) ? readFileSync(file, "utf8") : "");

function sourceOf(file, compiler) {
  if (!sources.has(file)) {
    const text = textOf(file);
    const imports = compiler._getImportedModulePaths(text, file);
    sources.set(file, { digest: digestOf(text), imports });
  }
  return sources.get(file);
}

/** Of all that the file's types can come from. */
function typesDigest(file, compiler) {
  const ambient = compiler.configSet.parsedTsConfig.fileNames.filter((f) => f.endsWith(".d.ts"));
  const reached = new Set([file, ...ambient]);
  for (const each of reached) for (const next of sourceOf(each, compiler).imports) reached.add(next);
  return digestOf(Array.from(reached, (each) => sources.get(each).digest).join());
}

function keyByTypes(transformer) {
  const keyed = (file, cached) => {
    const compiler = transformer._getTransformer(file)?.transformer._compiler?._compilerInstance;
    const checksTypes = compiler?._languageService && compiler._getImportedModulePaths;
    if (checksTypes) compilers.add(compiler);
    const shared = checksTypes ? `${cached}_${typesDigest(file, compiler).slice(0, 16)}` : cached;
    if (!testRun.isWarm || (testRun.readsSharedCache && existsSync(shared))) return shared;
    mkdirSync(OWN_CACHE, { recursive: true });
    return path.join(OWN_CACHE, path.basename(shared));
  };
  const { _getFileCachePath: now, _getFileCachePathAsync: later } = transformer;
  transformer._getFileCachePath = (file, ...rest) =>
    keyed(file, now.call(transformer, file, ...rest));
  transformer._getFileCachePathAsync = async (file, ...rest) =>
    keyed(file, await later.call(transformer, file, ...rest));
}

const exportsOf = (text) => String(text?.match(/\b(export|declare)\b[^=({\n]*(\{[^}]*\}\s*from)?/g));

/** Returns whether the files that import these still compile to the same code, if they compile. */
function refresh(files) {
  let keepsImporters = true;
  for (const file of files) sources.delete(file);
  for (const compiler of compilers) {
    for (const file of files.filter((each) => /\.([cm]?[jt]sx?|json)$/.test(each))) {
      const [before, text] = [compiler._fileContentCache.get(file), textOf(file)];
      keepsImporters &&= exportsOf(before) === exportsOf(text) && !/\bconst\s+enum\b/.test(text);
      if (compiler._fileVersionCache.has(file)) compiler._updateMemoryCache(text, file);
      compiler._fileContentCache.set(file, text);
      compiler._runtimeCacheFS.set(file, text);
    }
  }
  return keepsImporters;
}

const areChecked = () => compilers.size > 0;

module.exports = { areChecked, keyByTypes, refresh };
