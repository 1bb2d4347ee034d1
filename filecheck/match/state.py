"""The state of a run: the variables, and the trace. It makes one search for a directive, and records the outcome."""

from __future__ import annotations

from filecheck.match.trace import INVALID, Step, Verdict
from filecheck.syntax.directives import EMPTY, END
from filecheck.syntax.source import Fault, decode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence
    from typing import TypeVar

    from filecheck.match.finder import Finder
    from filecheck.match.program import Values
    from filecheck.match.trace import Span
    from filecheck.syntax.checkfile import Checks
    from filecheck.syntax.directives import Directive
    from filecheck.syntax.pattern import Pattern, Piece

    Value = TypeVar("Value")

_SNAPSHOT = 1000


class MatchState:
    finder: Finder | None = None
    resolve: Callable[[Directive, Mapping[bytes, bytes], Mapping[bytes, int], list[Fault]], Values]
    faults: Sequence[Fault] = ()  # why the last search could not be made
    spans: Sequence[Span] = ()  # of the outputs of the last pattern that matched

    def __init__(self, checks: Checks, text: bytes, tracing: bool) -> None:
        self.verdict = Verdict(checks, text)
        self.options = options = checks.options
        self.text = text
        self.folded = text.lower() if options.ignore_case else text
        self.strings = self.verdict.strings
        self.numbers = self.verdict.numbers
        self.tracing = tracing
        self.recent = [b"@LINE", *self.strings, *self.numbers]  # the names set since the locals were last forgotten

    def search(self, directive: Directive, lo: int, hi: int) -> Span | None:
        """Finds the directive's pattern, and sets the variables that it defines."""
        if directive.pattern:
            return self.search_pattern(directive, directive.pattern, lo, hi)
        fixed = directive.fixed
        if fixed:
            start = self.folded.find(fixed.lower() if self.options.ignore_case else fixed, lo, hi)
            return (start, start + len(fixed)) if start >= 0 else None
        if directive.kind == EMPTY:
            start = self.text.find(b"\n\n", lo, hi) + 1 or (hi if self.text.endswith(b"\n", lo, hi) else 0)
            return (start, start) if start else None
        assert directive.kind == END
        return hi, hi

    def forgives(self, directive: Directive, lo: int, start: int) -> bool:
        """Whether a match at `start` stands, although LLVM's rule puts it on the wrong line. It is for dialects."""
        return False

    def load_finder(self) -> Finder:
        """A file of plain text never needs the regular expression engine, so it is imported here."""
        from filecheck.match.finder import finder_for, resolve

        self.resolve = resolve
        self.finder = finder_for(self.text, self.options, self.folded)
        return self.finder

    def values(self, directive: Directive) -> Values | None:
        """The values for the directive's pattern, or else None, with the reasons in `faults`."""
        if directive.line:
            self.numbers[b"@LINE"] = directive.line  # an implicit pattern sees the line of the last one that had inputs
        faults: list[Fault] = []
        self.faults = faults
        values = self.resolve(directive, self.strings, self.numbers, faults)
        return None if faults else values

    def search_pattern(self, directive: Directive, pattern: Pattern, lo: int, hi: int) -> Span | None:
        finder = self.finder or self.load_finder()
        values = self.values(directive) if pattern.inputs else ()
        found = None if values is None else finder.find(pattern, values, lo, hi)
        if found is None:
            return None
        start, end, spans = found
        if spans and not self.define(directive, pattern.outputs, spans):
            return None
        return start, end

    def define(self, directive: Directive, outputs: Sequence[Piece], spans: Sequence[Span]) -> bool:
        self.spans = spans
        for piece, (start, end) in zip(outputs, spans, strict=True):
            captured = self.text[start:end]
            self.recent.append(piece.defines)
            if piece.number is None:
                if not captured and self.options.reject_empty_vars:
                    message = f"empty value captured for variable: {decode(piece.defines)}"
                    self.faults = [Fault(message, directive.source, piece.start + 2)]
                    return False
                self.strings[piece.defines] = captured
            elif piece.defines:  # where case is ignored, LLVM reads no further than the `0` of `0X`
                self.numbers[piece.defines] = 0 if captured[:2] == b"0X" else piece.number.format.read(captured)
        return True

    def forget_locals(self) -> None:
        for name in self.recent:
            if not name.startswith(b"$"):
                self.strings.pop(name, None)
                self.numbers.pop(name, None)
        self.recent.clear()

    def record(self, outcome: str, directive: Directive, lo: int, hi: int, span: Span | None, nth: int = 1) -> Step:
        """Adds the last search to the trace."""
        step = Step(INVALID if self.faults else outcome, directive, lo, hi, span or (lo, lo))
        step.nth = nth
        step.faults, self.faults = self.faults, ()
        pattern = directive.pattern
        if pattern and pattern.inputs:
            values = zip(pattern.inputs, self.resolve(directive, self.strings, self.numbers, []), strict=True)
            step.values = [(piece, _shown(piece, value)) for piece, value in values if _is_news(piece, value)]
        if pattern and pattern.outputs and span:
            named = {piece.defines: where for piece, where in zip(pattern.outputs, self.spans, strict=False)}
            step.captures = [(name, where) for name, where in named.items() if name]
        if step.failed:
            step.strings, step.numbers = _snapshot(self.strings, pattern), _snapshot(self.numbers, pattern)
            self.verdict.passed = False
        self.verdict.steps.append(step)
        return step


def _snapshot(variables: dict[bytes, Value], pattern: Pattern | None) -> dict[bytes, Value]:
    """A copy; of a very large table, only what the pattern uses, so that many failures do not take quadratic room."""
    if len(variables) <= _SNAPSHOT:
        return variables.copy()
    names = [b"@LINE"]
    for piece in pattern.inputs if pattern else ():
        expression = piece.number.expression if piece.number else [(piece.text, 0)]
        names += [item[0] for item in expression if isinstance(item, tuple)]
    return {name: variables[name] for name in names if name in variables}


def _is_news(piece: Piece, value: object) -> bool:
    """A bound that is a plain number speaks for itself."""
    if isinstance(value, int) and piece.number:
        return piece.number.expression != [value]
    return value is not None


def _shown(piece: Piece, value: bytes | int) -> bytes:
    """A value as text. A limit need not fit the format of the numbers that it bounds."""
    if isinstance(value, bytes):
        return value
    assert piece.number
    return b"-" * (value < 0) + (piece.number.format.write(abs(value)) or b"")
