"""Defines an edit to one directive, which `align` produces and `merge` consumes, and the refusal to make one.

Offsets are in the check file's canonical text, in which a run of blanks is one space.
"""

from collections.abc import Iterator
from typing import NamedTuple

from filecheck.syntax.checkfile import Checks
from filecheck.syntax.directives import Directive

AMBIGUOUS = "this directive could stand for more than one line of the input"
NO_LINE = "no line of the input is close enough to this directive"
OUT_OF_BOUNDS = "a number is out of its bounds, and a bound is never loosened"

# New text comes from the input, and `rewrite` escapes it. A block that is to be written as it is stands between two of
# these marks. No text that an edit takes from the input has one, since `bad_output` refuses control characters.
BLOCK_MARK = b"\0"


class NoEdit(Exception):
    """There is no confident edit. `line` is in the check file, or 0."""

    def __init__(self, reason: str, line: int = 0) -> None:
        super().__init__(reason, line)
        self.reason = reason
        self.line = line

    def __str__(self) -> str:
        return self.reason


class Caution(NamedTuple):
    """Something for the user to look at, which does not stop the edit."""

    line: int  # 0 for an --implicit-check-not
    message: str


class Change(NamedTuple):
    """The plain text `old`, at start:end, becomes `new`."""

    start: int
    end: int
    old: bytes
    new: bytes
    column: int = 0  # where the input line has `new`


class Edit(NamedTuple):
    """What one input asks of one directive."""

    directive: Directive
    changes: tuple[Change, ...] = ()
    gained: tuple[bytes, ...] = ()  # input lines that each need a -NEXT in front of the directive
    deleted: bool = False
    cost: float = 0.0  # of the changes

    @property
    def new_pattern(self) -> bytes:
        """The directive's pattern after the changes, with nothing escaped."""
        source = self.directive.source.text
        text, pos = b"", self.directive.start
        for change in self.changes:
            text += source[pos : change.start] + change.new
            pos = change.end
        return text + source[pos : self.directive.end]


def as_block(block: bytes) -> bytes:
    """Returns a block such as `[[X]]` or `{{$}}`, marked so that it can stand in new text."""
    return BLOCK_MARK + block + BLOCK_MARK


def pattern_text(directive: Directive) -> bytes:
    return directive.source.text[directive.start : directive.end]


def all_directives(checks: Checks) -> Iterator[Directive]:
    """Yields the directives in the order of the file, with the -DAGs and -NOTs among them."""
    for ordered in checks.ordered:
        yield from ordered.before
        yield ordered
