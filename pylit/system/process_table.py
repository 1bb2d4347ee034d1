"""Finding the processes that a test left behind, and ending them."""

import os
import signal
import time
from collections.abc import Callable, Collection
from typing import NamedTuple

_KILL_PATIENCE = 2.0  # a process stuck in the kernel outlasts even KILL, and must not hold up the run


class Process(NamedTuple):
    pid: int
    parent: int
    group: int
    session: int
    name: str


def living() -> list[Process]:
    """Every process on the machine, but for zombies."""
    return _from_proc() if os.path.exists("/proc/self/stat") else _from_ps()


def _from_proc() -> list[Process]:
    found = []
    for pid in filter(str.isdigit, os.listdir("/proc")):
        head, _, tail = _proc_file(pid, "stat").rpartition(b") ")
        fields = tail.split()
        # A process whose first thread has ended shows as a zombie while its other threads run.
        if fields and (fields[0] not in b"ZX" or int(fields[17]) > 1):
            name = os.fsdecode(head.partition(b"(")[2])
            found.append(Process(int(pid), int(fields[1]), int(fields[2]), int(fields[3]), name))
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
    """The processes in the leader's session or in those groups, and all their descendants, but not the leader."""
    table = living()
    members = {process.pid for process in table if process.session == leader or process.group in groups}
    while more := {process.pid for process in table if process.parent in members} - members:
        members |= more
    return [process for process in table if process.pid in members and process.pid != leader]


def strays(group: int, started: Collection[int]) -> list[Process]:
    """The processes of a group's family that are not among those that were started, nor descended from a living one."""
    members = family(None, (group,))
    owned = set(started)
    while more := {process.pid for process in members if process.parent in owned} - owned:
        owned |= more
    return [process for process in members if process.pid not in owned]


def marked(text: str) -> list[Process]:
    """The processes that were started with this text in their environment, where the system tells."""
    mark = os.fsencode(text)
    return [
        process for process in living() if process.pid != os.getpid() and mark in _proc_file(process.pid, "environ")
    ]


def end(find: Callable[[], list[Process]], grace: float) -> None:
    """Sends TERM to what `find` gives, and KILL to what it still gives after the grace period."""
    processes = find()
    _send(processes, signal.SIGTERM)
    _send(processes, signal.SIGCONT)
    kill_from = time.monotonic() + grace
    pause = 0.001
    while processes and time.monotonic() < kill_from + _KILL_PATIENCE:
        time.sleep(pause)
        pause = min(pause * 2, 0.05)
        processes = find()
        if time.monotonic() >= kill_from:
            _send(processes, signal.SIGKILL)


def _send(processes: list[Process], number: int) -> None:
    # By group where that is safe, so that a child forked since the table was read gets the signal too.
    own_group = os.getpgrp()
    for target in {process.pid if process.group == own_group else -process.group for process in processes}:
        try:
            os.kill(target, number)
        except (ProcessLookupError, PermissionError):
            pass
