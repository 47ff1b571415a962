"""The probe takes a function for unused only on the word of a source map that it can trust."""

import base64
import json
import shutil
import subprocess

from mouse.runners.node.runner import NODE_PROBES
from tests.harness import need

SOURCE = "function net() {}\nfunction gross() {}\n"
LINE_FOR_LINE = "AAAA,SAAS;AACT,SAAS"  # a point at each `function`, and at each name
_PROGRAM = """
const { pointsOf } = require(process.argv[1]);
const cases = JSON.parse(process.argv[2]);
console.log(JSON.stringify(cases.map((each) => pointsOf(...each).map(({ from }) => from))));
"""


def encoded(content: str = SOURCE) -> str:
    described = {"mappings": LINE_FOR_LINE, "sources": ["a.js"], "sourcesContent": [content]}
    return base64.b64encode(json.dumps(described).encode()).decode()


def test_a_map_that_does_not_fit_the_source_gives_no_points() -> None:
    need(shutil.which("node"), "Node")
    compiled = f"{SOURCE};"
    cases = [
        (compiled, encoded(), SOURCE),
        ("function gross() {}\nfunction net() {}\n", encoded(), SOURCE),  # moved with no new map
        (compiled, encoded("// another text"), SOURCE),
        (compiled, None, SOURCE),
    ]
    command = ["node", "-e", _PROGRAM, str(NODE_PROBES / "source-map.cjs"), json.dumps(cases)]
    assert json.loads(subprocess.check_output(command)) == [[0, 9, 18, 27], [], [], []]
