// Empties Jest's transform cache when something that Jest leaves out of its keys has changed:
// a local transformer or plug-in, a file that one read, or the installed packages.
"use strict";
const { createHash } = require("node:crypto");
const { appendFileSync, mkdirSync, readFileSync, readdirSync, renameSync, rmSync, statSync } = require("node:fs");
const path = require("node:path");
const testRun = require("./jest-run.cjs");
const { root } = require("./places.cjs");

const { parse, stringify } = JSON;
const SETTINGS = `mouse.toml package.json package-lock.json npm-shrinkwrap.json pnpm-lock.yaml
  yarn.lock bun.lock node_modules/.package-lock.json`.split(/\s+/);
const startedAt = Date.now() - process.uptime() * 1000;
const noted = new Set();

const listFile = () => path.join(testRun.plan.cache, "inputs.jsonl");

function stateOf(file) {
  try {
    const stats = statSync(file);
    const content = stats.isDirectory() ? readdirSync(file).join("/") : stats.isFile() ? readFileSync(file) : "";
    return { digest: createHash("sha1").update(content).digest("hex"), stats };
  } catch {
    return { digest: null };
  }
}

/** Null if there is no list, or if a killed process left half a line. */
function recorded() {
  try {
    return readFileSync(listFile(), "utf8").split("\n").filter(Boolean).map((line) => parse(line));
  } catch {
    return null;
  }
}

function note(files, kind = "module") {
  if (testRun.isWarm || !testRun.plan.cache) return; // it adds nothing to this cache
  for (const file of files) {
    if (noted.has(file)) continue;
    noted.add(file);
    const { digest, stats } = stateOf(file);
    const mayHaveChanged = stats?.mtimeMs > startedAt && stats.mtimeMs <= Date.now();
    mkdirSync(testRun.plan.cache, { recursive: true });
    appendFileSync(listFile(), `${stringify({ file, kind, digest: mayHaveChanged ? "" : digest })}\n`);
  }
}

function empty() {
  const old = `${testRun.plan.cache}.${process.pid}`;
  try {
    renameSync(testRun.plan.cache, old); // at once, for the suite's other workers
    rmSync(old, { recursive: true, force: true });
  } catch {
    // There is none yet.
  }
}

const areCurrent = (inputs) => inputs.every(({ file, digest }) => stateOf(file).digest === digest);

/** A warm process only reads the cache, since a cold run may be filling it. */
function allowWarmReads() {
  testRun.readsSharedCache ||= areCurrent(recorded() ?? []);
}

function open({ afresh }) {
  if (testRun.isWarm) return allowWarmReads();
  const inputs = recorded();
  const isValid = !afresh && inputs && areCurrent(inputs);
  if (!isValid) empty();
  for (const { file } of isValid ? inputs : []) noted.add(file);
  for (let folder = process.cwd(); ; folder = path.dirname(folder)) {
    note(SETTINGS.map((name) => path.join(folder, name)), "setting");
    if (!folder.startsWith(`${root}/`)) break;
  }
}

/** What transformers used, which a run that is answered from the cache does not see. */
const inputs = (kind) => (recorded() ?? []).filter((each) => each.kind === kind).map(({ file }) => file);

module.exports = { allowWarmReads, inputs, note, open };
