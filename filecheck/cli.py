"""The `filecheck` command, and all of the package's I/O but for that of `--update`."""

from __future__ import annotations

import gc
import os
import sys

from filecheck.arguments import Arguments, parse_arguments, split_words
from filecheck.match.engine import match
from filecheck.syntax.checkfile import check_options, read_checks
from filecheck.syntax.source import CannotCheck, Fault, Options, decode, encode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence

    from filecheck.render.printer import PrintOptions
    from filecheck.render.report import Printout


class Invocation:
    """How a run of the command ended."""

    __slots__ = ("check_path", "code", "hints", "input", "line", "message", "options")

    def __init__(self) -> None:
        self.code = 0
        self.check_path: str | None = None  # absolute
        self.line: int | None = None  # of the first error, if that is in the check file
        self.message = ""  # the first error, on one line
        self.hints: Sequence[str] = ()  # the `help:` lines
        self.options: Options | None = None  # None if the arguments were refused
        self.input: bytes | None = None  # as it was read


def main() -> int:
    gc.disable()  # a run makes almost no cycles, and a large check file would be scanned again and again
    gc.freeze()  # nor is there any need to scan the interpreter's own objects at exit
    try:
        return run(
            sys.argv[1:],
            cwd="",
            env=os.environ,
            read_stdin=lambda: _read_all(0),
            write_stdout=lambda data: _write_all(1, data),
            write_stderr=lambda data: _write_all(2, data),
            color=os.isatty(2) and os.environ.get("TERM", "dumb") != "dumb" and not os.environ.get("NO_COLOR"),
        ).code
    except KeyboardInterrupt:
        return 130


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
) -> Invocation:
    """Runs the command without touching the process's own directory, environment or streams.

    `args` has no program name. With `brief`, a failure is explained on one screen in place of the long dump, unless
    the arguments ask for a dump or for -v.
    """
    command = _Command(cwd, read_stdin, color, brief)
    try:
        command.parse([*split_words(env["FILECHECK_OPTS"]), *args] if "FILECHECK_OPTS" in env else args)
        if command.arguments.request or command.arguments.dump_when == "help":
            write_stdout(encode(_requested_text(command.arguments)))
            return command.invocation
        if not args and command.arguments.options.python_dialect and not command.arguments.check_file:
            command.read("-", "input")  # so that the writer does not fail on a closed pipe
            write_stderr(b"warning: no check file, so nothing was checked; PyPI's filecheck calls that a pass\n")
            return command.invocation
        report = command.check(args)
    except CannotCheck as refusal:
        from filecheck.render.report import report_refusal

        report = report_refusal(refusal, command.style())
        command.invocation.code = refusal.code
    if report:
        command.invocation.line, command.invocation.message = report.line, report.message
        command.invocation.hints = report.hints
        write_stderr(report.text)
    return command.invocation


