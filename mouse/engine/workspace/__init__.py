"""A project opened for work: its files, stores and suites."""
