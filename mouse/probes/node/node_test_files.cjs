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

const globsFor = (given, hasTypeScript) =>
  given.length ? given : [`${NAMES}.{js,mjs,cjs${hasTypeScript ? ",ts,mts,cts" : ""}}`];

function findTestFiles(given, hasTypeScript) {
  const files = fs.globSync
    ? fs.globSync(globsFor(given, hasTypeScript), { exclude: (name) => name === "node_modules" })
    : (given.length ? given : ["."]).filter(fs.existsSync).flatMap((path) => [...search(resolve(path), true, false)]);
  return [...new Set(files.map((file) => resolve(file)))].sort();
}

/** The same, as globs from the root. */
function patternsFor(given, hasTypeScript) {
  if (fs.globSync) return globsFor(given, hasTypeScript).map((glob) => globFromRoot(".", glob));
  const inFolder = (path) => (basename(resolve(path)) === "test" ? "**/*" : NAMES) + ".{js,mjs,cjs}";
  const isFolder = (path) => fs.statSync(path, { throwIfNoEntry: false })?.isDirectory();
  return (given.length ? given : ["."]).map((path) => globFromRoot(path, isFolder(path) ? inFolder(path) : ""));
}

module.exports = { findTestFiles, patternsFor };
