"""Says what LLVM says about each step of a run, byte for byte.

`report` passes each step to `Diagnostics.add`, which sends its messages to the printer and collects its annotations
for `dump`.
"""

from __future__ import annotations

from filecheck.match.bounds import holds
from filecheck.match.engine import line_breaks
from filecheck.match.trace import (
    ABSENT,
    DISCARDED,
    EXCLUDED,
    INVALID,
    MATCHED,
    OVER_BUDGET,
    STALE,
    WRONG_LINE,
    Offence,
    SearchStep,
)
from filecheck.render import dump
from filecheck.render.dump import Annotation
from filecheck.render.fuzzy import intended_match
from filecheck.render.printer import Printer
from filecheck.syntax.directives import EACH, EMPTY, END, EXCEPT, NOT, SAME
from filecheck.syntax.source import WORD, Source, decode, skip

TYPE_CHECKING = False
if TYPE_CHECKING:
    from filecheck.match.trace import Span
    from filecheck.render.dump import Marker
    from filecheck.syntax.directives import Directive

_ESCAPES = {"\t": "\\t", "\n": "\\n", '"': '\\"', "\\": "\\\\"}


class Diagnostics:
    """Reports steps. A failure is always reported, a match with -v, and any other success with -vv.

    With `annotate_only`, a success gets an annotation in the dump but no message.
    """

    def __init__(self, printer: Printer, source: Source, verbosity: int, annotate_only: bool) -> None:
        self.printer = printer
        self.input = source
        self.verbosity = verbosity
        self.annotate_only = annotate_only
        self.annotations: list[Annotation] = []
        self.guesses: dict[SearchStep, int] = {}  # where each "possible intended match" is
        self.notes_guesses = True  # otherwise the caller decides on each

    def add(self, step: SearchStep) -> None:
        if step.outcome == MATCHED:
            needed = 2 if step.directive.kind == END else 1
            if self.verbosity >= needed:
                self.found(step, dump.GOOD)
        elif step.outcome == DISCARDED:
            if self.verbosity > 1:
                self.discarded(step)
        elif step.outcome == EXCLUDED:
            self.found(step, dump.UNWANTED)
        elif step.outcome == WRONG_LINE:
            self.misplaced(step)
        elif step.outcome == OVER_BUDGET:
            self.over_budget(step)
        elif step.outcome == STALE:
            within = " within its bounds" if step.offences else ""
            self.headline(step, "error", f"stale exception: no line matches it{within}")
            self.annotations.append(Annotation(step.directive, dump.NOT_FOUND, (step.lo, step.lo)))
        elif step.outcome != ABSENT or self.verbosity > 1:
            self.not_found(step)

    def headline(self, step: SearchStep, kind: str, text: str) -> None:
        directive = step.directive
        marker = f" [[@{directive.kind}]]" if directive.kind in (EACH, EXCEPT) else ""
        count = f" ({step.nth} out of {directive.count})" if directive.count > 1 else ""
        self.printer.message(kind, f"{directive.name}:{marker} {text}{count}", directive.source, directive.start)

    def note(self, text: str, start: int, end: int = 0) -> None:
        self.printer.message("note", text, self.input, start, end)

    def details(self, step: SearchStep, marker: Marker, at: int) -> None:
        """Reports the values that went into the search, and those that it captured."""
        notes: list[tuple[str, Span]] = [
            (f'with "{_escaped(piece.text)}" equal to {_quoted(value)}', (at, at)) for piece, value in step.values
        ]
        outputs = step.directive.pattern.outputs if step.directive.pattern else ()
        numbers = {piece.defines for piece in outputs if piece.number}
        # Of those that start at one place, LLVM lists the strings first, by name.
        captures = sorted(step.captures, key=lambda capture: (capture[1][0], capture[0] in numbers, capture[0]))
        notes += [(f'captured var "{decode(name)}"', span) for name, span in captures]
        for text, span in notes:
            self.annotations.append(Annotation(step.directive, marker, span, text))
            if step.failed or not self.annotate_only:
                self.note(text, *span)

    def found(self, step: SearchStep, marker: Marker) -> None:
        self.annotations.append(Annotation(step.directive, marker, step.span))
        if step.failed:
            self.headline(step, "error", "excluded string found in input")
        elif not self.annotate_only:
            self.headline(step, "remark", "expected string found in input")
        if step.failed or not self.annotate_only:
            self.note("found here", *step.span)
        self.details(step, marker, step.span[0])

    def change_marker(self, directive: Directive, marker: Marker) -> None:
        """Changes the marker of the directive's latest annotations."""
        for annotation in reversed(self.annotations):
            if annotation.directive is not directive:
                break
            annotation.marker = marker

    def discarded(self, step: SearchStep) -> None:
        self.found(step, dump.GOOD)
        self.change_marker(step.directive, dump.OVERLAPPING)
        if not self.annotate_only:
            self.note("match discarded, overlaps earlier DAG match here", *step.overlap)

    def misplaced(self, step: SearchStep) -> None:
        directive, text = step.directive, self.input.text
        breaks = line_breaks(text, step.lo, step.span[0])
        if directive.kind == SAME:
            problem = "is not on the same line as the previous match"
        elif breaks:
            problem = "is not on the line after the previous match"
        else:
            problem = "is on the same line as previous match"
        message = f"{decode(directive.prefix)}-{directive.kind}: {problem}"
        self.printer.message("error", message, directive.source, directive.start)
        self.note("'next' match was here", step.span[0])
        self.note("previous match ended here", step.lo)
        if breaks and directive.kind != SAME:
            after = self.printer.lines(self.input).shown_around(step.lo)[1] + 1
            if text.startswith((b"\r\n", b"\n\r"), after - 1, step.span[0]):  # one line break of two bytes
                after += 1
            self.note("non-matching line after previous match is here", after)
        if self.verbosity:
            self.change_marker(directive, dump.MISPLACED)
        else:
            self.annotations.append(Annotation(directive, dump.MISPLACED, step.span))

    def not_found(self, step: SearchStep) -> None:
        directive = step.directive
        marker = {ABSENT: dump.RIGHTLY_ABSENT, INVALID: dump.NOT_TRIED}.get(step.outcome, dump.NOT_FOUND)
        self.annotations.append(Annotation(directive, marker, (step.lo, step.hi)))
        for fault in step.faults:
            self.printer.message("error", fault.message, directive.source, fault.offset)
            self.annotations.append(Annotation(directive, marker, (step.lo, step.lo), fault.message))
        if not step.faults and (step.failed or not self.annotate_only):
            kind, expectation = ("error", "expected") if step.failed else ("remark", "excluded")
            self.headline(step, kind, f"{expectation} string not found in input")
            self.note("scanning from here", step.lo)
        self.details(step, marker, step.lo)
        if directive.kind == NOT:
            return
        guess = intended_match(_as_llvm_spells_it(directive), self.input.text, step.lo, step.hi)
        if guess is not None:
            self.guesses[step] = guess
            self.annotations.append(Annotation(directive, dump.GUESS, (guess, guess)))
            if self.notes_guesses:
                self.note_guess(guess)

    def note_guess(self, offset: int) -> None:
        self.note("possible intended match here", offset)

    def over_budget(self, step: SearchStep) -> None:
        count = len(step.offences)
        self.headline(step, "error", f"{count} values are out of bounds" if count > 1 else "1 value is out of bounds")
        for offence in step.offences:
            problem = describe_offence(offence, self.input.text)
            self.annotations.append(Annotation(step.directive, dump.OUT_OF_BOUNDS, offence.span, f"error: {problem}"))
            self.note(problem, *offence.span)


