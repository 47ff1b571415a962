"""Mouse's side of a pytest process. PYTEST_DONT_REWRITE"""
