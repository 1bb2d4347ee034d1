"""Finds checks that can never fire, for `pylit lint`.

`live` reads a file as FileCheck does, and reports directives whose patterns do not mean what they seem to. `dead`
reports lines that look like directives but that FileCheck never reads, using `leading_words` to find such lines
and `remarks` to leave out those that were never meant as checks.
"""

from filecheck.lint.dead import dead_lines
from filecheck.lint.finding import Finding
from filecheck.lint.live import (
    ParsedChecks,
    mistaken_patterns,
    parse,
    parse_without_calls,
    undefined_variables,
    unportable_directives,
)

__all__ = [
    "Finding",
    "ParsedChecks",
    "dead_lines",
    "mistaken_patterns",
    "parse",
    "parse_without_calls",
    "undefined_variables",
    "unportable_directives",
]
