// In `node --test` itself: narrows its files to the job's, and reports what ends a file's process.
"use strict";
const { ChildProcess } = require("node:child_process");
const { appendFileSync, existsSync, readFileSync } = require("node:fs");
const { join, resolve } = require("node:path");
const { pathToFileURL } = require("node:url");
const { scratch, send } = require("./channel.cjs");
const { MAX_TEXT } = require("./errors.cjs");
const { findTestFiles, patternsFor } = require("./node_test_files.cjs");
const { SESSION, loaded } = require("./observer.cjs");
const { Run, TestFile } = require("./report.cjs");

// Shared with the processes that take over after a crash.
const finishedList = join(scratch, "../finished");
const finished = new Set(existsSync(finishedList) ? readFileSync(finishedList, "utf8").split("\0") : []);
const run = new Run();
const unreported = new Set();
let crash = null;
let started = 0;

const isDue = (path) => !finished.has(path) && run.takes(path);

function report(file, path, summaryFile, { code, signal, output, wasKilled }) {
  const summary = existsSync(summaryFile) && JSON.parse(readFileSync(summaryFile, "utf8"));
  if (!summary || summary.isInTest) {
    // Left open, for Mouse to name the culprit and start again.
    send("used", { owner: file.file, spawns: true });
    crash ??= { code, signal };
    if (wasKilled) process.stdout.write("The file timed out.\n");
    return;
  }
  if (summary.isCutShort || summary.hasFailedItself || (code !== 0 && !summary.hasFailures)) {
    const error = summary.error ?? { message: `the file ended its process with code ${code ?? signal}` };
    // A syntax error's place is only in what Node prints.
    const heading = output.split("\n").find((text) => /^(file:)?\/.*:\d+$/.test(text)) ?? "";
    const isHere = [path, pathToFileURL(path)].some((name) => heading.startsWith(`${name}:`));
    const line = isHere ? Number(heading.split(":").at(-1)) : null;
    file.failed([error], { output, line, phase: summary.hasRunTests ? "teardown" : "collect" });
  } else if (summary.isEmpty && !run.job.filter) {
    const name = file.file; // Node counts a script that ends well as a test
    file.finished({ test_id: name, key: name, name, wanted: true }, "passed");
  }
  file.close();
  appendFileSync(finishedList, `${path}\0`);
}

function followChild(child, path, summaryFile) {
  const file = new TestFile(path);
  let output = "";
  const conclude = () => {
    const ending = { code: child.exitCode, signal: child.signalCode, output, wasKilled: child.killed };
    if (unreported.delete(conclude)) report(file, path, summaryFile, ending);
  };
  unreported.add(conclude);
  child.stderr?.on("data", (text) => (output = (output + text).slice(-MAX_TEXT)));
  child.once("close", conclude);
}

/** Node has taken its own copy of `spawn`, but that calls this method. */
function followChildren() {
  const { spawn } = ChildProcess.prototype;
  ChildProcess.prototype.spawn = function (options) {
    const isTestFile = options.envPairs?.includes("NODE_TEST_CONTEXT=child-v8") && options.file === process.execPath;
    if (!isTestFile) return spawn.call(this, options);
    const path = resolve(options.args.at(-1));
    if (run.isStopping || !isDue(path)) return spawn.call(this, { ...options, file: "/bin/sh", args: ["sh", "-c", ":"] });
    const summaryFile = join(scratch, `summary-${(started += 1)}.json`);
    new TestFile(path).open();
    const result = spawn.call(this, { ...options, envPairs: [...options.envPairs, `MOUSE_SUMMARY=${summaryFile}`] });
    followChild(this, path, summaryFile);
    return result;
  };
}

/** Node reads its paths after this. It is quicker than a process for each file that is left out. */
function narrow(paths, hasTypeScript) {
  const files = findTestFiles(paths, hasTypeScript).filter(isDue);
  if (!files.length) process.exit(0);
  const looksLikeAGlob = parseInt(process.versions.node) > 20 && files.some((file) => /[*?[{(\\]/.test(file));
  if (!looksLikeAGlob) process.argv.splice(1, Infinity, ...files); // from Node 21, a path is read as a glob
}

function follow({ paths, globalSetup, isIsolated, isSharded, typeScript }) {
  const hasTypeScript = typeScript ?? process.features.typescript;
  const patterns = patternsFor(paths, hasTypeScript);
  if (globalSetup) loaded(SESSION, [resolve(globalSetup)]);
  if (!isIsolated) require("./node_test_child.cjs").followAllFiles(run);
  else followChildren();
  process.once("exit", (code) => {
    for (const conclude of unreported) conclude();
    run.end({ exitCode: code, patterns });
    if (crash?.signal) process.kill(process.pid, crash.signal);
    if (crash?.code) process.exitCode = crash.code;
  });
  if (isIsolated && !isSharded && !run.job.isFull) narrow(paths, hasTypeScript);
}

module.exports = { follow };
