"""What a lower layer needs from a higher one. `session.py` hands these down."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple, Protocol

if TYPE_CHECKING:
    from pylit.model.events import Consumer, RunEnded
    from pylit.model.options import Pace, RunOptions
    from pylit.model.outcome import Attempt
    from pylit.model.project import Lane, Project
    from pylit.model.test import Test, Variant


class Launcher(Protocol):
    """Starts a test's processes and answers for them: whatever is left when the attempt ends is ended."""

    def spawn(
        self,
        program: str,
        argv: Sequence[str],
        cwd: str,
        env: Mapping[str, str],
        fds: tuple[int, int, int],
        group: int = 0,
        umask: int | None = None,
        limits: Sequence[tuple[int, int]] = (),
    ) -> int:
        """Starts the program at that path, and returns its pid or raises OSError.

        `fds` become its stdin, stdout and stderr. `group` is the pid of the pipeline's first process, which must not
        have been waited for yet, or 0 for a new group. `limits` pairs a `resource.RLIMIT_*` with its value.
        """

    def fork(self, body: Callable[[], int], keep: Sequence[int], group: int = 0) -> int:
        """Runs `body` in a child that exits with its result. The child has no descriptor above 2 but `keep`."""

    def wait(self, pid: int, block: bool = True) -> int | None:
        """The exit code, or minus the signal; None if it still runs and `block` is false. It may be asked again."""

    def end_strays(self, group: int) -> None:
        """Kills what the group's finished processes left behind, which counts as leaked, and nothing else."""

    def end(self) -> None:
        """Ends every process of the test: TERM, a grace period, KILL. Their statuses can still be waited for."""


class Context(NamedTuple):
    """What a format is given for one attempt."""

    options: RunOptions
    launcher: Launcher
    env: Mapping[str, str]  # the test's, with the run's temporary directory, and with `tools_dir` on PATH
    scratch: str  # a directory that is removed when the run ends; all workers share it
    tools_dir: str  # holds FileCheck, filecheck, not, count and split-file as programs


class Format(Protocol):
    def cases(self, test: Test) -> Sequence[Variant]:
        """The cases that a test expands into, if any. It never raises: `run` reports a bad test."""

    def run(self, test: Test, context: Context) -> Attempt:
        """Runs the test once, on the worker's main thread.

        A `PylitError` makes it UNRESOLVED. `TimedOut` may be raised at any point: a format that catches it returns
        TIMEOUT with the steps so far.
        """


class Notes(Protocol):
    """Where remarks for the user go, at lit's levels."""

    def debug(self, text: str) -> None: ...

    def note(self, text: str) -> None: ...

    def warning(self, text: str) -> None: ...

    def error(self, text: str) -> None:
        """Reports a fault that makes the command exit with 2, though not at once."""


class LitLoader(Protocol):
    """Loads lit configurations under one lane, each one once."""

    def find(self, path: str) -> list[Test]:
        """The tests at an absolute path that has a lit configuration at or above it.

        Each has its `suite`, `path`, `file`, `settings`, `limits` and `native`; discovery adds the rest.
        """


class Harness(Protocol):
    """Finds and runs tests, for the commands that act on their results."""

    def project(self, path: str) -> Project:
        """The project that governs a path."""

    def find(self, paths: Sequence[str], lanes: Sequence[str] = ()) -> list[Test]:
        """The tests at those paths now, once for each lane; with no lanes, under the default one."""

    def toolchain(self, project: Project, lane: Lane) -> str:
        """The output of the lane's `version`, or "" if it has none. Raises `PylitError` if the lane cannot run here."""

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
