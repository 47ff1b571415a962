"""A project's systemd user unit."""
