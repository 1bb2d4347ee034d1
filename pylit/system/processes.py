"""Starts a test's processes, and makes sure that none of them outlives the test.

Each worker has one `Supervisor`, through which the shell and the formats start every process. Each pipeline gets a
process group of its own. After an attempt the worker calls `finish_attempt`, which ends whatever is still running and
returns the names, so that the leak can be reported.
"""

import os
import signal
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from typing import NoReturn

GRACE = 2.0  # seconds between SIGTERM and SIGKILL
_LEAK_WAIT = 0.1  # a process that ends within this many seconds of its test does not count as leaked
_LEAK_POLL_SECONDS = 0.005
_IGNORED_BY_PYTHON = (signal.SIGPIPE, signal.SIGXFSZ)  # a child would inherit that, so it is reset
_HANDLED_BY_WORKER = (signal.SIGALRM, signal.SIGHUP, signal.SIGINT, signal.SIGIO, signal.SIGTERM)
_PR_SET_CHILD_SUBREAPER = 36  # from <linux/prctl.h>


class Supervisor:
    """Starts and ends the processes of one test at a time. It implements `Launcher`, which describes the methods.

    `owns_session` says that this process leads a session and runs nothing but tests. Every descendant then belongs
    to the current test, even one that has left its process group.
    """

    def __init__(self, owns_session: bool = False) -> None:
        self._owns_session = owns_session
        self._adopts_orphans: bool | None = None  # whether orphans become this process's children; None until first use
        self._groups: set[int] = set()  # the process groups of the current attempt
        self._statuses: dict[int, int | None] = {}  # by pid; None until the process has been reaped
        self._strays: list[str] = []  # the names of leaked processes that have been ended already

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
        if limits or umask is not None:
            return self._fork_and_exec(program, argv, cwd, env, fds, group, umask, limits)
        self._adopt_orphans()
        actions = [(os.POSIX_SPAWN_DUP2, fd, target) for target, fd in enumerate(fds)]
        # posix_spawn is several times quicker than a fork, but takes no directory. So this process changes its own.
        saved_cwd = os.open(".", getattr(os, "O_PATH", os.O_RDONLY))
        try:
            os.chdir(cwd)
            pid = os.posix_spawn(
                program, list(argv), env, file_actions=actions, setpgroup=group, setsigdef=_IGNORED_BY_PYTHON
            )
            return self._track(pid, group)
        finally:
            os.fchdir(saved_cwd)
            os.close(saved_cwd)

    def _fork_and_exec(
        self,
        program: str,
        argv: Sequence[str],
        cwd: str,
        env: Mapping[str, str],
        fds: tuple[int, int, int],
        group: int,
        umask: int | None,
        limits: Sequence[tuple[int, int]],
    ) -> int:
        """Starts a program that needs a umask or resource limits, which `posix_spawn` cannot set."""
        import errno
        import resource

        # If the child fails, it writes its errno to this pipe. If `exec` succeeds, that closes the pipe unwritten.
        error_reader, error_writer = os.pipe()

        def exec_program() -> int:
            try:
                for target, fd in enumerate(fds):
                    os.dup2(fd, target)
                os.chdir(cwd)
                if umask is not None:
                    os.umask(umask)
                for kind, value in limits:
                    resource.setrlimit(kind, (value, value))
                os.execve(program, list(argv), env)
            except (OSError, ValueError, OverflowError) as error:
                code = getattr(error, "errno", None) or errno.EINVAL
                os.write(error_writer, b"%d" % code)
            return 127

        try:
            try:
                pid = self.fork(exec_program, (*fds, error_writer), group)
            finally:
                os.close(error_writer)
            child_errno = int(os.read(error_reader, 16) or 0)
        finally:
            os.close(error_reader)
        if child_errno:
            self.wait(pid)
            raise OSError(child_errno, os.strerror(child_errno), program)
        return pid

    def fork(self, body: Callable[[], int], keep: Sequence[int], group: int = 0) -> int:
        self._adopt_orphans()
        # The worker's signal handlers raise exceptions, so signals are blocked until the child has reset them.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, _HANDLED_BY_WORKER)
        try:
            pid = os.fork()
            if pid == 0:
                _run_in_child(body, keep, group)
            try:
                os.setpgid(pid, group or pid)  # the child does this too, since either of them may run first
            except OSError:
                pass
            return self._track(pid, group)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    def wait(self, pid: int, block: bool = True) -> int | None:
        if self._statuses.get(pid) is None:
            try:
                ended, status = os.waitpid(pid, 0 if block else os.WNOHANG)
            except ChildProcessError:  # a timeout interrupted an earlier call, after it had reaped the process
                self._statuses[pid] = -signal.SIGKILL
            else:
                self._statuses[pid] = os.waitstatus_to_exitcode(status) if ended else None
        return self._statuses[pid]

    def end(self, grace: float = GRACE) -> None:
        from pylit.system import process_table

        process_table.end(lambda: process_table.family(self._session(), self._groups), grace)

    def end_idle_strays(self, group: int) -> None:
        from pylit.system import process_table

        strays = process_table.strays(group, self._statuses)
        if any(process.name != "sleep" for process in strays):
            return
        for process in strays:
            self._strays.append(process.name)
            try:
                os.kill(process.pid, signal.SIGKILL)
            except (ProcessLookupError, PermissionError):
                pass

    def finish_attempt(self, grace: float = GRACE) -> list[str]:
        """Finishes an attempt: ends any processes that it left running, and returns their names."""
        if not self._groups:
            return []
        leaked, self._strays = self._strays, []
        if self._any_left(_LEAK_WAIT):
            from pylit.system import process_table

            left = process_table.family(self._session(), self._groups)
            leaked += sorted(process.name for process in left)
            self.end(grace)
            self._any_left(0)  # reaps the processes that were just ended
        self._groups.clear()
        self._statuses.clear()
        return leaked

    def has_children(self) -> bool:
        """Whether any process may still be running, including one that a suite's own Python code started."""
        return _reap_and_check_children() or bool(self._groups)

    def _session(self) -> int | None:
        """Returns this process's session if everything in it belongs to the test, and otherwise None."""
        return os.getpid() if self._owns_session else None

    def _any_left(self, seconds: float) -> bool:
        """Waits that long at most for the attempt's processes to end, and returns whether any is still running."""
        # If orphans are adopted, every descendant that still runs is under a child of this process.
        any_running = _reap_and_check_children if self._adopts_orphans else self._has_live_group
        deadline = time.monotonic() + seconds
        while any_running():
            if time.monotonic() >= deadline:
                return True
            time.sleep(_LEAK_POLL_SECONDS)
        return False

    def _has_live_group(self) -> bool:
        """Whether any of the attempt's groups still has a process. Zombies would count, so they are reaped first."""
        for pid in self._statuses:
            self.wait(pid, block=False)
        for group in list(self._groups):
            try:
                os.killpg(group, 0)
            except (ProcessLookupError, PermissionError):
                self._groups.remove(group)
        return bool(self._groups)

    def _track(self, pid: int, group: int) -> int:
        self._groups.add(group or pid)
        self._statuses[pid] = None
        return pid

    def _adopt_orphans(self) -> None:
        """Asks Linux to make orphaned descendants children of this process, so that even a daemon can be found."""
        if self._adopts_orphans is None:
            self._adopts_orphans = self._owns_session and sys.platform == "linux" and _become_subreaper()


