"""Everything that a run prints, in order: LLVM's messages, the annotated input, and then the explanation."""

from __future__ import annotations

from filecheck.render.diagnostics import Diagnostics
from filecheck.render.dump import dump_input
from filecheck.render.printer import Printer
from filecheck.syntax.source import Fault, Refusal, Source, encode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from filecheck.match.trace import Verdict

_BRIEF_FAILURES = 2


class Style:
    """How much to print. `check_name` is the check file as the command line gave it."""

    __slots__ = ("brief", "check_name", "color", "dump_context", "dump_filter", "dump_when", "verbosity")

    def __init__(
        self,
        check_name: str,
        *,
        brief: bool,
        color: bool = False,
        verbosity: int = 0,
        dump_when: str = "fail",
        dump_filter: str = "error",
        dump_context: int = 5,
    ) -> None:
        self.check_name = check_name
        self.brief = brief
        self.color = color
        self.verbosity = verbosity
        self.dump_when = dump_when
        self.dump_filter = dump_filter
        self.dump_context = dump_context


class Report:
    """The text to print, with the first error's message and, if it is in the check file, its line."""

    __slots__ = ("line", "message", "text")

    def __init__(self, printer: Printer, style: Style) -> None:
        self.text = b"".join(printer.parts)
        source, line, self.message = printer.first_error or (None, 0, "")
        self.line = line if source and source.name in (style.check_name, "<stdin>") else None


def report_refusal(refusal: Refusal, style: Style) -> Report:
    printer = Printer(style.color, clip=style.brief)
    _print_faults(printer, refusal.faults)
    printer.parts += [
        encode(f"help: {hint}\n") for hint in dict.fromkeys(fault.hint for fault in refusal.faults) if hint
    ]
    return Report(printer, style)


def report_verdict(verdict: Verdict, input_name: str, style: Style) -> Report:
    checks = verdict.checks
    printer = Printer(style.color, clip=style.brief)
    _print_faults(printer, checks.warnings)
    diagnostics = Diagnostics(printer, Source(input_name, verdict.text), style.verbosity, style.dump_when != "never")
    for step in verdict.steps:
        diagnostics.add(step)
    if style.dump_when == "always" or (style.dump_when == "fail" and not verdict.passed and not style.brief):
        heading = f"\nInput file: {input_name}\nCheck file: {style.check_name}\n\n"
        printer.parts += (
            encode(heading + "-dump-input=help explains the following input dump.\n\n"),
            dump_input(verdict.text, diagnostics.annotations, checks.implicit, printer.lines(checks.source), style),
        )
    return Report(printer, style)


def _print_faults(printer: Printer, faults: Sequence[Fault]) -> None:
    for fault in faults:
        if fault.source:
            printer.message("error", fault.message, fault.source, fault.offset)
            printer.parts.append(b"\n" * fault.spaced)
        else:
            printer.bare(fault.message)
