// Preloaded into each Node program that a suite's command starts, and asks Mouse what to do with it.
// For a runner, Mouse runs the tests with this process's arguments and variables, and answers with the exit code.
"use strict";
const fs = require("node:fs");
const { join, resolve } = require("node:path");

const { appendFileSync, existsSync, readFileSync, writeFileSync, writeSync } = fs;
const folder = process.env.MOUSE_HOOK;
const LONGEST_PAUSE_MS = 10;

const tell = (message) => appendFileSync(join(folder, "requests"), `${JSON.stringify(message)}\n`, { flag: "r+" });

/** A preloaded module cannot wait in any other way before the program starts. */
function ask() {
  const name = `${process.pid}-${process.hrtime.bigint()}`;
  const { argv, env, execArgv, execPath } = process;
  const question = { argv: argv.slice(1), env, execArgv, execPath, cwd: process.cwd() };
  writeFileSync(join(folder, `${name}.question`), JSON.stringify(question), { mode: 0o600 });
  tell({ asks: name });
  const answer = join(folder, `${name}.answer`);
  const pause = new Int32Array(new SharedArrayBuffer(4));
  for (let waited = 0; !existsSync(answer); waited += 1) {
    if (!existsSync(folder)) return { exitCode: 1 };
    Atomics.wait(pause, 0, 0, Math.min(1 + waited / 10, LONGEST_PAUSE_MS));
  }
  return JSON.parse(readFileSync(answer, "utf8"));
}

/** So that what a build writes is not taken for somebody's save. */
function reportWrites() {
  let isTelling = false;
  const note = (path) => {
    if (isTelling || typeof path !== "string" || path.includes("/node_modules/")) return;
    isTelling = true;
    try {
      tell({ wrote: resolve(path) });
    } catch {
      // The run is over.
    }
    isTelling = false;
  };
  const targets = {
    "writeFile appendFile createWriteStream rm unlink": ([path]) => path,
    "copyFile rename": ([, path]) => path,
    open: ([path, flags]) => /[wa]/.test(flags ?? "") && path,
  };
  for (const api of [fs, fs.promises]) {
    for (const [names, targetOf] of Object.entries(targets)) {
      const apply = (real, self, args) => (note(targetOf(args)), Reflect.apply(real, self, args));
      for (const name of names.split(" ").flatMap((each) => [each, `${each}Sync`])) {
        if (api[name]) api[name] = new Proxy(api[name], { apply });
      }
    }
  }
  require("node:module").syncBuiltinESMExports();
}

if (folder && require("node:worker_threads").isMainThread && existsSync(folder)) {
  const { exitCode, output, variables = {}, argv, isStep } = ask();
  if (exitCode !== undefined) {
    try {
      writeSync(1, output ?? "");
    } catch {
      // Nothing reads it.
    }
    process.reallyExit(exitCode); // with no exit handler: the program has not run here
  }
  for (const [name, value] of Object.entries(variables)) {
    if (value === null) delete process.env[name];
    else process.env[name] = value;
  }
  if (argv) process.argv.splice(2, Infinity, ...argv);
  if (isStep) reportWrites();
}
