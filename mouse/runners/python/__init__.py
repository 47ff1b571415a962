"""What the runners share that run in the project's own Python, with a probe."""
