"""Reads the commonest sort of pattern into a template, which is much cheaper to make and to match than a `Pattern`.

A template is plain text with gaps in it. Its texts are formats for Python's `%`, which fills in the variables:

    CHECK: [[SUM:%.*]] = add [[A]], 1

    head "%%"    gap `.*`, which defines SUM    tail " = add %(A)s, 1"

A pattern has a template only if it is valid, and each block is the use of a string from another line, or a simple
expression. Such an expression stays within a line. It has a branch only if it is one short choice, such as `288|320` or
`( #.*)?`, and an anchor only at either end of the pattern.

`filecheck.match.lines` matches templates. Whatever needs more, such as a message, asks the directive for its pattern.
"""

from __future__ import annotations

from filecheck.syntax.instructions import (
    ANCHOR,
    ANY_IN_LINE,
    BRANCHES,
    FORK,
    JUMP,
    LINE_ANCHORS,
    RUN,
    TEXT,
    UNBOUNDED,
    RegexError,
    top_level_items,
)
from filecheck.syntax.names import name_end
from filecheck.syntax.source import WORD

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from filecheck.syntax.instructions import Instruction

    # These are tuples for speed. A template is its head, its first gap, each further gap with the text before it, its
    # tail, and its anchors.
    Template = tuple[bytes, "Gap | None", Sequence[tuple[bytes, "Gap"]], bytes, int]
    # A block is what it adds to the text before it, the variable that it uses, the gap that it opens, and its anchors.
    Block = tuple[bytes, bytes, "Gap | None", int]
    # One way through an expression is the text that it starts with, and its other instructions from last to first.
    Way = tuple[bytes, list[Instruction]]

# The anchors of a template are bit flags.
AT_START = 1
AT_END = 2

_OPEN_BRACE = ord("{")
_BAR = ord("|")
_ANYTHING = [(RUN, (ANY_IN_LINE, 0, UNBOUNDED))]
_BRACKETS_AND_DOTS = bytes(byte if byte in b"[]\\" else ord(".") for byte in range(256))  # a table for `translate`
_MAX_BLOCKS = 200  # in one template; `_join` takes quadratic time
_LONGEST_CHOICE = 16  # instructions
_MAX_REMEMBERED = 20_000  # lines or blocks
_LONGEST_REMEMBERED = 1000  # bytes

# Generated checks repeat their lines and their blocks, within a file and from one file to the next.
known_lines: dict[bytes, Template | bytes | None] = {}
_known_blocks: dict[bytes, Block] = {}


class Gap:
    """An expression, less the plain text that it starts with (`lead`), which is part of the text before the gap."""

    __slots__ = ("defines", "lead", "ways")

    def __init__(self, defines: bytes, lead: bytes, ways: Sequence[Way]) -> None:
        self.defines = defines
        self.lead = lead
        self.ways = ways  # empty for `.*`, which needs no test


def read_template(line: bytes) -> Template | bytes | None:
    """Reads what follows a directive's colon. Returns plain text as it is, and None if there is no template.

    The result goes into `known_lines`, where callers look first.
    """
    if known_lines.get(line, b"") is None:
        return None
    body = line.strip(b" \t\n")
    # Each block starts a part, and keeps one of its two opening signs. In `[[[X]]`, the first bracket is plain text.
    marked = body.replace(b"{{", b"\n{").replace(b"[[", b"\n[").replace(b"\n[[", b"[\n[")
    parts = marked.replace(b"%", b"%%").split(b"\n")
    template: Template | bytes | None = None
    if len(parts) == 1:
        template = body or None
    elif len(parts) <= _MAX_BLOCKS:
        template = _join(parts)
    if len(line) <= _LONGEST_REMEMBERED:
        if len(known_lines) >= _MAX_REMEMBERED:
            known_lines.clear()
        known_lines[line] = template
    return template


def gaps_of(template: Template) -> Iterator[Gap]:
    _, first, further, _, _ = template
    if first:
        yield first
    for _, gap in further:
        yield gap


def _join(parts: list[bytes]) -> Template | None:
    """Makes a template from the text before the first block, and then each block with the text after it."""
    head = b""
    first = None
    further: tuple[tuple[bytes, Gap], ...] = ()
    defined: tuple[bytes, ...] = ()
    anchors = 0
    text = parts.pop(0)  # since the last gap
    for part in parts:
        opening, closed, after = part.partition(b"}}" if part[0] == _OPEN_BRACE else b"]]")
        block = _known_blocks.get(opening) or _read_block(opening)
        if block is None or not closed or anchors & AT_END:
            return None
        addition, uses, gap, block_anchors = block
        if block_anchors:
            if (block_anchors & AT_START and (text or first)) or (block_anchors & AT_END and after):
                return None
            anchors |= block_anchors
        if gap is None:
            if uses in defined:  # a back-reference
                return None
            text += addition + after
            continue
        if first is None:
            head = text + addition
            first = gap
        else:
            further += ((text + addition, gap),)
        if gap.defines:
            defined += (gap.defines,)
        text = after
    if not (head or further or text):  # with no text to look for, a template would settle nothing
        return None
    if first is None:
        return text, None, (), b"", anchors
    return head, first, further, text, anchors


