"""The probe for behave."""
