"""Real Vitest and Jest, whose test files are selected by the functions that they executed."""

import json

import pytest

from tests.harness import Project, counts, eventually
from tests.impact.support import Changes
from tests.node.test_jest_types import OPTIONS
from tests.reuse.node_shop import NodeShop, stem
from tests.reuse.node_shop import test_file as checking
from tests.reuse.support import Run

RUNNERS = ["vitest", "jest"]
PRICES = """\
// Prices in €, so that bytes are not characters: ééééééééééééééééééééééééééééééééééééééééééééé
export function net(price) {
  return price + 0;
}
export const gross = (price) => price * 2;
export const discount = (rate) => (price) => price - rate;
export class Till {
  static open() { return new Till(); }
  async total() { return 5; }
}
export function unused() { return 6; }
"""
SHOP = {
    "src/index.js": "export * from './prices';\nexport * from './stock';\n",
    "src/prices.js": PRICES,
    "src/stock.js": """\
function size() { return 3; }
export const SIZE = size();
export function label() { return 'shelf'; }
export function where() { return new Error().stack; }
""",
    "net.test.js": checking("expect(shop.net(1)).toBe(1); shop.discount(1);"),
    "gross.test.js": checking("expect(shop.gross(shop.discount(1)(2))).toBe(2);"),
    "till.test.js": checking(
        "shop.Till.open(); expect(String(shop.label)).toContain('shelf');",
        "test.skip('later', () => shop.unused());",
    ),
    "where.test.js": checking("expect(shop.where()).toContain('stock.js:4');"),
}
ALL = {"net", "gross", "till", "where"}


def ran(run: Run) -> set[str]:
    return set(map(stem, run.executed))


def calling(reasons: dict[str, str]) -> set[str]:
    """Without the file that only shows that the module loads. Some file must load it."""
    assert reasons
    return {name for name, reason in reasons.items() if "still loads" not in reason}


@pytest.mark.parametrize("runner", RUNNERS)
def test_an_edit_selects_the_files_that_can_tell(project: Project, runner: str) -> None:
    shop = NodeShop(project, runner, SHOP)
    edits = [
        ("prices", "price + 0", "price + 1", {"net"}),
        ("prices", "price * 2", "{ return price * 3; }", {"gross"}),
        ("prices", "price - rate", "price + rate", {"gross"}),
        ("prices", "(price) => price - rate", "null", {"net", "gross"}),
        ("prices", "new Till()", "null", {"till"}),
        ("prices", "return 5", "return 4", set()),
        ("prices", "return 6", "return 7", set()),
        ("prices", "net(price)", "net(price, tax)", ALL),
        ("prices", "return 6", "jest.mock('./stock'); return 6", ALL),
        ("prices", "return 6", "return (", ALL),
        ("stock", "return 3", "return 4", ALL),
        ("stock", "return 'shelf'", "\nreturn 'rack'", {"till", "where"}),
    ]
    for module, old, new, expected in edits:
        reasons = shop.reasons_for({f"src/{module}.js": (old, new)})
        assert calling(reasons) == expected, (new, reasons)

    # The first edit has a file call a function that it was never seen to, and the second breaks it.
    first = shop.run({"src/prices.js": ("price + 0", "price + unused() - 6")})
    assert (ran(first), counts(first.report)) == ({"net"}, (4, 0, 1))
    assert first.report["summary"]["reused"] == 4
    shop.commit()
    second = shop.run({"src/prices.js": ("return 6", "return 7")})
    assert ran(second) == {"net"}
    assert (set(map(stem, second.failed)), counts(second.report)[0]) == shop.by_hand()

    # Only a compiler sees this error, and it fails every file.
    third = shop.run({"src/prices.js": ("return 5", "let a; let a; return 5")})
    assert set(map(stem, third.failed)) == ALL


