// Vitest, kept running. Workers are always new, so only what Vite has compiled can be out of date.
"use strict";
const { Session } = require("./vitest-session.cjs"); // first, to observe the rest
const { scratch } = require("./channel.cjs");
const { Run } = require("./report.cjs");
const { serve } = require("./resident.cjs");
const { Compiled } = require("./vitest-compiled.cjs");
const { isFollowed } = require("./vitest-install.cjs");
const { IdleWorkers } = require("./vitest-idle-workers.cjs");
const usage = require("./vitest-usage.cjs");

const session = new Session({ isWarm: true });
const idleWorkers = new IdleWorkers();
let compiled;

function refuseHazards({ config, projects }) {
  const configs = [config, ...projects.map((project) => project.config)];
  if (configs.some(({ globalSetup }) => [globalSetup ?? []].flat().length)) {
    throw new Error("its globalSetup would hold what the other runs need");
  }
  if (!projects.every((project) => isFollowed(project))) {
    throw new Error("it runs tests in a browser, or in a pool of the project's own");
  }
}

/** Vitest chooses its temporary folders as it starts, and a killed process would leave them. */
async function configure() {
  const { TMPDIR } = process.env;
  process.env.TMPDIR = scratch;
  await session.configure({});
  if (TMPDIR === undefined) delete process.env.TMPDIR;
  else process.env.TMPDIR = TMPDIR;
  refuseHazards(session.vitest);
  idleWorkers.serve(session.vitest);
  compiled = new Compiled(session.vitest);
}

async function catchUp(changed) {
  if (!compiled) await configure();
  await compiled.forget(changed);
}

serve({
  async prepare(changed) {
    const isNew = !compiled;
    await catchUp(changed);
    if (isNew) await session.rehearse();
    await idleWorkers.renew();
  },

  async run(changed) {
    session.cancellation = null;
    await catchUp(changed);
    const run = new Run();
    const ending = await session.run(run);
    run.end(ending);
    await idleWorkers.renew();
    return { reusable: ending.complete || Boolean(session.cancellation) };
  },

  stop: () => session.interrupt(),
  held: () => usage.held(session.vitest),
});
