"""Finds the directives in a check file. `checkfile` calls `scan`, and then reads the pattern of each directive.

A directive is a prefix at the start of a word, an optional suffix, optional modifiers, and a colon:

    // CHECK-NEXT{LITERAL}: [[1, 2]]    a directive
    // MYCHECK: a                       not one: the prefix does not start the word
    // COM: CHECK: a                    not one: a comment prefix hides the rest of its line
"""

from __future__ import annotations

from filecheck.syntax.source import CARRIAGE_RETURN, DIGITS, WORD, CannotCheck, Fault, Source, decode, skip

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Generator, Sequence

    from filecheck.syntax.pattern import Pattern
    from filecheck.syntax.template import Template

# The kinds of directive. These are the ordered ones: each matches after the one before.
PLAIN = ""  # CHECK, and CHECK-COUNT-n, which is a CHECK with a count
NEXT = "NEXT"
SAME = "SAME"
EMPTY = "EMPTY"
LABEL = "LABEL"
END = "END"  # is not written; it matches the end of the input, so that a final NOT or DAG has a directive after it
# These run in the gap before the next ordered directive.
NOT = "NOT"
DAG = "DAG"
EACH = "EACH"  # CHECK: [[@EACH]] ...
EXCEPT = "EXCEPT"  # CHECK: [[@EXCEPT]] ...

# How many line breaks must lie between the previous match and this one.
REQUIRED_BREAKS = {NEXT: 1, EMPTY: 1, SAME: 0}

PREFIX_BYTES = WORD + b"-"
MAX_COUNT = 2**31 - 1

