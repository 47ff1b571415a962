// Runs a job through Vitest's own API: once in a cold process, again and again in a warm one.
"use strict";
const usage = require("./vitest-usage.cjs");

usage.install(); // before Vite takes its copy of `fs`

const { shouldStop } = require("./channel.cjs");
const command = require("./own-command.cjs");
const { fromRoot } = require("./places.cjs");
const { TestFile } = require("./report.cjs");
const config = require("./vitest-config.cjs");
const coverage = require("./vitest-coverage.cjs");
const { STOP, VitestFile, placed, plan } = require("./vitest-file.cjs");
const { isFollowed, start } = require("./vitest-install.cjs");

const TYPE_ERRORS = ["Unhandled Source Error", "Typecheck Error"];
const UNHANDLED = ["Unhandled Rejection", "Uncaught Exception"];
const labelled = (error) =>
  UNHANDLED.includes(error?.type) ? { ...error, stack: error.stack, message: `${error.type}: ${error.message}` } : error;
const POLL_MS = 25;

/** Before Vitest 3 a specification is a list. */
const partsOf = (spec) => ({
  project: spec.project?.workspaceProject ?? spec[0] ?? spec.project,
  path: spec.moduleId ?? spec[1],
  pool: spec.pool ?? spec[2]?.pool,
  spec,
});

class Session {
  constructor({ isWarm = false } = {}) {
    this.isWarm = isWarm;
  }

  async configure(job) {
    if (this.vitest) return;
    usage.watchSettings();
    const { vitest, filters } = await start(job);
    this.own = config.adapt(vitest, job, { isWarm: this.isWarm });
    vitest.config.sequence.sequencer = this.inOrderOfJob(this.own.Sequencer);
    Object.assign(this, { vitest, filters });
    await (vitest.standalone ?? vitest.init)?.call(vitest);
    coverage.watch(vitest, () => Boolean(this.cancellation));
    process.removeAllListeners("SIGINT"); // Vitest's own exits before anything is torn down
    process.on("SIGINT", () => this.interrupt());
  }

  /** Resolves to what `Run.end` takes. */
  async run(run) {
    const poll = setInterval(() => this.isStopping(), POLL_MS).unref();
    try {
      this.job = run.job;
      await this.configure(run.job);
      const collected = await this.collect();
      const specs = collected.filter(({ path }) => run.takes(path));
      this.announce(collected);
      this.reseed(run);
      await this.execute(specs);
      const ending = this.conclude(run, specs);
      if (!collected.length && run.job.isFull && !this.isWarm) {
        command.reportNoTests("Vitest", this.own.passWithNoTests);
        ending.exitCode = this.own.passWithNoTests ? 0 : 1;
      }
      return { ...ending, patterns: usage.patterns(this.vitest) };
    } catch (error) {
      run.error(error);
      return { exitCode: 1, complete: false };
    } finally {
      clearInterval(poll);
    }
  }

  /** Starts a worker for each project, and loads nothing in it. */
  async rehearse() {
    const byProject = new Map((await this.collect()).map((each) => [each.project, each]));
    plan.write({ isRehearsal: true });
    await this.execute([...byProject.values()]);
  }

  /** A type checker has no warm start, so it is left to the cold run that follows. */
  async collect() {
    const { vitest } = this;
    const glob = vitest.globTestSpecifications ?? vitest.globTestSpecs ?? vitest.globTestFiles;
    let found = await glob.call(vitest, this.filters);
    if (vitest.config.changed || vitest.config.related) {
      found = await (vitest.getRelevantTestSpecifications?.(this.filters) ?? vitest.filterTestsBySource(found));
    }
    if (this.own.shard) found = await this.shardOf(found);
    const specs = found.map(partsOf);
    return specs.filter(({ pool }) => !(this.isWarm && pool === "typescript"));
  }

  /** Taken from all the files, and not from those that Mouse chose. */
  async shardOf(specs) {
    const { vitest, own } = this;
    vitest.config.shard = own.shard;
    try {
      return await new own.Sequencer(vitest).shard([...specs]);
    } finally {
      vitest.config.shard = undefined;
    }
  }

