"""Stores results, and makes reports from them."""
