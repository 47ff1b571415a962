// Keeps a runner's process alive, and hands it Mouse's requests one at a time.
"use strict";
const { Socket } = require("node:net");
const { createInterface } = require("node:readline");
const { emptyJournal, link, send } = require("./channel.cjs");
const { clean } = require("./errors.cjs");
const { inProject } = require("./places.cjs");

const MAX_REASON = 200;
const exit = process.exit.bind(process);

/**
 * `changed` is a list of `{ path, kind }`: absolute, and "added", "modified" or "deleted".
 * - `prepare(changed)` gets ready, and runs no test. What it throws is why runs run cold.
 * - `run(changed)` runs the job of `readJob()` with a new Run, which it ends. It comes first, with
 *   no `prepare`, in a process that replaces a crashed one. It resolves to `{ reusable: false }` if the
 *   process must not be kept.
 * - `stop()` interrupts the current run, in which a test has hung. For a save, `run` must look at
 *   `shouldStop()` before each test.
 * - `held()` lists the files that it cannot load again. A change to one starts a new process, and
 *   so does any added or deleted file if the list has the project's root.
 */
function serve(runner) {
  let queue = Promise.resolve();
  let running = null;
  let stopped = null;

  async function answer({ kind, number, changed }) {
    if (kind === "run") send("began", { number });
    running = kind === "run" ? number : null;
    const work = runner[kind](changed);
    if (stopped === number) runner.stop();
    const { reusable = true } = (await work) ?? {};
    running = null;
    const held = [...(await runner.held())].map(inProject).filter(Boolean);
    emptyJournal();
    send("idle", { number, reusable, held, memory: process.memoryUsage.rss() });
  }

  function refuse(error) {
    const reason = clean(String(error?.message ?? error)).replace(/\s+/g, " ").trim();
    send("refused", { reason: reason.slice(0, MAX_REASON) });
    exit(1);
  }

  const input = new Socket({ fd: link.fd, readable: true, writable: false });
  createInterface({ input })
    .on("line", (line) => {
      const request = JSON.parse(line);
      if (request.kind !== "stop") queue = queue.then(() => answer(request)).catch(refuse);
      else if ((stopped = request.number) === running) runner.stop();
    })
    .on("error", () => exit(0))
    .on("close", () => exit(0));
}

module.exports = { serve };
