// From V8's counts for a compiled module to the stretches of its source that did not run.
"use strict";
const { pointsOf } = require("./source-map.cjs");

const USED = 0;
// What Vitest, and Jest before version 30, put around a module.
const HEAD = /^('use strict';async \([^)]*\)=>\{\{|\(\{"Object\.<anonymous>":function\([^)]*\)\{)/;
const TAIL = /\n\}\}(\);)?$/;
const MAP = /\/\/# sourceMappingURL=data:application\/json[^,\n]*;base64,([\w+/=]+)(\s+\/\/#.*)*\s*$/;

/** A script's own `code`, the `offset` at which that starts, and its map. */
function unwrap(script) {
  const offset = HEAD.exec(script)?.[0].length ?? 0;
  const inner = offset ? script.slice(offset).replace(TAIL, "") : script;
  const map = MAP.exec(inner);
  return { code: map ? inner.slice(0, map.index) : inner, offset, encodedMap: map?.[1] };
}

/** For each character, USED or the number of the function that holds it and was not called. */
function ownersOf({ code, offset }, ranges, printed) {
  const owners = new Int32Array(code.length);
  const size = (range) => range.endOffset - range.startOffset;
  const outerFirst = [...ranges].sort((one, other) => size(other) - size(one) || one.count - other.count);
  outerFirst.forEach(({ startOffset, endOffset, count }, place) => {
    const [start, end] = [startOffset, endOffset].map((at) => Math.max(0, at - offset));
    owners.fill(count ? USED : owners[start] || place + 1, start, end);
  });
  for (const text of printed) {
    for (let at = -1; (at = code.indexOf(text, at + 1)) >= 0; ) owners.fill(USED, at, at + text.length);
  }
  return owners;
}

/** A coarse map has one point for a whole line, on which a function that ran may begin. */
function startsOf(called, points, { code, offset }) {
  const places = new Map(points.map((point) => [point.at, point]));
  return called.flatMap(({ startOffset }) => {
    let at = startOffset - offset;
    while (at > 0 && !places.has(at) && code[at - 1] !== "\n") at -= 1;
    return places.has(at) ? [{ from: places.get(at).from, owner: USED }] : [];
  });
}

/** Takes offsets in rising order. */
function byteCounter(source) {
  let [characters, bytes] = [0, 0];
  return (offset) => {
    bytes += Buffer.byteLength(source.slice(characters, offset));
    characters = offset;
    return bytes;
  };
}

/**
 * Each stretch is three byte offsets in the source: the first and last known to be in one function
 * that was not called, and the next known to be in use. `printed` are functions' texts that were read.
 */
function unusedIn(compiled, source, functions, printed) {
  const ranges = functions.map((each) => each.ranges[0]);
  // If the module's own code has no count, it was loaded earlier, or the counts have been reset.
  const called = ranges.filter(({ count }) => count);
  const end = compiled.offset + compiled.code.length;
  if (!called.some((range) => range.startOffset <= compiled.offset && range.endOffset >= end)) return [];
  const points = pointsOf(compiled.code, compiled.encodedMap, source);
  const owners = ownersOf(compiled, ranges, printed);
  const marks = points.map(({ at, from }) => ({ from, owner: owners[at] }));
  const inUse = [...startsOf(called, points, compiled), { from: source.length, owner: USED }];
  const inOrder = marks.concat(inUse).sort((one, other) => one.from - other.from || other.owner - one.owner);
  const [stretches, bytesTo] = [[], byteCounter(source)];
  let [open, previous] = [[], USED];
  for (const { from, owner } of inOrder) {
    const at = bytesTo(from);
    if (owner === USED) stretches.push(...open.splice(0).map((stretch) => [...stretch, at]));
    else if (owner === previous) open.at(-1)[1] = at;
    else open.push([at, at]);
    previous = owner;
  }
  return stretches;
}

module.exports = { unusedIn, unwrap };
