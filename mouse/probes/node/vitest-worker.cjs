// Extends Vitest's test runner, in its workers. Reporters hear too late to name a test that hangs.
"use strict";
const { isMainThread } = require("node:worker_threads");
const { shouldStop } = require("./channel.cjs");
const executed = require("./executed.cjs");
const { STOP, VitestFile, plan } = require("./vitest-file.cjs");
const { Loads } = require("./vitest-loads.cjs");

// In an older Node, a VM pool loads the probe again for each file, and it then needs these.
const HIDDEN = process.getBuiltinModule ? ["MOUSE_JOB", "MOUSE_COVERAGE_DIR"] : [];
const tapped = new WeakSet();
let hear = () => {};

// The whole group is interrupted, and the main process then asks its workers to stop.
if (isMainThread) process.on("SIGINT", () => {});

function tapConsole({ _stdout, _stderr }) {
  for (const stream of [_stdout, _stderr]) {
    if (!stream || tapped.has(stream)) continue;
    tapped.add(stream);
    const { write } = stream;
    stream.write = (text, ...rest) => (hear(String(text)), write.call(stream, text, ...rest));
  }
}

/** Even when told to update nothing, Vitest rewrites a file that it would have laid out otherwise. */
function keepSnapshots({ snapshotEnvironment }) {
  const nothing = async () => {};
  Object.assign(snapshotEnvironment, { saveSnapshotFile: nothing, removeSnapshotFile: nothing });
}

/** Other matchers, such as those for images, look at this setting and write their own files. */
function keepOtherSnapshots(expect) {
  const { snapshotState } = expect?.getState() ?? {};
  if (!snapshotState || snapshotState._updateSnapshot === "none") return;
  const get = (state, name) => (name === "_updateSnapshot" ? "none" : state[name]);
  expect.setState({ snapshotState: new Proxy(snapshotState, { get }) });
}

/** Vitest's cancellation abandons the running test and skips `afterAll`, so a stop is not passed on. */
function ignoreStop(runner, name) {
  let cancel = runner[name];
  const unlessStop = (own) => (reason) => (reason === STOP ? undefined : own?.call(runner, reason));
  Object.defineProperty(runner, name, { get: () => unlessStop(cancel), set: (own) => (cancel = own) });
}

const idle = (Runner) =>
  class extends Runner {
    importFile() {}
  };

/** `realm` is the tests' global object, which in a VM pool is not this module's. */
function followed(Runner, realm) {
  if (plan.read().isRehearsal) return idle(Runner);
  let file, loads, isTooLate, stopFollowing;
  return class extends Runner {
    constructor(...given) {
      super(...given);
      for (const name of ["cancel", "onCancel"]) ignoreStop(this, name);
    }

    async onBeforeCollect(paths) {
      const state = realm.__vitest_worker__;
      for (const name of HIDDEN) delete process.env[name];
      isTooLate = shouldStop();
      file = new VitestFile(paths[0], this.config.name);
      loads = file.plan.isWarm ? null : Loads.of(state);
      loads?.begin(file.path);
      const compiler = `${this.config.name ?? ""} ${state.environment?.name}`;
      stopFollowing = executed.follow(file.path, realm, { compiler });
      hear = (text) => file.printed(state.current, text);
      tapConsole(realm.console);
      keepSnapshots(state.config.snapshotOptions);
      return super.onBeforeCollect?.(paths);
    }

    importFile(path, source) {
      if (isTooLate) return undefined;
      if (source === "collect") loads?.noteSetUp();
      return super.importFile(path, source);
    }

    async onBeforeRunFiles(files) {
      await super.onBeforeRunFiles?.(files);
      file.declare(files[0]);
      file.skipUnwanted(files[0]);
    }

    onBeforeTryTask(...given) {
      const result = super.onBeforeTryTask?.(...given);
      keepOtherSnapshots(realm[Symbol.for("expect-global")]);
      return result;
    }

    async onBeforeRunTask(task) {
      if (shouldStop()) task.mode = "skip"; // and its suites' hooks still run
      await super.onBeforeRunTask?.(task);
      file.finishSkipped();
      file.start(task);
    }

    async onAfterRunTask(task) {
      await super.onAfterRunTask?.(task);
      file.finish(task);
    }

    async onAfterRunFiles(files) {
      await super.onAfterRunFiles?.(files);
      loads?.end();
      stopFollowing();
      file.close(files[0]);
    }
  };
}

module.exports = { followed };
