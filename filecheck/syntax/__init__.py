"""Reads a check file: directives, patterns, numeric expressions and POSIX regular expressions."""
