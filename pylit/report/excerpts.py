"""Makes the two excerpts that show a failed FileCheck call side by side: one of its checks, and one of its input.

The HTML page draws them. A result file keeps them in place of the whole input, so that a page can still be made after
`pylit merge`. A line of an excerpt may have a mark:

    ok        a check that matched, or the input that it matched
    bad       a check that failed, or input that it wrongly matched
    searched  the input line where the search for a failed check began
    guess     the nearest miss, which is the line that the `help:` of the failure names

An outcome records only the first error, so the marks come from matching the input again, with a trace. FileCheck's
modules are imported only then, since most runs that write a report have no failed check.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from pylit.model.events import Record, RunEnded
from pylit.model.outcome import CheckCall, ExcerptLine, Excerpts
from pylit.report.causes import group_by_cause
from pylit.system.files import read_bytes
from pylit.system.terminal import printable

if TYPE_CHECKING:
    from filecheck.match.trace import Verdict
    from filecheck.render.dump import Annotation
    from filecheck.render.mismatch import Mismatch

_MOST_FAILURES = 200  # that get excerpts in one run; each costs a second match and some kilobytes
_MOST_FOCUS_LINES = 4
_CONTEXT_LINES = 30  # on each side of a focus line
_MOST_CHARACTERS = 500  # of a line or a note
_LARGEST_TRACED_INPUT = 4 << 20  # bytes
_MARKS = ("", "searched", "ok", "guess", "bad")  # a line that gets two marks keeps the one that is later here


def add_excerpts(run: RunEnded) -> RunEnded:
    """Returns the run with `CheckCall.excerpts` filled in.

    If too many failed, one failure of each cause gets them first, and then those that block.
    """
    records = list(run.records)
    failures = [
        index
        for index, (_, outcome, _) in enumerate(records)
        if outcome.code.is_failure and outcome.failed_check and not outcome.tool_leads
    ]
    examples = {id(group.example) for group in group_by_cause(records)} if len(failures) > _MOST_FAILURES else set()
    failures.sort(key=lambda index: (id(records[index]) not in examples, not records[index].blocks))
    for index in failures[:_MOST_FAILURES]:
        records[index] = _with_excerpts(records[index])
    return run._replace(records=tuple(records))


def _with_excerpts(record: Record) -> Record:
    outcome = record.outcome
    failed = outcome.failed_check
    assert failed
    completed = failed._replace(excerpts=excerpts_of(failed))
    steps = []
    for step in outcome.steps:
        checks = tuple(completed if check is failed else check for check in step.checks)
        steps.append(step._replace(checks=checks))
    *earlier, last = outcome.attempts
    attempts = (*earlier, last._replace(steps=tuple(steps)))
    return record._replace(outcome=outcome._replace(attempts=attempts))


def excerpts_of(call: CheckCall) -> Excerpts | None:
    """Returns the excerpts of a failed call: those that a result file gave it, or else new ones if it has its input."""
    if call.excerpts or not call.input:
        return call.excerpts
    try:
        check_text = read_bytes(call.check_file) if call.check_file else b""
    except OSError:
        check_text = b""
    checks = _MarkedText(check_text)
    checked_input = _MarkedText(call.input)
    if call.line:
        checks.mark(call.line, "bad", call.line, call.message)
    if verdict := _match_again(call, check_text):
        for annotation, input_lines in _annotations(verdict):
            _mark_both(annotation, input_lines, checks, checked_input)
        for miss in _nearest_misses(verdict):
            checked_input.mark(miss.input_line, "guess", miss.check_line, "the nearest miss")
    return Excerpts(checks.excerpt(), checked_input.excerpt())


class _MarkedText:
    """The check file or the input, with the marks that its lines have so far. Lines are numbered from 1."""

    def __init__(self, data: bytes) -> None:
        self._lines = data.removesuffix(b"\n").split(b"\n") if data else []
        self._marked: dict[int, ExcerptLine] = {}
        self._focus_lines: list[int] = []  # the excerpt shows the text around these

    def mark(self, number: int, mark: str, check_line: int, note: str = "") -> None:
        number = min(number, len(self._lines))  # FileCheck may point just past the last line
        line = self._marked.get(number, ExcerptLine(number, ""))
        if _MARKS.index(mark) > _MARKS.index(line.mark):
            line = line._replace(mark=mark, check=check_line)
        if len(line.note) < _MOST_CHARACTERS:
            notes = (line.note, printable(note)[:_MOST_CHARACTERS])
            line = line._replace(note="\n".join(filter(None, notes)))
        self._marked[number] = line
        if note or mark == "bad":
            self._focus_lines.append(number)

    def excerpt(self) -> tuple[ExcerptLine, ...]:
        """Returns the lines around the first few focus lines. If there are none, it returns the text's two ends."""
        last = len(self._lines)
        focus_lines = list(dict.fromkeys(self._focus_lines))[:_MOST_FOCUS_LINES] or [1, last]
        numbers: set[int] = set()
        for focus in focus_lines:
            numbers.update(range(max(focus - _CONTEXT_LINES, 1), min(focus + _CONTEXT_LINES, last) + 1))
        return tuple(self._excerpt_line(number) for number in sorted(numbers))

    def _excerpt_line(self, number: int) -> ExcerptLine:
        data = self._lines[number - 1].removesuffix(b"\r")
        text = printable(data[:_MOST_CHARACTERS])
        if len(data) > _MOST_CHARACTERS:
            text += " [...]"
        return self._marked.get(number, ExcerptLine(number, ""))._replace(text=text)


