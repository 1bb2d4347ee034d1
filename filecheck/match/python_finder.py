"""Matching for `--dialect=python`: `re` runs on the input as it came, and a space in plain text matches any blanks."""

from __future__ import annotations

import re

from filecheck.match.bounds import Bound
from filecheck.match.finder import Finder
from filecheck.match.state import MatchState
from filecheck.syntax.directives import EMPTY, NEXT, NOT
from filecheck.syntax.pattern import BOUND, LITERAL, REGEX, REUSE, Pattern, plain_pattern
from filecheck.syntax.python_dialect import compile_python, python_regex
from filecheck.syntax.regex import RegexError
from filecheck.syntax.source import Options, decode, encode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from filecheck.match.finder import Match
    from filecheck.match.program import Values
    from filecheck.match.trace import Span
    from filecheck.syntax.directives import Directive

_BLANKS = re.compile(r"[ \t]+")


class PythonFinder(Finder):
    def __init__(self, text: bytes, options: Options) -> None:
        super().__init__(text, text, options.ignore_case)
        self.strict = options.strict_whitespace
        self.decoded = decode(text)
        self.cursor = (0, 0)  # one place, in bytes and in characters

    def find(self, pattern: Pattern, values: Values, lo: int, hi: int, edge: int | None = None) -> Match | None:
        bounds: dict[int, Bound] = {}
        try:
            regex = compile_python(self.expression(pattern, values, bounds), self.fold)
        except RegexError:  # a back-reference to a group that the line does not have
            return None
        stop = self.to_characters(hi)
        pos = self.to_characters(lo)
        while pos <= stop and (found := regex.search(self.decoded, pos, stop)):
            spans = [self.to_bytes(*found.span(f"_{index}")) for index in range(len(pattern.outputs))]
            if all(bound.end(self.text, spans[index][0]) == spans[index][1] for index, bound in bounds.items()):
                return *self.to_bytes(*found.span()), spans
            pos = found.start() + 1
        return None

    def expression(self, pattern: Pattern, values: Values, bounds: dict[int, Bound]) -> str:
        """The whole pattern for `re`. It adds the bounds, which `re` cannot test, by their place among the outputs."""
        supply = iter(values)
        named = {piece.group: index for index, piece in enumerate(pattern.outputs)}
        parts = []
        before = b""
        for piece in pattern.pieces:
            if piece.kind == LITERAL:
                words = [decode(piece.text)] if self.strict else _BLANKS.split(decode(piece.text))
                part = r"[ \t\v]+".join(map(re.escape, words))
            elif piece.kind == REGEX:
                part = python_regex(piece.text)
                part = f"(?:{part})"
            elif piece.kind == REUSE:
                part = f"(?P=_{named[piece.group]})"
            elif piece.kind == BOUND:
                bound = bounds[pattern.outputs.index(piece)] = Bound(piece, next(supply), self.fold, before)
                part = f"(?<![0-9]){bound.format.wildcard.decode()}"
            else:
                part = re.escape(decode(next(supply)))
            parts.append(f"(?P<_{pattern.outputs.index(piece)}>{part})" if piece in pattern.outputs else part)
            before = piece.text if piece.kind == LITERAL else b""
        blanks = r"[ \t\v]*" if pattern.margin else ""
        return "".join(parts) if pattern.margin is None else f"^{blanks or ' ?'}{''.join(parts)}{blanks}$"

    def to_characters(self, offset: int) -> int:
        if len(self.decoded) == len(self.text):
            return offset
        at, characters = self.cursor
        characters += len(decode(self.text[at:offset])) - len(decode(self.text[offset:at]))
        self.cursor = offset, characters
        return characters

    def to_bytes(self, start: int, end: int) -> Span:
        """Of characters that are not before the cursor."""
        if len(self.decoded) == len(self.text):
            return start, end
        at, characters = self.cursor
        at += len(encode(self.decoded[characters:start]))
        return at, at + len(encode(self.decoded[start:end]))


class PythonState(MatchState):
    """A NEXT looks only beyond the current line, a first one at line 1, and an EMPTY also matches the input's end."""

    def search(self, directive: Directive, lo: int, hi: int) -> Span | None:
        if directive.kind == NEXT:
            newline = self.text.find(b"\n", lo, hi)
            if lo:
                lo = hi if newline < 0 else newline + 1
            elif newline >= 0:
                hi = self.text.find(b"\n", newline + 1, hi) if newline == 0 else newline
                hi = len(self.text) if hi < 0 else hi
        if directive.kind == EMPTY and self.at_end(lo):
            return hi, hi
        if directive.fixed:
            margin = b" " * (not self.options.strict_whitespace) if self.full_line(directive) else None
            return self.search_pattern(directive, plain_pattern(directive.fixed, margin), lo, hi)
        return super().search(directive, lo, hi)

    def full_line(self, directive: Directive) -> bool:
        return self.options.match_full_lines and directive.kind != NOT

    def at_end(self, lo: int) -> bool:
        """Whether nothing but line breaks follows the current line."""
        return self.text.find(b"\n", lo, len(self.text.rstrip(b"\n"))) < 0

    def forgives(self, directive: Directive, lo: int, start: int) -> bool:
        return (directive.kind == NEXT and lo == 0) or (directive.kind == EMPTY and self.at_end(lo))
