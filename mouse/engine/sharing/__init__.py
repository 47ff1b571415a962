"""Shares recorded results between checkouts and machines."""
