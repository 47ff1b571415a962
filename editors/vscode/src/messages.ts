// A failure as the peek view shows it. Its texts are strings, which are never read as Markdown.
import { Location, Position, TestMessage, type Uri } from "vscode";
import type { Failure } from "./feed";

const CLASSES = { real_failure: "", flaky_candidate: "Flaky: ", environment_issue: "Environment: " };
const LEGEND = /^\s*(- Expected|\+ Received|- Snapshot|\+ actual|\+ expected|---|\+\+\+|\?)/;
const FIRST_CHANGE = /^( *)[-+] /;
const EXPLANATION = /^ *\+ {2,}(where|and) /; // pytest's, of a value

/** The two values, from a diff in which `-` marks what was expected and `+` what came. */
function sidesOf(text: string): [string, string] | undefined {
  const stated = /^Expected[^:\n]*: +(.*)\nReceived[^:\n]*: +(.*)$/m.exec(text);
  if (stated?.[1] && stated[2]) return [stated[1], stated[2]];
  const lines = text.split("\n").filter((line, index) => index && !EXPLANATION.test(line));
  const start = lines.findIndex((line) => LEGEND.test(line) || FIRST_CHANGE.test(line));
  const body = lines.slice(start).filter((line) => line.trim() && !LEGEND.test(line));
  const indent = body.map((line) => FIRST_CHANGE.exec(line)?.[1]).find((found) => found !== undefined);
  if (start < 0 || indent === undefined) return undefined;
  const side = (left: string) =>
    body
      .filter((line) => line[indent.length] !== left)
      .map((line) => line.slice(indent.length + 2))
      .join("\n");
  return [side("+"), side("-")];
}

export function messageOf(failure: Failure, uri: Uri | undefined): TestMessage {
  const text = CLASSES[failure.classification] + `${failure.error_message}\n${failure.diff}`.trim();
  const sides = sidesOf(text);
  const message = sides ? TestMessage.diff(text, ...sides) : new TestMessage(text);
  if (uri) message.location = new Location(uri, new Position((failure.line ?? 1) - 1, 0));
  return message;
}