def _read_block(opening: bytes) -> Block | None:
    """Reads a block in the form that `_join` has it, such as `[X:%%.*` for `[[X:%.*]]`, and remembers the result."""
    name, colon, expression = opening[1:].partition(b":")
    block: Block | None = None
    if opening[0] == _OPEN_BRACE:
        block = _read_after_word(opening[1:]) or _read_expression(opening[1:])
    elif name and not name.startswith(b"@") and name_end(name, 0, len(name)) == len(name):
        block = _read_definition(name, expression) if colon else (b"%%(%s)s" % name, name, None, 0)
    if block:
        if len(_known_blocks) >= _MAX_REMEMBERED:
            _known_blocks.clear()
        _known_blocks[opening] = block
    return block


def _read_definition(name: bytes, expression: bytes) -> Block | None:
    """Reads `[[NAME:expression]]`. Many names share one expression, so that is read as a block of its own."""
    signs = expression.translate(_BRACKETS_AND_DOTS).replace(b"\\.", b"").replace(b".", b"")
    if signs.replace(b"[]", b""):  # the block may not end at the first `]]`, as in `[[X:[a-z]]]` or `[[X:a\]]]`
        return None
    block = _known_blocks.get(b"{" + expression) or _read_block(b"{" + expression)
    if block is None:
        return None
    addition, _, gap, anchors = block
    if gap is None:  # plain text, so that the gap must be empty
        return addition, b"", Gap(name, addition % (), [(b"", [])]), anchors
    return addition, b"", Gap(name, gap.lead, gap.ways), anchors


def _read_after_word(expression: bytes) -> Block | None:
    """Reads `v17_[a-z]+` as a word and the block `[a-z]+`, which many expressions share. Returns None in doubt."""
    rest = expression.lstrip(WORD)
    word = expression.removesuffix(rest)
    if not (word and rest) or _BAR in rest:  # in `ab.|c`, the word belongs to one branch
        return None
    block = _known_blocks.get(b"{" + rest) or _read_block(b"{" + rest)  # is None if a repeat follows the word
    if block is None:
        return None
    addition, _, gap, anchors = block
    if anchors & AT_START:
        return None
    return word + addition, b"", gap and Gap(b"", word + gap.lead, gap.ways), anchors


def _read_expression(escaped: bytes) -> Block | None:
    """Reads an expression in which each `%` is doubled."""
    import filecheck.syntax.regex as parser  # this form of import is the cheapest to repeat

    try:
        regex = parser.parse_regex(escaped.replace(b"%%", b"%"), fold=False)
    except RegexError:
        return None  # the error is raised again, with its place, when the whole pattern is read
    may_start_count = escaped.endswith(b"{")  # see `Pattern`
    if not regex.code or regex.traits & ~(BRANCHES | LINE_ANCHORS) or may_start_count:
        return None
    code = regex.code.copy()
    anchors = 0
    if code[-1] == (ANCHOR, "$") and top_level_items(code)[-1] == len(code) - 1:
        anchors |= AT_END
        del code[-1]
    if code and code[0] == (ANCHOR, "^"):
        anchors |= AT_START
        del code[0]
    lead = code.pop(0)[1] if code and code[0][0] == TEXT else b""
    gap = None  # if no code is left, the block is only an escape, such as `{{\[\[}}`
    if code == _ANYTHING:
        gap = Gap(b"", lead, ())
    elif code:
        ways = _ways_through(code)
        if not ways:
            return None
        gap = Gap(b"", lead, ways)
    return lead.replace(b"%", b"%%"), b"", gap, anchors


def _ways_through(code: list[Instruction]) -> list[Way]:
    """Returns the ways through code that has no branch, or is one short choice. For any other code, returns none."""
    opcodes = {op for op, _ in code}
    if opcodes <= {TEXT, RUN}:
        return [_as_way(code)]
    if not opcodes <= {TEXT, RUN, FORK, JUMP} or len(code) > _LONGEST_CHOICE or len(top_level_items(code)) > 1:
        return []
    reaching: list[list[list[Instruction]]] = [[[]], *[[] for _ in code]]  # the paths to each instruction and the end
    for pc, (op, arg) in enumerate(code):
        if op in (FORK, JUMP):
            reaching[pc + arg] += reaching[pc]
        if op == FORK:
            reaching[pc + 1] += reaching[pc]
        elif op != JUMP:
            reaching[pc + 1] += [[*path, code[pc]] for path in reaching[pc]]
    return [_as_way(path) for path in reaching[-1]]


def _as_way(path: list[Instruction]) -> Way:
    starts_with_text = path and path[0][0] == TEXT
    return (path[0][1], path[:0:-1]) if starts_with_text else (b"", path[::-1])
