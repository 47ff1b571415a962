"""One module for each runner, with a `STACK` that describes it to the shared contract."""
