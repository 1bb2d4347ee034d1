"""The state of one run: the input, the variables and the trace.

`engine` decides where a directive should be looked for. It calls `MatchState.search` to look, and `MatchState.record`
to add the outcome to the trace.
"""

from __future__ import annotations

from filecheck.match import lines
from filecheck.match.trace import INVALID, SearchStep, Verdict
from filecheck.syntax.directives import EMPTY, END
from filecheck.syntax.source import Fault, decode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence
    from typing import TypeVar

    from filecheck.match.finder import PatternFinder
    from filecheck.match.trace import Span
    from filecheck.syntax.checkfile import Checks
    from filecheck.syntax.directives import Directive
    from filecheck.syntax.pattern import Pattern, Piece, Values

    Value = TypeVar("Value")

_MAX_SNAPSHOT = 1000  # a failure keeps a copy of all the variables only if there are no more than this


class MatchState:
    """Searches one input for one directive at a time, and keeps the variables that the matches define."""

    # `load_finder` sets these two when the first pattern needs them.
    finder: PatternFinder | None = None
    resolve: Callable[[Directive, Mapping[bytes, bytes], Mapping[bytes, int], list[Fault]], Values]

    tries_templates = False  # `engine` sets this where nothing needs the spans of captures
    faults: Sequence[Fault] = ()  # why the last search could not be made
    output_spans: Sequence[Span] = ()  # where the outputs of the last pattern matched

    def __init__(self, checks: Checks, text: bytes, tracing: bool) -> None:
        self.verdict = Verdict(checks, text)
        self.options = options = checks.options
        self.text = text
        self.folded = text.lower() if options.ignore_case else text
        self.strings = self.verdict.strings
        self.numbers = self.verdict.numbers
        self.tracing = tracing
        # These save `forget_locals` from going through every global variable.
        self.strings_kept = 0  # how many strings it kept last time; they come first in the dictionary
        self.numbers_in_scope = [b"@LINE", *self.numbers]  # the numbers that were set since

    def search(self, directive: Directive, lo: int, hi: int) -> Span | None:
        """Returns the directive's first match in text[lo:hi], and sets the variables that it defines.

        The cheapest way that settles it is taken:

            CHECK: add r1, r2           one call of `bytes.find`
            CHECK{LITERAL}: [[1]]       the same
            CHECK: add {{r.}}           has a template, which `lines` tries first
            CHECK: {{add|mul}}          goes to the finder
        """
        fixed = directive.fixed
        if fixed:
            if self.options.ignore_case:
                fixed = fixed.lower()
            start = self.folded.find(fixed, lo, hi)
            return (start, start + len(fixed)) if start >= 0 else None
        if directive.template and self.tries_templates:
            span = lines.find(directive.template, directive.kind, self.strings, self.text, lo, hi)
            if span:
                return None if span is lines.ABSENT else span
        if pattern := directive.pattern:
            return self.search_pattern(directive, pattern, lo, hi)
        if directive.kind == EMPTY:
            newline = self.text.find(b"\n\n", lo, hi)
            if newline >= 0:
                return newline + 1, newline + 1
            # LLVM also sees an empty line after a line break that ends the range.
            return (hi, hi) if self.text.endswith(b"\n", lo, hi) else None
        assert directive.kind == END
        return hi, hi

    def allows_any_line(self, directive: Directive, lo: int) -> bool:
        """Whether this NEXT, SAME or EMPTY is exempt from the rule about its line. Only a dialect has exemptions."""
        return False

    def load_finder(self) -> PatternFinder:
        """Imports the regular expression engine, which a check file of plain text never needs."""
        from filecheck.match.finder import finder_for, resolve

        self.resolve = resolve
        self.finder = finder_for(self.text, self.options, self.folded)
        return self.finder

    def values(self, directive: Directive) -> Values | None:
        """Returns the values of the pattern's inputs. If one has no value, returns None and sets `faults`."""
        # An --implicit-check-not has no line. As in LLVM, it sees the @LINE that was set last.
        if directive.line:
            self.numbers[b"@LINE"] = directive.line
        faults: list[Fault] = []
        self.faults = faults
        values = self.resolve(directive, self.strings, self.numbers, faults)
        return None if faults else values

    def search_pattern(self, directive: Directive, pattern: Pattern, lo: int, hi: int) -> Span | None:
        finder = self.finder or self.load_finder()
        values = self.values(directive) if pattern.inputs else ()
        if values is None:
            return None
        if pattern.has_bound:
            self.verdict.bounded_searches.append((directive, values, lo, hi))
        found = finder.find(pattern, values, lo, hi)
        if found is None:
            return None
        start, end, spans = found
        if spans and not self.define(directive, pattern.outputs, spans):
            return None
        return start, end

    def define(self, directive: Directive, outputs: Sequence[Piece], spans: Sequence[Span]) -> bool:
        """Sets the variables that a match captured. Returns False, and sets `faults`, if a capture is refused."""
        self.output_spans = spans
        for piece, (start, end) in zip(outputs, spans, strict=True):
            captured = self.text[start:end]
            if piece.number is None:
                if not captured and self.options.reject_empty_vars:
                    message = f"empty value captured for variable: {decode(piece.defines)}"
                    self.faults = [Fault(message, directive.source, piece.start + 2)]
                    return False
                self.strings[piece.defines] = captured
            elif piece.defines:
                self.numbers_in_scope.append(piece.defines)
                # With --ignore-case `0X1f` can match, and LLVM then reads only its `0`.
                self.numbers[piece.defines] = 0 if captured[:2] == b"0X" else piece.number.format.read(captured)
        return True

    def forget_locals(self) -> None:
        """Drops each variable whose name has no `$`, as --enable-var-scope asks at each label."""
        strings = self.strings
        new_strings = [strings.popitem() for _ in range(len(strings) - self.strings_kept)]
        strings.update((name, value) for name, value in reversed(new_strings) if name.startswith(b"$"))
        self.strings_kept = len(strings)
        for name in self.numbers_in_scope:
            if not name.startswith(b"$"):
                self.numbers.pop(name, None)
        self.numbers_in_scope.clear()

    def record(
        self, outcome: str, directive: Directive, lo: int, hi: int, span: Span | None, nth: int = 1
    ) -> SearchStep:
        """Adds the last search to the trace. If that search left `faults`, the outcome is INVALID whatever is given."""
        step = SearchStep(INVALID if self.faults else outcome, directive, lo, hi, span or (lo, lo))
        step.nth = nth
        step.faults = self.faults
        self.faults = ()
        pattern = directive.pattern
        if pattern and pattern.inputs:
            if self.finder is None:  # the template was enough to tell that there is no match
                self.load_finder()
            values = self.resolve(directive, self.strings, self.numbers, [])
            step.values = [
                (piece, _as_text(piece, value))
                for piece, value in zip(pattern.inputs, values, strict=True)
                if _is_worth_showing(piece, value)
            ]
        if pattern and pattern.outputs and span:
            named = {piece.defines: where for piece, where in zip(pattern.outputs, self.output_spans, strict=False)}
            step.captures = [(name, where) for name, where in named.items() if name]
        if step.failed:
            step.strings = _snapshot(self.strings, pattern)
            step.numbers = _snapshot(self.numbers, pattern)
            self.verdict.passed = False
        self.verdict.steps.append(step)
        return step


def _snapshot(variables: dict[bytes, Value], pattern: Pattern | None) -> dict[bytes, Value]:
    """Copies the variables for a failed step.

    From a very large table it takes only what the pattern uses, or many failures would need quadratic memory.
    """
    if len(variables) <= _MAX_SNAPSHOT:
        return variables.copy()
    names = [b"@LINE"]
    for piece in pattern.inputs if pattern else ():
        names += piece.number.variables() if piece.number else [piece.text]
    return {name: variables[name] for name in names if name in variables}


def _is_worth_showing(piece: Piece, value: object) -> bool:
    """Whether a message should give this input's value. The limit of `[[#<=8]]` is already plain to see."""
    if isinstance(value, int) and piece.number:
        return piece.number.expression != [value]
    return value is not None


def _as_text(piece: Piece, value: bytes | int) -> bytes:
    """Writes an input's value. The sign is written here because even an unsigned bound can have a negative limit."""
    if isinstance(value, bytes):
        return value
    assert piece.number
    magnitude = piece.number.format.write(abs(value)) or b""
    return b"-" + magnitude if value < 0 else magnitude
