"""Code that runs inside the project's interpreter or runner, loaded by path.

It uses the standard library and the runner alone, in Python 3.9 syntax.
"""
