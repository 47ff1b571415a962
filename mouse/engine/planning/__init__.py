"""Decides what to run, and when. Nothing here runs a test."""
