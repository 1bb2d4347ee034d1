"""Lists the machine's processes, to find those that a test left running, and ends them.

The list comes from /proc on Linux, and from `ps` elsewhere. Reading it is slow, so callers do that only after a
timeout or an interrupt, or when they already know that something is left.
"""

import os
import signal
import time
from collections.abc import Callable, Collection
from typing import NamedTuple

# Seconds to wait after SIGKILL. A process that is stuck in the kernel survives even that, and must not hold up the run.
_KILL_TIMEOUT = 2.0
_LONGEST_PAUSE = 0.05  # seconds between two readings of the list
_THREAD_COUNT_FIELD = 17  # in /proc/PID/stat, counting from 0 at the field after the name


class Process(NamedTuple):
    pid: int
    parent: int
    group: int
    session: int
    name: str


def living() -> list[Process]:
    """Returns every process on the machine, except zombies."""
    return _from_proc() if os.path.exists("/proc/self/stat") else _from_ps()


def _from_proc() -> list[Process]:
    found = []
    for pid in filter(str.isdigit, os.listdir("/proc")):
        # The file reads `PID (NAME) STATE PARENT GROUP SESSION ...`, and the name may itself contain ") ".
        head, _, tail = _proc_file(pid, "stat").rpartition(b") ")
        fields = tail.split()
        if not fields:  # the process has ended since the listing
            continue
        is_zombie = fields[0] in b"ZX"
        # A process whose first thread has ended shows as a zombie while its other threads run.
        if not is_zombie or int(fields[_THREAD_COUNT_FIELD]) > 1:
            name = os.fsdecode(head.partition(b"(")[2])
            parent, group, session = map(int, fields[1:4])
            found.append(Process(int(pid), parent, group, session, name))
    return found


def _proc_file(pid: int | str, name: str) -> bytes:
    try:
        with open(f"/proc/{pid}/{name}", "rb") as file:
            return file.read()
    except OSError:
        return b""


def _from_ps() -> list[Process]:
    import subprocess

    listing = subprocess.run(["/bin/ps", "-A", "-o", "pid=,ppid=,pgid=,stat=,comm="], capture_output=True).stdout
    found = []
    for line in os.fsdecode(listing).splitlines():
        pid, parent, group, state, *name = line.split()
        try:
            session = os.getsid(int(pid))
        except OSError:
            continue
        if not state.startswith("Z"):
            found.append(Process(int(pid), int(parent), int(group), session, os.path.basename(" ".join(name))))
    return found


def family(leader: int | None, groups: Collection[int] = ()) -> list[Process]:
    """Returns the processes in the leader's session or in those groups, and their descendants, but not the leader."""
    table = living()
    roots = {process.pid for process in table if process.session == leader or process.group in groups}
    members = _with_descendants(roots, table)
    return [process for process in table if process.pid in members and process.pid != leader]


def strays(group: int, started: Collection[int]) -> list[Process]:
    """Returns what the finished commands of a pipeline left running.

    `group` is the pipeline's process group, and `started` has the pids of its commands. A command that still runs is
    not a stray, and neither are its descendants.
    """
    members = family(None, (group,))
    accounted_for = _with_descendants(started, members)
    return [process for process in members if process.pid not in accounted_for]


def _with_descendants(pids: Collection[int], table: list[Process]) -> set[int]:
    found = set(pids)
    while True:
        children = {process.pid for process in table if process.parent in found}
        if children <= found:
            return found
        found |= children


def with_in_environment(text: str) -> list[Process]:
    """Returns the other processes that were started with this text in their environment. Without /proc, none."""
    mark = os.fsencode(text)
    others = [process for process in living() if process.pid != os.getpid()]
    return [process for process in others if mark in _proc_file(process.pid, "environ")]


def end(find: Callable[[], list[Process]], grace: float) -> None:
    """Sends SIGTERM to the processes that `find` returns, and SIGKILL to any that it returns after `grace` seconds."""
    processes = find()
    _send_signal(processes, signal.SIGTERM)
    _send_signal(processes, signal.SIGCONT)  # a stopped process cannot act on SIGTERM
    kill_from = time.monotonic() + grace
    pause = 0.001
    while processes and time.monotonic() < kill_from + _KILL_TIMEOUT:
        time.sleep(pause)
        pause = min(pause * 2, _LONGEST_PAUSE)
        processes = find()
        if time.monotonic() >= kill_from:
            _send_signal(processes, signal.SIGKILL)


def _send_signal(processes: list[Process], number: int) -> None:
    # Whole groups are signalled, so that a child forked since the list was read gets the signal too. To `kill`, a
    # negative number is a group. Processes in this process's own group have to be signalled one by one.
    own_group = os.getpgrp()
    targets = {process.pid if process.group == own_group else -process.group for process in processes}
    for target in targets:
        try:
            os.kill(target, number)
        except (ProcessLookupError, PermissionError):
            pass
