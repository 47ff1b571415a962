// Workers started before they are wanted. They have loaded Vitest, and nothing of the project's.
// Vitest 4 starts one only when a file is due, and is then handed these; earlier pools keep their own.
"use strict";
const childProcess = require("node:child_process");
const Module = require("node:module");
const workerThreads = require("node:worker_threads");
const { major } = require("./vitest-install.cjs");

const ENTRY = require.resolve("./vitest-idle-worker.mjs");
const WORKER = /\/vitest\/dist\/workers\/\w+\.js$/;
const PRELOAD = /(^|\s)(-r|--require|--import|--(experimental-)?loader|--env-file)\b/;
const OF_A_KIND = 2;
const MAX_KINDS = 2;

class IdleWorkers {
  constructor() {
    this.kinds = new Map(); // by how Vitest starts them; the last wanted comes last
    const { fork } = childProcess;
    const { Worker } = workerThreads;
    childProcess.fork = (entry, ...rest) =>
      this.take(entry, rest, (argv) => fork(ENTRY, argv, rest[1])) ?? fork(entry, ...rest);
    workerThreads.Worker = new Proxy(Worker, {
      construct: (_, [entry, ...rest], kind) =>
        this.take(entry, rest, (argv) => new Worker(ENTRY, { ...rest[0], argv })) ??
        Reflect.construct(Worker, [entry, ...rest], kind),
    });
    Module.syncBuiltinESMExports();
  }

  serve(vitest) {
    this.vitest = vitest;
    const configs = [vitest, ...vitest.projects].map(({ config }) => config);
    const pools = configs.flatMap((config) => [config, ...Object.values(config.poolOptions ?? {})]);
    const options = [process.env, ...configs.map(({ env }) => env)].map((env) => env?.NODE_OPTIONS);
    this.preloads = PRELOAD.test([...options, ...pools.flatMap((pool) => pool?.execArgv)].join(" "));
    this.reuses = pools.some((pool) => pool?.isolate === false || pool?.pool?.startsWith("vm"));
    const environments = vitest.projects.map(({ config }) => config.environment);
    this.packages = ["jsdom", "happy-dom"].filter((name) => environments.includes(name));
  }

  take(entry, settings, start) {
    if (!this.vitest || this.preloads || !WORKER.test(entry)) return null;
    const key = JSON.stringify([entry, settings]);
    const kind = this.kinds.get(key) ?? { idle: new Set(), start: () => start([entry, ...this.packages]) };
    this.kinds.delete(key);
    this.kinds.set(key, kind);
    const [worker] = kind.idle;
    kind.idle.delete(worker);
    return worker;
  }

  async renew() {
    const { vitest } = this;
    if (major < 4 && (this.preloads || this.reuses)) {
      await vitest.pool?.close?.(); // its idle workers have the project's code in them
      vitest.pool = undefined;
    }
    for (const { idle, start } of [...this.kinds.values()].slice(-MAX_KINDS)) {
      while (idle.size < OF_A_KIND) {
        const worker = start();
        idle.add(worker);
        for (const event of ["exit", "error"]) worker.once(event, () => idle.delete(worker));
      }
    }
  }
}

module.exports = { IdleWorkers };
