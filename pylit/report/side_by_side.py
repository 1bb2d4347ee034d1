"""A failed call of FileCheck as two excerpts, of its checks and of its input, marked by what matched what."""

from collections.abc import Collection, Sequence

from filecheck.match.engine import match
from filecheck.render import dump
from filecheck.render.diagnostics import Diagnostics
from filecheck.render.printer import Lines, Printer
from filecheck.syntax.checkfile import read_checks
from filecheck.syntax.source import CannotCheck, Source
from pylit.builtins.file_check import options_of
from pylit.model.outcome import CheckCall, ExcerptLine, Excerpts
from pylit.system.files import read_bytes
from pylit.system.terminal import printable

_CONTEXT = 30  # lines on each side of what went wrong
_MOST_PLACES = 4
_WIDTH = 500
_LONGEST_TRACED = 4 << 20
_MARKS = ("", "searched", "ok", "guess", "bad")  # where two meet on a line, the later one shows


class _Side:
    """One of the two texts, and what is known of its lines."""

    def __init__(self, data: bytes) -> None:
        self._lines = data.removesuffix(b"\n").split(b"\n") if data else []
        self._marks: dict[int, ExcerptLine] = {}
        self.places: list[int] = []  # the lines that the excerpt is made around

    def mark(self, number: int, mark: str, check: int = 0, note: str = "") -> None:
        number = min(number, len(self._lines))
        old = self._marks.get(number, ExcerptLine(number, ""))
        graver = _MARKS.index(mark) > _MARKS.index(old.mark)
        notes = "\n".join(filter(None, (old.note, printable(note)[:_WIDTH]))) if len(old.note) < _WIDTH else old.note
        self._marks[number] = (old._replace(mark=mark, check=check) if graver else old)._replace(note=notes)
        if note or mark == "bad":
            self.places.append(number)

    def excerpt(self) -> tuple[ExcerptLine, ...]:
        places: Collection[int] = list(dict.fromkeys(self.places))[:_MOST_PLACES] or (1, len(self._lines))
        wanted = {n for at in places for n in range(max(at - _CONTEXT, 1), min(at + _CONTEXT, len(self._lines)) + 1)}
        return tuple(self._marks.get(n, ExcerptLine(n, ""))._replace(text=self._text(n)) for n in sorted(wanted))

    def _text(self, number: int) -> str:
        line = self._lines[number - 1].removesuffix(b"\r")
        return printable(line[:_WIDTH]) + " [...]" * (len(line) > _WIDTH)


def side_by_side(call: CheckCall) -> Excerpts:
    try:
        source = read_bytes(call.check_file) if call.check_file else b""
    except OSError:
        source = b""
    checks, text = _Side(source), _Side(call.input)
    if call.line:
        checks.mark(call.line, "bad", call.line, call.message)
    annotations, canonical = _trace(call, source)
    lines = Lines(canonical)
    for each in annotations:
        first, last = lines.number(each.span[0]), lines.number(max(each.span[1] - 1, each.span[0]))
        _apply(each, range(first, last + 1), checks, text)
    return Excerpts(checks.excerpt(), text.excerpt())


def _trace(call: CheckCall, source: bytes) -> tuple[Sequence[dump.Annotation], bytes]:
    """Matches again, for the steps that passed. A check file that has changed since the test gives nothing."""
    options = options_of(call)
    if not options or call.status != 1 or len(call.input) > _LONGEST_TRACED:
        return (), b""
    try:
        verdict = match(read_checks("", source, options), call.input, trace=True)
    except CannotCheck:
        return (), b""
    if verdict.passed or (call.line and call.line not in {step.directive.line for step in verdict.failures}):
        return (), b""
    diagnostics = Diagnostics(Printer(False, clip=True), Source("", verdict.text), 1, True)
    for step in verdict.steps:
        diagnostics.add(step)
    return diagnostics.annotations, verdict.text


def _apply(annotation: dump.Annotation, span: range, checks: _Side, text: _Side) -> None:
    check, marker = annotation.directive.line, annotation.marker
    note = (annotation.note or marker[2]).removeprefix("error: ")
    if marker == dump.GOOD:
        checks.mark(check, "ok", check)
        for number in span:
            text.mark(number, "ok", check)
    elif marker == dump.GUESS:
        text.mark(span[0], "guess", check, note)
    elif marker in (dump.NOT_FOUND, dump.NOT_TRIED):
        checks.mark(check, "bad", check, annotation.note)
        if not annotation.note:
            text.mark(span[0], "searched", check, f"the search for {_name(check)} starts here")
    else:
        checks.mark(check, "bad", check)
        text.mark(span[0], "bad", check, note if annotation.note else f"{_name(check)}: {note}")


def _name(line: int) -> str:
    return f"check line {line}" if line else "--implicit-check-not"
