"""The vocabulary. No I/O."""
