// Runs a program that starts the runner in a child process, and passes on what that says.
"use strict";
const { pathToFileURL } = require("node:url");

require("./channel.cjs").relay();
process.argv.splice(1, 1);
import(pathToFileURL(process.argv[1]));
