"""`pylit-lint: ignore`, which silences a line, and `pylit-lint: ignore-file`."""

import re

from filecheck.lint import Finding

_MARK = re.compile(rb"pylit-lint:\s*ignore(-file)?(?:\[([-\w, ]*)\])?")


def unsilenced(findings: list[Finding], data: bytes) -> list[Finding]:
    """A mark covers its own line and, if it is alone in a comment, the next. `[rule, ...]` after it narrows it."""
    if b"pylit-lint:" not in data:
        return findings
    for number, line in enumerate(data.split(b"\n"), 1):
        for mark in _MARK.finditer(line):
            alone = not re.search(rb"\w", line[: mark.start()])
            rules = (mark[2] or b"").decode().replace(",", " ").split()
            findings = [
                finding
                for finding in findings
                if not (mark[1] or number <= finding.line <= number + alone) or (rules and finding.rule not in rules)
            ]
    return findings