def test_an_import_that_only_an_edited_function_keeps_is_loaded_by_all(project: Project) -> None:
    contents = {
        "src/index.ts": """
            import { rate } from "./rates";
            export function unused(): number { return 1; }
        """,
        "src/rates.ts": "export const rate = ((globalThis as any).rate = 2);",
        "a.test.ts": checking("expect(shop).toBeDefined();"),
        "b.test.ts": checking("expect(shop).toBeDefined();"),
        "c.test.ts": checking(
            "expect(shop && globalThis.rate).toBe(undefined);",
            "test('slow', () => { for (const end = Date.now() + 50; Date.now() < end; ); });",
        ),
    }
    shop = NodeShop(project, "vitest", contents, "--pool=threads")
    changes: Changes = {"src/index.ts": ("return 1", "return rate")}
    assert "c" not in shop.reasons_for(changes)
    assert set(map(stem, shop.run(changes).failed)) == {"c"}


def test_an_inferred_type_reaches_files_that_never_call_the_function(project: Project) -> None:
    contents = {
        "jest.config.json": json.dumps({"preset": "ts-jest"}),
        "tsconfig.json": json.dumps({"compilerOptions": OPTIONS}),
        "jest.d.ts": "declare const test: any, expect: any;",
        "src/index.ts": """
            export function written(): number { return 1; }
            export function inferred() { return 2; }
        """,
        "a.test.ts": checking("expect(shop.written()).toBe(1);").replace("async ", ""),
        "b.test.ts": checking("const later: () => number = shop.inferred;").replace("async ", ""),
    }
    shop = NodeShop(project, "jest", contents, "--runInBand")
    assert shop.reasons_for({"src/index.ts": ("return 1", "return 0 + 1")}).keys() == {"a"}
    assert "types" in shop.reasons_for({"src/index.ts": ("return 2", "return '2'")})["b"]


def test_what_cannot_be_followed_is_selected_by_imports(project: Project) -> None:
    contents = {
        "src/index.js": "export function unused() { return Math.PI + 1; }\n",
        "src/set-up.js": "export function spare() { return 1; }\n",
        "a.test.js": checking(""),
        "b.test.js": checking("require('fs').readFileSync('src/index.js');"),
        "c.test.js": checking("require('child_process').execSync('true');"),
        "d.test.js": checking("setTimeout(shop.unused, 300);"),
    }
    shop = NodeShop(project, "jest", contents, "-i --setupFiles ./src/set-up.js --ci")
    assert shop.reasons_for({"src/index.js": ("1", "2")}) == {
        "b": "it reads src/index.js",
        "c": "it starts a subprocess",
        "d": "it leaves a timer running",
    }
    shop.save({"src/set-up.js": ("1", "2")})
    assert "set-up files" in shop.affected()["fall_back"]
    project.git("checkout", "-q", ".")
    project.environ["MOUSE_SELECTION"] = "imports"
    assert shop.reasons_for({"src/index.js": ("1", "2")}).keys() == set("abcd")


def test_the_idle_daemon_records_only_the_affected_files_again(project: Project) -> None:
    log = project.root.parent / "log"
    write = f"require('fs').appendFileSync('{log}', expect.getState().testPath + '\\n')"
    note = f"if (process.env.npm_command) {write};"
    contents = {path: text + note * ("test" in path) for path, text in SHOP.items()}
    NodeShop(project, "jest", contents, "-i")

    def runs_after(old: str, new: str) -> set[str]:
        """In a settled run or a recording: a likely run's process has no such variable."""
        log.write_text("")
        project.replace("src/prices.js", old, new)
        assert counts(project.wait()) == (4, 0, 1)
        eventually(lambda: project.activity() == "idle")
        return set(map(stem, log.read_text().splitlines()))

    project.warm_up()
    assert runs_after("price + 0", "[price]\n.map((each) => each + unused() - 6)[0]") == {"net"}
    assert runs_after("return 6", "return 3 + 3") == {"net"}
    # By now `net` is recorded with the function that it has come to call.
    assert runs_after("price * 2", "price + price") == {"gross"}


@pytest.mark.thorough
def test_files_that_share_the_only_worker_of_a_vm_pool_all_run(project: Project) -> None:
    contents = {
        "src/index.js": PRICES,
        "a.test.js": checking(""),
        "b.test.js": "test('b', () => {});",
    }
    shop = NodeShop(project, "vitest", contents, "--pool=vmThreads --maxWorkers=1")
    assert "not recorded" in shop.first["warnings"][0]
    assert shop.reasons_for({"src/index.js": ("return 6", "return 7")}).keys() == {"a", "b"}