class _Command:
    arguments = Arguments()

    def __init__(self, cwd: str, read_stdin: Callable[[], bytes], color: bool, brief: bool) -> None:
        self.cwd = cwd
        self.read_stdin = read_stdin
        self.color = color
        self.brief = brief
        self.invocation = Invocation()

    def parse(self, words: Sequence[str]) -> None:
        self.arguments = parse_arguments(self.expand(words, ()) if "\0@" in "\0".join(("", *words)) else words)

    def expand(self, words: Sequence[str], parents: tuple[str, ...]) -> list[str]:
        """Replaces each `@FILE` that names a file with the words in it."""
        expanded = []
        for word in words:
            if word.startswith("@") and os.path.exists(path := os.path.join(self.cwd, word[1:])):
                path = os.path.realpath(path)
                if path in parents or len(parents) > 100:
                    raise CannotCheck(Fault(f"filecheck: recursive expansion of: '{path}'"))
                data = self.read(path, "response")
                wide = data.startswith((b"\xff\xfe", b"\xfe\xff"))
                text = data.decode("utf-16", "replace") if wide else decode(data).removeprefix("\ufeff")
                expanded += self.expand(split_words(text), (*parents, path))
            else:
                expanded.append(word)
        return expanded

    def check(self, args: Sequence[str]) -> Printout | None:
        """Returns what there is to print, which for most passes is nothing."""
        arguments, invocation = self.arguments, self.invocation
        if not arguments.check_file:
            raise CannotCheck(Fault("<check-file> not specified", hint="see `filecheck --help`"))
        if arguments.check_file != "-":
            invocation.check_path = os.path.abspath(os.path.join(self.cwd, arguments.check_file))
        invocation.options = arguments.options
        check_options(arguments.options)
        checks = read_checks(_label(arguments.check_file), self.read(arguments.check_file, "check"), arguments.options)
        try:
            text = invocation.input = self.read(arguments.input_file, "input")
            if not text and not arguments.options.allow_empty:
                raise _empty_input(arguments, args)
        except CannotCheck as refusal:
            raise CannotCheck(*checks.warnings, *refusal.faults) from None
        verbose = arguments.verbose or arguments.very_verbose
        verdict = match(checks, text, trace=verbose)
        if verdict.passed and not (verbose or checks.warnings or arguments.dump_when == "always"):
            return None
        from filecheck.render.report import report_verdict

        invocation.code = 0 if verdict.passed else 1
        report = report_verdict(verdict, _label(arguments.input_file), self.style())
        if arguments.update and not verdict.passed:
            from filecheck.update.command import update_file

            invocation.code = update_file(invocation.check_path, verdict, text, report)
        return report

    def read(self, name: str, role: str) -> bytes:
        try:
            if name == "-":
                read_stdin, self.read_stdin = self.read_stdin, bytes
                return read_stdin()
            descriptor = os.open(os.path.join(self.cwd, name) if name else name, os.O_RDONLY)
            try:
                return _read_all(descriptor)
            finally:
                os.close(descriptor)
        except (OSError, ValueError) as problem:
            reason = problem.strerror if isinstance(problem, OSError) else problem
            raise CannotCheck(Fault(f"Could not open {role} file '{_label(name)}': {reason}")) from None

    def style(self) -> PrintOptions:
        from filecheck.render.printer import PrintOptions

        arguments = self.arguments
        verbosity = 2 if arguments.very_verbose else int(arguments.verbose)
        asks_for_dump = arguments.dump_when or arguments.dump_filter or arguments.dump_context is not None
        return PrintOptions(
            color=self.color if arguments.color is None else arguments.color,
            verbosity=verbosity,
            dump_when=arguments.dump_when or "fail",
            dump_filter=arguments.dump_filter or ("all" if arguments.dump_when == "always" else "error"),
            dump_context=5 if arguments.dump_context is None else arguments.dump_context,
            brief=self.brief and not (verbosity or asks_for_dump),
            check_name=arguments.check_file,
        )


def _label(name: str) -> str:
    return "<stdin>" if name == "-" else name


def _empty_input(arguments: Arguments, args: Sequence[str]) -> CannotCheck:
    hint = "the tool may have failed, or written to standard error (add `2>&1`); --allow-empty accepts an empty input"
    return CannotCheck(
        Fault(f"FileCheck error: '{_label(arguments.input_file)}' is empty.", hint=hint),
        Fault(f"FileCheck command line:  filecheck {' '.join(args)}"),
    )


def _requested_text(arguments: Arguments) -> str:
    from filecheck import usage

    return usage.version() if arguments.request == "version" else usage.HELP if arguments.request else usage.DUMP_HELP


def _read_all(descriptor: int) -> bytes:
    chunks: list[bytes] = []
    while chunk := os.read(descriptor, 1 << 20 if chunks else 1 << 16):
        chunks.append(chunk)
    return b"".join(chunks)


def _write_all(descriptor: int, data: bytes) -> None:
    """A reader that has gone away does not change the verdict."""
    view = memoryview(data)
    try:
        while view:
            view = view[os.write(descriptor, view) :]
    except OSError:
        return
