"""Splits the pattern of a directive into pieces: plain text, `{{regex}}` blocks and `[[variable]]` blocks.

`checkfile` calls `PatternReader.read` for each directive that is neither plain text nor a `template`, and
`filecheck.match.linker` joins the pieces into a program when it searches.

    CHECK: add [[DST:r[0-9]+]], [[SRC]]

    LITERAL "add "    REGEX "r[0-9]+", which defines DST    LITERAL ", "    USE "SRC"
"""

from __future__ import annotations

from filecheck.syntax.instructions import (
    ANY_BYTE,
    BACK_REFERENCES,
    EMPTY_BRANCHES,
    LINE_ANCHORS,
    WORD_ANCHORS,
    Regex,
    RegexError,
    RegexLimit,
)
from filecheck.syntax.names import Names, read_name
from filecheck.syntax.regex import escape, parse_regex
from filecheck.syntax.source import LETTERS, CannotCheck, Fault, Options, Source, decode, skip

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from filecheck.syntax.numeric import NumericBlock

    # One value for each of a pattern's inputs: the bytes to match or, for a bound, its limit (None for no limit).
    Values = Sequence[Any]

# The kinds of piece, and what the `text` of each is.
LITERAL = "literal"  # the bytes to match
REGEX = "regex"  # the expression of {{re}} or [[NAME:re]], or the wildcard of [[#NAME:]]
USE = "use"  # the name in [[NAME]]
REUSE = "reuse"  # the name in [[NAME]], if this same pattern defined it earlier
VALUE = "value"  # the inside of [[#N+1]] or [[@LINE]]
BOUND = "bound"  # the inside of [[#<=N]]

_ANCHORS = LINE_ANCHORS | WORD_ANCHORS
_MAX_BACK_REFERENCE = 9  # LLVM writes a REUSE as `\1` to `\9`

_NOT_BRACKETS = ANY_BYTE.translate(None, b"[]\\")
_OPEN_BRACKET = ord("[")
_CLOSE_BRACKET = ord("]")
_OPEN_BRACE = ord("{")
_BACKSLASH = ord("\\")
_SPACE = ord(" ")
_TAB = ord("\t")


class Piece:
    """One part of a pattern. `start` and `end` are its offsets in the source, brackets included."""

    regex: Regex | None = None  # a REGEX compiled; None for `[[NAME:]]`, and in the Python dialect
    number: NumericBlock | None = None  # set if the piece is a numeric block
    defines = b""  # the name of the variable that it defines
    group = 0  # the number of the group that LLVM wraps it in, or 0; a REUSE has the group of its definition

    def __init__(self, kind: str, start: int, end: int, text: bytes) -> None:
        self.kind = kind
        self.start = start
        self.end = end
        self.text = text


class Pattern:
    r"""The pieces of one directive.

    `inputs` are the pieces that need a value before a search: uses of variables, expressions and bounds. `outputs` are
    the pieces whose span a search reports: definitions and bounds.

    LLVM pastes all the pieces into one regular expression. Usually each piece means the same on its own. Where it may
    not, `compile_whole` is set, and the matcher does as LLVM does:

        {{(a)}}{{(b)\1}}    groups are numbered across the whole pattern, so `\1` is the `a`
        {{a{}}2             the `{` and the `2` start a count that never ends, so nothing matches
        {{a*|b}}c           where LLVM starts this match depends on the whole expression
    """

    __slots__ = ("compile_whole", "has_bound", "inputs", "margin", "outputs", "pieces", "program")

    def __init__(self, margin: bytes | None = None) -> None:
        # If this is not None, a match must fill its line, apart from any of these bytes at either end.
        self.margin = margin
        self.pieces: list[Piece] = []
        self.inputs: list[Piece] = []
        self.outputs: list[Piece] = []
        self.compile_whole = False
        self.has_bound = False
        self.program: Any = None  # the matcher caches the linked program here, if there are no inputs

    def add(self, piece: Piece) -> None:
        self.pieces.append(piece)
        if piece.kind in (USE, VALUE, BOUND):
            self.inputs.append(piece)
            self.has_bound |= piece.kind == BOUND
        if piece.defines or piece.kind == BOUND:
            self.outputs.append(piece)

    def as_regex(self, values: Sequence[bytes] = ()) -> bytes:
        """Returns the one expression that LLVM makes of the pattern, with these values for its inputs."""
        remaining_values = iter(values)
        parts = []
        for piece in self.pieces:
            if piece.kind == REUSE:
                parts.append(b"\\%d" % piece.group)
                continue
            if piece.kind == REGEX:
                part = piece.text
            elif piece.kind == LITERAL:
                part = escape(piece.text)
            else:
                part = escape(next(remaining_values, b""))
            parts.append(b"(%s)" % part if piece.group else part)
        if self.margin is not None:
            blanks = b" *" if self.margin else b""
            parts = [b"^", blanks, *parts, blanks, b"$"]
        return b"".join(parts)


