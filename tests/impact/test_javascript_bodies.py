"""Which function an edit is in, and which test files that selects, without running Node."""

import pytest

from mouse.impact.bodies import NotInBodiesError, unused_places
from mouse.impact.file_choice import choose
from mouse.impact.javascript.bodies import bodies_of, body_edit, compiled_outline
from mouse.model.file_recording import FileRecording, Load, Place, RecordedFile, Stretch
from mouse.model.outcomes import Usage
from mouse.model.records import Record
from mouse.store.file_recordings import pack, unpack

SOURCE = """\
import { rate } from "./rates";
export const LIMIT = 1;
export function net(price: number, round = (x) => x + 2): number { return price + 3; }
export const curried = (a) => ((b) => a + b + 4);
export class Till {
  size = 5;
  get total() { return 6; }
}
"""


def edited(old: str, new: str, path: str = "a.ts") -> set[Place]:
    assert old in SOURCE
    return set(body_edit(path, SOURCE.encode(), SOURCE.replace(old, new).encode()).lines)


@pytest.mark.parametrize(
    ("old", "new", "places"),
    [
        ("x + 2", "{ return x; }", {(0,)}),
        ("price + 3", "[1].map(() => price)[0]", {(1,)}),
        ("b + 4", "b", {(2, 0)}),
        ("(b) =>", "(b, c) =>", {(2,)}),
        ("return ", "return -", {(1,), (3,)}),
    ],
)
def test_an_edit_belongs_to_the_innermost_body(old: str, new: str, places: set[Place]) -> None:
    assert edited(old, new) == places


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("LIMIT = 1", "LIMIT = 2"),
        ("size = 5", "size = 6"),
        ("price: number", "price: number, tax"),
        ("export function", "export async function"),
        ("import", "// @vitest-environment jsdom\nimport"),
        ("price + 3;", "price; } function more() {"),
        ("b + 4);", "b + 4), more = start();"),
        ("return 6", "return ("),
        ("return 6", "vi.mock('./rates')"),
        ("return 6", "jest\n.unmock('./rates')"),
        ("return 6", "return import.meta.glob('./*', { eager: true })"),
        ("return 6", "/* @jsx h */"),
    ],
)
def test_an_edit_that_can_leak_out_is_refused(old: str, new: str) -> None:
    with pytest.raises(NotInBodiesError):
        edited(old, new)


def test_a_component_is_refused() -> None:
    with pytest.raises(NotInBodiesError):
        edited("return 6", "return 7", "a.vue")


@pytest.mark.parametrize(
    ("first", "last", "next_used", "places"),
    [
        ("(a) =>", "4);", "export class", {(2,)}),
        ("((b)", "4);", "export class", {(2, 0)}),  # the outer function was called
        ("(a) =>", "((b)", "b + 4", set()),  # a part of it was moved out, and ran
        ("total", "total", "}\n}", set()),  # nothing is known of its body
        ("total", "6;", "}\n}", {(3,)}),
    ],
)
def test_a_body_is_unused_only_if_a_stretch_covers_it_from_its_head(
    first: str, last: str, next_used: str, places: set[Place]
) -> None:
    module = bodies_of("a.ts", SOURCE.encode())
    assert module
    assert unused_places(module, [Stretch(*map(SOURCE.index, (first, last, next_used)))]) == places


def test_compiled_code_is_compared_outside_its_functions() -> None:
    before = compiled_outline(b"function f() { return 1; }")
    assert before == compiled_outline(b"function f() {\n  return rate;\n}")
    assert before != compiled_outline(b"require('./rates'); function f() { return rate; }")
    assert compiled_outline(b"function f( {") is None


def recorded(name: str, outline: str, duration_ms: float) -> RecordedFile:
    tallies = {"passed": 1, "failed": 0, "skipped": 0}
    return RecordedFile(
        usage=Usage(modules={"m.js"}),
        records=[Record(test_id=name, key=name, file=name, duration_ms=duration_ms, **tallies)],
        loads={"m.js": frozenset([Load(outline, frozenset([(0,), (1, 2)]))])},
    )


RECORDING = FileRecording(
    revision=3,
    environment="here",
    files={
        "slow": recorded("slow", "for node", 9),
        "quick": recorded("quick", "for node", 1),
        "web": recorded("web", "for jsdom", 5),
    },
)


def test_one_file_loads_an_edited_module_for_each_way_that_it_is_compiled() -> None:
    choice = choose(RECORDING, {}, RECORDING.files, ["m.js"], ())
    assert (choice.reasons.keys(), choice.kept.keys()) == ({"quick", "web"}, {"slow"})
    loads = {name: file.loads for name, file in RECORDING.files.items()}
    assert choice.is_confirmed_by(loads)
    assert not choice.is_confirmed_by(loads | {"web": loads["quick"]})
    assert not choice.is_confirmed_by({"quick": loads["quick"]})


def test_a_file_that_runs_anyway_loads_it_and_an_unrecorded_one_runs() -> None:
    choice = choose(RECORDING, {"slow": "it calls it"}, ["slow", "quick", "new"], ["m.js"], ())
    assert (choice.reasons.keys(), choice.inspected) == ({"slow", "new"}, {"slow": ("m.js",)})


def test_a_recording_is_stored_whole() -> None:
    assert unpack(pack(RECORDING)) == RECORDING
