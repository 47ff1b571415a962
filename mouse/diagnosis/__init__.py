"""A language model's opinion of failures: what it is asked, and how."""
