"""Finds a pattern under `--dialect=python`, where `finder` calls this in place of `linker` and `search`.

The pattern becomes one expression for Python's `re`. The input keeps its white space in this dialect, so a space in
plain text matches any run of blanks. `re` counts characters and the rest of the matcher counts bytes, so positions
are converted on the way in and out.
"""

from __future__ import annotations

import re

from filecheck.match.bounds import Bound
from filecheck.syntax.instructions import RegexError
from filecheck.syntax.pattern import BOUND, LITERAL, REGEX, REUSE, Pattern
from filecheck.syntax.python_dialect import compile_python, python_regex
from filecheck.syntax.source import Options, decode, encode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from filecheck.match.trace import Match, Span
    from filecheck.syntax.pattern import Values

_BLANKS = re.compile(r"[ \t]+")


class PythonSearch:
    """Searches one text with `re`."""

    def __init__(self, text: bytes, options: Options) -> None:
        self.text = text
        self.decoded = decode(text)
        self.fold = options.ignore_case
        self.strict_whitespace = options.strict_whitespace
        # The position converted last, in bytes and in characters. Counting on from it saves decoding from the start.
        self.cursor = (0, 0)

    def find(self, pattern: Pattern, values: Values, lo: int, hi: int) -> Match | None:
        """Returns the first match in text[lo:hi] whose numbers keep their bounds."""
        expression, bounds = self.translate(pattern, values)
        try:
            regex = compile_python(expression, self.fold)
        except RegexError:  # a back-reference to a group that the line does not have
            return None
        stop = self.to_characters(hi)
        pos = self.to_characters(lo)
        while pos <= stop and (found := regex.search(self.decoded, pos, stop)):
            spans = [self.to_bytes(*found.span(f"_{index}")) for index in range(len(pattern.outputs))]
            for index, bound in bounds.items():
                start, end = spans[index]
                if bound.number_end(self.text, start) != end:
                    break
            else:
                start, end = self.to_bytes(*found.span())
                return start, end, spans
            pos = found.start() + 1
        return None

    def translate(self, pattern: Pattern, values: Values) -> tuple[str, dict[int, Bound]]:
        """Returns the pattern as one expression, in which output N is the group named `_N`.

        `re` cannot test a bound, so the bounds are returned too, each under the number of its output.
        """
        remaining_values = iter(values)
        output_of_group = {piece.group: index for index, piece in enumerate(pattern.outputs)}
        bounds = {}
        parts = []
        after_text = False
        for piece in pattern.pieces:
            if piece.kind == LITERAL:
                text = decode(piece.text)
                words = [text] if self.strict_whitespace else _BLANKS.split(text)
                part = r"[ \t\v]+".join(map(re.escape, words))
            elif piece.kind == REGEX:
                part = f"(?:{python_regex(piece.text)})"
            elif piece.kind == REUSE:
                part = f"(?P=_{output_of_group[piece.group]})"
            elif piece.kind == BOUND:
                bound = Bound(piece, next(remaining_values), self.fold, after_text)
                bounds[pattern.outputs.index(piece)] = bound
                part = f"(?<![0-9]){bound.format.wildcard.decode()}"
            else:
                part = re.escape(decode(next(remaining_values)))
            if piece in pattern.outputs:
                part = f"(?P<_{pattern.outputs.index(piece)}>{part})"
            parts.append(part)
            after_text = piece.kind == LITERAL and piece.text != b""
        expression = "".join(parts)
        if pattern.margin:
            expression = rf"^[ \t\v]*{expression}[ \t\v]*$"
        elif pattern.margin is not None:
            expression = f"^ ?{expression}$"  # the reader dropped one blank after the colon, which the input may have
        return expression, bounds

    def to_characters(self, offset: int) -> int:
        """Converts a position in bytes to one in characters, and moves the cursor there."""
        if len(self.decoded) == len(self.text):
            return offset
        cursor_bytes, characters = self.cursor
        if offset >= cursor_bytes:
            characters += len(decode(self.text[cursor_bytes:offset]))
        else:
            characters -= len(decode(self.text[offset:cursor_bytes]))
        self.cursor = (offset, characters)
        return characters

    def to_bytes(self, start: int, end: int) -> Span:
        """Converts a span in characters to one in bytes. The span must not start before the cursor."""
        if len(self.decoded) == len(self.text):
            return start, end
        cursor_bytes, cursor_characters = self.cursor
        start_bytes = cursor_bytes + len(encode(self.decoded[cursor_characters:start]))
        return start_bytes, start_bytes + len(encode(self.decoded[start:end]))
