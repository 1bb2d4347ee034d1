"""Puts together everything that a run prints: LLVM's messages, the annotated input, and then the explanation.

The command and the Python API call `report_verdict` after a run, or `report_refusal` if the checks could not be run.
"""

from __future__ import annotations

from filecheck.render.diagnostics import Diagnostics
from filecheck.render.dump import dump_input
from filecheck.render.printer import Printer, PrintOptions
from filecheck.syntax.directives import EACH, EXCEPT
from filecheck.syntax.source import CannotCheck, Fault, Source, encode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from filecheck.match.trace import SearchStep, Verdict

_EXPLAINED = 2  # failures that get an explanation; those of a budget all do
_LISTED = 20  # further failures whose lines a brief report lists


class Printout:
    """The text to print, with the first error's message and, if it is in the check file, its line."""

    __slots__ = ("hints", "line", "message", "mismatches", "text")

    def __init__(self, printer: Printer, options: PrintOptions) -> None:
        self.text = b"".join(printer.parts)
        self.hints = printer.hints
        self.mismatches = printer.mismatches
        source, line, self.message = printer.first_error or (None, 0, "")
        self.line = line if source and source.name in (options.check_name, "<stdin>") else None


def report_refusal(refusal: CannotCheck, options: PrintOptions) -> Printout:
    printer = Printer(options.color, clip=options.brief)
    _print_faults(printer, refusal.faults)
    printer.hints += dict.fromkeys(fault.hint for fault in refusal.faults if fault.hint)
    printer.parts += [encode(f"help: {hint}\n") for hint in printer.hints]
    return Printout(printer, options)


def report_verdict(verdict: Verdict, input_name: str, options: PrintOptions) -> Printout:
    checks = verdict.checks
    printer = Printer(options.color, clip=options.brief)
    _print_faults(printer, checks.warnings)
    diagnostics = Diagnostics(
        printer, Source(input_name, verdict.text), options.verbosity, options.dump_when != "never"
    )
    failures = verdict.failures
    explained = [
        step for index, step in enumerate(failures) if index < _EXPLAINED or step.directive.kind in (EACH, EXCEPT)
    ]
    if options.brief:
        diagnostics.notes_guesses = False
        for step in explained:
            diagnostics.add(step)
            _explain(printer, verdict, [step], diagnostics, options)
        if options.dump_when == "always":
            _print_dump(printer, verdict, diagnostics, options)
        _list_unexplained(printer, set(failures) - set(explained))
    else:
        for step in verdict.steps:
            diagnostics.add(step)
        if options.dump_when == "always" or (options.dump_when == "fail" and not verdict.passed):
            _print_dump(printer, verdict, diagnostics, options)
        _explain(printer, verdict, explained, diagnostics, options)
    return Printout(printer, options)


def _print_dump(printer: Printer, verdict: Verdict, diagnostics: Diagnostics, options: PrintOptions) -> None:
    checks = verdict.checks
    heading = f"\nInput file: {diagnostics.input.name}\nCheck file: {options.check_name}\n\n"
    printer.parts += (
        encode(heading + "-dump-input=help explains the following input dump.\n\n"),
        dump_input(verdict.text, diagnostics.annotations, checks.implicit, printer.lines(checks.source), options),
    )


def _list_unexplained(printer: Printer, steps: set[SearchStep]) -> None:
    lines = sorted({step.directive.line for step in steps})
    if not lines:
        return
    listed = ", ".join(str(line or "--implicit-check-not") for line in lines[:_LISTED])
    if len(lines) > _LISTED:
        listed += ", ..."
    printer.parts.append(encode(f"help: more checks failed, on lines {listed}; --dump-input=fail shows all\n"))


def _explain(
    printer: Printer,
    verdict: Verdict,
    steps: Sequence[SearchStep],
    diagnostics: Diagnostics,
    options: PrintOptions,
) -> None:
    if steps:
        from filecheck.render.explain import Explainer

        explainer = Explainer(verdict, context=2 if options.brief else 0, color=options.color)
        for step in steps:
            guess = diagnostics.guesses.get(step)
            mismatch = explainer.explain(step, guess)
            printer.mismatches.append(mismatch)
            # LLVM's guess is often far off, so a brief report has it only if it is on the line of the nearest miss.
            if options.brief and guess is not None and explainer.lines.number(guess) == mismatch.input_line:
                diagnostics.note_guess(guess)
        if not options.dump_is_last:
            printer.parts += explainer.parts
        printer.hints += explainer.hints


def _print_faults(printer: Printer, faults: Sequence[Fault]) -> None:
    for fault in faults:
        if fault.source:
            printer.message("error", fault.message, fault.source, fault.offset)
            if fault.blank_line_after:
                printer.parts.append(b"\n")
        else:
            printer.bare(fault.message)
