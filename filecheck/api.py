"""FileCheck as a function, for pytest and other Python code.

`check` does what `cli` does for the command, but takes strings and returns a `Result`. It reads and prints nothing.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple

from filecheck.match.engine import match
from filecheck.syntax.checkfile import check_options, read_checks
from filecheck.syntax.source import CannotCheck, Fault, Options, decode, encode


class Result(NamedTuple):
    """The outcome of `check`. It is true only if the text matched."""

    code: int
    """The command's exit code: 0 matched, 1 did not match, 2 bad checks, bad options or an empty text."""
    line: int | None
    """The line of the checks that has the first error."""
    message: str
    """The first error, on one line."""
    explanation: str
    """The full report, for a person to read. It is empty after a pass with no warnings."""
    variables: Mapping[str, str | int]
    """The variables at the end of the run."""

    @property
    def passed(self) -> bool:
        return self.code == 0

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        return "<filecheck passed>" if self.passed else f"<filecheck failed on line {self.line}: {self.message}>"


def check(
    checks: str | bytes,
    text: str | bytes,
    *,
    prefixes: str | Iterable[str] = (),
    comment_prefixes: str | Iterable[str] = (),
    defines: Mapping[str, str | int] | None = None,
    implicit_check_not: str | Iterable[str] = (),
    match_full_lines: bool = False,
    strict_whitespace: bool = False,
    ignore_case: bool = False,
    enable_var_scope: bool = False,
    allow_empty: bool = False,
    allow_unused_prefixes: bool = False,
    allow_deprecated_dag_overlap: bool = False,
    dialect: Literal["llvm", "python"] = "llvm",
    checks_name: str = "<checks>",
    text_name: str = "<input>",
) -> Result:
    """Checks `text` against the directives in `checks`. Each option is the command's flag of that name.

    In `defines`, an int makes a numeric variable. Malformed checks raise nothing: they give a Result with code 2.
    """
    if dialect not in ("llvm", "python"):
        raise ValueError(f"dialect must be 'llvm' or 'python', not {dialect!r}")
    options = Options()
    options.prefixes = _as_list(prefixes)
    options.comment_prefixes = _as_list(comment_prefixes)
    options.implicit_not = _as_list(implicit_check_not)
    options.defines = [_define(name, value) for name, value in (defines or {}).items()]
    options.match_full_lines = match_full_lines
    options.strict_whitespace = strict_whitespace
    options.ignore_case = ignore_case
    options.enable_var_scope = enable_var_scope
    options.allow_empty = allow_empty
    options.allow_unused_prefixes = allow_unused_prefixes
    options.allow_dag_overlap = allow_deprecated_dag_overlap
    options.python_dialect = dialect == "python"
    return _run(_as_bytes(checks), _as_bytes(text), options, checks_name, text_name)


def _run(checks: bytes, text: bytes, options: Options, checks_name: str, text_name: str) -> Result:
    from filecheck.render.printer import PrintOptions
    from filecheck.render.report import report_refusal, report_verdict

    style = PrintOptions(checks_name, brief=True)
    variables: dict[str, str | int] = {}
    try:
        check_options(options)
        parsed = read_checks(checks_name, checks, options)
        if not text and not options.allow_empty:
            raise CannotCheck(Fault(f"error: '{text_name}' is empty", hint="allow_empty=True accepts that"))
    except CannotCheck as refusal:
        code = refusal.code
        report = report_refusal(refusal, style)
    else:
        verdict = match(parsed, text)
        code = 0 if verdict.passed else 1
        report = report_verdict(verdict, text_name, style)
        variables |= {decode(name): decode(value) for name, value in verdict.strings.items()}
        variables |= {decode(name): value for name, value in verdict.numbers.items() if name != b"@LINE"}
    return Result(code, report.line, report.message, report.text.decode(errors="replace"), variables)


def _as_bytes(text: str | bytes) -> bytes:
    if isinstance(text, str):
        return encode(text)
    return bytes(memoryview(text))  # `memoryview` refuses a number, which `bytes` alone would take for a length


def _as_list(texts: str | Iterable[str]) -> list[bytes]:
    if isinstance(texts, str):
        return [encode(texts)]
    return [encode(text) for text in texts]


def _define(name: str, value: str | int) -> bytes:
    """Returns what would follow `-D` on the command line."""
    if isinstance(value, str):
        return encode(f"{name}={value}")
    signed_format = "%d," if value < 0 else ""
    return encode(f"#{signed_format}{name}={value:#x}")  # Python limits the length of decimal numbers, but not of hex
