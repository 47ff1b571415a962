"""A generated Node project whose files reach one another in every way that Mouse must follow.

For Vitest it is TypeScript, and for Jest CommonJS. Every number after `+ ` matters to some test,
unless the file is meant to matter to none.
"""

import json
import random
from string import Template

from benchmarks.node_projects import PACKAGES
from benchmarks.node_toolbox import Toolbox

LOADS = "BENCHMARK_LOADS"  # names a file in which each test file notes the modules that it loads

_MODULES = 10
_SETUP = Template("""$imports
globalThis.tax = a;
const { testPath } = expect.getState();
if (process.env.$loads) {
  globalThis.note = (file) => fs.appendFileSync(process.env.$loads, testPath + '\\t' + file + '\\n');
  note('src/tax$suffix'); // it was loaded too early to say so
}
""")
_VITEST_CONFIG = """const at = (path) => new URL(path, import.meta.url).pathname;
export default {
  resolve: { alias: { '@': at('./src'), '~only-here': at('./src') } },
  test: {
    globals: true,
    includeSource: ['src/*.ts'],
    pool: 'threads',
    setupFiles: ['./test/setup.ts'],
  },
};
"""
_JEST_CONFIG = """module.exports = {
  moduleNameMapper: { '^(?:@|~only-here)/(.*)$': '<rootDir>/src/$1' },
  setupFilesAfterEnv: ['<rootDir>/test/setup.js'],
};
"""
_TSCONFIG = '{\n  // For editors\n  "compilerOptions": { "paths": { "@/*": ["./src/*"] }, },\n}\n'


