// Judges snapshots as the project's own command does, and writes none.
"use strict";
const testRun = require("./jest-run.cjs");

/** `isPartial` if Mouse skips some of the file's tests, whose snapshots are then not obsolete. */
function guardSnapshots(state, { isPartial }) {
  const own = testRun.plan.updateSnapshot;
  const match = state.match.bind(state);
  // Even with --ci, Jest rewrites a file that has a snapshot which no test checked.
  state.save = () => ({ deleted: false, saved: false });
  // Other matchers, such as those for images, look at this and write their own files.
  state._updateSnapshot = "none";
  state.match = (options) => {
    state._updateSnapshot = own;
    try {
      return match(options);
    } finally {
      state._updateSnapshot = "none";
    }
  };
  if (isPartial || own === "all") state.getUncheckedCount = () => 0;
}

module.exports = { guardSnapshots };
