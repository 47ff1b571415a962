// From the names that Node gives files to the project's own.
"use strict";
const { join, relative, resolve } = require("node:path");
const { fileURLToPath } = require("node:url");
const { readJob, scratch } = require("./channel.cjs");

const { root } = readJob();

function absolute(name) {
  const text = String(name);
  return text.startsWith("file://") ? fileURLToPath(text) : resolve(text);
}

/** Relative to the project's root, which it may lie outside. */
const fromRoot = (name) => relative(root, absolute(name)) || ".";

const isForeign = (file) =>
  /\/node_modules(\/|$)/.test(file) || file.startsWith(scratch) || file.startsWith(__dirname);

/** The same, but null for what is outside the project or in an installed package. */
function inProject(name) {
  const file = fromRoot(name);
  return /^\.\.(\/|$)/.test(file) || isForeign(`/${file}`) || absolute(name).startsWith(__dirname)
    ? null
    : file;
}

/** A glob that starts at `folder`, as one that starts at the root. */
function globFromRoot(folder, glob) {
  const [, negation, pattern] = /^(!(?!\())?(?:\.\/)?(.*)$/s.exec(glob);
  const start = fromRoot(folder).replace(/[^\w/. -]/gu, "\\$&");
  const whole = pattern.startsWith("/") ? fromRoot(pattern) : join(start, pattern);
  return (negation ?? "") + whole;
}

module.exports = { absolute, fromRoot, globFromRoot, inProject, isForeign, root };
