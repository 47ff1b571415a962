// Has Jest's workers follow their test files, and leave the main process a note on each.
"use strict";
const { createHash } = require("node:crypto");
const { existsSync, mkdtempSync, readFileSync, writeFileSync } = require("node:fs");
const { join } = require("node:path");
const { scratch } = require("./channel.cjs");
const usage = require("./jest-usage.cjs");
const testRun = require("./jest-run.cjs");
const { SESSION } = require("./observer.cjs");

const { parse, stringify } = JSON;
const { execArgv } = process;

const preload = () => join(testRun.plan.notes, "worker.cjs");
const option = () => `--require=${preload()}`;
const noteFile = (place) => join(testRun.plan.notes, createHash("sha1").update(place).digest("hex"));

/** Workers inherit the main process's options, and must observe before they load a transformer. */
function enlist() {
  testRun.plan.notes = mkdtempSync(join(scratch, "notes-"));
  writeFileSync(preload(), `require(${stringify(__filename)}).join(${stringify(testRun.plan)});`);
  execArgv.push(option());
}

function hideOption() {
  if (testRun.plan.notes && execArgv.includes(option())) execArgv.splice(execArgv.indexOf(option()), 1);
}

/** Projects name their databases after it, so it must differ between Mouse's own workers too. */
function numberWorker(own) {
  if (own && testRun.plan.firstWorker) process.env.JEST_WORKER_ID = String(testRun.plan.firstWorker + Number(own));
}

function joinRun(plan) {
  Object.assign(testRun, { plan, isWorker: true });
  hideOption();
  numberWorker(process.env.JEST_WORKER_ID);
  usage.install();
  usage.attribute(SESSION);
}

const leaveNote = (place, note) => writeFileSync(noteFile(place), stringify(note));

const noteOn = (place) =>
  testRun.plan.notes && existsSync(noteFile(place)) ? parse(readFileSync(noteFile(place), "utf8")) : null;

module.exports = { enlist, hideOption, join: joinRun, leaveNote, noteOn, numberWorker };
