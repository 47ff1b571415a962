"""Set-ups of pytest, unittest and behave."""

from benchmarks.setups import (
    python_behave,
    python_commands,
    python_inputs,
    python_plugins,
    python_unittest,
)
from benchmarks.setups.model import Setup

SETUPS: list[Setup] = [
    *python_commands.SETUPS,
    *python_plugins.SETUPS,
    *python_inputs.SETUPS,
    *python_unittest.SETUPS,
    *python_behave.SETUPS,
]
