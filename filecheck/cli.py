"""The `filecheck` command: it reads the arguments and the files, runs the matcher, and prints the report.

`main` is the entry point of the executable. pylit's shell calls `run` instead, to check an input without starting a
process. All of the package's reading and printing happens here; only `rewriting` writes a file.
"""

from __future__ import annotations

import gc
import os
import sys

from filecheck.arguments import Arguments, parse_arguments, split_words
from filecheck.match.engine import match
from filecheck.syntax.checkfile import check_options, read_checks
from filecheck.syntax.source import UTF16_MARKS, CannotCheck, Fault, Options, decode, encode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence

    from filecheck.match.trace import Verdict
    from filecheck.render.mismatch import Mismatch
    from filecheck.render.printer import PrintOptions
    from filecheck.render.report import Printout

_MAX_RESPONSE_DEPTH = 100  # how deep `@FILE` arguments may nest
_INTERRUPTED = 130  # the exit code after Ctrl-C


class Invocation:
    """How a run of the command ended."""

    __slots__ = ("check_path", "code", "hints", "input", "line", "message", "mismatches", "options", "verdict")

    def __init__(self) -> None:
        self.code = 0
        self.check_path: str | None = None  # the absolute path of the check file
        self.line: int | None = None  # the line of the first error, if that is in the check file
        self.message = ""  # the first error, on one line
        self.hints: Sequence[str] = ()  # the text of the `help:` lines
        self.mismatches: Sequence[Mismatch] = ()  # what those lines say of each failure, as values
        self.options: Options | None = None  # None if the arguments were refused
        self.input: bytes | None = None  # the input, exactly as it was read
        self.verdict: Verdict | None = None  # None if no check ran


def main() -> int:
    # A run makes almost no cycles, so the collector would only waste time: on the directives of a large check file,
    # and at exit on the interpreter's own objects.
    gc.disable()
    gc.freeze()
    try:
        return run(
            sys.argv[1:],
            cwd="",
            env=os.environ,
            read_stdin=lambda: _read_all(0),
            write_stdout=lambda data: _write_all(1, data),
            write_stderr=lambda data: _write_all(2, data),
            color=_stderr_takes_color(),
        ).code
    except KeyboardInterrupt:
        return _INTERRUPTED


def _stderr_takes_color() -> bool:
    return os.isatty(2) and os.environ.get("TERM", "dumb") != "dumb" and not os.environ.get("NO_COLOR")


def run(
    args: Sequence[str],
    *,
    cwd: str,
    env: Mapping[str, str],
    read_stdin: Callable[[], bytes],
    write_stdout: Callable[[bytes], object],
    write_stderr: Callable[[bytes], object],
    color: bool = False,
    brief: bool = False,
    only_read: bool = False,
) -> Invocation:
    """Runs the command without touching the process's own directory, environment or streams.

    `args` has no program name. With `brief`, a failure is explained on one screen in place of the long dump, unless
    the arguments ask for a dump or for -v. With `only_read`, it reads the input and checks nothing: pylit uses that to
    see the output of every RUN line of a test before it generates the checks.
    """
    command = _FileCheckRun(cwd, read_stdin, color, brief)
    try:
        arguments = command.parse([*split_words(env.get("FILECHECK_OPTS", "")), *args])
        if arguments.request or arguments.dump_when == "help":
            write_stdout(encode(_requested_text(arguments)))
            return command.invocation
        if not args and arguments.options.python_dialect and not arguments.check_file:
            command.read("-", "input")  # so that the writer does not fail on a closed pipe
            write_stderr(b"warning: no check file, so nothing was checked; PyPI's filecheck calls that a pass\n")
            return command.invocation
        report = command.check(args, only_read)
    except CannotCheck as refusal:
        from filecheck.render.report import report_refusal

        report = report_refusal(refusal, command.style())
        command.invocation.code = refusal.code
    if report:
        command.invocation.line = report.line
        command.invocation.message = report.message
        command.invocation.hints = report.hints
        command.invocation.mismatches = report.mismatches
        write_stderr(report.text)
    return command.invocation


