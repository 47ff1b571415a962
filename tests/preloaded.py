"""What `tests.forked` has ready before it forks."""

import gc
import importlib
import pkgutil

import networkx  # noqa: F401

import tests.forked  # noqa: F401
from mouse.model.report import Affected, Report, StatusReport
from mouse.project.settings import Settings, SuiteSettings

# Each command imports these only when it runs, which takes longer than most tests' own work.
for name in ("cli", "engine", "impact", "runners", "store", "triage"):
    package = importlib.import_module(f"mouse.{name}")
    for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
        if module.name != "mouse.engine.executor.remote":  # Dask reads its variables on import
            importlib.import_module(module.name)
for shape in (Affected, Report, StatusReport, Settings, SuiteSettings):
    shape.model_rebuild()
gc.freeze()
