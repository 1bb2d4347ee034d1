"""What a test file says: its directives, their conditions, and the substitutions in its commands."""
