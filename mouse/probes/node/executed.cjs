// Records which code of each module a test file executes. runners/executed_log.py reads it.
"use strict";
const { createHash, randomUUID } = require("node:crypto");
const { existsSync, readFileSync, renameSync, writeFileSync } = require("node:fs");
const { join } = require("node:path");
const { readJob } = require("./channel.cjs");
const { fromRoot, inProject } = require("./places.cjs");
const { watchReflection } = require("./reflection.cjs");
const { unusedIn, unwrap } = require("./unused-code.cjs");

const { stringify } = JSON;

/** A session with the thread's own inspector answers at once. */
class Inspector {
  constructor() {
    this.session = new (require("node:inspector").Session)();
    this.session.connect();
  }

  ask(method, parameters = {}) {
    let answer;
    this.session.post(method, parameters, (error, result) => (answer = error ?? result));
    if (answer instanceof Error) throw answer;
    return answer;
  }

  /** Those that compiled, by their ids. */
  scripts() {
    const scripts = new Map();
    this.session.on("Debugger.scriptParsed", ({ params }) => scripts.set(params.scriptId, params));
    this.ask("Debugger.enable");
    return scripts;
  }

  compiled(scriptId) {
    return unwrap(this.ask("Debugger.getScriptSource", { scriptId }).scriptSource);
  }
}

/** A script's name from the root, with any query. Null if it is not the project's. */
const nameOf = (url) => (/^(\/|file:\/\/\/)/.test(url) ? inProject(url.replace("?", "%3F")) : null);
const moduleOf = (name) => name.replace(/(\?|%3F).*$/s, "");

function save(folder, name, text) {
  const draft = join(folder, randomUUID());
  writeFileSync(draft, text);
  renameSync(draft, join(folder, name));
}

function saveCode(folder, { code }) {
  const name = `${createHash("sha1").update(code).digest("hex")}.js`;
  if (!existsSync(join(folder, name))) save(folder, name, code);
  return name;
}

/** How these modules were compiled. A settled run counts nothing: that turns V8's optimiser off. */
function checking(inspector, { recordTo }, modules) {
  return () =>
    [...inspector.scripts()]
      .filter(([, { url }]) => modules.includes(nameOf(url)))
      .map(([id, { url }]) => ({ module: nameOf(url), code: saveCode(recordTo, inspector.compiled(id)) }));
}

function counting(inspector, { recordTo, root }, realm) {
  inspector.ask("Profiler.enable");
  // Without `callCount`, V8 names a function to only the first test file of a process that runs it.
  inspector.ask("Profiler.startPreciseCoverage", { callCount: true, detailed: false });
  const stopWatching = watchReflection([globalThis, realm]);
  return () => {
    const { printed, inStacks } = stopWatching();
    const { result } = inspector.ask("Profiler.takePreciseCoverage");
    const scripts = inspector.scripts();
    inspector.ask("Profiler.stopPreciseCoverage");
    const located = new Set([...inStacks].map(nameOf));
    return result.flatMap(({ scriptId, url, functions }) => {
      const name = nameOf(url);
      if (!name) return [];
      const [module, script] = [moduleOf(name), scripts.get(scriptId)];
      if (name !== module || !script || located.has(name) || !existsSync(join(root, name))) return { module };
      const compiled = inspector.compiled(scriptId);
      if (script.startLine || (script.startColumn && !compiled.offset)) return { module }; // a new wrapper
      const unused = unusedIn(compiled, readFileSync(join(root, name), "utf8"), functions, printed);
      return { module, unused, code: saveCode(recordTo, compiled) };
    });
  };
}

function report({ recordTo }, path, fields) {
  save(recordTo, `${randomUUID()}.json`, stringify({ file: fromRoot(path), ...fields }));
}

/**
 * Before any of the project's code runs for a test file. Returns what to call after its last test.
 * `compiler` differs wherever the same source may be compiled otherwise.
 */
function follow(path, realm, { compiler, checksTypes = false }) {
  const job = readJob();
  const modules = job.inspected?.[fromRoot(path)];
  if (!process.features.inspector || !(job.isRecording || modules)) return () => {};
  const inspector = new Inspector();
  const loads = modules ? checking(inspector, job, modules) : counting(inspector, job, realm);
  return (doubt = null) => {
    try {
      report(job, path, { compiler, checks_types: checksTypes, doubt, loads: loads() });
    } catch (error) {
      report(job, path, { doubt: `its functions could not be followed: ${error.message}` });
    } finally {
      inspector.session.disconnect();
    }
  };
}

/** A compiler has built these files into others, so any part of them may matter. */
function noteInlined(path, files) {
  const job = readJob();
  const loads = files.map(inProject).filter(Boolean).map((module) => ({ module }));
  if (job.isRecording) report(job, path, { loads });
}

module.exports = { follow, noteInlined };
