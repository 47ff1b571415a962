"""Overrides the project's pytest options that would stop early, prompt, or write in its tree."""

from __future__ import annotations

from argparse import Namespace
from typing import Any

_OVERRIDES: dict[str, Any] = {
    # Every selected test runs.
    "maxfail": 0,
    "lf": False,
    "failedfirst": False,
    "newfirst": False,
    "stepwise": False,
    "stepwise_skip": False,
    "stepwise_reset": False,
    "continue_on_collection_errors": True,
    "testmon": False,
    "looponfail": False,
    # Nobody is at the keyboard.
    "usepdb": False,
    "trace": False,
    # Mouse describes failures itself, at a fraction of the cost.
    "tbstyle": "no",
    "showlocals": False,
    "fulltrace": False,
    "color": "no",
    # Reports, coverage and snapshots would land in the project.
    "xmlpath": None,
    "htmlpath": None,
    "report_log": None,
    "json_report": False,
    "allure_report_dir": None,
    "cov_source": [],
    "update_snapshots": False,
    "snapshot_update": False,
    "benchmark_autosave": None,
    "benchmark_save": None,
    "log_file": "/dev/null",
    "basetemp": None,
    # Every save would be uploaded.
    "pastebin": None,
}
# pytest-cov measures as the project has it, but Mouse reports and judges.
_MEASURING: dict[str, Any] = {"cov_report": {"": None}, "cov_fail_under": 0, "cov_append": False}
_ONE_PROCESS: dict[str, Any] = {"numprocesses": 0, "dist": "no", "distload": False, "tx": []}


def override(options: Namespace, job: dict[str, Any]) -> None:
    chosen = {**_OVERRIDES, **(_ONE_PROCESS if job.get("serial") else {})}
    if job.get("coverage"):
        chosen.update(_MEASURING)
        del chosen["cov_source"]
    if job.get("seed") is not None:
        chosen["randomly_seed"] = job["seed"]
    if job.get("filter"):
        own = getattr(options, "keyword", "")
        chosen["keyword"] = f"({own}) and ({job['filter']})" if own else job["filter"]
    for name, value in chosen.items():
        if hasattr(options, name):
            setattr(options, name, value)
