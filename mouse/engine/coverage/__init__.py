"""Measures coverage, and merges that of the suites."""
