import json
from pathlib import Path

import jsonschema

from tests.daemon.support import SHOP, TOTAL, break_total, spawn
from tests.harness import Project

SCHEMA = json.loads((Path(__file__).parents[2] / "docs/schemas/feed.json").read_text())


def test_the_feed_tells_of_every_change_and_adds_up_to_the_stored_results(project: Project) -> None:
    project.write(SHOP)
    feed, known = spawn(project, "feed"), {}

    def read_until(condition) -> dict:
        for line in feed.stdout:
            jsonschema.validate(update := json.loads(line), SCHEMA)
            for name in update["removed"]:
                del known[name["test_id"]]
            known.update({test["test_id"]: test for test in update["tests"]})
            if condition(update):
                return update
        raise AssertionError(feed.stderr.read())

    assert read_until(lambda update: True)["is_snapshot"]
    read_until(lambda update: update["status"] == "pass" and update["activity"] == "idle")
    assert (known[TOTAL]["line"], known[TOTAL]["result"]) == (3, "pass")

    break_total(project)
    [early] = read_until(lambda update: update["status"] == "fail")["tests"]
    assert (early["is_provisional"], early["failure"]["line"]) == (True, 4)

    (project.root / "tests/test_names.py").unlink()
    project.replace("tests/test_prices.py", "def test", "# moved\ndef test")
    project.wait()
    project.mouse("pause")
    read_until(lambda update: update["activity"] == "paused")
    assert [(test["line"], test["is_provisional"]) for test in known.values()] == [(4, False)]

    project.mouse("stop")
    read_until(lambda update: update["activity"] == "stopped")
    assert (feed.communicate(), feed.returncode) == (("", ""), 0)
    assert json.loads(project.mouse("feed", "--once").out)["tests"] == list(known.values())
