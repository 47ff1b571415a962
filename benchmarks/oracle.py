"""What a cold run of the whole suite says about a version of a project."""

import hashlib
import json
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from benchmarks.edits import Contents, Overlay
from benchmarks.workspace import Copy

_PLUGIN = Path(__file__).with_name("oracle_plugin.py")
_CONFTEST_ERROR = re.compile(r"while loading conftest '(.+)'")
# Some of marshmallow's ids hold the time of collection.
_MOMENT = re.compile(r"\[.*\d\d:\d\d:\d\d.*\]")


@dataclass(frozen=True)
class Verdict:
    failures: frozenset[str]
    counts: tuple[int, int, int]

    @classmethod
    def of(cls, failures: list[str], counts: dict[str, Any]) -> Self:
        steady = frozenset(_MOMENT.sub("[time]", test_id) for test_id in failures)
        return cls(steady, (counts["passed"], counts["failed"], counts["skipped"]))


class Oracle:
    """Remembers each answer by the version's content, so a seed is paid for only once."""

    def __init__(self, copy: Copy) -> None:
        self._copy = copy
        self.root = copy.root
        self._answers = copy.folder / "answers"
        self._answers.mkdir(exist_ok=True)
        shutil.copy2(_PLUGIN, copy.site_packages)

    def verdict(self, contents: Contents) -> Verdict | None:
        """None if pytest hangs or crashes on this version."""
        name = hashlib.sha256(repr(sorted(contents.items())).encode()).hexdigest()
        answer = self._answers / f"{name}.json"
        if not answer.exists():
            answer.write_text(json.dumps(self._run(contents)))
        result = json.loads(answer.read_text())
        return Verdict.of(result["failures"], result) if result else None

    def _run(self, contents: Contents) -> Any:
        copy = self._copy
        result = copy.folder / "oracle.json"
        result.unlink(missing_ok=True)
        environment = copy.environment() | {
            "ORACLE_RESULT": str(result),
            "ORACLE_HANG_AFTER_S": str(copy.project.hang_after_s),
        }
        options = ["-q", "--tb=no", "--continue-on-collection-errors", "-p", _PLUGIN.stem]
        with Overlay(copy.root) as overlay:
            overlay.move_to(contents)
            self._forget_bytecode(contents)
            finished = subprocess.run(
                [copy.python, "-m", "pytest", *options],
                cwd=copy.root,
                env=environment,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                errors="replace",
            )
        self._forget_bytecode(contents)
        if result.exists():
            return json.loads(result.read_text())
        if found := _CONFTEST_ERROR.search(finished.stderr):
            conftest = Path(found[1]).relative_to(copy.root).as_posix()
            return {"failures": [conftest], "passed": 0, "failed": 1, "skipped": 0}
        return None

    def _forget_bytecode(self, contents: Contents) -> None:
        """Python would trust it after an edit of the same size within the same second."""
        for path in map(self._copy.root.joinpath, contents):
            for compiled in path.parent.glob(f"__pycache__/{path.stem}.*"):
                compiled.unlink()
