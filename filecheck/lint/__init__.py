"""Finds checks that can never fire: lines that only look like directives, and patterns that mean something else."""

from filecheck.lint.dead import dead_lines
from filecheck.lint.finding import Finding
from filecheck.lint.live import Reading, extensions, mistaken_patterns, read, read_alone

__all__ = ["Finding", "Reading", "dead_lines", "extensions", "mistaken_patterns", "read", "read_alone"]
