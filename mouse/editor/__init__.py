"""The feed of results and the language server. Both are clients of the daemon."""
