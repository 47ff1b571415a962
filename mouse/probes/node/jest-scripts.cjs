// Jest 30 parses its own modules, and every package's, again for each test file: about a third of
// a short run. A Script keeps its bytecode, and still makes a new function in each sandbox.
"use strict";
const v8 = require("node:v8");
const vm = require("node:vm");

const { compileFunction } = vm;
const scripts = new Map();

function scriptOf(source, parameters, { filename, importModuleDynamically }) {
  const head = `(function (${parameters}) {\n`;
  const known = scripts.get(filename);
  if (known?.source === source && known.head === head) return known.script;
  const options = { filename, importModuleDynamically, lineOffset: -1 };
  const script = new vm.Script(`${head}${source}\n})`, options);
  scripts.set(filename, { source, head, script });
  return script;
}

function compileOnce(source, parameters = [], options = {}) {
  const isPackage = options.parsingContext && options.filename?.includes("/node_modules/");
  // A script's `import()` belongs to the sandbox that it was first made for.
  if (isPackage && !(vm.SourceTextModule && /\bimport\s*\(/.test(source))) {
    try {
      const own = vm.SourceTextModule ? { filename: options.filename } : options;
      return scriptOf(source, parameters, own).runInContext(options.parsingContext);
    } catch {
      // The error is for Node to word, as it would in a cold run.
    }
  }
  return compileFunction(source, parameters, options);
}

function keepScripts() {
  v8.setFlagsFromString("--no-flush-bytecode"); // or a pause between saves would undo it
  vm.compileFunction = compileOnce;
}

module.exports = { keepScripts };
