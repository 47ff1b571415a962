// The test file with which a warm process has Jest load all that a failure needs.
"use strict";

test("rehearsal", () => expect({ line: "one" }).toEqual({ line: "another" }));
