"""What one input asks of a check file. Offsets are those of the file's canonical text."""

from typing import NamedTuple

from filecheck.syntax.directives import Directive

AMBIGUOUS = "this directive could stand for more than one line of the input"
NO_LINE = "no line of the input is close enough to this directive"
OUT_OF_BOUNDS = "a number is out of its bounds, and a bound is never loosened"


class NoEdit(Exception):
    """There is no confident edit. `line` is in the check file, or 0."""

    def __init__(self, reason: str, line: int = 0) -> None:
        super().__init__(reason, line)
        self.reason = reason
        self.line = line

    def __str__(self) -> str:
        return self.reason


class Change(NamedTuple):
    """The plain text `old`, at start:end, becomes `new`."""

    start: int
    end: int
    old: bytes
    new: bytes


class Edit(NamedTuple):
    directive: Directive
    changes: tuple[Change, ...] = ()
    gained: tuple[bytes, ...] = ()  # input lines that each need a -NEXT in front of the directive
    deleted: bool = False
    cost: float = 0.0  # of the changes

    @property
    def spelling(self) -> bytes:
        """The directive's pattern after the changes, with nothing escaped."""
        source, text, pos = self.directive.source.text, b"", self.directive.start
        for change in self.changes:
            text, pos = text + source[pos : change.start] + change.new, change.end
        return text + source[pos : self.directive.end]
