"""A harmless edit to a settled pass in a generated Go module, beside `go test` and its cache."""

import json
import random
import shutil
from collections.abc import Iterator
from dataclasses import asdict
from functools import partial
from pathlib import Path

from benchmarks.commands import BenchmarkError, run
from benchmarks.driver import MouseDriver
from benchmarks.options import benchmark_main, common_options
from benchmarks.projects import Project
from benchmarks.stats import Pairing, table, timed
from benchmarks.workspace import Copy, Workspace

_PROJECT = Project(name="generated-go", version="1", previous_version="", package_directory=".")
_PACKAGES = 20
_CHAIN = 4  # so many packages in a row each import the one before
_SOURCE = """package p{n}

{imports}var calls int

func Depth() int {{
	calls += {mark}
	return {depth}
}}
"""
_TEST = """package p{n}

import "testing"

func TestDepth(t *testing.T) {{
	if Depth() != {depth} {{
		t.Fatal(Depth())
	}}
}}
"""
# Mouse's settings, and what makes the same checks by hand. With no command, it looks for races too.
_SETUPS = (
    ('[[suite]]\nname = "go"\ncommand = "go test ./..."\n', "go test ./..."),
    ("", "go test ./... && go test -race ./..."),
)


def main() -> None:
    parser = common_options("fast_to_green_go", __doc__, projects=None)
    parser.add_argument("--edits", type=int, default=10, metavar="N", help="default: 10")
    options = parser.parse_args()
    workspace = Workspace(options.work)
    commands = workspace.install_mouse()
    rows: list[tuple[str, ...]] = [("", "Mouse", "p95", "by hand", "p95", "ratio", "added")]
    results = {}
    edited = random.Random(options.seed).choices(range(_PACKAGES), k=options.edits)
    with workspace.reserve(_PROJECT):
        for settings, command in _SETUPS:
            # In two folders, since go would otherwise give one what the other has compiled.
            ours, theirs = (_generated(workspace, tool, settings) for tool in ("mouse", "go"))
            pairs = list(_samples(MouseDriver(commands, ours), theirs, command, edited))
            pairing = Pairing.of(pairs)
            added_ms = (pairing.mouse.median_s - pairing.peer.median_s) * 1000
            rows.append((command, *pairing.cells(), f"{added_ms:.0f} ms"))
            results[command] = asdict(pairing) | {"samples": pairs}
    print(table(rows))
    if options.json:
        options.json.write_text(json.dumps(results, indent=1) + "\n")


def _generated(workspace: Workspace, tool: str, settings: str) -> Copy:
    copy = Copy(_PROJECT, workspace.folder / _PROJECT.release / tool)
    shutil.rmtree(copy.root, ignore_errors=True)
    for n in range(_PACKAGES):
        (copy.root / f"p{n}").mkdir(parents=True)
        (copy.root / f"p{n}/p_test.go").write_text(_TEST.format(n=n, depth=n % _CHAIN))
        _save(copy.root, n, mark=0)
    (copy.root / "go.mod").write_text("module example.com/generated\n\ngo 1.20\n")
    (copy.root / "mouse.toml").write_text(settings)
    copy.git("init", "-q")
    return copy


def _save(root: Path, n: int, mark: int) -> None:
    imports, depth = "", "0"
    if n % _CHAIN:
        imports, depth = f'import "example.com/generated/p{n - 1}"\n\n', f"p{n - 1}.Depth() + 1"
    (root / f"p{n}/p.go").write_text(_SOURCE.format(n=n, imports=imports, mark=mark, depth=depth))


def _samples(
    mouse: MouseDriver, plain: Copy, command: str, edited: list[int]
) -> Iterator[tuple[float, float]]:
    by_hand = partial(run, "/bin/sh", "-c", command, directory=plain.root)
    by_hand()
    with mouse:
        for n in edited:
            mark = random.SystemRandom().getrandbits(30)  # go's cache outlives the benchmark
            _save(mouse.copy.root, n, mark)
            waited_s = timed(partial(mouse.mouse, "wait"))
            if f"p{n}/p_test.go" not in mouse.last_result()["files_tested"]:
                raise BenchmarkError(f"Mouse did not test the edited package, p{n}")
            mouse.wait_until_idle()
            _save(plain.root, n, mark)
            yield waited_s, timed(by_hand)


if __name__ == "__main__":
    benchmark_main(main)
