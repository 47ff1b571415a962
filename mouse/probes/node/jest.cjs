// One cold run of Jest. Its arguments: Jest's program, a cache folder, and the project's own.
"use strict";
const ownReporters = require("./own-reporters.cjs");

ownReporters.install();

const { Session, ending, load } = require("./jest-session.cjs");
const { send } = require("./channel.cjs");
const { errorInfoOf } = require("./errors.cjs");
const { reportOmissions } = require("./jest-config.cjs");
const { cache, fromCore, words } = require("./jest-install.cjs");
const usage = require("./jest-usage.cjs");
const testRun = require("./jest-run.cjs");
const { SESSION } = require("./observer.cjs");
const { failCommand, runsWholeFiles, setRunsWhole } = require("./own-command.cjs");
const { fromRoot } = require("./places.cjs");
const { Run } = require("./report.cjs");

const QUIET_LIMIT_MS = 2000; // for a process with only idle sockets left
const BUSY_LIMIT_MS = 20_000;
const POLL_MS = 100;

const exit = process.exit.bind(process);
const run = (testRun.run = new Run());
const causes = []; // of failure, besides tests
let exitCode = 0;
let hasError = false;

/** Jest's built-in ones have no path, and no say in the exit code. */
async function loadReporters({ reporters, testResultsProcessor }) {
  const isKept = (file) => file?.startsWith("/") && !ownReporters.isUploader(file);
  const kept = (reporters ?? []).filter(([file]) => isKept(file));
  const hasProcessor = isKept(testResultsProcessor);
  if (!runsWholeFiles(run.job)) return null;
  const loadOwn = (file) => ownReporters.diverted(() => load(file));
  for (const [file, options] of kept) testRun.reporters.push({ Reporter: await loadOwn(file), options });
  return hasProcessor ? loadOwn(testResultsProcessor) : null;
}

function watchCoverage() {
  const { prototype } = fromCore("@jest/reporters").CoverageReporter;
  const { onRunComplete } = prototype;
  prototype.onRunComplete = async function report(...given) {
    if (testRun.isStopping()) return;
    usage.attribute(null); // it reads every source file
    await onRunComplete.apply(this, given);
    usage.attribute(SESSION);
    if (this.getLastError()) causes.push("a coverage threshold is not met");
  };
}

function noteCauses({ snapshot }) {
  const errors = testRun.reporters.map(({ instance }) => instance?.getLastError?.()).filter(Boolean);
  causes.push(...errors.map((error) => `a reporter failed the run: ${error.message ?? error}`));
  if (snapshot.failure && snapshot.filesRemoved) {
    const files = snapshot.filesRemovedList.map(fromRoot).join(", ");
    causes.push(`snapshot files have no test file, so delete them: ${files}`);
  }
}

function whyWhole({ onlyChanged, shard }) {
  if (onlyChanged) return "Jest chooses its tests by what Git says has changed";
  return shard && "a new test file can move others into Jest's shard";
}

async function runJest() {
  const session = new Session();
  await session.configure(run.job);
  const { own } = testRun;
  setRunsWhole(cache, words, whyWhole(own));
  reportOmissions(own);
  const processor = await loadReporters(own);
  if (own.collectCoverage || process.env.MOUSE_COVERAGE_DIR) watchCoverage();
  let results = await session.runJob(run.job);
  usage.attribute(null);
  if (testRun.isStopping()) return 1;
  if (!results.success) noteCauses(results);
  if (processor) results = await ownReporters.diverted(() => processor(results));
  if (!results) throw new Error("the testResultsProcessor returned no results");
  return results.success ? 0 : own.testFailureExitCode;
}

/** By hand, Jest waits for what tests have left running, and that can still fail it. */
function waitForLeftovers() {
  const since = performance.now();
  const check = () => {
    const isBusy = process.getActiveResourcesInfo().some((kind) => /Timeout|Process|Req/.test(kind));
    if (performance.now() - since < (isBusy && !testRun.isStopping() ? BUSY_LIMIT_MS : QUIET_LIMIT_MS)) return;
    const text = "Jest did not exit after its last test. `jest --detectOpenHandles` shows what is left open.";
    if (!testRun.isStopping()) send("warning", { text });
    exit();
  };
  setInterval(check, POLL_MS).unref();
}

function end(code) {
  if (testRun.openFiles && !testRun.results && !hasError) return; // a test ended the process
  if (exitCode) process.exitCode = exitCode;
  const final = exitCode || Number(process.exitCode ?? code);
  const { numFailedTests, numRuntimeErrorTestSuites } = testRun.results ?? {};
  const hasFailed = Boolean(numFailedTests || numRuntimeErrorTestSuites);
  if (code && exitCode && !hasError) causes.push("something failed after its test had ended");
  if (final && causes.length) failCommand(causes.join("; "));
  if (!final && hasFailed) send("failures_ignored");
  const isComplete = !hasError && Boolean(testRun.results || testRun.collected?.length === 0 || !final);
  if (isComplete || hasError) run.end(ending(final, isComplete));
}

process.on("SIGINT", () => (testRun.isInterrupted = true));
process.on("exit", end);
runJest().then(
  (code) => {
    exitCode = code;
    // In a worker, what a test leaves behind would not have reached this process.
    const isInBandForMouse = testRun.wouldUseWorkers() && !testRun.usesWorkers;
    if (testRun.own.forceExit || isInBandForMouse || testRun.isInterrupted || run.job.isLikely) exit(0);
    waitForLeftovers();
  },
  (error) => {
    if (testRun.results && !testRun.results.runExecError) causes.push(errorInfoOf([error], "").message);
    else hasError = true;
    if (hasError) run.error(error);
    console.error(error);
    exit(1);
  },
);
