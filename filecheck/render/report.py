"""Everything that a run prints, in order: LLVM's messages, the annotated input, and then the explanation."""

from __future__ import annotations

from filecheck.render.diagnostics import Diagnostics
from filecheck.render.dump import dump_input
from filecheck.render.printer import Printer, PrintOptions
from filecheck.syntax.directives import EACH, EXCEPT
from filecheck.syntax.source import CannotCheck, Fault, Source, encode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from filecheck.match.trace import Step, Verdict

_EXPLAINED = 2


class Printout:
    """The text to print, with the first error's message and, if it is in the check file, its line."""

    __slots__ = ("line", "message", "text")

    def __init__(self, printer: Printer, style: PrintOptions) -> None:
        self.text = b"".join(printer.parts)
        source, line, self.message = printer.first_error or (None, 0, "")
        self.line = line if source and source.name in (style.check_name, "<stdin>") else None


def report_refusal(refusal: CannotCheck, style: PrintOptions) -> Printout:
    printer = Printer(style.color, clip=style.brief)
    _print_faults(printer, refusal.faults)
    printer.parts += [
        encode(f"help: {hint}\n") for hint in dict.fromkeys(fault.hint for fault in refusal.faults) if hint
    ]
    return Printout(printer, style)


def report_verdict(verdict: Verdict, input_name: str, style: PrintOptions) -> Printout:
    checks = verdict.checks
    printer = Printer(style.color, clip=style.brief)
    _print_faults(printer, checks.warnings)
    diagnostics = Diagnostics(printer, Source(input_name, verdict.text), style.verbosity, style.dump_when != "never")
    failures = verdict.failures
    # A budget's failures are all listed. Of the others, the first few are worth a screen.
    explained = [
        step for index, step in enumerate(failures) if index < _EXPLAINED or step.directive.kind in (EACH, EXCEPT)
    ]
    for step in explained if style.brief else verdict.steps:
        diagnostics.add(step)
        if style.brief:
            _explain(printer, verdict, [step], diagnostics.guesses, style)
    if style.dump_when == "always" or (style.dump_when == "fail" and not verdict.passed and not style.brief):
        heading = f"\nInput file: {input_name}\nCheck file: {style.check_name}\n\n"
        printer.parts += (
            encode(heading + "-dump-input=help explains the following input dump.\n\n"),
            dump_input(verdict.text, diagnostics.annotations, checks.implicit, printer.lines(checks.source), style),
        )
    if not style.brief:
        _explain(printer, verdict, explained, diagnostics.guesses, style)
    elif unexplained := sorted({step.directive.line for step in set(failures) - set(explained)}):
        listed = ", ".join(str(line or "--implicit-check-not") for line in unexplained[:20])
        more = ", ..." * (len(unexplained) > 20)
        printer.parts.append(
            encode(f"help: more checks failed, on lines {listed}{more}; --dump-input=fail shows all\n")
        )
    return Printout(printer, style)


def _explain(
    printer: Printer, verdict: Verdict, steps: Sequence[Step], guesses: Mapping[Step, int], style: PrintOptions
) -> None:
    if steps:
        from filecheck.render.explain import Explainer

        explainer = Explainer(verdict, context=2 if style.brief else 0, color=style.color)
        for step in steps:
            explainer.explain(step, guesses.get(step))
        printer.parts += explainer.parts


def _print_faults(printer: Printer, faults: Sequence[Fault]) -> None:
    for fault in faults:
        if fault.source:
            printer.message("error", fault.message, fault.source, fault.offset)
            printer.parts.append(b"\n" * fault.spaced)
        else:
            printer.bare(fault.message)
