"""Overrides the project's pytest options that would stop early, prompt, or write in its tree."""

from __future__ import annotations

import os
from argparse import Namespace
from collections.abc import Collection
from typing import Any

_REWRITING = {
    "update_snapshots": "--snapshot-update",
    "snapshot_update": "--snapshot-update",
    "force_regen": "--force-regen",
    "regen_all": "--regen-all",
}
_WRITING: dict[str, Any] = {
    # Reports and snapshots would land in the project.
    "htmlpath": None,
    "report_log": None,
    "json_report": False,
    "cucumber_json_path": None,
    "allure_report_dir": None,
    "cov_report": {"": None},
    "cov_append": False,
    "benchmark_autosave": None,
    "benchmark_save": None,
    "log_file": os.devnull,
    "basetemp": None,
    **dict.fromkeys(_REWRITING, False),
    # Every save would be uploaded.
    "pastebin": None,
}
_EVERY_TEST_RUNS: dict[str, Any] = {
    "maxfail": 0,
    "lf": False,
    "failedfirst": False,
    "newfirst": False,
    "stepwise": False,
    "stepwise_skip": False,
    "stepwise_reset": False,
    "testmon": False,
    "looponfail": False,
}
_OVERRIDES: dict[str, Any] = {
    **_EVERY_TEST_RUNS,
    "continue_on_collection_errors": True,
    # Nobody is at the keyboard.
    "usepdb": False,
    "trace": False,
    # Mouse describes failures itself, at a fraction of the cost.
    "tbstyle": "no",
    "showlocals": False,
    "fulltrace": False,
    "color": "no",
    **_WRITING,
}
_ONE_PROCESS: dict[str, Any] = {"numprocesses": 0, "dist": "no", "distload": False, "tx": []}
_UNCHOSEN = "default:"  # how pytest-random-order marks a value that the user did not give


def override(options: Namespace, job: dict[str, Any]) -> None:
    chosen = {**_OVERRIDES, **(_ONE_PROCESS if job.get("serial") else {})}
    if getattr(options, "xmlpath", None):  # with it on, some fixtures warn, which can be an error
        chosen["xmlpath"] = None if job.get("pause") else os.devnull
    if "PYTEST_XDIST_WORKER" in os.environ:  # its folder is within the one that workers share
        del chosen["basetemp"]
    if not job.get("is_full"):
        chosen["cov_fail_under"] = 0
        if not job.get("coverage"):
            chosen["cov_source"] = []
    if job.get("seed") is not None:
        chosen["randomly_seed"] = job["seed"]
        if str(getattr(options, "random_order_seed", "")).startswith(_UNCHOSEN):
            chosen["random_order_seed"] = f"{_UNCHOSEN}{job['seed']}"
    if job.get("filter"):
        own = getattr(options, "keyword", "")
        chosen["keyword"] = f"({own}) and ({job['filter']})" if own else job["filter"]
    _set(options, chosen)


def guard(options: Namespace, given: Collection[str], *, serial: bool) -> None:
    """For a run in the user's terminal. The options that were `given` there stay as they are."""
    chosen = {
        **_EVERY_TEST_RUNS,
        **_WRITING,
        "xmlpath": None,
        "cov_source": [],
        "cov_fail_under": 0,
    }
    if "cov_source" in given:
        del chosen["cov_report"]
    if serial and "numprocesses" not in given:
        chosen.update(_ONE_PROCESS)
    _set(options, {name: value for name, value in chosen.items() if name not in given})


def _set(options: Namespace, chosen: dict[str, Any]) -> None:
    for name, value in chosen.items():
        if hasattr(options, name):
            setattr(options, name, value)


def rewriting_flags(options: Namespace) -> list[str]:
    return [flag for name, flag in _REWRITING.items() if getattr(options, name, False)]


def seed_of(options: Namespace) -> int | None:
    """Of pytest-randomly or pytest-random-order, whichever is at work."""
    seed = getattr(options, "randomly_seed", None)
    if isinstance(seed, int):
        return seed
    bucket = str(getattr(options, "random_order_bucket", _UNCHOSEN))
    if getattr(options, "random_order_enabled", False) or not bucket.startswith(_UNCHOSEN):
        text = str(options.random_order_seed).removeprefix(_UNCHOSEN)
        return int(text) if text.isdecimal() else None
    return None
