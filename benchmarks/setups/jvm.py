"""Maven, Gradle, RSpec and minitest."""

from benchmarks.setups.model import Setup

SETUPS: list[Setup] = []
