"""Splits the text of a directive into pieces: plain text, `{{regex}}` and `[[variable]]` blocks."""

from __future__ import annotations

from filecheck.syntax.names import Names, read_name
from filecheck.syntax.regex import (
    BACK_REFERENCES,
    EMPTY_BRANCHES,
    LINE_ANCHORS,
    WORD_ANCHORS,
    Regex,
    RegexError,
    RegexLimit,
    escape,
    parse_regex,
)
from filecheck.syntax.source import LETTERS, CannotCheck, Fault, Options, Source, decode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from filecheck.syntax.numeric import NumericBlock

# The kinds of piece, and what the `text` of each is.
LITERAL = "literal"  # the bytes to match
REGEX = "regex"  # the expression of {{re}} or [[NAME:re]], or the wildcard of [[#NAME:]]
USE = "use"  # the name in [[NAME]]
REUSE = "reuse"  # the name in [[NAME]], where this pattern has defined it
VALUE = "value"  # the inside of [[#N+1]] or [[@LINE]]
BOUND = "bound"  # the inside of [[#<=N]]

_ENTANGLING = BACK_REFERENCES | EMPTY_BRANCHES
_ANCHORS = LINE_ANCHORS | WORD_ANCHORS


class Piece:
    """One part of a pattern. `start` and `end` are offsets in its source, and take in the brackets."""

    regex: Regex | None = None  # of a REGEX; None for the empty one, and in the Python dialect
    number: NumericBlock | None = None
    defines = b""
    group = 0  # the number of the parentheses that LLVM puts around it; for a REUSE, around its definition

    def __init__(self, kind: str, start: int, end: int, text: bytes) -> None:
        self.kind = kind
        self.start = start
        self.end = end
        self.text = text


class Pattern:
    """`inputs` are the pieces that need a value before a search, and `outputs` those whose span a search reports."""

    __slots__ = ("entangled", "inputs", "margin", "outputs", "pieces", "program")

    def __init__(self, margin: bytes | None = None) -> None:
        self.margin = margin  # None, or it must fill a line, but for these bytes at either end
        self.pieces: list[Piece] = []
        self.inputs: list[Piece] = []
        self.outputs: list[Piece] = []
        self.entangled = False  # what LLVM does with one of its regular expressions depends on the others
        self.program: Any = None  # kept by the matcher, where there are no inputs

    def add(self, piece: Piece) -> None:
        self.pieces.append(piece)
        if piece.kind in (USE, VALUE, BOUND):
            self.inputs.append(piece)
        if piece.defines or piece.kind == BOUND:
            self.outputs.append(piece)

    def as_regex(self, values: Sequence[bytes] = ()) -> bytes:
        """The one expression that LLVM makes of the pattern, with these values for its inputs."""
        supply = iter(values)
        parts = []
        for piece in self.pieces:
            if piece.kind == REUSE:
                parts.append(b"\\%d" % piece.group)
                continue
            part = piece.text if piece.kind in (REGEX, LITERAL) else next(supply, b"")
            part = part if piece.kind == REGEX else escape(part)
            parts.append(b"(%s)" % part if piece.group else part)
        if self.margin is not None:
            blanks = self.margin and b" *"
            parts = [b"^", blanks, *parts, blanks, b"$"]
        return b"".join(parts)


def plain_pattern(text: bytes, margin: bytes | None = None, start: int = 0) -> Pattern:
    pattern = Pattern(margin)
    pattern.add(Piece(LITERAL, start, start + len(text), text))
    return pattern


