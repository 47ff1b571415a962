"""A shopping cart. All amounts are whole cents."""