class Web:
    def __init__(self, runner: str, seed: int) -> None:
        self.is_typed = runner == "vitest"
        self._random = random.Random(seed)
        self.suffix = ".ts" if self.is_typed else ".js"
        self.modules: list[str] = []
        manifest = {
            "private": True,
            "type": "module" if self.is_typed else "commonjs",
            "workspaces": ["packages/*"],
            "imports": {"#src/*": "./src/*"},
            "scripts": {"test": runner},
            "devDependencies": {runner: PACKAGES[runner][runner]},
        }
        library = {"name": "@shop/lib", "version": "1.0.0", "exports": f"./src/index{self.suffix}"}
        self.files = {
            ".gitignore": "node_modules/\n",
            "package.json": json.dumps(manifest),
            "packages/lib/package.json": json.dumps(library),
            f"{runner}.config{self.suffix}": _VITEST_CONFIG if self.is_typed else _JEST_CONFIG,
            "tsconfig.json": _TSCONFIG,
        }
        self._weave()
        self._add_special_cases()
        self.toolbox = Toolbox(is_typed=self.is_typed)
        self.files |= self.toolbox.files
        for test in self.toolbox.tests():
            self._check(*test)

    def importing(self, name: str, specifier: str) -> str:
        if self.is_typed:
            return f"import {{ value as {name} }} from '{specifier}';\n"
        return f"const {name} = require('{specifier}').value;\n"

    def module(self, stem: str, value: str, head: str = "") -> tuple[str, str]:
        path = stem + self.suffix
        export = "export const value" if self.is_typed else "exports.value"
        return path, f"globalThis.note?.('{path}');\n{head}{export} = {value};\n"

    def test(self, name: str, head: str, expression: str, check: str) -> tuple[str, str]:
        body = f"test('{name}', async () => {{\n  expect({expression}).{check};\n}});\n"
        return f"test/{name}.test{self.suffix}", f"{head}{body}test('{name} runs', () => {{}});\n"

    def _add(self, stem: str, value: str, head: str = "") -> None:
        path, self.files[stem + self.suffix] = self.module(stem, value, head)
        self.modules.append(path)

    def _check(self, name: str, head: str, expression: str, expected: int) -> None:
        self.files.update([self.test(name, head, expression, f"toBe({expected})")])

    def _weave(self) -> None:
        self._add("packages/lib/src/rate", "0 + 3")
        self._add("packages/lib/src/index", "a + 4", self.importing("a", "./rate"))
        values = {"@shop/lib": 7}
        for number in range(_MODULES):
            stem = f"m{number}/index" if number % 3 == 0 else f"m{number}"
            used = self._random.sample(list(values), min(len(values), self._random.randint(0, 2)))
            used = used or ["@shop/lib"] * (number == 0)
            own = self._random.randint(1, 99)
            head = "".join(
                self.importing(f"a{n}", self._specifier(other, "../" if "/" in stem else "./"))
                for n, other in enumerate(used)
            )
            terms = ["0", str(own), *(f"a{n}" for n in range(len(used)))]
            self._add(f"src/{stem}", " + ".join(terms), head)
            values[stem] = own + sum(values[other] for other in used)
            if number % 2:
                one, other = list(values)[-2:]
                head = self.importing("a", self._specifier(one, "../src/"))
                head += self.importing("b", self._specifier(other, "../src/"))
                self._check(f"m{number}", head, "a + b", values[one] + values[other])

    def _specifier(self, stem: str, to_sources: str) -> str:
        if stem.startswith("@"):
            return stem
        short = stem.removesuffix("/index")
        ways = [to_sources + short, f"{to_sources}{stem}.js", f"@/{short}", f"~only-here/{short}"]
        return self._random.choice([*ways, f"#src/{stem}{self.suffix}"])

    def _add_special_cases(self) -> None:
        typed, suffix, files = self.is_typed, self.suffix, self.files
        mock, load = ("vi.mock", "await import") if typed else ("jest.mock", "require")
        fs = "import fs from 'node:fs';\n" if typed else "const fs = require('node:fs');\n"
        plain = ("tax", "inner", "db", "__mocks__/db", "clock", "mocked", "lazy", "dormant")
        for stem in (*plain, "plugins/a", "globbed/a", "unused"):
            self._add(f"src/{stem}", "0 + 1")
        imports = fs + self.importing("a", "../src/tax")
        files[f"test/setup{suffix}"] = _SETUP.substitute(
            imports=imports, loads=LOADS, suffix=suffix
        )

        barrel = "export * from './inner';\n" if typed else "module.exports = require('./inner');\n"
        files[f"src/barrel{suffix}"] = barrel
        head = self.importing("a", "../src/barrel")
        files.update([self.test("snapshot", head, "a", "toMatchSnapshot()")])
        header = "// Vitest Snapshot v1, https://vitest.dev/guide/snapshot.html"
        if not typed:
            header = "// Jest Snapshot v1, https://jestjs.io/docs/snapshot-testing"
        snapshot = f"{header}\n\nexports[`snapshot 1`] = `1`;\n"
        files[f"test/__snapshots__/snapshot.test{suffix}.snap"] = snapshot

        self._add("src/shop", "a + b", self.importing("a", "./db") + self.importing("b", "./clock"))
        head = self.importing("a", "../src/shop")
        self._check("shop", head, "a + globalThis.tax", 3)
        self._check("stand-in", f"{mock}('../src/db');\n{head}", "a", 2)
        factories = (
            f"{mock}('../src/{n}', () => ({{ value: 5 }}));\n" for n in ("clock", "mocked")
        )
        self._check("factory", "".join(factories) + head, "a", 6)

        self._add(
            "src/loader", f"async () => (false ? {load}('./dormant') : {load}('./lazy')).value"
        )
        self._check("lazy", self.importing("a", "../src/loader"), "await a()", 1)
        self._add("src/finder", f"async (name) => ({load}(`./plugins/${{name}}{suffix}`)).value")
        self._check("computed", self.importing("a", "../src/finder"), "await a('a')", 1)
        looks = (
            f"fs.readdirSync('src/plugins').length + Number(fs.existsSync('src/unused{suffix}'))"
        )
        self._check("listing", fs, looks, 2)

        files["src/rates.json"] = '{"value": 1}\n'
        files["test/amount.txt"] = "1\n"
        head = fs + self.importing("a", "../src/rates.json")
        self._check("data", head, "a + Number(fs.readFileSync('test/amount.txt', 'utf8'))", 2)
        if typed:
            self._add_cases_of_vite()

    def _add_cases_of_vite(self) -> None:
        self._check("glob", "", "Object.keys(import.meta.glob('../src/globbed/*')).length", 1)
        self._add("src/types", "0 + 1", "export type Amount = number;\n")
        self.files["test/golden.md"] = "1"
        head = "import { Amount } from '../src/types';\n"
        path, text = self.test(
            "types", head, "`${1 as Amount}`", "toMatchFileSnapshot('golden.md')"
        )
        self.files[path] = text.replace("expect", "await expect")
        path = "src/native.cjs"
        self.files[path] = f"globalThis.note?.('{path}');\nexports.value = 0 + 1;\n"
        self.modules.append(path)
        head = "import { createRequire } from 'node:module';\n"
        self._check(
            "native", head, "createRequire(import.meta.url)('../src/' + 'native.cjs').value", 1
        )
