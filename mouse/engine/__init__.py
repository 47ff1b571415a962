"""The one pipeline that both the daemon and `mouse run` use."""
