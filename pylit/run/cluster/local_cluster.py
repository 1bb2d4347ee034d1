"""`--cluster local`: a Dask scheduler in pylit's own process, and one Dask worker in a child process.

`Connection` starts both, and then uses them as it would any cluster. They listen only on loopback, and serve no HTTP.
When this module is run as a program, it is the worker.
"""

import asyncio
import logging
import os
import subprocess
import sys
from typing import Any

import dask.config
from distributed import Scheduler, Worker

_LOOPBACK = "127.0.0.1"
_LOOPBACK_ONLY: dict[str, Any] = {
    "host": _LOOPBACK,
    "port": 0,
    "protocol": "tcp",
    "dashboard": False,
    "dashboard_address": f"{_LOOPBACK}:0",  # Dask opens an HTTP port whatever it is told, so it is closed again
}
_NO_HTTP_OR_PROFILER = {
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    "distributed.worker.profile.enabled": False,
}


async def start_scheduler() -> Any:
    with dask.config.set(_NO_HTTP_OR_PROFILER):
        scheduler: Any = Scheduler(**_LOOPBACK_ONLY)
    scheduler.http_server.stop()
    return await scheduler


async def keep_worker_running(address: str, threads: int) -> None:
    """Starts the worker, and starts it again whenever it dies, until this task is cancelled."""
    command = [sys.executable, "-P", "-m", __name__, address, str(threads)]
    env = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
    while True:
        with subprocess.Popen(
            command, env=env, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, start_new_session=True
        ) as worker:
            try:
                while worker.poll() is None:
                    await asyncio.sleep(0.1)
            finally:
                worker.kill()


async def _run_worker(address: str, threads: int) -> None:
    with dask.config.set(_NO_HTTP_OR_PROFILER):
        worker: Any = await Worker(address, nthreads=threads, memory_limit=0, **_LOOPBACK_ONLY)
        worker.http_server.stop()
        await worker.finished()


async def _main(address: str, threads: int) -> None:
    logging.disable()
    # Nothing is written to stdin, so it becomes readable only when pylit has gone. The worker must not outlive it.
    asyncio.get_running_loop().add_reader(sys.stdin.fileno(), os._exit, 0)
    try:
        await _run_worker(address, threads)
    except OSError:  # the scheduler has gone
        pass
    os._exit(0)


if __name__ == "__main__":
    asyncio.run(_main(sys.argv[1], int(sys.argv[2])))
