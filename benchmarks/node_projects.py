"""A generated shop for Vitest (TypeScript) or Jest (JavaScript), and edits for any Node project."""

import json
import random
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from string import Template

from benchmarks.commands import progress, run
from benchmarks.edits import Edit

PACKAGES = {
    "vitest": {"vitest": "4.1.12"},
    "jest": {"jest": "30.5.2", "@babel/core": "7.28.4", "@babel/preset-env": "7.28.3"},
}
_AREAS = ("money", "stock", "catalogue", "cart", "orders", "shipping")
_MODULES_AN_AREA = 4
_MODULES_AN_AREA_OF_A_BARREL = 10
_MODULE = Template("""$imports
export function fee()<: number> {
  return $fee;
}

export function price(amount<: number>)<: number> {
  return amount * $rate + $fees;
}

export function total(items<: { cost: number; count: number }[]>)<: number> {
  return items.reduce((sum, item) => sum + price(item.cost) * item.count, 0);
}

export function isOpen(order<: { state: string; count: number }>)<: boolean> {
  return order.state === 'open' && order.count >= $rate;
}

export class Ledger {
  entries<: number[]> = [];

  async book(amount<: number>) {
    this.entries.push(await Promise.resolve(amount));
    return { count: this.entries.length, last: amount + fee() };
  }
}
""")
_TEST = Template("""import { describe, expect, test } from '$globals';
$imports

describe('$name', () => {
  test.each($prices)('prices %i at %i', (amount, expected) => {
    expect(price(amount)).toBe(expected);
  });

  test('adds up a basket', () => {
    expect(total([{ cost: 1, count: 2 }, { cost: 0, count: 1 }])).toBe($total);
  });

  test('knows an open order', () => {
    expect(isOpen({ state: 'open', count: $rate })).toBe(true);
    expect(isOpen({ state: 'paid', count: $rate })).toBe(false);
  });

  test('books with its fee', async () => {
    expect(await new Ledger().book(5)).toEqual({ count: 1, last: $booked });
  });
});
""")
_ANNOTATION = re.compile(r"<(: [^>]+)>")
_SWAPS = {" === ": " !== ", " !== ": " === ", " + ": " - ", " >= ": " < ", " && ": " || "}
_NO_SOURCE = re.compile(r"(^|[/._-])(tests?|specs?|mocks|fixtures|bench\w*|config|d)([/._-]|$)")


def generate(root: Path, runner: str, seed: int, *, has_a_barrel: bool = False) -> None:
    """Write the project, and install its packages unless they are there.

    With a barrel file it is larger, and every test file imports all of it through `src/index`.
    """
    manifest = {"private": True, "scripts": {"test": runner}, "devDependencies": PACKAGES[runner]}
    if runner == "jest":
        manifest["babel"] = {"presets": [["@babel/preset-env", {"targets": {"node": "current"}}]]}
    else:
        manifest["type"] = "module"
    for folder in ("src", "test"):
        shutil.rmtree(root / folder, ignore_errors=True)
    files = {"package.json": json.dumps(manifest, indent=2), ".gitignore": "node_modules/\n"}
    for path, text in (files | dict(_sources(runner, seed, has_a_barrel))).items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text)
    progress(f"{runner}: installing the generated project's packages")
    run("npm", "install", "--no-audit", "--no-fund", "--prefer-offline", directory=root)


def candidate_edits(root: Path, files: list[str], seed: int) -> list[Edit]:
    """One operator swapped in a `return`, which seldom makes an endless loop."""
    edits = []
    for file in files:
        if not re.search(r"\.[cm]?[jt]sx?$", file) or _NO_SOURCE.search(file):
            continue
        lines = (root / file).read_bytes().splitlines(keepends=True)
        for index, line in enumerate(map(bytes.decode, lines)):
            for old, new in _SWAPS.items():
                if line.lstrip().startswith("return ") and old in line:
                    changed = line.replace(old, new, 1)
                    content = b"".join([*lines[:index], changed.encode(), *lines[index + 1 :]])
                    description = f"{file}:{index + 1}: {changed.strip()}"
                    edits.append(
                        Edit(kind="body", description=description, contents={file: content})
                    )
    random.Random(seed).shuffle(edits)
    return edits


def _sources(runner: str, seed: int, has_a_barrel: bool) -> Iterator[tuple[str, str]]:
    """Each module imports two earlier ones, so that an edit reaches from one test file to most."""
    generator = random.Random(seed)
    suffix, types = ("ts", r"\1") if runner == "vitest" else ("js", "")
    fees: dict[str, int] = {}
    size = _MODULES_AN_AREA_OF_A_BARREL if has_a_barrel else _MODULES_AN_AREA
    names = [f"{area}/part{n}" for area in _AREAS for n in range(size)]
    if has_a_barrel:
        exports = (f"export * as {name.replace('/', '_')} from './{name}.js';\n" for name in names)
        yield f"src/index.{suffix}", "".join(exports)
    for name in names:
        used = generator.sample(list(fees), min(2, len(fees)))
        fees[name], rate = generator.randint(1, 99), generator.randint(2, 9)
        extra = sum(fees[other] for other in (name, *used))
        module = _MODULE.substitute(
            imports="".join(
                f"import {{ fee as fee{n} }} from '../{other}.js';\n"
                for n, other in enumerate(used)
            ),
            fee=fees[name],
            rate=rate,
            fees=" + ".join(["fee()", *(f"fee{n}()" for n in range(len(used)))]),
        )
        yield f"src/{name}.{suffix}", _ANNOTATION.sub(types, module)
        test = _TEST.substitute(
            globals="vitest" if runner == "vitest" else "@jest/globals",
            imports=_imports(name, has_a_barrel),
            name=name,
            prices=[[amount, amount * rate + extra] for amount in (0, 1, 10, 250)],
            total=2 * rate + 3 * extra,
            rate=rate,
            booked=5 + fees[name],
        )
        yield f"test/{name}.test.{suffix}", test


def _imports(name: str, has_a_barrel: bool) -> str:
    used, alias = "{ Ledger, isOpen, price, total }", name.replace("/", "_")
    if has_a_barrel:
        return f"import {{ {alias} }} from '../../src/index.js';\n\nconst {used} = {alias};"
    return f"import {used} from '../../src/{name}.js';"
