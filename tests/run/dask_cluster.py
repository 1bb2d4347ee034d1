"""A real `dask scheduler` and its workers, all on loopback, and a way to find what a run left behind."""

import json
import subprocess

import psutil

from tests.support import environment, tool, wait_until

_LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
# Dask's watch on itself costs more processor time than the tests do.
_QUIET = {
    "DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED": "False",
    "DASK_DISTRIBUTED__ADMIN__TICK__INTERVAL": "1s",
    "DASK_DISTRIBUTED__ADMIN__SYSTEM_MONITOR__INTERVAL": "60s",
    "DASK_DISTRIBUTED__WORKER__MEMORY__MONITOR_INTERVAL": "60s",
}
MARK = "RUN_UNDER_TEST"


class DaskCluster:
    def __init__(self, folder):
        self.folder = folder
        self.file = folder / "scheduler.json"
        self._processes = []

    def __enter__(self):
        self.scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", self.file)
        wait_until(lambda: self.file.exists() and self.file.read_text().endswith("}"), 120)
        self.address = json.loads(self.file.read_text())["address"]
        return self

    def __exit__(self, *_):
        for process in self._processes:
            process.kill()
            process.wait()

    def worker(self, *flags, threads=1, **env):
        """Starts one, and returns once the scheduler has it."""
        process = self._start("worker", self.address, "--no-nanny", "--nthreads", str(threads), *flags, **env)
        log = self.folder / f"{len(self._processes) - 1}.log"
        wait_until(lambda: "Registered to" in log.read_text(), 120)
        return process

    def _start(self, *words, **env):
        with open(self.folder / f"{len(self._processes)}.log", "w") as log:
            process = subprocess.Popen(
                [tool("dask", "pylit-harness[cluster]"), *words, *_LOOPBACK],
                cwd=self.folder,
                env=environment(DASK_TEMPORARY_DIRECTORY=str(self.folder), **_QUIET, **env),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        self._processes.append(process)
        return process


def marked(value):
    """The living processes that were started with `MARK` set to this."""
    processes = psutil.process_iter(["environ", "cmdline"])
    return [process for process in processes if (process.info["environ"] or {}).get(MARK) == str(value)]


def descendants(process):
    return [child for child in psutil.Process(process.pid).children(recursive=True) if _runs(child)]


def _runs(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
