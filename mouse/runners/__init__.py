"""From tests to outcomes: one adapter for each runner, and process control."""
