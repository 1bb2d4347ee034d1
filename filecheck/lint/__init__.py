"""Finds checks that can never fire, for `pylit lint`.

`live` reads a file as FileCheck does, and reports directives whose patterns do not mean what they seem to. `dead`
reports lines that look like directives but that FileCheck never reads, using `labels` to find such lines.
"""

from filecheck.lint.dead import dead_lines
from filecheck.lint.finding import Finding
from filecheck.lint.live import Reading, extensions, mistaken_patterns, read, read_alone

__all__ = ["Finding", "Reading", "dead_lines", "extensions", "mistaken_patterns", "read", "read_alone"]
