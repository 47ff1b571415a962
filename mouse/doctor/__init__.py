"""`mouse doctor`: what Mouse finds here, what is wrong, and how to fix it."""