def describe_offence(offence: Offence, text: bytes) -> str:
    """Says how a number breaks its bound, such as `404 is not <= 0`."""
    number = offence.piece.number
    assert number
    start, end = offence.span
    if holds(number.format.read(text[start:end]), number.bound, offence.limit):
        line = text.rfind(b"\n", 0, start) + 1
        word = text[line + len(text[line:start].rstrip(WORD)) : skip(text, WORD, end, len(text))]
        return f"{decode(word)} is not a number in the format {number.format.spelling}"
    sign = "-" if offence.limit < 0 else ""
    digits = decode(number.format.write(abs(offence.limit)) or b"")
    problem = f"{decode(text[start:end])} is not {number.bound} {sign}{digits}"
    if offence.directive.kind == EXCEPT:
        problem += f", the bound of its exception on line {offence.directive.line}"
    return problem


def _as_llvm_spells_it(directive: Directive) -> bytes:
    """Returns the text that LLVM compares with the input to guess at the intended match."""
    if directive.kind == EMPTY:
        return b"(\n$)"
    return directive.pattern.as_regex() if directive.pattern else directive.fixed


def _escaped(text: bytes) -> str:
    """Escapes the text as in a C string."""
    parts = []
    for character in text.decode("latin-1"):
        if character in _ESCAPES:
            parts.append(_ESCAPES[character])
        elif " " <= character <= "~":
            parts.append(character)
        else:
            parts.append(f"\\{ord(character):03o}")
    return "".join(parts)


def _quoted(value: bytes) -> str:
    """Quotes a value. A backslash alone does not call for escaping, since paths are full of them."""
    if value.isascii() and value.decode().isprintable() and b'"' not in value:
        return f'"{value.decode()}"'
    return f'"{_escaped(value)}" (escaped value)'
