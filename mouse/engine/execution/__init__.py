"""Carries out a run: its suites, its progress and the files that it writes."""
