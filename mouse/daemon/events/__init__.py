"""The events that the daemon reads and posts."""
