// Where each piece of a compiled module comes from in its source.
"use strict";

const { parse } = JSON;
const DIGITS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
const ODD_LINE_END = /\r(?!\n)|[\u2028\u2029]/; // tools disagree on whether these end a line
// Compilers write these in places of their own.
const COMMON =
  /^(Object|arguments|async|await|class|const|constructor|default|exports?|function|import|let|module|new|null|require|return|this|true|typeof|undefined|value|var|void)$/;

function lineStarts(text) {
  return [0, ...Array.from(text.matchAll(/\n/g), ({ index }) => index + 1)];
}

function numbersIn(segment) {
  const numbers = [];
  let [value, shift] = [0, 0];
  for (const letter of segment) {
    const digit = DIGITS.indexOf(letter);
    value += (digit & 31) << shift;
    shift += 5;
    if (digit & 32) continue;
    numbers.push(value & 1 ? -(value >>> 1) : value >>> 1);
    value = shift = 0;
  }
  return numbers;
}

function decode(mappings, code, source) {
  const [codeLines, sourceLines] = [code, source].map(lineStarts);
  const points = [];
  let [line, column] = [0, 0];
  mappings.split(";").forEach((segments, codeLine) => {
    let at = codeLines[codeLine];
    for (const segment of segments ? segments.split(",") : []) {
      const [step, , lines, columns] = numbersIn(segment);
      at += step;
      if (columns === undefined) continue;
      line += lines;
      column += columns;
      const from = sourceLines[line] + column;
      if (at < code.length && from <= source.length) points.push({ at, from, line });
    }
  });
  return points.sort((one, other) => one.at - other.at);
}

/** A plug-in that moves code and gives no map spoils the rest. Words that occur once show that. */
function isAccurate(points, code, source) {
  const lineOf = new Map();
  source.split("\n").forEach((text, line) => {
    for (const word of text.match(/[\w$]+/g) ?? []) lineOf.set(word, lineOf.has(word) ? -1 : line);
  });
  const isPlaced = new Map();
  const wordAt = /(?<![\w$])[A-Za-z$][\w$]+/y; // a single letter may be a helper's
  for (const { at, line } of points) {
    wordAt.lastIndex = at;
    const word = wordAt.exec(code)?.[0];
    if (!(lineOf.get(word) >= 0) || COMMON.test(word)) continue;
    isPlaced.set(word, isPlaced.get(word) || lineOf.get(word) === line);
  }
  return isPlaced.size > 0 && [...isPlaced.values()].every(Boolean);
}

/** Offsets `at` in the code and `from` in the source, in the code's order. Empty if in doubt. */
function pointsOf(code, encodedMap, source) {
  if (code === source) {
    return Array.from(code.matchAll(/[\w$]+|\S/g), ({ index }) => ({ at: index, from: index }));
  }
  if (!encodedMap || ODD_LINE_END.test(code) || ODD_LINE_END.test(source)) return [];
  const { mappings, sources, sourcesContent } = parse(Buffer.from(encodedMap, "base64").toString());
  if (sources?.length !== 1 || (sourcesContent?.[0] ?? source) !== source) return [];
  const points = decode(mappings, code, source);
  return isAccurate(points, code, source) ? points : [];
}

module.exports = { pointsOf };
