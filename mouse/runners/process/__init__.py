"""Starts, follows and stops a runner's processes."""
