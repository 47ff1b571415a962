"""What `tests.forked` has ready before it forks."""

import gc

import tests.forked  # noqa: F401
from mouse.model.report import Affected, Report, StatusReport

for shape in (Affected, Report, StatusReport):
    shape.model_rebuild()
gc.freeze()