class PatternReader:
    """Reads the patterns of one source. After a refusal, `pattern` holds the pieces that came before the fault."""

    def __init__(self, source: Source, names: Names, options: Options) -> None:
        self.source = source
        self.names = names
        self.options = options
        self.pattern = Pattern()
        self.groups = 0
        self.in_group = False
        self.in_budget = False  # where `==` is a bound too, or a number that differs would just be passed over
        self.line = 0

    def read(self, pos: int, end: int, line: int, margin: bytes | None, in_budget: bool = False) -> Pattern:
        text = self.source.text
        self.pattern = pattern = Pattern(margin)
        self.groups = 0
        self.in_group = False
        self.in_budget = in_budget
        self.line = line
        braces, brackets = text.find(b"{{", pos, end), self.next_block(pos, end)
        while pos < end:
            if pos == braces:
                pos = self.regex_block(pos, end)
            elif pos == brackets:
                pos = self.variable_block(pos, end)
            else:
                stop = braces if brackets < 0 or 0 <= braces < brackets else brackets
                stop = end if stop < 0 else stop
                pattern.pieces.append(Piece(LITERAL, pos, stop, text[pos:stop]))
                pos = stop
                continue
            if 0 <= braces < pos:
                braces = text.find(b"{{", pos, end)
            if 0 <= brackets < pos:
                brackets = self.next_block(pos, end)
        if pattern.entangled and any(piece.kind == BOUND for piece in pattern.inputs):
            self.disentangle()
        return pattern

    def error(self, message: str, offset: int, hint: str = "", code: int = 2) -> CannotCheck:
        return CannotCheck(Fault(message, self.source, offset, hint), code=code)

    def next_block(self, pos: int, end: int) -> int:
        """Where the next `[[` block opens, or -1. Of three brackets in a row, the first is text."""
        text = self.source.text
        while (pos := text.find(b"[[", pos, end)) >= 0:
            after = text[pos + 2 : min(pos + 3, end)]
            if after != b"[" and (not self.options.python_dialect or (after and after in LETTERS + b"_$#@")):
                break
            pos += 1
        return pos

    def regex_block(self, pos: int, end: int) -> int:
        text = self.source.text
        close = text.find(b"}}", pos, end)
        if close < 0:
            raise self.error("found start of regex string with no end '}}'", pos, "to match `{{`, write `{{[{][{]}}`")
        piece = Piece(REGEX, pos, close + 2, text[pos + 2 : close])
        self.add_regex(piece, pos + 2, text.find(b"|", pos, end) >= 0)
        return close + 2

    def add_regex(self, piece: Piece, offset: int, grouped: bool) -> None:
        if grouped:
            self.groups += 1
            piece.group = self.groups
        self.in_group = grouped
        try:
            if self.options.python_dialect:
                from filecheck.syntax.python_dialect import python_regex

                python_regex(piece.text)
            elif piece.text or not piece.defines:
                piece.regex = regex = parse_regex(piece.text, self.options.ignore_case)
                self.groups += regex.groups
                if regex.traits & _ENTANGLING or (123 in piece.text and _count_matters(piece, regex)):
                    self.pattern.entangled = True
        except RegexLimit as limit:
            raise self.error(f"regex is too large: {limit}", offset, "split it over several directives") from None
        except RegexError as problem:
            raise self.error(f"invalid regex: {problem}", offset, _regex_hint(piece, str(problem))) from None
        self.in_group = False
        self.pattern.add(piece)

    def variable_block(self, pos: int, end: int) -> int:
        close = self.block_end(pos, end)
        start = pos + 2
        inside = self.source.text[start:close]
        if inside.startswith(b"#"):
            self.numeric_block(Piece(VALUE, pos, close + 2, inside[1:]), legacy=False)
            return close + 2
        head, colon, expression = inside.partition(b":")
        if 32 in head or 9 in head:
            hint = "a variable's name has no spaces; to match `[[` itself, put `{LITERAL}` before the directive's colon"
            raise self.error("unexpected whitespace", start + head.replace(b"\t", b" ").find(b" "), hint)
        name = read_name(self.source, start, close)
        if colon:
            self.definition(Piece(REGEX, pos, close + 2, expression), name, head)
        elif name.startswith(b"@"):
            self.numeric_block(Piece(VALUE, pos, close + 2, inside), legacy=True)
        elif name == head:
            self.use(Piece(USE, pos, close + 2, name))
        else:
            raise self.error("invalid name in string variable use", start, "arithmetic needs a `#`: `[[#N+1]]`")
        return close + 2

    def block_end(self, start: int, end: int) -> int:
        """The `]]` that closes a block, passing over escapes and balanced brackets."""
        text = self.source.text
        close = text.find(b"]", start, end)
        if text.startswith(b"]]", close, end) and text.find(b"[", start + 2, close) < 0 and text[close - 1] != 92:
            return close
        depth = 0
        pos = start + 2
        while pos < end:
            char = text[pos]
            if char == 93 and not depth:
                if text.startswith(b"]]", pos, end):
                    return pos
                raise self.error('missing closing "]" for regex variable', pos, code=1)
            depth += (char == 91) - (char == 93)
            pos += 2 if char == 92 else 1
        raise self.error("Invalid substitution block, no ]] found", start, "to match `[[`, write `{{\\[\\[}}`")

    def definition(self, piece: Piece, name: bytes, head: bytes) -> None:
        start = piece.start + 2
        if name != head or name.startswith(b"@"):
            raise self.error("invalid name in string variable definition", start)
        if name in self.names.numbers:
            raise self.error(f"numeric variable with name '{decode(name)}' already exists", start)
        self.names.strings.add(name)
        piece.defines = name
        self.add_regex(piece, start + len(name) + 1, grouped=True)

    def use(self, piece: Piece) -> None:
        for earlier in self.pattern.outputs:
            if earlier.defines == piece.text and not earlier.number:
                piece.kind = REUSE
                piece.group = earlier.group
                self.pattern.entangled |= bool(earlier.regex and earlier.regex.traits & _ANCHORS)
        if piece.group > 9 and not self.options.python_dialect:
            hint = "move the use to a -SAME directive on the next line"
            raise self.error("Can't back-reference more than 9 variables", piece.start + 2, hint)
        self.pattern.add(piece)

    def numeric_block(self, piece: Piece, legacy: bool) -> None:
        import filecheck.syntax.numeric as numeric  # this form of import is the cheapest to repeat

        end = piece.end - 2
        piece.number = block = numeric.parse_block(
            self.source, end - len(piece.text), end, self.names, self.line, legacy
        )
        piece.defines = block.defines
        if not block.expression:
            piece.kind = REGEX
            piece.text = block.format.wildcard
            self.add_regex(piece, piece.start + 3, grouped=bool(block.defines))
            return
        if block.bound and (block.bound != "==" or self.in_budget):
            piece.kind = BOUND
        if block.defines:
            self.groups += 1
            piece.group = self.groups
        self.pattern.add(piece)

    def disentangle(self) -> None:
        """A bound is no regular expression, so the pieces around one cannot be read as a whole."""
        for piece in self.pattern.pieces:
            if piece.regex and piece.regex.traits & BACK_REFERENCES:
                raise self.error("a numbered back-reference cannot share a pattern with a bound", piece.start)
        self.pattern.entangled = False


def _count_matters(piece: Piece, regex: Regex) -> bool:
    """Whether a final `{` could start a count with the next piece's digits, or a count could copy an anchor."""
    return bool(regex.traits & _ANCHORS or (piece.text.endswith(b"{") and not piece.group))


def _regex_hint(piece: Piece, problem: str) -> str:
    if piece.number:
        return "a number that is matched by its format alone can have a precision of 255 at most"
    if any(mark in piece.text for mark in (b"(?", b"*?", b"+?", b"??")):
        return "`(?...)` and lazy repeats are not POSIX; for Python's regular expressions, pass --dialect=python"
    if problem == "braces not balanced":
        return "the first `}}` ends the block: write a final count in parentheses, as in `{{(a{2})}}`"
    if problem == "empty (sub)expression":
        return "write `(a)?` for `(a|)`"
    return "a special character stands for itself after a backslash, or alone in brackets"
