"""systemd, bridges and orchestrators."""
