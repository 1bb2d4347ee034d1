"""The `pylit` command: picks the subcommand, and turns errors and signals into exit codes.

Each subcommand is the module of that name in this package, and only the chosen one is imported. The module's docstring
is the top of its `--help`. Its `add_arguments(parser)` declares its flags, and its `main(args)` returns the exit code.
"""

import gc
import io
import os
import signal
import sys
from collections.abc import Sequence
from itertools import takewhile

from pylit.model.errors import PylitError
from pylit.model.options import Launch

# A run makes many objects that last and almost no cycles, so the garbage collector seldom needs to look.
_OBJECTS_PER_COLLECTION = 100_000
_LAST_STANDARD_FD = 2


def main(argv: Sequence[str] | None = None, launch: Launch | None = None) -> int:
    """`launch` is given if a launcher has called `main`; see `_launcher.py`."""
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    _reserve_standard_descriptors()
    _escape_unencodable_output()
    # If our parent ignored SIGCHLD, we inherit that, and the system then discards the exit codes of our children.
    if signal.getsignal(signal.SIGCHLD) == signal.SIG_IGN:
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    try:
        try:
            return _run_subcommand(list(sys.argv[1:] if argv is None else argv), launch)
        finally:
            gc.freeze()  # so that Python does not scan every result as it exits
            sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes stdout again as it exits
        return 128 + signal.SIGPIPE
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except PylitError as error:
        return _report_error(error)
    except OSError as error:
        file = str(error.filename) if error.filename else None
        hint = "Check that it exists, its permissions and the free disk space."
        return _report_error(PylitError(error.strerror or str(error), file, hint=hint))


def _run_subcommand(words: list[str], launch: Launch | None) -> int:
    from importlib import import_module

    from pylit.cli._parser import CommandParser

    flags = [word.partition("=")[0] for word in takewhile(lambda word: word != "--", words)]
    if "--launcher" in flags and not launch:
        from pylit.cli import _launcher

        return _launcher.run(words, flags.index("--launcher"), main)
    name = _take_command(words)
    module = import_module(f"pylit.cli.{name}")
    parser = CommandParser(name, module.__doc__)
    module.add_arguments(parser)
    if name == "run":
        words = module.expand_arguments(words)
    args = parser.read(words)
    args.launch = launch or Launch()
    if launch:
        from pylit.cli import _launcher

        _launcher.refuse_if_ignored(launch, name, args)
    return int(module.main(args))


def _take_command(words: list[str]) -> str:
    """Removes the subcommand from the front of the words, if there is one, and returns it."""
    from pylit.cli._parser import COMMAND_FLAG, COMMANDS, LATER_COMMANDS

    if len(words) > 1 and words[0] == COMMAND_FLAG and words[1] in COMMANDS:
        words.pop(0)
    elif not words or words[0] not in COMMANDS:
        return "run"
    elif words[0] in LATER_COMMANDS and os.path.exists(words[0]):
        from pylit.cli._later_commands import means_path

        if means_path(words[0]):
            return "run"
    return words.pop(0)


def _reserve_standard_descriptors() -> None:
    """Opens /dev/null on any of stdin, stdout and stderr that is closed, so that no later file gets its number."""
    while (fd := os.open(os.devnull, os.O_RDWR)) <= _LAST_STANDARD_FD:
        os.set_inheritable(fd, True)
    os.close(fd)


def _escape_unencodable_output() -> None:
    """Makes stdout and stderr print an escape for a character that their encoding lacks, and not raise an error."""
    for name, fd in (("stdout", 1), ("stderr", 2)):
        stream = getattr(sys, name)
        if stream is None:  # it was closed when Python started
            setattr(sys, name, os.fdopen(fd, "w", errors="backslashreplace", closefd=False))
        elif isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


def _report_error(error: PylitError) -> int:
    from pylit.report.notes import StderrNotes

    StderrNotes().error(str(error))
    return 2
