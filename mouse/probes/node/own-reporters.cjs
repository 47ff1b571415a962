// Runs a project's reporters, which can fail its command, with their files kept out of the project.
"use strict";
const { AsyncLocalStorage } = require("node:async_hooks");
const fs = require("node:fs");
const Module = require("node:module");
const path = require("node:path");
const { scratch } = require("./channel.cjs");
const { omit } = require("./own-command.cjs");
const { absolute, root } = require("./places.cjs");

const UPLOADERS =
  /argos|buildkite|chromatic|codecov|coveralls|currents|datadog|dd-trace|discord|flakiness|launchable|qase|reportportal|slack|teams|tesults|testomat|testrail|trunk|xray|zephyr/i;
const WRITES = "writeFile appendFile createWriteStream mkdir mkdtemp";
const CHANGES = "chmod rm rmdir truncate unlink utimes";
const WRITES_SECOND = "copyFile cp link symlink";
const READS = "access createReadStream exists lstat readdir readFile stat";

const { cpSync, existsSync, mkdirSync, statSync } = fs;
const isReporting = new AsyncLocalStorage();

/** Its stand-in, or null for a descriptor or a file outside the project. */
function copyOf(name) {
  if (typeof name !== "string" && !name?.href) return null;
  const [file, folder] = [absolute(name), path.join(scratch, "reports")];
  const isInProject = file.startsWith(`${root}/`) && !file.startsWith(scratch);
  return isInProject ? path.join(folder, path.relative(root, file)) : null;
}

function toWrite(name) {
  const copy = copyOf(name);
  if (copy) mkdirSync(path.dirname(copy), { recursive: true });
  return copy ?? name;
}

/** A report that was left by hand is there to be removed or replaced. */
function toChange(name) {
  const copy = toWrite(name);
  if (copy === name || existsSync(copy) || !existsSync(name)) return copy;
  if (statSync(name).isDirectory()) mkdirSync(copy);
  else cpSync(name, copy);
  return copy;
}

function toRead(name) {
  const copy = copyOf(name);
  return copy && existsSync(copy) && !(existsSync(name) && statSync(name).isDirectory()) ? copy : name;
}

const opensToWrite = (flags) =>
  typeof flags === "string" ? /[wa+]/.test(flags) : flags & (fs.constants.O_WRONLY | fs.constants.O_RDWR);

function divert(api, names, change) {
  const apply = (real, self, args) =>
    Reflect.apply(real, self, isReporting.getStore() ? isReporting.run(false, change, ...args) : args);
  for (const name of names.split(" ").flatMap((each) => [each, `${each}Sync`])) {
    if (typeof api[name] === "function") api[name] = new Proxy(api[name], { apply });
  }
}

/** Before the observer's own, which looks at its callers. */
function install() {
  for (const api of [fs, fs.promises]) {
    divert(api, WRITES, (name, ...rest) => [toWrite(name), ...rest]);
    divert(api, CHANGES, (name, ...rest) => [toChange(name), ...rest]);
    divert(api, READS, (name, ...rest) => [toRead(name), ...rest]);
    divert(api, WRITES_SECOND, (from, to, ...rest) => [toRead(from), toWrite(to), ...rest]);
    divert(api, "rename", (from, to, ...rest) => [toChange(from), toWrite(to), ...rest]);
    divert(api, "open", (name, ...rest) => [(opensToWrite(rest[0]) ? toChange : toRead)(name), ...rest]);
  }
  Module.syncBuiltinESMExports();
}

/** Whatever `action` writes in the project, now or later, goes to the state folder. */
const diverted = (action) => isReporting.run(true, action);

function contained(reporter) {
  return new Proxy(reporter, {
    get(target, name) {
      const value = target[name];
      const isHook = typeof value === "function" && name !== "constructor";
      return isHook ? (...args) => diverted(() => value.apply(target, args)) : value;
    },
  });
}

/** By its path, package or class. If it is, this tells Mouse that it is left out. */
function isUploader(name) {
  const short = path.isAbsolute(name) ? path.relative(root, name).split("node_modules/").at(-1) : name;
  if (UPLOADERS.test(short)) omit(`the reporter ${short}`, "it uploads results");
  return UPLOADERS.test(short);
}

module.exports = { contained, diverted, install, isUploader };
