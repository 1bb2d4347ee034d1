"""Decides whether `pylit triage` or `pylit skip` means the command, where a file or a directory has that name.

Those commands came after the first release, in which the same words ran that path. If it holds tests, they still do.
"""

from pylit.cli._parser import COMMAND_FLAG
from pylit.model.errors import PylitError
from pylit.model.options import Request
from pylit.report.notes import StderrNotes
from pylit.session import Session


def means_path(name: str) -> bool:
    """If it does, a note says how to reach the command."""
    try:
        holds_tests = bool(Session(Request(warn_of_empty_paths=False), StderrNotes("error")).find([name]))
    except PylitError:
        holds_tests = True  # its configuration may need the flags that follow, and the run says what else is wrong
    if holds_tests:
        StderrNotes().note(f"running the tests in ./{name}. For the command, type `pylit {COMMAND_FLAG} {name}`.")
    return holds_tests
