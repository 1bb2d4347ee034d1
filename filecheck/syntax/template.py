"""Reads the commonest sort of pattern into a template, which is much cheaper to make and to match than a `Pattern`.

A template is plain text with gaps in it. Its texts are formats for Python's `%`, which fills in the variables:

    CHECK: [[SUM:%.*]] = add [[A]], 1

    head "%%"    gap `.*`, which defines SUM    tail " = add %(A)s, 1"

A pattern has a template only if it is valid, and each block is the use of an earlier string or an expression that
stays within a line and has no branch or anchor. `pattern` is the judge of that: it reads each distinct block, once.
`filecheck.match.lines` matches templates. Whatever needs more, such as a message, asks the directive for its pattern.
"""

from __future__ import annotations

from filecheck.syntax.source import CannotCheck, Source

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from filecheck.syntax.instructions import Instruction
    from filecheck.syntax.pattern import Piece

    # The head, the first gap, each further gap with the text before it, and the tail. This is a tuple for speed.
    Template = tuple[bytes, "Gap | None", Sequence[tuple[bytes, "Gap"]], bytes]

_OPEN_BRACE = ord("{")
_MAX_REMEMBERED = 20_000  # lines or blocks
_LONGEST_REMEMBERED = 1000  # bytes


class Gap:
    """An expression, less the plain text that it starts with (`lead`), which is part of the text before the gap."""

    __slots__ = ("backward", "defines", "lead")

    def __init__(self, defines: bytes, lead: bytes, backward: Sequence[Instruction] | None) -> None:
        self.defines = defines
        self.lead = lead
        self.backward = backward  # its instructions from last to first, or None for `.*`


# Generated checks repeat their lines and their blocks, within a file and from one file to the next.
known_lines: dict[bytes, Template | bytes] = {}
# For each block: what it adds to the current text, the variable that it uses, and the gap that it opens.
_known_blocks: dict[bytes, tuple[bytes, bytes, Gap | None] | None] = {}


def read_template(line: bytes) -> Template | bytes | None:
    """Reads what follows a directive's colon. Returns plain text as it is, and None if there is no template."""
    body = line.strip(b" \t\n")
    # Each block starts a part, and keeps one of its two opening signs. In `[[[X]]`, the first bracket is plain text.
    parts = (
        body.replace(b"%", b"%%").replace(b"{{", b"\n{").replace(b"[[", b"\n[").replace(b"\n[[", b"[\n[").split(b"\n")
    )
    template = _join(parts) if len(parts) > 1 else body
    if not template:
        return None
    if len(line) <= _LONGEST_REMEMBERED:
        if len(known_lines) >= _MAX_REMEMBERED:
            known_lines.clear()
        known_lines[line] = template
    return template


def gaps_of(template: Template) -> Iterator[Gap]:
    _, first, further, _ = template
    if first:
        yield first
    for _, gap in further:
        yield gap


def _join(parts: list[bytes]) -> Template | None:
    """Makes a template from the text before the first block, and then each block with the text after it."""
    head = b""
    first = None
    further: list[tuple[bytes, Gap]] = []
    defined: tuple[bytes, ...] = ()
    text = parts.pop(0)  # since the last gap
    for part in parts:
        opening, closed, after = part.partition(b"}}" if part[0] == _OPEN_BRACE else b"]]")
        block = _known_blocks[opening] if opening in _known_blocks else _read_block(opening)
        if block is None or not closed:
            return None
        addition, uses, gap = block
        if gap is None:
            if uses in defined:  # a back-reference
                return None
            text += addition + after
            continue
        if first is None:
            head = text + addition
            first = gap
        else:
            further.append((text + addition, gap))
        if gap.defines:
            defined += (gap.defines,)
        text = after
    if first is None:
        return text, None, (), b""
    return head, first, further or (), text


def _read_block(opening: bytes) -> tuple[bytes, bytes, Gap | None] | None:
    """Reads a block in the form that `_join` has it, such as `[X:%%.*` for `[[X:%.*]]`, and remembers the result."""
    from filecheck.syntax.pattern import read_alone

    closer = b"}}" if opening[0] == _OPEN_BRACE else b"]]"
    text = opening[:1] + opening.replace(b"%%", b"%") + closer
    block = None
    if not text.startswith((b"[[#", b"[[@")):
        try:
            pattern = read_alone(Source("", text), 0, len(text))
        except CannotCheck:
            return None  # the error is raised again, at its true place, when the whole pattern is read
        if len(pattern.pieces) == 1 and not pattern.compile_whole:
            block = _as_block(pattern.pieces[0])
    if len(_known_blocks) >= _MAX_REMEMBERED:
        _known_blocks.clear()
    _known_blocks[opening] = block
    return block


def _as_block(piece: Piece) -> tuple[bytes, bytes, Gap | None] | None:
    from filecheck.syntax.instructions import ANY_IN_LINE, RUN, TEXT, UNBOUNDED
    from filecheck.syntax.pattern import USE

    if piece.kind == USE:
        return b"%%(%s)s" % piece.text, piece.text, None
    if piece.regex is None or piece.regex.traits or not piece.regex.code:
        return None
    code = piece.regex.code
    lead = b""
    if code[0][0] == TEXT:
        lead = code[0][1]
        code = code[1:]
    gap = None
    if code or piece.defines:  # if not, the block is only an escape, such as `{{\[\[}}`
        takes_anything = code == [(RUN, (ANY_IN_LINE, 0, UNBOUNDED))]
        gap = Gap(piece.defines, lead, None if takes_anything else code[::-1])
    return lead.replace(b"%", b"%%"), b"", gap