def _become_subreaper() -> bool:
    try:
        import ctypes

        return bool(ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0)
    except (ImportError, OSError, AttributeError):
        return False


def _reap_and_check_children() -> bool:
    """Reaps the children that have ended, and returns whether any is still running."""
    try:
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    except ChildProcessError:
        return False
    return True


def _run_in_child(body: Callable[[], int], keep: Sequence[int], group: int) -> NoReturn:
    """Runs `body` in a new child, without the worker's signal handlers and descriptors, and exits with its result."""
    status = 1
    try:
        os.setpgid(0, group)
        for number in (*_HANDLED_BY_WORKER, *_IGNORED_BY_PYTHON):
            signal.signal(number, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_SETMASK, ())
        for fd in open_descriptors():
            if fd not in keep:
                os.close(fd)
        status = body()
    finally:
        os._exit(status)


def open_descriptors() -> list[int]:
    """Returns this process's open descriptors, other than stdin, stdout and stderr."""
    found = []
    for fd in map(int, os.listdir("/dev/fd")):
        try:
            os.fstat(fd)
        except OSError:  # the one that the listing itself used
            continue
        if fd > 2:
            found.append(fd)
    return found


def describe_status(status: int) -> str:
    """Returns `exit code 1` for 1, and `killed by SIGSEGV (signal 11)` for -11."""
    if status >= 0:
        return f"exit code {status}"
    try:
        return f"killed by {signal.Signals(-status).name} (signal {-status})"
    except ValueError:
        return f"killed by signal {-status}"


def usable_cores() -> int:
    """Returns how many cores this process may run on, which `taskset` or a batch system may have limited."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
