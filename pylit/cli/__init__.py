"""The `pylit` command. Each subcommand is the module of its name, with `add_arguments` and `main`."""

import gc
import io
import os
import signal
import sys
from collections.abc import Sequence

from pylit.model.errors import PylitError

# What each does, for --help. With none of these names first, the command is `run`.
COMMANDS = {
    "run": "run tests",
    "init": "write a configuration and the three tiers",
    "status": "list the tiers and what is due",
    "demote": "move tests down a tier, for a set time",
    "promote": "move tests back up, on evidence",
    "extend": "give a demoted test more time",
    "adopt": "give time boxes to tests that have none",
    "history": "show past results, and the flaky and slow tests",
    "update": "fit check lines to what the tools print now",
    "lint": "find checks that can never fire",
    "compare": "say how two lanes or two result files differ",
    "merge": "join the result files of shards and lanes",
    "ctest": "serve the CMake module, or say where it is",
    "completion": "print a script that completes pylit's words in a shell",
}
_OBJECTS_PER_COLLECTION = 100_000  # a run makes many objects that last, and almost no cycles
_INTERRUPTED, _BROKEN_PIPE = 128 + signal.SIGINT, 128 + signal.SIGPIPE


def main(argv: Sequence[str] | None = None) -> int:
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    _prepare_streams()
    if signal.getsignal(signal.SIGCHLD) == signal.SIG_IGN:  # inherited, and no child's exit code could be read
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    try:
        try:
            return _dispatch(list(sys.argv[1:] if argv is None else argv))
        finally:
            gc.freeze()  # so that exiting does not scan every result
            sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _BROKEN_PIPE
    except KeyboardInterrupt:
        return _INTERRUPTED
    except PylitError as error:
        return _refuse(error)
    except OSError as error:
        hint = "Check that it exists, its permissions and the free disk space."
        return _refuse(PylitError(error.strerror or str(error), error.filename and str(error.filename), hint=hint))


def _dispatch(words: list[str]) -> int:
    from importlib import import_module

    from pylit.cli._parser import Parser

    name = words.pop(0) if words and words[0] in COMMANDS else "run"
    module = import_module(f"pylit.cli.{name}")
    parser = Parser(name, module.__doc__)
    module.add_arguments(parser)
    if name == "run":
        words = module.with_lit_conventions(words)
    return int(module.main(parser.read(words)))


def _prepare_streams() -> None:
    """Makes sure that nothing printed can fail to encode, and that no file opened later becomes a standard stream."""
    while (fd := os.open(os.devnull, os.O_RDWR)) <= 2:
        os.set_inheritable(fd, True)
    os.close(fd)
    for name, fd in (("stdout", 1), ("stderr", 2)):
        stream = getattr(sys, name)
        if stream is None:
            setattr(sys, name, os.fdopen(fd, "w", errors="backslashreplace", closefd=False))
        elif isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


def _refuse(error: PylitError) -> int:
    from pylit.report.notes import StderrNotes

    StderrNotes().error(str(error))
    return 2
