// Stands in for `node --test`, which cannot leave a file out, and holds back results to keep them in order.
"use strict";
const { spawn } = require("node:child_process");
const { once } = require("node:events");
const { appendFileSync, existsSync, readFileSync } = require("node:fs");
const os = require("node:os");
const { join, resolve } = require("node:path");
const { pathToFileURL } = require("node:url");
const { scratch, send } = require("./channel.cjs");
const { MAX_TEXT } = require("./faults.cjs");
const { findTestFiles } = require("./node_test_files.cjs");
const { SESSION, loaded } = require("./observer.cjs");
const { globFromRoot } = require("./places.cjs");
const { Run, TestFile } = require("./report.cjs");

const LAST_OUTPUT_MS = 200;
const { options, paths, globs, concurrency, timeout, globalSetup, typeScript } = JSON.parse(
  readFileSync(join(scratch, "command.json"), "utf8"),
);
// Until Node 24, --test-timeout is for a whole file, and is enforced from outside it.
const fileTimeout = parseInt(process.versions.node) < 24 ? Number(timeout ?? 0) : 0;
// Shared with the processes that take over after a crash.
const finishedList = join(scratch, "../finished");
const run = new Run();
let isInterrupted = false;
let crash = null;

async function execute(path, summaryFile) {
  const probe = `--require=${join(__dirname, "node_test_child.cjs")}`;
  const child = spawn(process.execPath, [probe, ...options, path], {
    env: { ...process.env, NODE_TEST_CONTEXT: "child-v8", MOUSE_SUMMARY: summaryFile },
    timeout: fileTimeout,
  });
  let output = "";
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding("utf8").on("data", (text) => (output = (output + text).slice(-MAX_TEXT)));
  }
  const closed = once(child, "close");
  const [code, signal] = await once(child, "exit");
  // A process that a test left behind may hold the pipes open.
  await Promise.race([closed, once(AbortSignal.timeout(LAST_OUTPUT_MS), "abort")]);
  if (child.killed) output += `\nThe file timed out after ${fileTimeout}ms.\n`;
  return { code, signal, output };
}

async function runFile(path, number) {
  const file = new TestFile(path);
  const summaryFile = join(scratch, `summary-${number}.json`);
  file.open();
  const { code, signal, output } = await execute(path, summaryFile);
  const summary = existsSync(summaryFile) && JSON.parse(readFileSync(summaryFile, "utf8"));
  if (!summary || summary.isInTest) {
    // Left open, for Mouse to name the culprit and start again.
    send("used", { owner: file.file, spawns: true });
    process.stdout.write(output);
    crash ??= { code, signal };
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

async function main() {
  const { files, patterns } = findTestFiles(paths, typeScript ?? process.features.typescript);
  patterns.push(...globs.map((glob) => globFromRoot(".", glob))); // `paths` lacks the files yet to be written
  const finished = new Set(existsSync(finishedList) ? readFileSync(finishedList, "utf8").split("\0") : []);
  const hooks = globalSetup ? await import(pathToFileURL(resolve(globalSetup))) : {};
  if (globalSetup) loaded(SESSION, [resolve(globalSetup)]);
  await hooks.globalSetup?.();
  const queue = files.entries();
  const work = async () => {
    for (const [number, path] of queue) {
      if (!isInterrupted && !finished.has(path) && run.takes(path)) await runFile(path, number);
    }
  };
  const workers = Number(concurrency) || Math.max(os.availableParallelism() - 1, 1);
  await Promise.all(Array.from({ length: workers }, work));
  await hooks.globalTeardown?.();
  const exitCode = crash ? (crash.code ?? 1) : Number(isInterrupted);
  run.end({ exitCode, patterns, complete: !isInterrupted });
  if (crash?.signal) process.kill(process.pid, crash.signal);
  process.exit(exitCode);
}

process.once("SIGINT", () => (isInterrupted = true));
main().catch((error) => {
  run.error(error);
  run.end({ exitCode: 1, complete: false });
  process.exit(1);
});
