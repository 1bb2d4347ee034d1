"""Starting a test's processes, each pipeline in a process group of its own, and answering for all of them."""

import os
import signal
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from typing import NoReturn

GRACE = 2.0  # seconds between TERM and KILL
_LEAK_PATIENCE = 0.1  # a child that is already on its way out is no leak
_IGNORED_BY_PYTHON = (signal.SIGPIPE, signal.SIGXFSZ)
_HANDLED = (signal.SIGALRM, signal.SIGHUP, signal.SIGINT, signal.SIGIO, signal.SIGTERM)
_PR_SET_CHILD_SUBREAPER = 36


class Supervisor:
    """The `Launcher`. With `sole`, this process leads a session and all its descendants belong to the test."""

    def __init__(self, sole: bool = False) -> None:
        self._sole = sole
        self._adopts: bool | None = None  # whether orphans become this process's children; found out on first use
        self._groups: set[int] = set()
        self._statuses: dict[int, int | None] = {}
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
            return self._spawn_adjusted(program, argv, cwd, env, fds, group, umask, limits)
        self._adopt_orphans()
        actions = [(os.POSIX_SPAWN_DUP2, fd, target) for target, fd in enumerate(fds)]
        # posix_spawn is several times quicker than a fork, but cannot be told a directory.
        home = os.open(".", getattr(os, "O_PATH", os.O_RDONLY))
        try:
            os.chdir(cwd)
            pid = os.posix_spawn(
                program, list(argv), env, file_actions=actions, setpgroup=group, setsigdef=_IGNORED_BY_PYTHON
            )
            return self._track(pid, group)
        finally:
            os.fchdir(home)
            os.close(home)

    def _spawn_adjusted(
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
        import errno
        import resource

        failures, report = os.pipe()

        def become_program() -> int:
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
                os.write(report, b"%d" % (getattr(error, "errno", None) or errno.EINVAL))
            return 127

        try:
            try:
                pid = self.fork(become_program, (*fds, report), group)
            finally:
                os.close(report)
            number = int(os.read(failures, 16) or 0)
        finally:
            os.close(failures)
        if number:
            self.wait(pid)
            raise OSError(number, os.strerror(number), program)
        return pid

    def fork(self, body: Callable[[], int], keep: Sequence[int], group: int = 0) -> int:
        self._adopt_orphans()
        # Held back until the child has dropped the worker's handlers, which raise.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, _HANDLED)
        try:
            pid = os.fork()
            if pid == 0:
                _be_child(body, keep, group)
            try:
                os.setpgid(pid, group or pid)  # both sides do this, so that neither can run ahead of it
            except OSError:
                pass
            return self._track(pid, group)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    def wait(self, pid: int, block: bool = True) -> int | None:
        if self._statuses.get(pid) is None:
            try:
                ended, status = os.waitpid(pid, 0 if block else os.WNOHANG)
            except ChildProcessError:  # a timeout struck between reaping it and noting its status
                self._statuses[pid] = -signal.SIGKILL
            else:
                self._statuses[pid] = os.waitstatus_to_exitcode(status) if ended else None
        return self._statuses[pid]

    def end(self, grace: float = GRACE) -> None:
        from pylit.system import process_table

        process_table.end(lambda: process_table.family(os.getpid() if self._sole else None, self._groups), grace)

    def end_strays(self, group: int) -> None:
        from pylit.system import process_table

        for process in process_table.strays(group, self._statuses):
            self._strays.append(process.name)
            try:
                os.kill(process.pid, signal.SIGKILL)
            except (ProcessLookupError, PermissionError):
                pass

    def settle(self) -> list[str]:
        """Closes an attempt: ends what it left running, and returns the names of those processes."""
        if not self._groups:
            return []
        leaked, self._strays = self._strays, []
        if self._any_left(_LEAK_PATIENCE):
            from pylit.system import process_table

            left = process_table.family(os.getpid() if self._sole else None, self._groups)
            leaked += sorted(process.name for process in left)
            self.end()
            self._any_left(0)
        self._groups.clear()
        self._statuses.clear()
        return leaked

    def has_children(self) -> bool:
        """Whether anything may still be running, even what a suite's own format started."""
        return _has_children() or bool(self._groups)

    def _any_left(self, patience: float) -> bool:
        deadline = time.monotonic() + patience
        while _has_children() if self._adopts else self._groups_live():
            if time.monotonic() >= deadline:
                return True
            time.sleep(0.005)
        return False

    def _groups_live(self) -> bool:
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
        """On Linux, has orphans come to this process, so that not even a daemon escapes."""
        if self._adopts is None:
            self._adopts = self._sole and sys.platform == "linux" and _become_subreaper()


def _become_subreaper() -> bool:
    try:
        import ctypes

        return bool(ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0)
    except (ImportError, OSError, AttributeError):
        return False


def _has_children() -> bool:
    """Reaps the children that have ended, and says whether any has not."""
    try:
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    except ChildProcessError:
        return False
    return True


def _be_child(body: Callable[[], int], keep: Sequence[int], group: int) -> NoReturn:
    status = 1
    try:
        os.setpgid(0, group)
        for number in (*_HANDLED, *_IGNORED_BY_PYTHON):
            signal.signal(number, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_SETMASK, ())
        for fd in open_descriptors():
            if fd not in keep:
                os.close(fd)
        status = body()
    finally:
        os._exit(status)


def open_descriptors() -> list[int]:
    """This process's descriptors above 2."""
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
    """`exit code 1`, or `killed by SIGSEGV` for minus a signal's number."""
    if status >= 0:
        return f"exit code {status}"
    try:
        return f"killed by {signal.Signals(-status).name} (signal {-status})"
    except ValueError:
        return f"killed by signal {-status}"


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
