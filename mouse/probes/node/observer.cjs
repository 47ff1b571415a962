// Notes the files that tests read, list and write, and the processes that they start.
"use strict";
const childProcess = require("node:child_process");
const fs = require("node:fs");
const Module = require("node:module");
const { dirname, resolve } = require("node:path");
const workerThreads = require("node:worker_threads");
const { send } = require("./channel.cjs");
const { absolute, fromRoot, inProject, isForeign } = require("./places.cjs");

const SESSION = "";
const READS = "readFile createReadStream stat lstat access exists openAsBlob copyFile cp readlink";
const LISTS = "readdir opendir cp";
const WRITES = "writeFile appendFile createWriteStream truncate unlink rm rename";
const WRITES_SECOND = "copyFile cp rename symlink link";
const SPAWNS = "spawn exec execFile fork";
const PROGRAM_WORDS = 4;
const MODULE_ENDINGS = ["", ".js", ".json", ".ts", "/index.js"];
const WRITING = fs.constants.O_WRONLY | fs.constants.O_RDWR;

let owner = null;
let runnersOwn = null;
let notesOnlyWrites = false; // a likely run has no use for the rest
let onUse = () => {};
const said = new Set();

function tell(kind, fields) {
  const fact = `${owner}\0${kind}\0${Object.entries(fields)}`;
  if (said.has(fact)) return;
  said.add(fact);
  onUse(fields);
  send(kind, fields);
}

const callSites = (_, sites) => sites;

/** The file of the nearest caller that is not plumbing. */
function caller() {
  const { prepareStackTrace, stackTraceLimit } = Error;
  Object.assign(Error, { prepareStackTrace: callSites, stackTraceLimit: 12 });
  const sites = new Error().stack;
  Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  const files = Array.isArray(sites) ? sites.map((site) => site.getFileName() ?? "") : [];
  const isPlumbing = /^$|^node:(internal\/)?(fs|util|child_process)|\/graceful-fs\//;
  return files.find((file) => file !== __filename && !isPlumbing.test(file)) ?? "";
}

function isByTests() {
  const file = caller();
  return !/^node:internal\/(modules|source_map)/.test(file) && !runnersOwn?.test(file);
}

function touched(field, name) {
  if (notesOnlyWrites && field !== "wrote") return;
  const file = typeof name === "string" || name?.href || Buffer.isBuffer(name) ? inProject(name) : null;
  // What maps a stack trace looks for Node's own modules on disk.
  if (!file || /(^|\/)node:/.test(file) || !isByTests()) return;
  if (field === "wrote") send("wrote", { path: file });
  else tell("used", { owner, [field]: [file] });
}

/** A program of the project's is an input, and so is a script that an interpreter is given. */
function spawned(program, args) {
  if (!isByTests()) return;
  tell("used", { owner, spawns: true });
  const words = typeof program === "string" ? [...program.split(/\s+/), ...(Array.isArray(args) ? args : [])] : [];
  for (const word of words.slice(0, PROGRAM_WORDS)) {
    if (/^[\w./][\w./@-]*(\/[\w.-]+|\.\w+)$/.test(word)) touched("reads", word);
  }
}

/** A `require` that fails has looked for files, any of which would change its outcome. */
function noteMissingModules() {
  Module._resolveFilename = new Proxy(Module._resolveFilename, {
    apply(real, self, args) {
      try {
        return Reflect.apply(real, self, args);
      } catch (error) {
        const [request, parent] = args;
        if (owner !== null && !notesOnlyWrites && /^[./]/.test(request) && parent?.filename) {
          const path = resolve(dirname(parent.filename), request);
          const reads = MODULE_ENDINGS.map((ending) => inProject(path + ending)).filter(Boolean);
          if (reads.length) tell("used", { owner, reads });
        }
        throw error;
      }
    },
  });
}

/** A proxy keeps the function's name, length and properties. */
function wrap(target, names, note) {
  const noted = (args) => {
    try {
      if (owner !== null) note(...args);
    } catch {
      // Bad arguments are for the real function to refuse.
    }
    return args;
  };
  const handler = {
    apply: (real, self, args) => Reflect.apply(real, self, noted(args)),
    construct: (real, args, kind) => Reflect.construct(real, noted(args), kind),
  };
  for (const name of names.split(" ").flatMap((each) => [each, `${each}Sync`])) {
    if (typeof target[name] === "function") target[name] = new Proxy(target[name], handler);
  }
}

/** Once, in the process that runs tests. Calls from files that match `runner` are not the tests'. */
function install(runner, { writesOnly = false } = {}) {
  if (runnersOwn) return;
  runnersOwn = runner;
  notesOnlyWrites = writesOnly;
  for (const api of [fs, fs.promises]) {
    wrap(api, READS, (name) => touched("reads", name));
    wrap(api, LISTS, (name) => touched("listed", name));
    wrap(api, "glob", () => touched("listed", "."));
    wrap(api, WRITES, (name) => touched("wrote", name));
    wrap(api, WRITES_SECOND, (_, name) => touched("wrote", name));
    wrap(api, "open", (name, flags) => {
      const writes = typeof flags === "string" ? /[wa+]/.test(flags) : flags & WRITING;
      touched(writes ? "wrote" : "reads", name);
    });
  }
  wrap(process, "loadEnvFile", (name = ".env") => touched("reads", name));
  noteMissingModules();
  wrap(childProcess, SPAWNS, spawned);
  // A promisified `exec` goes round the functions above.
  wrap(childProcess.ChildProcess.prototype, "spawn", spawned);
  wrap(workerThreads, "Worker", spawned);
  Module.syncBuiltinESMExports();
}

/** What is used from now on is this test file's; SESSION for all of them; null for nobody's. */
function attribute(path, listener = () => {}) {
  onUse = listener;
  owner = path ? fromRoot(path) : path;
  said.clear();
}

/** These modules were loaded for this test file, or for SESSION. */
function loaded(path, modules) {
  const files = [...new Set(modules)].filter((name) => /^(\/|file:)/.test(name)).map(absolute);
  const outside = files.filter((file) => !inProject(file) && !isForeign(file) && fs.existsSync(file));
  send("used", { owner: path && fromRoot(path), modules: files.map(inProject).filter(Boolean), outside });
}

/** All that Node has loaded in this thread so far. Only a debugger can list ES modules. */
function parsedScripts() {
  if (!process.features.inspector) return [];
  const session = new (require("node:inspector").Session)();
  const urls = [];
  session.connect();
  for (const event of ["Debugger.scriptParsed", "Debugger.scriptFailedToParse"]) {
    session.on(event, ({ params }) => urls.push(params.url));
  }
  session.post("Debugger.enable");
  session.disconnect();
  return urls;
}

module.exports = { SESSION, attribute, callSites, install, loaded, parsedScripts };