  async execute(specs) {
    const { vitest } = this;
    vitest.state.filesMap.clear();
    vitest.state.idMap.clear();
    vitest.state.clearErrors();
    if (this.isStopping() || !specs.length) return;
    const own = specs.map(({ spec }) => spec);
    // Vitest runs the largest files first.
    if (!this.isWarm) await vitest.cache?.stats?.populateStats(vitest.config.root, own);
    if (!this.isWarm) usage.watchGlobalSetUp();
    const runFiles = vitest.runTestSpecifications ?? vitest.runFiles;
    await runFiles.call(vitest, own, !this.job?.files);
  }

  announce(collected) {
    const projects = new Map();
    for (const { path, project } of collected) {
      projects.set(path, (projects.get(path) ?? new Set()).add(project));
    }
    const inSeveralProjects = [...projects.keys()].filter((path) => projects.get(path).size > 1);
    plan.write({ inSeveralProjects, failsOnObsolete: this.own.failsOnObsolete, isWarm: this.isWarm });
  }

  /** A shuffled run is repeated with its seed. */
  reseed(run) {
    const sequences = [this.vitest, ...this.vitest.projects].map(({ config }) => config.sequence);
    const seed = sequences.find((sequence) => sequence.seed != null)?.seed;
    if (seed == null) return;
    run.seed = Number(run.job.seed ?? seed);
    for (const sequence of sequences) sequence.seed = run.seed;
  }

  /** A job that names tests also gives their order, and a warm one has the likeliest first. */
  inOrderOfJob(Sequencer) {
    const session = this;
    return class extends Sequencer {
      async sort(specs) {
        const { isWarm, job } = session;
        if (!isWarm) usage.watchSettings(); // global set-up is over
        if (session.isStopping()) return [];
        const files = (isWarm || job.tests) && job?.files;
        const places = new Map((files || []).map((file, place) => [file, place]));
        const placeOf = (spec) => places.get(fromRoot(partsOf(spec).path)) ?? 0;
        return [...(await super.sort(specs))].sort((one, other) => placeOf(one) - placeOf(other));
      }
    };
  }

  conclude(run, specs) {
    const { config, state } = this.vitest;
    let complete = true;
    for (const { project, path, pool } of specs) {
      const isTypes = pool === "typescript";
      const isThisOne = (file) =>
        (file.projectName || "") === (project.config.name || "") &&
        Boolean(file.meta?.typecheck) === isTypes;
      const file = state.getFiles([path]).find(isThisOne);
      if (!file || !(file.result || file.tasks.length)) complete = false;
      else if (!isFollowed(project, pool)) this.reportAfterwards(file, isTypes);
    }
    const errors = config.dangerouslyIgnoreUnhandledErrors && complete ? [] : state.getUnhandledErrors();
    this.blame(run, errors, specs.find(({ pool }) => pool === "typescript")?.path);
    if (!this.isWarm) usage.noteSession(this.vitest);
    command.warnOfNewSnapshots(specs.length && this.vitest.snapshot.summary.added, "vitest run");
    const failed = errors.length || state.getFiles().some((file) => file.result?.state === "fail");
    return { exitCode: failed || !complete ? 1 : 0, complete };
  }

  /** A type checker, a browser or a project's own pool says nothing to Mouse by itself. */
  reportAfterwards(task, isTypes) {
    const file = new VitestFile(task.filepath, task.projectName, isTypes ? "types" : "");
    file.declare(task);
    file.close(task);
    usage.noteUnseen(task.filepath);
  }

  /**
   * An unhandled error fails the file that was running, so that it stands until that passes.
   * A type error in a source fails a file of type tests, which any change runs again.
   */
  blame(run, errors, typeTests) {
    const pathOf = (error) => (TYPE_ERRORS.includes(error?.type) ? typeTests : error?.VITEST_TEST_PATH);
    for (const path of new Set(errors.map(pathOf))) {
      const own = errors.filter((error) => pathOf(error) === path).map(placed).map(labelled);
      if (path) new TestFile(path).failed(own, { phase: "teardown" });
      else for (const error of own) run.error(error);
    }
  }

  /** Workers look at the stop file themselves. This empties the queue of files. */
  isStopping() {
    if (!this.cancellation && shouldStop()) this.cancel(STOP);
    return Boolean(this.cancellation);
  }

  /** A test has hung. Vitest abandons it, if it can, and runs its hooks. */
  interrupt() {
    if (!this.cancellation) this.cancel("keyboard-input"); // a second request would kill the workers
    this.onInterrupt?.();
  }

  cancel(reason) {
    this.cancellation = reason;
    this.vitest?.cancelCurrentRun(reason).catch(() => {}); // the run reports its own errors
  }
}

module.exports = { Session };
