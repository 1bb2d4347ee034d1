"""Matches templates (see `filecheck.syntax.template`) one line at a time, by splitting the line at their texts.

This is the first try of a search. It takes the widest reading of a line: the first head, the last tail, and each text
between as far right as it goes. If every gap accepts what is left for it, no match can start earlier or end later, so
that is the match that `search` would find:

    CHECK: store [[V:%.*]], ptr         store %a, ptr %b        head `store %`, gap `a`, tail `, ptr`
    CHECK: [[R:r[0-9]+]],               r1, r2, r3              the gap refuses `1, r2`, so this try proves nothing

Where it proves nothing, or finds a match that would be a failure, it changes no variable and leaves the directive to
the general search. So every message comes from there.
"""

from __future__ import annotations

from io import BytesIO

from filecheck.syntax.directives import NOT, REQUIRED_BREAKS
from filecheck.syntax.instructions import ANY_IN_LINE, TEXT

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from filecheck.match.trace import Span
    from filecheck.syntax.instructions import Instruction
    from filecheck.syntax.template import Gap, Template

    Strings = dict[bytes, bytes]

ABSENT = (-1, -1)  # in place of a span: the template certainly has no match
_LONGEST_LINE = 4096  # `find` copies a line, which would take quadratic time for many directives on a very long one


def find(template: Template, kind: str, strings: Strings, text: bytes, lo: int, hi: int) -> Span | None:
    """Returns the first match in text[lo:hi] and sets its variables, or ABSENT if there is none, or None in doubt."""
    try:
        texts = _texts(template, strings)
    except KeyError:
        return None
    head = texts[0]
    texts.sort(key=len, reverse=True)
    missing = texts[0]
    pos = lo
    while True:  # skip to the first line that has all the texts
        at = text.find(missing, pos, hi)
        if at < 0:
            return ABSENT
        start = text.rfind(b"\n", pos, at) + 1 or pos
        end = text.find(b"\n", at, min(hi, start + _LONGEST_LINE))
        if end < 0:
            if hi > start + _LONGEST_LINE:
                return None
            end = hi
        line = text[start:end]
        for missing in texts:
            if line.find(missing) < 0:
                break
        else:
            break
        if end == hi or any(each.find(b"\n") >= 0 for each in texts):  # a variable's value may span lines
            return None
        pos = end + 1
    if kind == NOT or (kind in REQUIRED_BREAKS and text.count(b"\n", lo, start) != REQUIRED_BREAKS[kind]):
        return None
    rest = match_line(template, line, strings)
    if rest is None:
        return None
    return start + line.find(head), end - len(rest)


class BlockLines:
    """The lines of text[lo:hi], for matching runs of NEXT lines."""

    def __init__(self, text: bytes, lo: int, hi: int) -> None:
        self.lo = lo
        self.lines = BytesIO(text[lo:hi] + b"\n")

    def match(self, templates: Sequence[Template | bytes], first: int, strings: Strings, pos: int) -> tuple[int, int]:
        """Matches templates[first:] on the lines after the one that `pos` is on, until one is in doubt.

        Returns the index of that one, and the end of the last match.
        """
        self.lines.seek(pos - self.lo)
        read_line = self.lines.readline
        rest = read_line()[:-1]  # what follows the last match on its line
        for index in range(first, len(templates)):
            template = templates[index]
            line = read_line()
            if rest and _may_match(template, rest, strings):  # a NEXT fails if it matches there first
                break
            if isinstance(template, bytes):
                _, found, after = line.partition(template)
                if not found:
                    break
                rest = after[:-1]
            elif (new_rest := match_line(template, line[:-1], strings)) is not None:
                rest = new_rest
            else:
                break
        else:
            index = len(templates)
            line = b""
        last_line_end = self.lo + self.lines.tell() - len(line) - 1
        return index, last_line_end - len(rest)


def match_line(template: Template, line: bytes, strings: Strings) -> bytes | None:
    """Tries the widest reading of the line. If it holds, sets its variables and returns what follows the match."""
    head, gap, further, tail = template
    try:
        head %= strings
        tail %= strings
    except KeyError:
        return None
    if head:
        _, found, line = line.partition(head)
        if not found:
            return None
    elif not (tail or further):  # with no text to find, it might match anywhere
        return None
    if gap is None:
        return line
    rest = b""
    if tail:
        line, found, rest = line.rpartition(tail)
        if not found:
            return None
    if further:
        return rest if _match_gaps(gap, further, line, strings) else None
    if gap.expression is not None and not _accepts(gap.expression, line):
        return None
    if gap.defines:
        strings[gap.defines] = gap.lead + line
    return rest


def _match_gaps(first: Gap, further: Sequence[tuple[bytes, Gap]], middle: bytes, strings: Strings) -> bool:
    """Shares out the text between a head and a tail among several gaps. If all accept it, sets their variables."""
    shares = []
    for text, gap in reversed(further):
        try:
            middle, found, share = middle.rpartition(text % strings)
        except (KeyError, ValueError):  # a variable is undefined, or nothing parts two gaps
            return False
        if not found or (gap.expression is not None and not _accepts(gap.expression, share)):
            return False
        shares.append((gap, share))
    if first.expression is not None and not _accepts(first.expression, middle):
        return False
    shares.append((first, middle))
    for gap, share in reversed(shares):
        if gap.defines:
            strings[gap.defines] = gap.lead + share
    return True


def _accepts(expression: set[bytes] | list[Instruction], text: bytes) -> bool:
    """Whether a gap's expression matches all of the text.

    Each instruction in turn takes all that it can from the end. That is enough for `.*#+` and `[0-9]+_[0-9]+`. It
    wrongly refuses `bb` for `[ab]b+`, which is then left to the general search.
    """
    if isinstance(expression, set):
        return text in expression
    for op, arg in expression:
        size = len(text)
        if op == TEXT:
            text = text.removesuffix(arg)
            if len(text) == size:
                return False
            continue
        members, least, most = arg
        left = b"" if members is ANY_IN_LINE else text.rstrip(members)
        taken = size - len(left)
        if taken < least:
            return False
        text = left if taken <= most else text[:-most]
    return not text


def _texts(template: Template, strings: Strings) -> list[bytes]:
    """Returns the head, the tail and the texts between. Raises KeyError if a variable is undefined."""
    head, _, further, tail = template
    texts = [head % strings, tail % strings]
    for text, _ in further:
        texts.append(text % strings)
    return texts


def _may_match(template: Template | bytes, line: bytes, strings: Strings) -> bool:
    try:
        texts = [template] if isinstance(template, bytes) else _texts(template, strings)
    except KeyError:
        return True
    return all(line.find(text) >= 0 for text in texts)
