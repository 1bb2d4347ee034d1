"""What a lower layer needs from a higher one, which it may not import.

`session.py` makes the objects and hands them down. `Notes` is implemented in `report/notes.py`, `LitLoader` in
`compat/loader.py`, and `Harness` by the `Session` itself.
"""

from collections.abc import Sequence
from typing import Protocol

from pylit.model.events import Consumer, RunEnded
from pylit.model.options import Pace, RunOptions
from pylit.model.project import Lane, Project
from pylit.model.test import Test


class Notes(Protocol):
    """Takes messages for the user, at lit's four levels."""

    def debug(self, text: str) -> None: ...

    def note(self, text: str) -> None: ...

    def warning(self, text: str) -> None: ...

    def error(self, text: str) -> None:
        """Reports an error. The command carries on, but exits with 2 in the end."""


class LitLoader(Protocol):
    """Loads lit configurations under one lane, each one once."""

    def find(self, path: str) -> list[Test]:
        """Returns the tests at an absolute path that has a lit configuration at or above it.

        Each has its `suite`, `path`, `file`, `settings`, `limits` and `lit_test`; discovery adds the rest.
        """


class Harness(Protocol):
    """Finds and runs tests, for the commands that act on their results."""

    def project(self, path: str) -> Project:
        """Returns the project that a path belongs to."""

    def find(self, paths: Sequence[str], lanes: Sequence[str] = ()) -> list[Test]:
        """Searches those paths afresh. Returns each test once for each of the lanes, or else for the default lane."""

    def toolchain(self, project: Project, lane: Lane) -> str:
        """Returns the output of the lane's `version`, or "" if it has none. Raises `PylitError` if that fails."""

    def run(
        self,
        tests: Sequence[Test],
        options: RunOptions | None = None,
        pace: Pace | None = None,
        consumers: Sequence[Consumer] = (),
    ) -> RunEnded:
        """Runs the tests in the order given, and prints nothing. A test that a `[[skip]]` covers is EXCLUDED.

        On SIGINT or SIGTERM it ends the tests and returns, with `RunEnded.signal` set.
        """
