"""Runs tests. From the top down:

    scheduler.py         decides which test starts when, and makes the events that the reports read
    backend.py           says what the scheduler needs from a back end
    pool.py, cluster/    the two back ends: workers on this machine, or on many
    worker_process.py    the main loop of one of the pool's workers
    worker.py            runs one test, by calling its format

A cluster's machines each have a pool, so every test ends up in `worker.py`.
"""