class _FileCheckRun:
    """One run of the command. It fills in `invocation` as it goes."""

    arguments = Arguments()  # the defaults, which are used to report an error in the real arguments

    def __init__(self, cwd: str, read_stdin: Callable[[], bytes], color: bool, brief: bool) -> None:
        self.cwd = cwd
        self.read_stdin = read_stdin
        self.color = color
        self.brief = brief
        self.invocation = Invocation()

    def parse(self, words: Sequence[str]) -> Arguments:
        self.arguments = parse_arguments(self.expand_response_files(words, parents=()))
        return self.arguments

    def expand_response_files(self, words: Sequence[str], parents: tuple[str, ...]) -> list[str]:
        """Replaces each `@FILE` that names a file with the words in it. `parents` are the files being expanded."""
        expanded = []
        for word in words:
            if word.startswith("@") and os.path.exists(path := os.path.join(self.cwd, word[1:])):
                path = os.path.realpath(path)
                if path in parents or len(parents) > _MAX_RESPONSE_DEPTH:
                    raise CannotCheck(Fault(f"filecheck: recursive expansion of: '{path}'"))
                text = _decode_response_file(self.read(path, "response"))
                expanded += self.expand_response_files(split_words(text), (*parents, path))
            else:
                expanded.append(word)
        return expanded

    def check(self, args: Sequence[str], only_read: bool) -> Printout | None:
        """Runs the check. Returns the report to print, or None for a pass with nothing to say."""
        arguments, invocation = self.arguments, self.invocation
        if not arguments.check_file:
            raise CannotCheck(Fault("<check-file> not specified", hint="see `filecheck --help`"))
        if arguments.check_file != "-":
            invocation.check_path = os.path.abspath(os.path.join(self.cwd, arguments.check_file))
        invocation.options = arguments.options
        check_options(arguments.options)
        if only_read:
            invocation.input = self.read(arguments.input_file, "input")
            return None
        if arguments.generate:
            from filecheck.render.printer import Printer
            from filecheck.render.report import Printout

            empty_report = Printout(Printer(color=False, clip=False), self.style())
            return self.rewrite(self.read(arguments.input_file, "input"), empty_report)
        check_text = self.read(arguments.check_file, "check")
        checks = read_checks(_display_name(arguments.check_file), check_text, arguments.options)
        try:
            text = invocation.input = self.read(arguments.input_file, "input")
            if not text and not arguments.options.allow_empty:
                raise _empty_input(arguments, args)
        except CannotCheck as refusal:
            raise CannotCheck(*checks.warnings, *refusal.faults) from None
        verbose = arguments.verbose or arguments.very_verbose
        verdict = invocation.verdict = match(checks, text, trace=verbose)
        if verdict.passed and not (verbose or checks.warnings or arguments.dump_when == "always"):
            return None
        from filecheck.render.report import report_verdict

        invocation.code = 0 if verdict.passed else 1
        report = report_verdict(verdict, _display_name(arguments.input_file), self.style())
        return self.rewrite(text, report) if arguments.update and not verdict.passed else report

    def rewrite(self, text: bytes, report: Printout) -> Printout:
        from filecheck.rewriting import rewrite_file

        self.invocation.code = rewrite_file(self.invocation.check_path, self.arguments, self.cwd, text, report)
        return report

    def read(self, name: str, role: str) -> bytes:
        """Reads a file, or standard input for `-`. `role` says in an error message which file it is."""
        try:
            if name == "-":
                data = self.read_stdin()
                self.read_stdin = lambda: b""  # if the check file was standard input, nothing is left for the input
                return data
            path = os.path.join(self.cwd, name) if name else ""  # an empty name must not open the directory
            descriptor = os.open(path, os.O_RDONLY)
            try:
                return _read_all(descriptor)
            finally:
                os.close(descriptor)
        except (OSError, ValueError) as problem:
            reason = problem.strerror if isinstance(problem, OSError) else problem
            raise CannotCheck(Fault(f"Could not open {role} file '{_display_name(name)}': {reason}")) from None

    def style(self) -> PrintOptions:
        from filecheck.render.printer import PrintOptions

        arguments = self.arguments
        verbosity = 0
        if arguments.very_verbose:
            verbosity = 2
        elif arguments.verbose:
            verbosity = 1
        default_filter = "all" if arguments.dump_when == "always" else "error"
        asks_for_dump = arguments.dump_when or arguments.dump_filter or arguments.dump_context is not None
        return PrintOptions(
            color=self.color if arguments.color is None else arguments.color,
            verbosity=verbosity,
            dump_when=arguments.dump_when or "fail",
            dump_filter=arguments.dump_filter or default_filter,
            dump_context=5 if arguments.dump_context is None else arguments.dump_context,
            brief=self.brief and not (verbosity or asks_for_dump),
            check_name=arguments.check_file,
            dump_is_last=arguments.dump_when in ("fail", "always"),
        )


def _display_name(name: str) -> str:
    return "<stdin>" if name == "-" else name


def _decode_response_file(data: bytes) -> str:
    """As in LLVM, a byte order mark chooses between UTF-16 and UTF-8."""
    if data.startswith(UTF16_MARKS):
        return data.decode("utf-16", "replace")
    return decode(data).removeprefix("\ufeff")


def _empty_input(arguments: Arguments, args: Sequence[str]) -> CannotCheck:
    hint = "the tool may have failed, or written to standard error (add `2>&1`); --allow-empty accepts an empty input"
    return CannotCheck(
        Fault(f"FileCheck error: '{_display_name(arguments.input_file)}' is empty.", hint=hint),
        Fault(f"FileCheck command line:  filecheck {' '.join(args)}"),
    )


def _requested_text(arguments: Arguments) -> str:
    from filecheck import usage

    if arguments.request == "version":
        return usage.version()
    return usage.HELP if arguments.request == "help" else usage.DUMP_HELP


def _read_all(descriptor: int) -> bytes:
    chunks: list[bytes] = []
    size = 1 << 16  # most files fit, and a larger buffer takes longer to allocate
    while chunk := os.read(descriptor, size):
        chunks.append(chunk)
        if len(chunk) == size:
            size = 1 << 20
    return b"".join(chunks)


def _write_all(descriptor: int, data: bytes) -> None:
    """Writes all the data, and ignores errors: a reader that has gone away must not change the verdict."""
    view = memoryview(data)
    try:
        while view:
            view = view[os.write(descriptor, view) :]
    except OSError:
        return