_SUFFIXES = {kind.encode(): kind for kind in (NEXT, SAME, EMPTY, LABEL, NOT, DAG)}
# The kind, by the text between the prefix and the colon. Counts, modifiers and mistakes take a slower path.
_USUAL_SUFFIXES = {b"": PLAIN} | {b"-" + suffix: kind for suffix, kind in _SUFFIXES.items()}
_LONGEST_USUAL = len(b"-EMPTY:")
_NOT_COMBINATIONS = (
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
    """One check. Its prefix starts at the offset `head`, and its pattern is `source.text[start:end]`.

    If the pattern is plain text it is in `fixed`, and otherwise in `pattern`. An EMPTY and an END have neither.
    Most patterns also have a `template`, and are not split into pieces until something asks for `pattern`.
    """

    count = 1
    literal = False  # whether it has the {LITERAL} modifier
    fixed = b""
    template: Template | None = None
    _pattern: Pattern | None = None
    before: Sequence[Directive] = ()  # the NOT, DAG and EACH directives since the last ordered one
    exceptions: Sequence[Directive] = ()  # the EXCEPT directives of an EACH

    def __init__(self, kind: str, prefix: bytes, source: Source, line: int, head: int, start: int, end: int) -> None:
        self.kind = kind
        self.prefix = prefix
        self.source = source
        self.line = line  # 0 for --implicit-check-not
        self.head = head
        self.start = start
        self.end = end

    @property
    def pattern(self) -> Pattern | None:
        if self._pattern is None and self.template:
            import filecheck.syntax.pattern as pattern  # this form of import is the cheapest to repeat

            self._pattern = pattern.read_alone(self.source, self.start, self.end)
        return self._pattern

    @pattern.setter
    def pattern(self, pattern: Pattern | None) -> None:
        self._pattern = pattern
        self.template = None

    @property
    def name(self) -> str:
        """The name that messages use, such as `CHECK-NEXT`."""
        if self.kind == END:
            return "implicit EOF"
        name = decode(self.prefix)
        if self.count > 1:
            name += "-COUNT"
        elif self.kind not in (PLAIN, EACH, EXCEPT):
            name += "-" + self.kind
        if self.literal:
            name += "{LITERAL}"
        return name


def scan(source: Source, prefixes: Sequence[bytes], comments: Sequence[bytes]) -> Generator[Directive, int | None]:
    """Yields each directive, and then an END. The pattern's span is all the text from the colon to the line's end.

    A caller that has read the lines after a directive by itself sends the position from which to go on.
    """
    text = source.text
    size = len(text)
    find = text.find
    # Where each prefix next occurs, nearest first. The length is negated so that at one place the longest wins.
    upcoming = sorted([(at, -len(each), each) for each in (*prefixes, *comments) if (at := find(each)) >= 0])
    has_returns = CARRIAGE_RETURN in text
    pos = 0
    line = 1
    lines_counted_to = 0
    while upcoming:
        head, minus_length, prefix = upcoming[0]
        if head < pos:  # the scan has passed this occurrence, so look for the next
            head = find(prefix, pos)
            if head < 0:
                del upcoming[0]
                continue
            if len(upcoming) > 1 and head >= upcoming[1][0]:  # another prefix may come first
                upcoming[0] = (head, minus_length, prefix)
                upcoming.sort()
                continue

        prefix_end = head - minus_length
        colon = find(b":", prefix_end, prefix_end + _LONGEST_USUAL)
        kind = _USUAL_SUFFIXES.get(text[prefix_end:colon]) if colon >= 0 else None
        start = colon + 1
        count = 1
        literal = False
        if head > 0 and text[head - 1] in PREFIX_BYTES:  # the prefix is the tail of a longer word
            kind = None
        elif prefix in comments:  # a comment prefix takes no suffix
            kind = PLAIN if colon == prefix_end else None
        elif kind is None:
            kind, start, count, literal = _unusual_suffix(source, head, prefix_end)
        if kind is None:
            pos = skip(text, PREFIX_BYTES, prefix_end, size)
            continue

        if start == size:  # if the colon is the file's last byte, LLVM takes the suffix for the pattern
            start = prefix_end
        pos = find(b"\n", start)
        if pos < 0:
            pos = size
        if has_returns and (lone_return := find(b"\r", start, pos)) >= 0:
            pos = lone_return
        if prefix not in comments:
            line += text.count(b"\n", lines_counted_to, head)
            lines_counted_to = start
            directive = Directive(kind, prefix, source, line, head, start, pos)
            if literal or count > 1:
                directive.count = count
                directive.literal = literal
            pos = (yield directive) or pos
    yield Directive(END, prefixes[0], source, line, pos, pos, pos)


def _unusual_suffix(source: Source, head: int, prefix_end: int) -> tuple[str | None, int, int, bool]:
    """Reads a suffix with a count or modifiers. Raises CannotCheck for a mistake such as `CHECK_NEXT:`.

    Returns the kind (None for no directive), the pattern's start, the count, and whether it is LITERAL.
    """
    text = source.text
    separator = text[prefix_end : prefix_end + 1]
    kind: str | None = PLAIN if separator == b"{" else None
    pos = prefix_end
    count = 1
    problem = ""
    if separator in (b"-", b"_"):
        pos += 1
        if text.startswith(b"COUNT-", pos):
            kind = PLAIN
            count, pos = _read_count(text, pos + len(b"COUNT-"))
            if count == 0:
                problem = "invalid count in -COUNT specification"
        elif text.startswith(_NOT_COMBINATIONS, pos):
            problem = "unsupported -NOT combo"
        else:
            word = text[pos : skip(text, WORD, pos, len(text))]
            kind = _SUFFIXES.get(word)
            pos += len(word)
    start = pos if problem else _after_modifiers(text, pos)
    if start < 0 or (kind is None and not problem):
        return None, 0, 0, False
    if separator == b"_":
        message = f"misspelled directive '{decode(text[head:start])}'"
        raise CannotCheck(Fault(message, source, head, "a hyphen, not an underscore, comes after the prefix"))
    if problem:
        offset = pos if pos < len(text) else prefix_end
        raise CannotCheck(Fault(f"{problem} on prefix '{decode(text[head:prefix_end])}'", source, offset))
    literal = text.startswith(b"{", pos)  # LITERAL is the only modifier
    return kind, start, count, literal


def _read_count(text: bytes, pos: int) -> tuple[int, int]:
    """Returns the count (0 if it is not valid), and where LLVM stops reading it, which is where an error points."""
    negative = text.startswith(b"-", pos)
    first_digit = pos + 1 if negative else pos
    end = skip(text, DIGITS, first_digit, len(text))
    digits = text[first_digit:end].lstrip(b"0")
    count = int(digits[:21] or b"0")  # 21 digits are enough to tell that it overflows
    largest_int64 = 2**63 if negative else 2**63 - 1
    if end == first_digit or count > largest_int64:
        return 0, pos
    if negative or count > MAX_COUNT or not text.startswith((b":", b"{"), end):
        return 0, end
    return count, end


def _after_modifiers(text: bytes, pos: int) -> int:
    """Returns the position after `:` or `{LITERAL}:`, or -1 if neither is at `pos`. LITERAL may be repeated."""
    if text.startswith(b":", pos):
        return pos + 1
    separator = b"{"
    while text.startswith(separator, pos):
        pos = skip(text, _SPACE, pos + 1, len(text))
        if not text.startswith(b"LITERAL", pos):
            return -1
        pos = skip(text, _SPACE, pos + len(b"LITERAL"), len(text))
        separator = b","
    has_modifier = separator == b","
    return pos + 2 if has_modifier and text.startswith(b"}:", pos) else -1
