"""A project for Vitest or Jest in which every test file imports one barrel file."""

import json
import os
import re
import subprocess
from collections.abc import Mapping

from tests.harness import Project
from tests.impact.support import Changes
from tests.node.plain import install
from tests.reuse.support import Recorded

_IMPORT = re.compile(r"import (?:\* as )?(\w+|\{.*?\}) from ('.*?');")
_EXPORT = re.compile(r"^export (?:async )?(?:function\*?|class|const) (\w+)", re.M)


def commonjs(text: str) -> str:
    """Jest has no Babel preset here."""
    names = _EXPORT.findall(text)
    text = re.sub(r"export \* from ('.*');", r"Object.assign(exports, require(\1));", text)
    text = re.sub(r"^export ", "", _IMPORT.sub(r"const \1 = require(\2);", text), flags=re.M)
    return text + "".join(f"exports.{name} = {name};\n" for name in names)


def test_file(check: str, head: str = "") -> str:
    return f"import * as shop from './src/index';\n{head}\ntest('it', async () => {{ {check} }});\n"


class NodeShop(Recorded):
    """A test file goes by its stem."""

    def __init__(
        self, project: Project, runner: str, contents: Mapping[str, str], flags: str = ""
    ) -> None:
        self.runner = runner
        script = "vitest run --globals --no-cache" if runner == "vitest" else "jest"
        install(project, f"{script} {flags}".strip(), runner)
        convert = commonjs if runner == "jest" else str
        files = {p: convert(text) if p.endswith(".js") else text for p, text in contents.items()}
        super().__init__(project, files | {".gitignore": "node_modules\n"})
        assert self.first["status"] == "pass", self.first

    def reasons_for(self, changes: Changes) -> dict[str, str]:
        """Of an edit that is then undone."""
        self.save(changes)
        reasons = self.affected()["reasons"]
        self.project.git("checkout", "-q", ".")
        return {stem(file): reason for file, reason in reasons.items()}

    def by_hand(self) -> tuple[set[str], int]:
        """The files that fail under the project's own command, and how many tests pass."""
        root = self.project.root
        output = root.parent / "by-hand.json"
        form = "--reporter=json" if self.runner == "vitest" else "--json"
        command = ["npm", "test", "--", form, f"--outputFile={output}"]
        subprocess.run(command, cwd=root, env=self.project.environ, capture_output=True)
        report = json.loads(output.read_text())
        failed = (each["name"] for each in report["testResults"] if each["status"] == "failed")
        return set(map(stem, failed)), report["numPassedTests"]


def stem(name: str) -> str:
    return os.path.basename(name.split()[0]).partition(".")[0]
