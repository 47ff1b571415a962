"""The probe for unittest."""
