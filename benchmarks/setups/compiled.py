"""Go and Cargo."""

from benchmarks.setups import cargo, go

SETUPS = [*go.SETUPS, *cargo.SETUPS]
