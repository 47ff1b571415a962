// For runners that leave loading and printing to Node: which modules are loaded, and what is printed.
"use strict";
const { Session } = require("node:inspector");

/** Returns a function that gives the modules loaded since it was last called. */
function watchModules() {
  // Only the debugger hears of ES modules and CommonJS alike, whichever loader compiled them.
  const session = new Session();
  const scripts = [];
  const cached = new Set(); // JSON and addons are no scripts
  session.connect();
  for (const event of ["Debugger.scriptParsed", "Debugger.scriptFailedToParse"]) {
    session.on(event, ({ params }) => scripts.push(params.url));
  }
  session.post("Debugger.enable");
  session.post("Debugger.setSkipAllPauses", { skip: true });
  return () => {
    const fresh = Object.keys(require.cache).filter((file) => !cached.has(file));
    for (const file of fresh) cached.add(file);
    return [...scripts.splice(0), ...fresh];
  };
}

function watchOutput(note) {
  for (const stream of [process.stdout, process.stderr]) {
    const { write } = stream;
    stream.write = function (chunk, ...rest) {
      note(String(chunk), chunk);
      return write.call(this, chunk, ...rest);
    };
  }
}

module.exports = { watchModules, watchOutput };
