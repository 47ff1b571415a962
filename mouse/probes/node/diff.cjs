// The difference between an assertion's two values, where its message leaves that out.
"use strict";
const { inspect } = require("node:util");

const MOST_COMPARED = 500; // lines of each value, past what they start and end with alike
const EQUALITY = /^(deep)?(strict)?equal$/i;
const STYLE = { compact: false, sorted: true, depth: 10, customInspect: false, maxArrayLength: 1000 };

const linesOf = (value) => (typeof value === "string" ? value : inspect(value, STYLE)).split("\n");

/** By the longest common subsequence. */
function compared(old, now) {
  const common = Array.from({ length: old.length + 1 }, () => new Uint16Array(now.length + 1));
  for (let i = old.length - 1; i >= 0; i--) {
    for (let j = now.length - 1; j >= 0; j--) {
      const skipping = Math.max(common[i + 1][j], common[i][j + 1]);
      common[i][j] = old[i] === now[j] ? common[i + 1][j + 1] + 1 : skipping;
    }
  }
  const lines = [];
  for (let i = 0, j = 0; i < old.length || j < now.length; ) {
    if (old[i] === now[j]) {
      lines.push(`  ${old[i++]}`);
      j++;
    } else if (j === now.length || (i < old.length && common[i + 1][j] >= common[i][j + 1])) {
      lines.push(`- ${old[i++]}`);
    } else {
      lines.push(`+ ${now[j++]}`);
    }
  }
  return lines;
}

function difference(old, now) {
  let [start, end] = [0, 0];
  const shortest = Math.min(old.length, now.length);
  while (start < shortest && old[start] === now[start]) start++;
  if (start === old.length && start === now.length) return "";
  while (start + end < shortest && old.at(-1 - end) === now.at(-1 - end)) end++;
  const middle = (lines) => lines.slice(Math.max(0, start - 2), lines.length - Math.max(0, end - 2));
  const lines = compared(...[old, now].map((each) => middle(each).slice(0, MOST_COMPARED)));
  return ["- Expected", "+ Received", "", ...lines].join("\n");
}

/** Empty if the message says it all. */
function diffOf(error) {
  const message = String(error.message);
  if (error.matcherResult || /^\W*\+ actual\W.*- expected/m.test(message.replace(/\x1b\[\d+m/g, ""))) return "";
  const isComparison = "actual" in error && "expected" in error && error.showDiff !== false;
  const [old, now] = isComparison ? [error.expected, error.actual].map(linesOf) : [];
  const isSaid = isComparison && [old, now].every((lines) => lines.length === 1 && message.includes(lines[0]));
  if (isSaid) return "";
  if (typeof error.diff === "string" && !("generatedMessage" in error)) return error.diff; // Vitest's
  return isComparison && EQUALITY.test(error.operator ?? "equal") ? difference(old, now) : "";
}

module.exports = { diffOf };
