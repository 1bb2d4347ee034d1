"""Writes edits into a check file's own text, keeping its comments, indentation, alignment and line ends.

`merge` uses this module to turn offsets into columns and input text into patterns, and makes a `LinePlan` for each
line that changes. `CheckText.edited` then applies the plans.
"""

import re
from collections.abc import Mapping, Sequence
from itertools import zip_longest
from typing import NamedTuple

from filecheck.syntax.directives import Directive
from filecheck.syntax.regex import escape
from filecheck.update.edits import BLOCK_MARK, Edit, NoEdit

# Text that would open a block, or be read by lit or by the compiler as more than a pattern.
_SPECIAL = re.compile(
    rb"\{\{+|\[\[+|(?:(?<=RUN)|(?<=RUN-EACH)|(?<=XFAIL)|(?<=REQUIRES)|(?<=UNSUPPORTED)|(?<=DEFINE)|(?<=ALLOW_RETRIES)):"
    rb"|(?<=END)\.|(?<=\*)/|\\$"
)
_SPECIAL_IN_BLOCK = re.compile(rb"(?<=[A-Z]{3}):")  # the colon of what may be a keyword of lit's
_COMMENT_MARK_AT_END = re.compile(rb"(//+|[#;!@%]+|--)[ \t]*$")
_ONLY_A_COMMENT_MARK = re.compile(rb"\s*(?:/{2,}!?|[#;!@%*]+|--|[Cc] )?\s*")


class Splice(NamedTuple):
    """Columns start:end of a line become the text."""

    start: int
    end: int
    text: bytes


class LinePlan(NamedTuple):
    """What happens to one line of the check file."""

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
        """Turns an offset in the canonical text into a column of the written line, whose blanks may be longer."""
        source, written = directive.source.text, self.line(directive.line)
        start = source.rfind(b"\n", 0, directive.head) + 1
        if source.startswith(written, start):
            return offset - start
        columns = [found.start() for found in re.finditer(rb"[ \t]+|.", written, re.DOTALL)]
        return [*columns, len(written)][offset - start]

    def splices_for(self, edit: Edit) -> list[Splice]:
        directive = edit.directive
        return [
            Splice(self.column(directive, change.start), self.column(directive, change.end), change.new)
            for change in edit.changes
        ]

    def new_line(self, beside: Directive, pattern: bytes, keep_margins: bool) -> bytes:
        """Returns a -NEXT (or, for no pattern, an -EMPTY) to go above a directive, laid out as that directive is.

        check:  f(); // CHECK: one / g(); // CHECK-NEXT: three
        input:  one / two / three
        result: f(); // CHECK: one / // CHECK-NEXT: two / g(); // CHECK-NEXT: three
        """
        leader = self._leader(beside)
        if not self.stands_alone(beside):
            mark = _COMMENT_MARK_AT_END.search(leader)
            if not mark:
                raise NoEdit("the input has gained a line, and there is no comment mark to copy for it", beside.line)
            indentation = leader.removesuffix(leader.lstrip())
            leader = indentation + mark[0]
        if not pattern:
            return leader + beside.prefix + b"-EMPTY:"
        gap = b"" if keep_margins else self._gap_after_colon(beside)
        return leader + beside.prefix + b"-NEXT:" + gap + pattern

    def stands_alone(self, directive: Directive) -> bool:
        """Whether its line holds nothing else but the mark of a comment that ends with the line."""
        return _ONLY_A_COMMENT_MARK.fullmatch(self._leader(directive)) is not None

    def _leader(self, directive: Directive) -> bytes:
        """Returns the part of the line before the directive's prefix."""
        return self.line(directive.line)[: self.column(directive, directive.head)]

    def _gap_after_colon(self, directive: Directive) -> bytes:
        if directive.end <= directive.start:
            return b" "
        written = self.line(directive.line)
        colon = written.index(b":", self.column(directive, directive.head))
        return written[colon + 1 : self.column(directive, directive.start)]

    def edited(self, plans: Mapping[int, LinePlan]) -> tuple[bytes, list[int]]:
        """Returns the new text, and for each of its lines the number of the old one that it stands for."""
        lines, old_numbers = [], [0]
        last = len(self._lines) - 1  # this line has no line end of its own to copy
        for number, line in enumerate(self._lines[1:], 1):
            plan = plans.get(number, LinePlan())
            uses_crlf = line.endswith(b"\r") or (number == last and b"\r\n" in self.text)
            new = [each + b"\r" if uses_crlf else each for each in plan.above]
            for start, end, text in reversed(plan.splices):
                line = line[:start] + text + line[end:]
            if not plan.deleted:
                new.append(line)
            lines += new
            old_numbers += [number] * len(new)
        return b"\n".join(lines), old_numbers


def pattern_for(values: Sequence[bytes], before: bytes = b"", after: bytes = b"") -> bytes:
    """Returns a pattern that matches any of the values, and is safe to write between the two texts."""
    if len(values) > 1:
        return any_of(values)
    pattern = b""
    parts = values[0].split(BLOCK_MARK)  # plain text and blocks take turns
    for text, block in zip_longest(parts[::2], parts[1::2], fillvalue=b""):
        pattern += _escaped(text, before + pattern, block or after) + block
    return pattern


def any_of(values: Sequence[bytes]) -> bytes:
    """Returns a block such as `{{288|320}}`, or `{{(weak )?}}` if one value is empty."""
    regex = b"|".join(_regex_for(value) for value in values if value)
    regex = regex.replace(b"\\}", b"[}]")  # a brace at the end would close the block early
    if b"" in values:
        regex = b"(%s)?" % regex
    return b"{{%s}}" % _SPECIAL_IN_BLOCK.sub(rb"[\g<0>]", regex)


def _regex_for(value: bytes) -> bytes:
    """The only blocks that the value may have are expressions."""
    parts = value.split(BLOCK_MARK)
    return b"".join(part[2:-2] if index % 2 else escape(part) for index, part in enumerate(parts))


def _escaped(text: bytes, before: bytes, after: bytes) -> bytes:
    """Text that FileCheck, lit or the compiler would read as syntax is put in a block.

    check:  CHECK: one / CHECK-NEXT: two
    input:  one / RUN: rm / two
    result: CHECK: one / CHECK-NEXT: RUN{{:}} rm / CHECK-NEXT: two
    """
    pattern, pos = b"", 0
    for found in _SPECIAL.finditer(before + text + after):
        start = max(found.start() - len(before), pos)
        end = min(found.end() - len(before), len(text))
        if start < end:
            pattern += text[pos:start] + b"{{%s}}" % escape(text[start:end])
            pos = end
    return pattern + text[pos:]
