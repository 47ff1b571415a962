"""From a failure to its class. Pure: it asks for experiments, and the engine runs them."""
