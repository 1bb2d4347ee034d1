"""What a worker gives a format so that it can run a test: the options, the environment, and a way to start programs."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, Protocol

from pylit.model.options import RunOptions


class Launcher(Protocol):
    """Starts a test's processes and keeps track of them, so that none outlives the attempt."""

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
        """Runs `body` in a child that exits with its result, and returns the child's pid.

        The child closes every descriptor above 2, except those in `keep`.
        """

    def wait(self, pid: int, block: bool = True) -> int | None:
        """Returns the process's exit code, or minus the signal that killed it. It may be called more than once.

        Without `block`, it returns None if the process is still running.
        """

    def end_idle_strays(self, group: int) -> None:
        """Kills what the finished commands of a pipeline have left running, if none of it can ever print.

        That is so if there is nothing but `sleep`, as after `sh -c 'sleep 600 &'`. They are reported as leaked.
        """

    def end(self) -> None:
        """Ends every process of the test, with SIGTERM and later SIGKILL. `wait` still gives their statuses."""


class Context(NamedTuple):
    """What a format is given for one attempt."""

    options: RunOptions
    launcher: Launcher
    env: Mapping[str, str]  # the test's, with the run's temporary directory, and with `tools_dir` on PATH
    scratch: str  # a directory that is removed when the run ends; all workers share it
    tools_dir: str  # holds FileCheck, filecheck, not, count and split-file as programs
