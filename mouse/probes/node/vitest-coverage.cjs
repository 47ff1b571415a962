// Has the project's provider measure by the project's settings, and report only to Mouse.
"use strict";
const { existsSync, writeFileSync } = require("node:fs");
const { createRequire } = require("node:module");
const { join } = require("node:path");
const observer = require("./observer.cjs");

const folder = process.env.MOUSE_COVERAGE_DIR;
const reportsDirectory = folder && join(folder, "report");

function options(own) {
  if (!folder) return { enabled: false };
  return { ...own, enabled: true, reportsDirectory, reportOnFailure: true };
}

/** If it does, this leaves word of the package. */
function lacksProvider(vitest, vitestFolder) {
  const { provider = "v8" } = vitest.config.coverage;
  if (!folder || provider === "custom") return false;
  const name = `@vitest/coverage-${provider}`;
  const homes = createRequire(join(vitestFolder, "x")).resolve.paths(name);
  homes.push(...createRequire(join(vitest.config.root, "x")).resolve.paths(name));
  if (homes.some((home) => existsSync(join(home, name)))) return false;
  writeFileSync(join(folder, "missing"), name);
  return true;
}

/** Before the provider is made. A threshold can be set to rewrite the config. */
function redirect({ config }) {
  if (!config.coverage.enabled) return;
  Object.assign(config.coverage, { reporter: [["json", {}]], thresholds: undefined });
}

/** It reads every source file, which is not the tests' doing. */
function overlook({ coverageProvider }) {
  for (const method of ["generateCoverage", "reportCoverage"]) {
    const real = coverageProvider?.[method];
    if (!real) continue;
    coverageProvider[method] = (...given) => {
      observer.attribute(null);
      return real.apply(coverageProvider, given);
    };
  }
}

module.exports = { lacksProvider, options, overlook, redirect };
