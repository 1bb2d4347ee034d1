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
from filecheck.syntax.template import AT_END, AT_START

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from filecheck.match.trace import Span
    from filecheck.syntax.template import Gap, Template, Way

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
    head, gap, further, tail, anchors = template
    try:
        head %= strings
        tail %= strings
    except KeyError:
        return None
    before = rest = b""
    if head:
        before, found, line = line.partition(head)
        if not found:
            return None
    elif not (tail or further):  # with no text to find, it might match anywhere
        return None
    if tail:
        line, found, rest = line.rpartition(tail)
        if not found:
            return None
    elif gap is None:
        rest = line
    if anchors and ((before and anchors & AT_START) or (rest and anchors & AT_END)):
        return None
    if gap is None:
        return rest
    if further:
        return rest if _match_gaps(gap, further, line, strings) else None
    if gap.ways and not _accepts(gap.ways, line):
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
        except (KeyError, ValueError):  # a variable is undefined, or no text parts two gaps
            return False
        if not found or (gap.ways and not _accepts(gap.ways, share)):
            return False
        shares.append((gap, share))
    if first.ways and not _accepts(first.ways, middle):
        return False
    shares.append((first, middle))
    for gap, share in reversed(shares):
        if gap.defines:
            strings[gap.defines] = gap.lead + share
    return True


def _accepts(ways: Sequence[Way], share: bytes) -> bool:
    """Whether some way through a gap's expression uses up its share of the line.

    Each instruction in turn takes all that it can from the end. That is enough for `.*#+` and `[0-9]+_[0-9]+`. It
    wrongly refuses `bb` for `[ab]b+`, which is then left to the general search.
    """
    for lead, backward in ways:
        text = share.removeprefix(lead)
        if lead and not share.startswith(lead):
            continue
        for op, arg in backward:
            if op == TEXT:
                if not text.endswith(arg):
                    break
                text = text.removesuffix(arg)
                continue
            members, least, most = arg
            left = b"" if members is ANY_IN_LINE else text.rstrip(members)
            taken = len(text) - len(left)
            if taken < least:
                break
            text = left if taken <= most else text[:-most]
        else:
            if not text:
                return True
    return False


def _texts(template: Template, strings: Strings) -> list[bytes]:
    """Returns the head, the tail and the texts between. Raises KeyError if a variable is undefined."""
    head, _, further, tail, _ = template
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
