// Carries JSON lines to Mouse from the runner's main process, and from any of its workers.
// Workers append to a journal, at once, so that what they said survives their crash.
"use strict";
const { existsSync, fstatSync, ftruncateSync, openSync, readFileSync, readSync, watch, writeSync } = require("node:fs");
const path = require("node:path");
const { isMainThread } = require("node:worker_threads");

// Taken now, because tests replace these.
const { parse, stringify } = JSON;
const { kill, pid } = process;
const PROTOCOL = 2; // see runners/process/messages.py
const POLL_MS = 50;
const jobFile = process.env.MOUSE_JOB;
const scratch = path.dirname(jobFile);
const link = parse(readFileSync(path.join(scratch, "link.json"), "utf8"));
const isMain = isMainThread && process.ppid === link.parent;
const journalFile = path.join(scratch, "journal");
const journal = openSync(journalFile, "a+");
const pause = new Int32Array(new SharedArrayBuffer(4));

let relayed = null; // bytes of the journal, once this process relays it
let partial = Buffer.alloc(0);
const chunk = Buffer.allocUnsafe(1 << 16);

function inodeOf(descriptor) {
  try {
    // Otherwise Node's realpath finds this socket's mode in a shared buffer, and stops following links.
    return fstatSync(descriptor, { bigint: true }).ino;
  } catch {
    return null;
  }
}

const outlet = isMain ? link.fd : journal;
const inode = inodeOf(outlet);

function writeAll(bytes) {
  // A test may have closed it, and its number may now be a file of the project's.
  if (inodeOf(outlet) !== inode) kill(pid, "SIGKILL");
  for (let written = 0; written < bytes.length; ) {
    try {
      written += writeSync(outlet, bytes, written);
    } catch (error) {
      if (error.code !== "EAGAIN") return; // Mouse has gone, and its reaper will end this
      Atomics.wait(pause, 0, 0, 1);
    }
  }
}

function drain() {
  if (relayed === null) return;
  for (let size; (size = readSync(journal, chunk, 0, chunk.length, relayed)); relayed += size) {
    partial = Buffer.concat([partial, chunk.subarray(0, size)]);
    const end = partial.lastIndexOf("\n") + 1;
    writeAll(partial.subarray(0, end));
    partial = partial.subarray(end);
  }
}

function send(kind, fields = {}) {
  drain();
  // A lone surrogate would make the line unreadable as text.
  const whole = (_, value) => (typeof value === "string" ? Buffer.from(value).toString() : value);
  const message = { protocol: PROTOCOL, kind, ...fields };
  let line = stringify(message);
  if (line.includes("\\ud")) line = stringify(message, whole);
  writeAll(Buffer.from(`${line}\n`));
}

/** In the main process: pass on what workers say. */
function relay() {
  if (relayed !== null || !isMain) return;
  relayed = 0;
  setInterval(drain, POLL_MS).unref();
  process.on("exit", drain);
  try {
    watch(journalFile, drain).unref();
  } catch {
    // Out of watches: polling alone is only slower.
  }
}

/** Between jobs. The journal is not masked, and would grow for as long as the process lives. */
function emptyJournal() {
  if (relayed === null) return;
  drain();
  ftruncateSync(journal, 0);
  [relayed, partial] = [0, Buffer.alloc(0)];
}

const readJob = () => parse(readFileSync(jobFile, "utf8"));

/** Whether Mouse wants no more tests to start. A warm process has a new file for each job. */
function shouldStop() {
  try {
    const { stopFile } = readJob();
    return Boolean(stopFile) && existsSync(stopFile);
  } catch {
    return false; // the next job is being written
  }
}

module.exports = { emptyJournal, isMain, link, readJob, relay, scratch, send, shouldStop };
