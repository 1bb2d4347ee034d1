"""Runs one command that is not part of a test, such as a lane's `version`, and leaves nothing running.

A pylit that is killed cannot clean up. So, as with a test, the command is started by a forked child: the guard. It
holds one end of a pipe, the lifeline, and ends all that the command has started as soon as the other end closes.
"""

import errno
import os
import pickle
import select
import signal
from collections.abc import Callable, Mapping, Sequence
from tempfile import TemporaryFile
from typing import NamedTuple, NoReturn

from pylit.system.lookup import find_executable
from pylit.system.processes import Supervisor, open_descriptors

# In seconds.
_GRACE = 0.5  # between SIGTERM and SIGKILL
_LONGEST_PAUSE = 0.02  # between two checks on whether the command has ended


class Answer(NamedTuple):
    status: int  # the exit code, or minus the signal that killed it
    stdout: bytes
    stderr: bytes


def ask_shell(command: str, cwd: str, env: Mapping[str, str], seconds: float) -> tuple[int, bytes]:
    """Returns a shell command's exit status, and its stdout and stderr together. It raises as `ask` does."""
    answer = ask(["/bin/sh", "-c", command], cwd, env, seconds, merge_stderr=True)
    return answer.status, answer.stdout


def ask(
    argv: Sequence[str], cwd: str, env: Mapping[str, str], seconds: float | None, merge_stderr: bool = False
) -> Answer:
    """Runs a program with no input. Raises `OSError` or `ValueError` if it cannot start, or runs out of time."""
    program = find_executable(argv[0], cwd, env)
    if program is None:
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), argv[0])
    # Files and not pipes: reading a pipe to its end would wait for any child that the command leaves behind.
    with open(os.devnull, "rb") as stdin, TemporaryFile() as stdout, TemporaryFile() as stderr:
        fds = (stdin.fileno(), stdout.fileno(), (stdout if merge_stderr else stderr).fileno())
        result = _run_guarded(lambda supervisor: supervisor.spawn(program, argv, cwd, env, fds), fds, seconds)
        if result is None:
            raise TimeoutError(f"`{' '.join(argv)}` timed out after {seconds:g} seconds")
        if isinstance(result, Exception):
            raise result
        stdout.seek(0)
        stderr.seek(0)
        return Answer(result, stdout.read(), stderr.read())


def _run_guarded(
    start: Callable[[Supervisor], int], fds: Sequence[int], seconds: float | None
) -> int | Exception | None:
    """Returns the command's status, or why it did not start, or None if time ran out."""
    lifeline_reader, lifeline_writer = os.pipe()
    result_reader, result_writer = os.pipe()
    guard = os.fork()
    if guard == 0:
        _guard(start, fds, lifeline_reader, result_writer)
    try:
        os.close(lifeline_reader)
        os.close(result_writer)
        if not _becomes_readable(result_reader, seconds):
            return None
        message = os.read(result_reader, 1 << 16)
        result: int | Exception = pickle.loads(message) if message else -signal.SIGKILL  # the guard was killed
        return result
    finally:
        os.close(lifeline_writer)
        os.waitpid(guard, 0)
        os.close(result_reader)


def _guard(start: Callable[[Supervisor], int], fds: Sequence[int], lifeline: int, result_pipe: int) -> NoReturn:
    supervisor = Supervisor(owns_session=True)
    try:
        os.setsid()  # so that it outlives a kill of pylit's process group, and can find a daemon
        signal.set_wakeup_fd(-1)
        for fd in set(open_descriptors()) - {*fds, lifeline, result_pipe}:
            os.close(fd)
        result: int | Exception | None
        try:
            result = _wait_while_open(supervisor, start(supervisor), lifeline)
        except (OSError, ValueError) as error:
            result = error
        os.write(result_pipe, pickle.dumps(result))
    finally:
        try:
            supervisor.finish_attempt(_GRACE)
        finally:
            os._exit(0)  # a forked child must never return into its parent's code


def _wait_while_open(supervisor: Supervisor, pid: int, lifeline: int) -> int | None:
    """Returns the status of the process, or None if the lifeline closes first."""
    pause = 0.001
    while (status := supervisor.wait(pid, block=False)) is None and not _becomes_readable(lifeline, pause):
        pause = min(pause * 1.25, _LONGEST_PAUSE)
    return status


def _becomes_readable(fd: int, seconds: float | None) -> bool:
    poller = select.poll()
    poller.register(fd, select.POLLIN)
    return bool(poller.poll(None if seconds is None else seconds * 1000))
