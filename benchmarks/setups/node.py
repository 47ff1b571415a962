"""Package scripts, Mocha, node:test and Playwright."""

from benchmarks.setups import node_runners, node_scripts

SETUPS = [*node_scripts.SETUPS, *node_runners.SETUPS]
