"""Mouse measured beside its peers, on real projects. Each benchmark is a module to run."""
