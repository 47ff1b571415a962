"""What Jest was once seen to load never narrows a selection after it may have changed."""

import json

from mouse.triage.repeats import RERUNS
from tests.harness import Project, failed_ids
from tests.runners.environments import node_modules

CHECK = "checks/lazy.js"
SCRIPT = "NODE_OPTIONS=--experimental-vm-modules jest"
PROJECT = {
    "package.json": json.dumps({"scripts": {"test": SCRIPT}, "jest": {"testRegex": "checks/"}}),
    "mouse.toml": "retries = 1\n",
    "switch.js": "module.exports = false;",
    "lazy.js": "",
    "unused.js": "",
    CHECK: """
        test("it", async () => {
          expect(require("fs").existsSync("../outage")).toBe(false);
          if (require("../switch")) await import("../lazy");
        });
        """,
}


def test_a_file_that_may_load_more_by_now_is_selected_by_the_graph(project: Project) -> None:
    def affected(path: str) -> list[str]:
        suites = project.mouse("affected", "--json", path).report["test_suites"]
        return [file for suite in suites for file in suite["files"]]

    project.write(PROJECT)
    (project.root / "node_modules").symlink_to(node_modules())
    assert project.run("--all")["status"] == "pass"
    assert affected("lazy.js") == []

    project.replace("switch.js", "false", "true")
    assert affected("lazy.js") == [CHECK], "the edit is not enqueued"
    assert project.run("unused.js")["summary"]["passed"] == 0
    assert affected("lazy.js") == [CHECK], "its run is still pending"

    outage = project.root.parent / "outage"
    outage.touch()
    assert len(failed_ids(project.run("switch.js"))) == 1
    outage.unlink()
    # On a busy machine, one run has no time for all the passes that clear the failure.
    assert any(project.run("--only-failed")["status"] == "pass" for _ in range(RERUNS))
    assert affected("lazy.js") == [CHECK], "it failed before its import, when it was last observed"
