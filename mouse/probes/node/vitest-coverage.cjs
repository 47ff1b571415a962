// Has the project's provider measure by the project's settings, and report only to Mouse.
"use strict";
const { existsSync, writeFileSync } = require("node:fs");
const { createRequire } = require("node:module");
const { join } = require("node:path");
const { scratch } = require("./channel.cjs");
const observer = require("./observer.cjs");
const { failCommand, omit, omitThresholds } = require("./own-command.cjs");
const { folder: vitestFolder } = require("./vitest-install.cjs");

const measurements = process.env.MOUSE_COVERAGE_DIR;

/** If it does, this records the package. */
function lacksProvider({ config }) {
  const { provider = "v8" } = config.coverage;
  if (provider === "custom") return false;
  const name = `@vitest/coverage-${provider}`;
  const homes = [vitestFolder, config.root].flatMap((at) => createRequire(join(at, "x")).resolve.paths(name));
  if (homes.some((home) => existsSync(join(home, name)))) return false;
  writeFileSync(join(measurements, "missing"), name);
  return true;
}

/** Before the provider is made. */
function adapt(vitest, job, { isWarm }) {
  const { enabled, reportOnFailure, thresholds } = vitest.config.coverage;
  if (enabled && thresholds && !isWarm) omitThresholds("Vitest");
  if (enabled && thresholds?.autoUpdate && !isWarm) omit("thresholds.autoUpdate", "it rewrites the config");
  const isOwn = Boolean(enabled && job.isFull);
  const measures = Boolean(measurements) && !lacksProvider(vitest);
  for (const { config } of [vitest, ...vitest.projects]) {
    Object.assign(config.coverage, {
      enabled: isOwn || measures,
      reporter: measures ? [["json", {}]] : [],
      reportOnFailure: reportOnFailure || measures,
      reportsDirectory: join(measurements || scratch, "report"),
      thresholds: isOwn && thresholds ? { ...thresholds, autoUpdate: false } : undefined,
    });
  }
}

/** The provider reads every source file, which is not the tests' doing. */
function watch({ coverageProvider }, isStopping) {
  for (const method of ["generateCoverage", "reportCoverage"]) {
    const real = coverageProvider?.[method];
    if (!real) continue;
    coverageProvider[method] = async (...given) => {
      if (isStopping()) return undefined;
      observer.attribute(null);
      const before = process.exitCode;
      const result = await real.apply(coverageProvider, given);
      if (process.exitCode && !before) failCommand("a coverage threshold is not met");
      return result;
    };
  }
}

module.exports = { adapt, watch };
