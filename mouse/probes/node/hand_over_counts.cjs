// Run as the only test under Node's own coverage, which then sums up another run's counts.
"use strict";
require("node:fs").cpSync(process.env.MOUSE_COUNTS, process.env.NODE_V8_COVERAGE, { recursive: true });
