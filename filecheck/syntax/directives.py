"""Finds the directives in a check file: a prefix that starts a word, a suffix, modifiers and a colon."""

from __future__ import annotations

from filecheck.syntax.source import DIGITS, WORD, CannotCheck, Fault, Source, decode, skip

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from filecheck.syntax.pattern import Pattern

# The kinds of directive. A COUNT is a PLAIN one with a count. END holds what follows the last ordered directive.
PLAIN, NEXT, SAME, EMPTY, LABEL, NOT, DAG = "", "NEXT", "SAME", "EMPTY", "LABEL", "NOT", "DAG"
EACH, EXCEPT, END = "EACH", "EXCEPT", "END"

PREFIX_BYTES = WORD + b"-"
MAX_COUNT = 2**31 - 1

_SUFFIXES = {kind.encode(): kind for kind in (NEXT, SAME, EMPTY, LABEL, NOT, DAG)}
_USUAL = {b"": PLAIN} | {b"-" + suffix: kind for suffix, kind in _SUFFIXES.items()}
_WITH_NOT = (
    b"DAG-NOT:",
    b"NOT-DAG:",
    b"NEXT-NOT:",
    b"NOT-NEXT:",
    b"SAME-NOT:",
    b"NOT-SAME:",
    b"EMPTY-NOT:",
    b"NOT-EMPTY:",
)
_SPACE = b" \t\n\v\f\r"


class Directive:
    """One check. Its pattern is `source.text[start:end]`; `head` is where its prefix starts.

    It is matched as the bytes `fixed` if `pattern` is None. An EMPTY and an END have neither.
    """

    count = 1
    literal = False  # it has the {LITERAL} modifier
    fixed = b""
    pattern: Pattern | None = None
    before: Sequence[Directive] = ()  # the NOT, DAG and EACH directives since the last ordered one
    exceptions: Sequence[Directive] = ()  # of an EACH

    def __init__(self, kind: str, prefix: bytes, source: Source, line: int, head: int, start: int, end: int) -> None:
        self.kind = kind
        self.prefix = prefix
        self.source = source
        self.line = line  # 0 for --implicit-check-not
        self.head = head
        self.start = start
        self.end = end

    @property
    def name(self) -> str:
        """What messages call it, such as `CHECK-NEXT`."""
        if self.kind == END:
            return "implicit EOF"
        suffix = "COUNT" if self.count > 1 else "" if self.kind in (EACH, EXCEPT) else self.kind
        return decode(self.prefix) + (suffix and "-" + suffix) + "{LITERAL}" * self.literal


def scan(source: Source, prefixes: Sequence[bytes], comments: Sequence[bytes]) -> Iterator[Directive]:
    """Yields each directive, spanning all the text from its colon to the end of the line, and then an END."""
    text = source.text
    size = len(text)
    find = text.find
    # Where each prefix next occurs. Of those at one place, the longest sorts first.
    upcoming = sorted([(at, -len(each), each) for each in (*prefixes, *comments) if (at := find(each)) >= 0])
    has_returns = 13 in text
    line = 1
    pos = counted = 0
    while upcoming:
        head, minus_length, prefix = upcoming[0]
        if head < pos:
            head = find(prefix, pos)
            if head < 0:
                del upcoming[0]
                continue
            if len(upcoming) > 1 and head >= upcoming[1][0]:
                upcoming[0] = (head, minus_length, prefix)
                upcoming.sort()
                continue
        after = head - minus_length
        colon = find(b":", after, after + 7)
        kind = _USUAL.get(text[after:colon]) if colon >= 0 else None
        start, count, literal = colon + 1, 1, False
        if head and text[head - 1] in PREFIX_BYTES:
            kind = None
        elif prefix in comments:
            kind = PLAIN if colon == after else None
        elif kind is None:
            kind, start, count, literal = _unusual_suffix(source, head, after)
        if kind is None:
            pos = skip(text, PREFIX_BYTES, after, size)
            continue
        if start == size:  # LLVM takes the suffix of a directive that ends the file for its pattern
            start = after
        pos = find(b"\n", start)
        if pos < 0:
            pos = size
        if has_returns and (early := find(b"\r", start, pos)) >= 0:
            pos = early
        if prefix not in comments:
            line += text.count(b"\n", counted, head)
            counted = start
            directive = Directive(kind, prefix, source, line, head, start, pos)
            if literal or count > 1:
                directive.count = count
                directive.literal = literal
            yield directive
    yield Directive(END, prefixes[0], source, line, pos, pos, pos)


def _unusual_suffix(source: Source, head: int, after: int) -> tuple[str | None, int, int, bool]:
    """Reads a count or modifiers. Gives the kind (None for no directive), the pattern's start, the count, LITERAL."""
    text = source.text
    joint = text[after : after + 1]
    kind: str | None = PLAIN if joint == b"{" else None
    pos, count, problem = after, 1, ""
    if joint in (b"-", b"_"):
        pos += 1
        if text.startswith(b"COUNT-", pos):
            kind = PLAIN
            count, pos = _count(text, pos + 6)
            problem = "" if count else "invalid count in -COUNT specification"
        elif text.startswith(_WITH_NOT, pos):
            problem = "unsupported -NOT combo"
        else:
            word = text[pos : skip(text, WORD, pos, len(text))]
            kind = _SUFFIXES.get(word)
            pos += len(word)
    start = pos if problem else _after_modifiers(text, pos)
    if start < 0 or (kind is None and not problem):
        return None, 0, 0, False
    if joint == b"_":
        message = f"misspelled directive '{decode(text[head:start])}'"
        raise CannotCheck(Fault(message, source, head, "a hyphen, not an underscore, comes after the prefix"))
    if problem:
        offset = pos if pos < len(text) else after
        raise CannotCheck(Fault(f"{problem} on prefix '{decode(text[head:after])}'", source, offset))
    return kind, start, count, start > pos + 1


def _count(text: bytes, pos: int) -> tuple[int, int]:
    """The count, or 0 if it is not valid, and where reading it stopped."""
    negative = text.startswith(b"-", pos)
    end = skip(text, DIGITS, pos + negative, len(text))
    count = int(text[pos + negative : end].lstrip(b"0")[:21] or b"0")
    if end == pos + negative or count >= 2**63 + negative:
        return 0, pos
    valid = not negative and count <= MAX_COUNT and text.startswith((b":", b"{"), end)
    return count if valid else 0, end


def _after_modifiers(text: bytes, pos: int) -> int:
    """The position after `:` or `{LITERAL}:`, or -1 if neither is at `pos`."""
    if text.startswith(b":", pos):
        return pos + 1
    separator = b"{"
    while text.startswith(separator, pos):
        pos = skip(text, _SPACE, pos + 1, len(text))
        if not text.startswith(b"LITERAL", pos):
            return -1
        pos = skip(text, _SPACE, pos + 7, len(text))
        separator = b","
    return pos + 2 if separator == b"," and text.startswith(b"}:", pos) else -1
