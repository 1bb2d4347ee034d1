"""Finds one pattern in a stretch of the input, and works out the values that a pattern needs first."""

from __future__ import annotations

from filecheck.match.program import link
from filecheck.match.search import Search
from filecheck.syntax.pattern import BOUND, Pattern
from filecheck.syntax.source import Fault, Options, decode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from filecheck.match.program import Values
    from filecheck.match.trace import Span
    from filecheck.syntax.directives import Directive

    Match = tuple[int, int, Sequence[Span]]  # its start, its end, and a span for each of the pattern's outputs


class Finder:
    """Searches one text. `folded` is that text in lower case if case is ignored, and the text itself if not."""

    __slots__ = ("fold", "folded", "text")

    def __init__(self, text: bytes, folded: bytes, fold: bool) -> None:
        self.text = text
        self.folded = folded
        self.fold = fold

    def find(self, pattern: Pattern, values: Values, lo: int, hi: int, edge: int | None = None) -> Match | None:
        """The first match in text[lo:hi]. `^` matches at `lo`, unless the stretch starts at an earlier `edge`."""
        program = pattern.program
        if program is None:
            program = link(pattern, values, self.fold)
            if not values:
                pattern.program = program
        found = Search(program, self.folded, self.text, lo if edge is None else edge, hi).run(lo)
        if found is None or not program.slots:
            return found and (found[0], found[1], ())
        start, end, marks = found
        return start, end, [(marks[slot], marks[slot + 1]) for slot in program.slots]


def finder_for(text: bytes, options: Options, folded: bytes | None = None) -> Finder:
    if options.python_dialect:
        from filecheck.match.python_finder import PythonFinder

        return PythonFinder(text, options)
    return Finder(text, folded or (text.lower() if options.ignore_case else text), options.ignore_case)


def resolve(
    directive: Directive, strings: Mapping[bytes, bytes], numbers: Mapping[bytes, int], faults: list[Fault]
) -> Values:
    """A value for each input of the directive's pattern. One that has none gets None, and adds to `faults`."""
    values: list[bytes | int | None] = []
    for piece in directive.pattern.inputs if directive.pattern else ():
        problems: list[tuple[bytes, int]] = []
        value: bytes | int | None
        if piece.number is None:
            value = strings.get(piece.text)
            if value is None:
                problems.append((piece.text, piece.start + 2))
        else:
            value = piece.number.evaluate(numbers, problems)
            if value is not None and piece.kind != BOUND and (value := piece.number.format.write(value)) is None:
                problems.append((b"", 0))
        for name, offset in problems:
            if name:
                fault = Fault(f"undefined variable: {decode(name)}", directive.source, offset)
                fault.undefined_variable = name
            else:
                message = "unable to substitute variable or numeric expression: overflow error"
                fault = Fault(message, directive.source, piece.end - 2 - len(piece.text))
                fault.overflowed = True
            faults.append(fault)
        values.append(value)
    return values
