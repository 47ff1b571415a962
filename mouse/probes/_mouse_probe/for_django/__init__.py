"""The probe for Django's test runner, and what it shares with that for pytest-django."""
