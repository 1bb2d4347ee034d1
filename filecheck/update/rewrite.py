"""Spells edits in a check file's own text, and keeps its comments, indentation, alignment and line ends."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from filecheck.syntax.directives import Directive
from filecheck.syntax.regex import escape
from filecheck.update.edits import NoEdit

# What would open a block, or be read by lit or by the compiler as more than a pattern.
_SPECIAL = re.compile(
    rb"\{\{+|\[\[+|(?:(?<=RUN)|(?<=RUN-EACH)|(?<=XFAIL)|(?<=REQUIRES)|(?<=UNSUPPORTED)|(?<=DEFINE)|(?<=ALLOW_RETRIES)):"
    rb"|(?<=END)\.|(?<=\*)/|\\$"
)
_SPECIAL_IN_BLOCK = re.compile(rb"(?<=[A-Z]{3}):")


class Splice(NamedTuple):
    """Columns start:end of a line become the text."""

    start: int
    end: int
    text: bytes


class LinePlan(NamedTuple):
    splices: Sequence[Splice] = ()
    above: Sequence[bytes] = ()  # new lines, without their line ends
    deleted: bool = False


class CheckText:
    """A check file as it is written. Lines count from 1."""

    def __init__(self, text: bytes) -> None:
        self.text = text
        self._lines = [b"", *text.split(b"\n")]

    def line(self, number: int) -> bytes:
        return self._lines[number].removesuffix(b"\r")

    def column(self, directive: Directive, offset: int) -> int:
        """Where an offset in the canonical text is in the directive's line, in which a run of blanks may be longer."""
        source, written = directive.source.text, self.line(directive.line)
        start = source.rfind(b"\n", 0, directive.head) + 1
        if source.startswith(written, start):
            return offset - start
        columns = [found.start() for found in re.finditer(rb"[ \t]+|.", written, re.DOTALL)]
        return [*columns, len(written)][offset - start]

    def new_line(self, beside: Directive, pattern: bytes, flush: bool) -> bytes:
        """A -NEXT (or for no pattern an -EMPTY) to go above a directive, with its comment mark and its alignment."""
        written = self.line(beside.line)
        leader = written[: self.column(beside, beside.head)]
        if not self.stands_alone(beside):
            mark = re.search(rb"(//+|[#;!@%]+|--)[ \t]*$", leader)
            if not mark:
                raise NoEdit("the input has gained a line, and there is no comment mark to copy for it", beside.line)
            leader = leader[: len(leader) - len(leader.lstrip())] + mark[0]
        if not pattern:
            return leader + beside.prefix + b"-EMPTY:"
        colon = written.index(b":", self.column(beside, beside.head)) + 1
        gap = written[colon : self.column(beside, beside.start)] if beside.end > beside.start else b" "
        return leader + beside.prefix + b"-NEXT:" + (b"" if flush else gap) + pattern

    def stands_alone(self, directive: Directive) -> bool:
        """Whether its line holds nothing else but the mark of a comment that ends with the line."""
        leader = self.line(directive.line)[: self.column(directive, directive.head)]
        return re.fullmatch(rb"\s*(?:/{2,}!?|[#;!@%*]+|--|[Cc] )?\s*", leader) is not None

    def edited(self, plan: Mapping[int, LinePlan]) -> tuple[bytes, list[int]]:
        """The new text, and for each of its lines the number of the old one that it stands for."""
        lines, old_numbers = [], [0]
        for number, line in enumerate(self._lines[1:], 1):
            splices, above, deleted = plan.get(number, LinePlan())
            ending = b"\r" * (line.endswith(b"\r") or (number == len(self._lines) - 1 and b"\r\n" in self.text))
            for start, end, text in reversed(splices):
                line = line[:start] + text + line[end:]
            new = [each + ending for each in above] + [line] * (not deleted)
            lines += new
            old_numbers += [number] * len(new)
        return b"\n".join(lines), old_numbers


def spelled(values: Sequence[bytes], before: bytes = b"", after: bytes = b"") -> bytes:
    """A pattern for any of the values, to stand between two texts."""
    if len(values) > 1:
        branches = b"|".join(re.sub(rb"\\}", b"[}]", escape(value)) for value in values if value)
        return b"{{%s}}" % _SPECIAL_IN_BLOCK.sub(rb"[\g<0>]", b"(%s)?" % branches if b"" in values else branches)
    text = values[0]
    if not text:
        return text
    pieces, pos = [], 0
    for found in _SPECIAL.finditer(before + text + after):
        start, end = max(found.start() - len(before), pos), min(found.end() - len(before), len(text))
        if start < end:
            pieces += [text[pos:start], b"{{%s}}" % escape(text[start:end])]
            pos = end
    return b"".join(pieces) + text[pos:]
