// Turns what a test threw, live or serialised by the runner, into Mouse's ErrorInfo.
"use strict";
const { errno: ERRNO } = require("node:os").constants;
const { inspect, stripVTControlCharacters } = require("node:util");
const { diffOf } = require("./diff.cjs");
const { inProject } = require("./places.cjs");

const MAX_TEXT = 64 * 1024;
const MAX_CAUSES = 8;
const FRAME = /^\s*at (?:async )?(?:.*? \()?((?:file:\/\/)?\/.*?)(?:(?<=\.\w+)\?[^/]*)?:(\d+):\d+\)?$/;
const MISSING =
  /(?:Cannot find (?:module|package)|Failed to (?:resolve import|load url)) (?:['"]([^'"]+)|(\S+))/;

/** Plain, and without its middle if it is too long. */
function clean(text) {
  const half = MAX_TEXT / 2;
  const cut = text.length > MAX_TEXT ? `${text.slice(0, half)}\n…\n${text.slice(-half)}` : text;
  return stripVTControlCharacters(cut);
}

/** Node hides where an ES module failed to parse, until the error leaves a script. */
function withItsPlace(error) {
  const { stack } = error;
  if (!(error instanceof SyntaxError && /^SyntaxError.*\n.*internal\/modules\/esm/.test(stack))) return error;
  try {
    require("node:vm").runInNewContext("throw error", { error });
  } catch {
    if (!error.stack.startsWith("file://")) error.stack = stack;
  }
  return error;
}

function asError(thrown) {
  if (typeof thrown?.message === "string") return withItsPlace(thrown);
  const text = typeof thrown === "string" ? thrown : inspect(thrown);
  const [, name, message] = /^(?:(\w*Error): )?(.*?)(?:\n\s+at .*)?$/s.exec(clean(text));
  return { name, message, stack: text };
}

const stackOf = (error) => clean(String(error.stack ?? ""));

/** Innermost first; `file` is null outside the project. */
function framesOf(error) {
  const lines = stackOf(error).split("\n");
  return lines
    .filter((line) => /^\s+at /.test(line))
    .map((line) => FRAME.exec(line))
    .map((frame) => ({ file: frame && inProject(frame[1]), line: Number(frame?.[2]) }));
}

function chainOf(thrown, chain = []) {
  const error = asError(thrown);
  if (chain.length >= MAX_CAUSES || chain.includes(error)) return chain;
  chain.push(error);
  const inner = [error.cause, ...(Array.isArray(error.errors) ? error.errors : [])];
  for (const each of inner) if (each != null) chainOf(each, chain);
  return chain;
}

function typesOf(error) {
  const types = [error.name];
  for (let each = error; (each = Object.getPrototypeOf(each)); ) types.push(each.constructor?.name);
  if (error.matcherResult) types.push("AssertionError");
  const isName = (name) => name && typeof name === "string" && name !== "Object";
  const named = types.filter(isName);
  return [...new Set([...(named.length ? named : ["Error"]), ...[error.code].filter(isName)])];
}

function causeOf(error) {
  const missing = MISSING.exec(error.message);
  const types = typesOf(error);
  if (missing && !types.some((type) => type.endsWith("MODULE_NOT_FOUND"))) {
    types.push("MODULE_NOT_FOUND"); // a runner's own resolver gives no code
  }
  const isFromSystem = typeof error.syscall === "string" && typeof error.errno === "number";
  const [maker] = framesOf(error);
  const isMadeHere = Boolean(maker?.file) && !(missing && /imported from| from ['"]/.test(error.message));
  const subject = missing ? (missing[1] ?? missing[2]) : (error.path ?? error.hostname);
  return {
    types,
    message: clean(error.message),
    errno: typeof error.code === "string" ? (ERRNO[error.code] ?? null) : null,
    subject: typeof subject === "string" ? subject : null,
    raised_in: isFromSystem && error.syscall.startsWith("spawn") ? "subprocess" : "",
    staged: isMadeHere && !isFromSystem && !error.isFromTool,
  };
}

function headline(error) {
  const message = clean(error.message);
  const name = typeof error.name === "string" && error.name !== "Error" ? error.name : "";
  return (name && !message.startsWith(name) ? `${name}: ${message}` : message) || "Error";
}

function traceOf(error) {
  const stack = stackOf(error);
  const said = stack.includes(clean(error.message)) ? stack : `${headline(error)}\n${stack}`;
  return typeof error.diff === "string" ? `${clean(error.diff)}\n\n${said}` : said;
}

function safeDiffOf(error) {
  try {
    return clean(diffOf(error));
  } catch {
    return ""; // a getter or a proxy of the project's threw
  }
}

/** `thrown` is a list; `file` is the test's, from the root; `line` is for want of a frame there. */
function errorInfoOf(thrown, file, { phase = "call", output = "", line = null } = {}) {
  const errors = thrown.length ? thrown.map(asError) : [{ message: "failed without an error" }];
  const chain = errors.reduce((found, error) => chainOf(error, found), []);
  const own = chain.map((error) => framesOf(error).filter((frame) => frame.file));
  const frames = own.find((each) => each.length) ?? [];
  return {
    message: headline(errors[0]),
    stack_trace: clean(chain.map(traceOf).join("\n\n")),
    diff: safeDiffOf(errors[0]),
    output: clean(output),
    line: frames.find((frame) => frame.file === file)?.line ?? line,
    phase,
    frames: frames.map((frame) => `${frame.file}:${frame.line}`).reverse(),
    causes: chain.map(causeOf),
  };
}

module.exports = { MAX_TEXT, clean, errorInfoOf };