def plain_pattern(text: bytes, margin: bytes | None = None, start: int = 0) -> Pattern:
    """Returns a pattern that matches exactly this text."""
    pattern = Pattern(margin)
    pattern.add(Piece(LITERAL, start, start + len(text), text))
    return pattern


def read_alone(source: Source, start: int, end: int) -> Pattern:
    """Reads a pattern that has no numeric block, and so depends on no other line, under the default options."""
    return PatternReader(source, Names(), Options()).read(start, end, line=0, margin=None)


class PatternReader:
    """Reads the patterns of one source, one at a time. After an error, `pattern` holds the pieces read before it."""

    def __init__(self, source: Source, names: Names, options: Options) -> None:
        self.source = source
        self.names = names
        self.options = options
        # The rest describes the pattern that is being read.
        self.pattern = Pattern()
        self.line = 0
        self.definitions: dict[bytes, list[Piece]] = {}  # of strings, by name
        self.groups = 0  # how many groups LLVM's expression has so far
        self.in_group = False  # whether LLVM's expression has an open parenthesis at this point
        self.in_budget = False  # whether the directive is an EACH or an EXCEPT

    def read(self, pos: int, end: int, line: int, margin: bytes | None, in_budget: bool = False) -> Pattern:
        """Reads the pattern in source.text[pos:end]."""
        text = self.source.text
        self.pattern = pattern = Pattern(margin)
        self.line = line
        self.definitions = {}
        self.groups = 0
        self.in_group = False
        self.in_budget = in_budget
        # Where the next block of each sort opens, or -1.
        braces = text.find(b"{{", pos, end)
        brackets = self.next_block(pos, end)
        while pos < end:
            if pos == braces:
                pos = self.regex_block(pos, end)
            elif pos == brackets:
                pos = self.variable_block(pos, end)
            else:
                stop = braces if braces >= 0 else end
                if 0 <= brackets < stop:
                    stop = brackets
                pattern.pieces.append(Piece(LITERAL, pos, stop, text[pos:stop]))
                pos = stop
                continue
            if 0 <= braces < pos:
                braces = text.find(b"{{", pos, end)
            if 0 <= brackets < pos:
                brackets = self.next_block(pos, end)
        if pattern.compile_whole and pattern.has_bound:
            self.keep_pieces_apart()
        return pattern

    def error(self, message: str, offset: int, hint: str = "", code: int = 2) -> CannotCheck:
        return CannotCheck(Fault(message, self.source, offset, hint), code=code)

    def next_block(self, pos: int, end: int) -> int:
        """Returns where the next `[[` block opens, or -1. In `[[[X]]`, the first bracket is plain text."""
        text = self.source.text
        while (pos := text.find(b"[[", pos, end)) >= 0:
            after = text[pos + 2 : min(pos + 3, end)]
            opens_block = after != b"["
            if self.options.python_dialect:  # here `[[1, 2]]` is plain text too
                opens_block = after != b"" and after in LETTERS + b"_$#@"
            if opens_block:
                break
            pos += 1
        return pos

    def regex_block(self, pos: int, end: int) -> int:
        """Reads the `{{regex}}` at `pos`, and returns the position after it."""
        text = self.source.text
        close = text.find(b"}}", pos, end)
        if close < 0:
            raise self.error("found start of regex string with no end '}}'", pos, "to match `{{`, write `{{[{][{]}}`")
        piece = Piece(REGEX, pos, close + 2, text[pos + 2 : close])
        # LLVM wraps the block in a group if there is a `|` in it, or anywhere later in the pattern.
        self.add_regex(piece, pos + 2, grouped=text.find(b"|", pos, end) >= 0)
        return close + 2

    def add_regex(self, piece: Piece, offset: int, grouped: bool) -> None:
        """Compiles a REGEX piece and adds it to the pattern. An error in it is reported at `offset`."""
        if grouped:
            self.groups += 1
            piece.group = self.groups
        self.in_group = grouped
        try:
            if self.options.python_dialect:
                from filecheck.syntax.python_dialect import python_regex

                python_regex(piece.text)  # only to raise any error now
            elif piece.text or not piece.defines:  # `[[NAME:]]` is allowed, although `{{}}` is not
                piece.regex = regex = parse_regex(piece.text, self.options.ignore_case)
                self.groups += regex.groups
                depends_on_rest = regex.traits & (BACK_REFERENCES | EMPTY_BRANCHES)
                if depends_on_rest or (_OPEN_BRACE in piece.text and _count_depends_on_rest(piece, regex)):
                    self.pattern.compile_whole = True
        except RegexLimit as limit:
            raise self.error(f"regex is too large: {limit}", offset, "split it over several directives") from None
        except RegexError as problem:
            raise self.error(f"invalid regex: {problem}", offset, _regex_hint(piece, str(problem))) from None
        self.in_group = False
        self.pattern.add(piece)

    def variable_block(self, pos: int, end: int) -> int:
        """Reads the `[[...]]` at `pos`, and returns the position after it."""
        close = self.block_end(pos, end)
        start = pos + 2
        inside = self.source.text[start:close]
        if inside.startswith(b"#"):
            self.numeric_block(Piece(VALUE, pos, close + 2, inside[1:]), legacy=False)
            return close + 2
        head, colon, expression = inside.partition(b":")
        if _SPACE in head or _TAB in head:
            hint = "a variable's name has no spaces; to match `[[` itself, put `{LITERAL}` before the directive's colon"
            first_blank = head.replace(b"\t", b" ").find(b" ")
            raise self.error("unexpected whitespace", start + first_blank, hint)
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
        """Returns the position of the `]]` that closes a block. In `[[X:[a-z]]]`, that is the last two brackets."""
        text = self.source.text
        # Most blocks have no bracket inside, and then the first `]` is the answer.
        close = text.find(b"]", start, end)
        has_inner_bracket = text.find(b"[", start + 2, close) >= 0
        if text.startswith(b"]]", close, end) and not has_inner_bracket and text[close - 1] != _BACKSLASH:
            return close
        depth = 0
        pos = start + 2
        while (pos := skip(text, _NOT_BRACKETS, pos, end)) < end:
            char = text[pos]
            if char == _BACKSLASH:
                pos += 1
            elif char == _OPEN_BRACKET:
                depth += 1
            elif char == _CLOSE_BRACKET:
                if depth == 0:
                    if text.startswith(b"]]", pos, end):
                        return pos
                    raise self.error('missing closing "]" for regex variable', pos, code=1)  # LLVM's exit code
                depth -= 1
            pos += 1
        raise self.error("Invalid substitution block, no ]] found", start, "to match `[[`, write `{{\\[\\[}}`")

    def definition(self, piece: Piece, name: bytes, head: bytes) -> None:
        """Adds `[[NAME:regex]]`. `head` is all the text before the colon, which must be just the name."""
        start = piece.start + 2
        if name != head or name.startswith(b"@"):
            raise self.error("invalid name in string variable definition", start)
        if name in self.names.numbers:
            raise self.error(f"numeric variable with name '{decode(name)}' already exists", start)
        self.names.strings.add(name)
        piece.defines = name
        self.definitions.setdefault(name, []).append(piece)
        self.add_regex(piece, start + len(name) + 1, grouped=True)

    def use(self, piece: Piece) -> None:
        """Adds `[[NAME]]`, which becomes a back-reference if this pattern has already defined NAME."""
        for earlier in self.definitions.get(piece.text, ()):
            piece.kind = REUSE
            piece.group = earlier.group
            if earlier.regex and earlier.regex.traits & _ANCHORS:  # LLVM copies them into the back-reference
                self.pattern.compile_whole = True
        if piece.group > _MAX_BACK_REFERENCE and not self.options.python_dialect:
            hint = "move the use to a -SAME directive on the next line"
            raise self.error("Can't back-reference more than 9 variables", piece.start + 2, hint)
        self.pattern.add(piece)

    def numeric_block(self, piece: Piece, legacy: bool) -> None:
        """Adds `[[#...]]` or, with `legacy`, `[[@LINE+1]]`. The VALUE piece may become a REGEX or a BOUND."""
        import filecheck.syntax.numeric as numeric  # this form of import is the cheapest to repeat

        end = piece.end - 2
        block = numeric.parse_block(self.source, end - len(piece.text), end, self.names, self.line, legacy)
        piece.number = block
        piece.defines = block.defines
        if not block.expression:
            piece.kind = REGEX
            piece.text = block.format.wildcard
            self.add_regex(piece, piece.start + len(b"[[#"), grouped=bool(block.defines))
            return
        # In a budget even `==` is a bound. As plain text, it would pass over a number that differs and not report it.
        if block.bound and (block.bound != "==" or self.in_budget):
            piece.kind = BOUND
        if block.defines:
            self.groups += 1
            piece.group = self.groups
        self.pattern.add(piece)

    def keep_pieces_apart(self) -> None:
        """Clears `compile_whole` for a pattern with a bound, which cannot be written as one regular expression."""
        for piece in self.pattern.pieces:
            if piece.regex and piece.regex.traits & BACK_REFERENCES:
                raise self.error("a numbered back-reference cannot share a pattern with a bound", piece.start)
        self.pattern.compile_whole = False


def _count_depends_on_rest(piece: Piece, regex: Regex) -> bool:
    """Whether a `{` in this piece can behave differently as part of the whole pattern."""
    has_count = any(after[:1].isdigit() for after in piece.text.split(b"{")[1:])
    may_repeat_anchor = has_count and bool(regex.traits & _ANCHORS)
    may_start_count = piece.text.endswith(b"{") and not piece.group
    return may_repeat_anchor or may_start_count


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
