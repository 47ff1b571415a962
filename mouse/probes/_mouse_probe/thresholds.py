"""pytest-cov's threshold, which only a full run can judge."""

from __future__ import annotations

import os
from argparse import Namespace
from contextlib import suppress
from importlib import import_module
from typing import Any


def is_measuring(options: Namespace) -> bool:
    return bool(getattr(options, "cov_source", None)) and not options.no_cov


def threshold_of(options: Namespace) -> float:
    """From the command line, or else from coverage.py's settings. 0 is none."""
    if options.cov_fail_under is not None:
        return float(options.cov_fail_under)
    with suppress(Exception):  # a full run will say what is wrong with the settings
        settings = import_module("coverage").Coverage(None, config_file=options.cov_config)
        return float(settings.get_option("report:fail_under"))
    return 0


def shortfall(config: Any) -> str | None:
    plugin = config.pluginmanager.get_plugin("_cov")
    if getattr(plugin, "cov_total", None) is None or not plugin.options.cov_fail_under:
        return None
    total, wanted = plugin.cov_total, plugin.options.cov_fail_under
    precision = getattr(plugin.options, "cov_precision", 0) or 0
    if import_module("coverage.results").should_fail_under(total, wanted, precision):
        return f"coverage is {total:.{precision}f}%, below the threshold of {wanted:g}%"
    return None


def leave_probe_out(config: Any) -> None:
    """A bare `--cov` measures all code that is not installed, which would include this."""
    controller = getattr(config.pluginmanager.get_plugin("_cov"), "cov_controller", None)
    for name in ("cov", "combining_cov"):
        if measured := getattr(controller, name, None):
            omitted = measured.get_option("report:omit") or []
            measured.set_option("report:omit", [*omitted, f"{os.path.dirname(__file__)}/*"])
