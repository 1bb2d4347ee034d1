"""Reads the commonest sort of pattern into a template, which is much cheaper to make and to match than a `Pattern`.

A template is plain text with gaps in it. Its texts are formats for Python's `%`, which fills in the variables:

    CHECK: [[SUM:%.*]] = add [[A]], 1

    head "%%"    gap `.*`, which defines SUM    tail " = add %(A)s, 1"

A pattern has a template only if it is valid, and each block is the use of a string from another line, or a simple
expression: one that stays within a line, has no anchor, and has no branch unless it is a list such as `288|320`.

`filecheck.match.lines` matches templates. Whatever needs more, such as a message, asks the directive for its pattern.
"""

from __future__ import annotations

from filecheck.syntax.instructions import (
    ANY_IN_LINE,
    BRANCHES,
    FORK,
    JUMP,
    RUN,
    TEXT,
    UNBOUNDED,
    RegexError,
    top_level_items,
)
from filecheck.syntax.names import name_end

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from filecheck.syntax.instructions import Instruction

    # The head, the first gap, each further gap with the text before it, and the tail. This is a tuple for speed.
    Template = tuple[bytes, "Gap | None", Sequence[tuple[bytes, "Gap"]], bytes]
    # What a gap accepts: anything if it is None, or one of a set of texts, or instructions, listed from last to first.
    Expression = set[bytes] | list[Instruction] | None
    # What a block adds to the text before it, the variable that it uses, and the gap that it opens.
    Block = tuple[bytes, bytes, "Gap | None"]

_OPEN_BRACE = ord("{")
_ANYTHING = [(RUN, (ANY_IN_LINE, 0, UNBOUNDED))]
_BRACKETS_AND_DOTS = bytes(byte if byte in b"[]\\" else ord(".") for byte in range(256))  # a table for `translate`
_LONGEST_CHOICE = 24  # instructions
_MAX_REMEMBERED = 20_000  # lines or blocks
_LONGEST_REMEMBERED = 1000  # bytes


class Gap:
    """An expression, less the plain text that it starts with (`lead`), which is part of the text before the gap."""

    __slots__ = ("defines", "expression", "lead")

    def __init__(self, defines: bytes, lead: bytes, expression: Expression) -> None:
        self.defines = defines
        self.lead = lead
        self.expression = expression


# Generated checks repeat their lines and their blocks, within a file and from one file to the next.
known_lines: dict[bytes, Template | bytes] = {}
_known_blocks: dict[bytes, Block] = {}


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
        block = _known_blocks.get(opening) or _read_block(opening)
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


def _read_block(opening: bytes) -> Block | None:
    """Reads a block in the form that `_join` has it, such as `[X:%%.*` for `[[X:%.*]]`, and remembers the result."""
    name, colon, expression = opening[1:].partition(b":")
    block: Block | None = None
    if opening[0] == _OPEN_BRACE:
        block = _read_expression(opening[1:], defines=b"")
    elif name and not name.startswith(b"@") and name_end(name, 0, len(name)) == len(name):
        if not colon:
            block = (b"%%(%s)s" % name, name, None)
        elif _has_simple_brackets(expression):
            block = _read_expression(expression, defines=name)
    if block:
        if len(_known_blocks) >= _MAX_REMEMBERED:
            _known_blocks.clear()
        _known_blocks[opening] = block
    return block


def _has_simple_brackets(expression: bytes) -> bool:
    """Whether the block surely ends at the `]]` after this. It does not in `[[X:[a-z]]]` or `[[X:a\\]]]`."""
    signs = expression.translate(_BRACKETS_AND_DOTS).replace(b"\\.", b"")  # an escape is fine, unless of a bracket
    return not signs.replace(b".", b"").replace(b"[]", b"")


def _read_expression(escaped: bytes, defines: bytes) -> Block | None:
    """Reads an expression in which each `%` is doubled."""
    import filecheck.syntax.regex as parser  # this form of import is the cheapest to repeat

    try:
        regex = parser.parse_regex(escaped.replace(b"%%", b"%"), fold=False)
    except RegexError:
        return None  # the error is raised again, with its place, when the whole pattern is read
    code = regex.code
    if not code or regex.traits & ~BRANCHES or escaped.endswith(b"{"):  # a last `{` may start a count: see `Pattern`
        return None
    lead = b""
    if code[0][0] == TEXT:
        lead = code[0][1]
        code = code[1:]
    expression: Expression
    if regex.traits & BRANCHES:
        expression = _choices(code)
        if not expression:
            return None
    else:
        expression = None if code == _ANYTHING else code[::-1]
    is_only_an_escape = not code and not defines  # such as `{{\[\[}}`
    return lead.replace(b"%", b"%%"), b"", None if is_only_an_escape else Gap(defines, lead, expression)


def _choices(code: list[Instruction]) -> set[bytes]:
    """Returns the texts that the code matches if it is one short list of them, such as `a|b` or `(a)?`."""
    if len(code) > _LONGEST_CHOICE or any(op not in (TEXT, FORK, JUMP) for op, _ in code):
        return set()
    if len(top_level_items(code)) > 1:
        return set()
    # For each instruction, and for the end, the texts that can have been read on reaching it.
    reaching: list[set[bytes]] = [{b""}, *(set() for _ in code)]
    for pc, (op, arg) in enumerate(code):
        if op == TEXT:
            reaching[pc + 1] |= {text + arg for text in reaching[pc]}
            continue
        reaching[pc + arg] |= reaching[pc]
        if op == FORK:
            reaching[pc + 1] |= reaching[pc]
    return reaching[-1]
