"""Finds one pattern in a range of the input.

A caller first gets the values of the pattern's variables from `resolve`, and then passes them to `PatternFinder.find`.
`state` does so for a run, and `filecheck.render` and `filecheck.update` do so to try patterns of their own.
"""

from __future__ import annotations

from filecheck.match.linker import link
from filecheck.match.search import Search
from filecheck.syntax.pattern import BOUND, Pattern
from filecheck.syntax.source import Fault, Options, decode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping

    from filecheck.match.linker import Program
    from filecheck.match.python_search import PythonSearch
    from filecheck.match.trace import Match
    from filecheck.syntax.directives import Directive
    from filecheck.syntax.expression import Problems
    from filecheck.syntax.pattern import Piece, Values

MANY_MATCHES = 200  # after so many, `find_all` has `bulk` find the next ones


class PatternFinder:
    """Searches one text. `folded` is that text in lower case if case is ignored (`fold`), and unchanged if not."""

    __slots__ = ("fold", "folded", "python_search", "text")

    def __init__(self, text: bytes, folded: bytes, fold: bool, python_search: PythonSearch | None = None) -> None:
        self.text = text
        self.folded = folded
        self.fold = fold
        self.python_search = python_search  # does all the work under --dialect=python

    def find(self, pattern: Pattern, values: Values, lo: int, hi: int, edge: int | None = None) -> Match | None:
        """Returns the first match in text[lo:hi].

        As in LLVM, `^` matches at `lo` even in the middle of a line. A caller that resumes a search passes the start
        of its whole range as `edge`, and `^` then matches there instead.
        """
        if self.python_search is not None:
            return self.python_search.find(pattern, values, lo, hi)
        program = pattern.program
        if program is None:
            program = link(pattern, values, self.fold)
            if not values:  # with no variables in it, the program will serve for every search
                pattern.program = program
        return self.run(program, lo, hi, lo if edge is None else edge)

    def run(self, program: Program, lo: int, hi: int, edge: int) -> Match | None:
        found = Search(program, self.folded, self.text, edge, hi).run(lo)
        if found is None:
            return None
        start, end, marks = found
        if not program.slots:
            return start, end, ()
        return start, end, [(marks[slot], marks[slot + 1]) for slot in program.slots]

    def find_all(self, pattern: Pattern, values: Values, lo: int, hi: int) -> Iterator[Match]:
        """Yields the matches in text[lo:hi] that do not overlap, from left to right."""
        program = None if self.python_search else link(pattern, values, self.fold)
        bulk = None
        count = 0  # the matches since the last stretch for `bulk` began
        pos = lo
        while pos <= hi:
            found = self.run(program, pos, hi, lo) if program else self.find(pattern, values, pos, hi)
            if found is None or (found[0] == hi and self.text.endswith(b"\n", 0, hi)):
                return  # no line follows the final line break
            start, end, _ = found
            if count >= MANY_MATCHES and program and (line_start := self.text.rfind(b"\n", pos, start) + 1):
                from filecheck.match.bulk import BulkSearch

                bulk = bulk or BulkSearch(program, self.folded, lo, hi)
                count = 0
                stretch_end = bulk.stretch_end(line_start) if bulk.is_exact else -1
                if 0 <= stretch_end < hi:
                    matches = bulk.matches(line_start, stretch_end)
                    yield from matches
                    count = len(matches)
                    pos = stretch_end + 1
                    continue
            yield found
            count += 1
            pos = max(end, start + 1)


def finder_for(text: bytes, options: Options, folded: bytes | None = None) -> PatternFinder:
    """Makes the finder that the options ask for. A caller that already has the folded text can pass it."""
    if options.python_dialect:
        from filecheck.match.python_search import PythonSearch

        return PatternFinder(text, text, options.ignore_case, PythonSearch(text, options))
    if not folded:
        folded = text.lower() if options.ignore_case else text
    return PatternFinder(text, folded, options.ignore_case)


def resolve(
    directive: Directive, strings: Mapping[bytes, bytes], numbers: Mapping[bytes, int], faults: list[Fault]
) -> Values:
    """Returns a value for each input of the directive's pattern: the text to match or, for a bound, the limit.

    An input that has no value gets None, and the reason is added to `faults`.
    """
    values: list[bytes | int | None] = []
    if directive.pattern is None:
        return values
    for piece in directive.pattern.inputs:
        problems: Problems = []
        value: bytes | int | None
        if piece.number is None:
            value = strings.get(piece.text)
            if value is None:
                problems.append((piece.text, piece.start + len(b"[[")))
        else:
            value = piece.number.evaluate(numbers, problems)
            if value is not None and piece.kind != BOUND:
                value = piece.number.format.write(value)
                if value is None:  # LLVM calls a negative value in an unsigned format an overflow
                    problems.append((b"", 0))
        for name, offset in problems:
            faults.append(_fault(directive, piece, name, offset))
        values.append(value)
    return values


def _fault(directive: Directive, piece: Piece, name: bytes, offset: int) -> Fault:
    """Describes an undefined variable or, if there is no name, an overflow."""
    if name:
        fault = Fault(f"undefined variable: {decode(name)}", directive.source, offset)
        fault.undefined_variable = name
    else:
        message = "unable to substitute variable or numeric expression: overflow error"
        expression_start = piece.end - len(b"]]") - len(piece.text)
        fault = Fault(message, directive.source, expression_start)
        fault.overflowed = True
    return fault
