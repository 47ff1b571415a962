// Notes how tests can depend on code without running it: by its text, or by its line numbers.
"use strict";
const { callSites } = require("./observer.cjs");
const { inProject } = require("./places.cjs");

const { apply, defineProperty } = Reflect;
const LOADER = /\/node_modules\/jest-runtime\//;

function watchTexts({ prototype }, printed) {
  const real = prototype.toString;
  prototype.toString = new Proxy(real, {
    apply(_, self) {
      const text = apply(real, self, []);
      printed.add(text);
      return text;
    },
  });
  return () => (prototype.toString = real);
}

/** Jest makes and drops errors as it finds and compiles a module. */
function isOfTheLoader(files) {
  const first = files.find((file) => LOADER.test(file) || (/^(\/|file:)/.test(file) && inProject(file)));
  return LOADER.test(first ?? "");
}

/** Runners and libraries put in formatters of their own, and later put back what they found. */
function watchStacks(kind, inStacks) {
  const plain = (error, sites) => [apply(kind.prototype.toString, error, []), ...sites].join("\n    at ");
  const originals = new WeakMap();
  let own = kind.prepareStackTrace;
  const get = () => {
    // Node turns to the main realm's formatter for a sandbox that has none.
    if (own === callSites || (!own && kind !== Error)) return own;
    const format = typeof own === "function" ? own : plain;
    const noting = (error, sites) => {
      const files = sites.map((site) => site.getFileName?.() ?? "");
      if (!isOfTheLoader(files)) for (const file of files) inStacks.add(file);
      return format(error, sites);
    };
    originals.set(noting, own);
    return noting;
  };
  const set = (format) => (own = originals.has(format) ? originals.get(format) : format);
  defineProperty(kind, "prepareStackTrace", { configurable: true, get, set });
  return () => defineProperty(kind, "prepareStackTrace", { configurable: true, writable: true, value: own });
}

/** `realms` are global objects. Returns a function that stops watching, and says what was seen. */
function watchReflection(realms) {
  const [printed, inStacks] = [new Set(), new Set()];
  const undoings = [...new Set(realms)].flatMap((realm) => [
    watchTexts(realm.Function, printed),
    watchStacks(realm.Error, inStacks),
  ]);
  return () => {
    for (const undo of undoings.splice(0).reverse()) undo();
    return { printed, inStacks };
  };
}

module.exports = { watchReflection };
