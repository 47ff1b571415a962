// The files that `node --test` would run. Node keeps its own search private.
"use strict";
const fs = require("node:fs");
const { basename, join, resolve } = require("node:path");
const { globFromRoot } = require("./places.cjs");

const NAMES = "**/{test,test/**/*,test-*,*[._-]test}";

/** Before Node 22 an argument is a file, or a folder to search. */
function* search(path, isGiven, isUnderTest) {
  const name = basename(path);
  if (!fs.statSync(path).isDirectory()) {
    const pattern = isUnderTest ? /\.[cm]?js$/ : /^(test(-.+)?|.+[._-]test)\.[cm]?js$/;
    if (isGiven || pattern.test(name)) yield path;
  } else if (isGiven || name !== "node_modules") {
    for (const entry of fs.readdirSync(path)) {
      yield* search(join(path, entry), false, isUnderTest || name === "test");
    }
  }
}

function bySearch(given) {
  const paths = given.length ? given : ["."];
  const files = paths.flatMap((path) => [...search(resolve(path), true, false)]);
  const inFolder = (path) => (basename(resolve(path)) === "test" ? "**/*" : NAMES) + ".{js,mjs,cjs}";
  const glob = (path) => globFromRoot(path, fs.statSync(path).isDirectory() ? inFolder(path) : "");
  return { files, patterns: paths.map(glob) };
}

function byGlob(given, hasTypeScript) {
  const globs = given.length ? given : [`${NAMES}.{js,mjs,cjs${hasTypeScript ? ",ts,mts,cts" : ""}}`];
  const files = fs.globSync(globs, { exclude: (name) => name === "node_modules" });
  return { files: files.map((file) => resolve(file)), patterns: globs.map((glob) => globFromRoot(".", glob)) };
}

function findTestFiles(given, hasTypeScript) {
  const { files, patterns } = fs.globSync ? byGlob(given, hasTypeScript) : bySearch(given);
  return { files: [...new Set(files)].sort(), patterns };
}

module.exports = { findTestFiles };
