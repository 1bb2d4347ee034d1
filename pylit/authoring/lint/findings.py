"""Turns all that the rules found in a file into what the user is shown.

It drops duplicates, drops what a `pylit-lint: ignore` comment silences, and folds a mistake that was copied down the
file into one finding.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from filecheck.lint import Finding
from pylit.script.scan import read_text

_MAX_REPEATS = 5
_IGNORE_MARK = re.compile(rb"pylit-lint:\s*ignore(?P<whole_file>-file)?(?:\[(?P<rules>[-\w, ]*)\])?")


class FileFinding(NamedTuple):
    """A `Finding`, with the file that it is in."""

    file: str
    line: int
    rule: str
    message: str


class _IgnoreMark(NamedTuple):
    lines: range | None  # None is the whole file
    rules: list[str]  # if empty, every rule

    def silences(self, finding: Finding) -> bool:
        covers_line = self.lines is None or finding.line in self.lines
        covers_rule = not self.rules or finding.rule in self.rules
        return covers_line and covers_rule


def findings_to_show(file: str, findings: list[Finding]) -> list[FileFinding]:
    if not findings:
        return []
    marks = list(_ignore_marks(read_text(file)))
    kept = [finding for finding in _distinct(findings) if not any(mark.silences(finding) for mark in marks)]
    return [FileFinding(file, *finding) for finding in _fold_repeats(kept)]


def _distinct(findings: list[Finding]) -> list[Finding]:
    """Drops duplicates. `REQUIRE: x` is reported as a misspelled keyword, and not as an unused check prefix too."""
    misspelled_lines = {finding.line for finding in findings if finding.rule == "misspelled"}
    return [finding for finding in set(findings) if finding.rule != "prefix" or finding.line not in misspelled_lines]


def _ignore_marks(data: bytes) -> Iterator[_IgnoreMark]:
    """Yields the marks in a file.

    // pylit-lint: ignore                       this line and the next
    f(); // pylit-lint: ignore[colon]           this line alone, and only that rule
    // pylit-lint: ignore-file[prefix, colon]   every line, for those two rules
    """
    if b"pylit-lint:" not in data:
        return
    for number, line in enumerate(data.split(b"\n"), 1):
        for mark in _IGNORE_MARK.finditer(line):
            rules = (mark["rules"] or b"").decode().replace(",", " ").split()
            stands_alone = not re.search(rb"\w", line[: mark.start()])
            last_line = number + 1 if stands_alone else number
            lines = None if mark["whole_file"] else range(number, last_line + 1)
            yield _IgnoreMark(lines, rules)


def _fold_repeats(findings: Iterable[Finding]) -> Iterator[Finding]:
    by_message: dict[str, list[Finding]] = defaultdict(list)
    for finding in sorted(findings):
        by_message[finding.message].append(finding)
    for message, repeats in by_message.items():
        if len(repeats) <= _MAX_REPEATS:
            yield from repeats
        else:
            first, *others = repeats
            yield first._replace(message=f"{message} (and on {len(others)} more lines, to {others[-1].line})")
