// A worker of Vitest's that also loads its environment's package, which takes longest, while it waits.
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";

const [entry, ...packages] = process.argv.splice(2);
process.argv[1] = entry;
await import(pathToFileURL(entry));
for (const name of packages) {
  try {
    await import(pathToFileURL(createRequire(entry).resolve(name)));
  } catch {
    // Vitest will say what is wrong with it.
  }
}
