"""`--cluster local`: a scheduler in pylit's own process, and a worker that is started again if it dies.

Both listen on loopback alone and serve no HTTP. Run as a program, this module is the worker.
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
_PRIVATE: dict[str, Any] = {
    "host": _LOOPBACK,
    "port": 0,
    "protocol": "tcp",
    "dashboard": False,
    "dashboard_address": f"{_LOOPBACK}:0",  # Dask opens an HTTP port whatever it is told, so it is closed again
}
_NO_EXTRAS = {
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    "distributed.worker.profile.enabled": False,
}


async def start_scheduler() -> Any:
    with dask.config.set(_NO_EXTRAS):
        scheduler: Any = Scheduler(**_PRIVATE)
    scheduler.http_server.stop()
    return await scheduler


async def keep_a_worker(address: str, threads: int) -> None:
    """Until it is cancelled. The worker exits when its input closes, so it cannot outlive this process."""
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


async def _work(address: str, threads: int) -> None:
    with dask.config.set(_NO_EXTRAS):
        worker: Any = await Worker(address, nthreads=threads, memory_limit=0, **_PRIVATE)
        worker.http_server.stop()
        await worker.finished()


async def _main(address: str, threads: int) -> None:
    logging.disable()
    asyncio.get_running_loop().add_reader(sys.stdin.fileno(), os._exit, 0)
    try:
        await _work(address, threads)
    except OSError:  # the scheduler has gone
        pass
    os._exit(0)


if __name__ == "__main__":
    asyncio.run(_main(sys.argv[1], int(sys.argv[2])))