def _match_again(call: CheckCall, check_text: bytes) -> Verdict | None:
    """Returns None if the call no longer fails on the same line, as when the check file has changed since the test."""
    from filecheck.match.engine import match
    from filecheck.syntax.checkfile import read_checks
    from filecheck.syntax.source import CannotCheck
    from pylit.builtins.file_check import options_of

    options = options_of(call)
    is_mismatch = call.status == 1  # 2 is a bad flag or check file
    if not options or not is_mismatch or len(call.input) > _LARGEST_TRACED_INPUT:
        return None
    try:
        verdict = match(read_checks("", check_text, options), call.input, trace=True)
    except CannotCheck:
        return None
    failed_lines = {step.directive.line for step in verdict.failures}
    if verdict.passed or (call.line and call.line not in failed_lines):
        return None
    return verdict


def _nearest_misses(verdict: Verdict) -> list[Mismatch]:
    from filecheck.render.printer import PrintOptions
    from filecheck.render.report import report_verdict

    return [
        mismatch for mismatch in report_verdict(verdict, "", PrintOptions("", brief=True)).mismatches if mismatch.edits
    ]


def _annotations(verdict: Verdict) -> Sequence[tuple[Annotation, range]]:
    """Returns the annotations that `--dump-input -v` would draw, each with its input lines."""
    from filecheck.render.diagnostics import Diagnostics
    from filecheck.render.printer import Lines, Printer
    from filecheck.syntax.source import Source

    printer = Printer(color=False, clip=True)
    diagnostics = Diagnostics(printer, Source("", verdict.text), verbosity=1, annotate_only=True)
    for step in verdict.steps:
        diagnostics.add(step)
    lines = Lines(verdict.text)
    traced = []
    for annotation in diagnostics.annotations:
        start, end = annotation.span
        first = lines.number(start)
        last = lines.number(max(end - 1, start))
        traced.append((annotation, range(first, last + 1)))
    return traced


def _mark_both(annotation: Annotation, input_lines: range, checks: _MarkedText, checked_input: _MarkedText) -> None:
    """Turns one of FileCheck's annotations into marks, on the line of the check and on the lines of the input."""
    from filecheck.render import dump

    check_line = annotation.directive.line
    check_name = f"check line {check_line}" if check_line else "--implicit-check-not"
    marker = annotation.marker
    note = (annotation.note or marker.note).removeprefix("error: ")
    first_line = input_lines[0]
    if marker == dump.GOOD:
        checks.mark(check_line, "ok", check_line)
        for number in input_lines:
            checked_input.mark(number, "ok", check_line)
    elif marker in (dump.NOT_FOUND, dump.NOT_TRIED):
        checks.mark(check_line, "bad", check_line, annotation.note)
        if not annotation.note:
            checked_input.mark(first_line, "searched", check_line, f"the search for {check_name} starts here")
    elif marker != dump.GUESS:  # a match that is forbidden, on the wrong line, or out of bounds
        checks.mark(check_line, "bad", check_line)
        checked_input.mark(first_line, "bad", check_line, note if annotation.note else f"{check_name}: {note}")
