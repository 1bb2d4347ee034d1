"""The back end on many machines, over dask.distributed and a file system that they share.

In pylit's own process, a `Dispatcher` deals tests in batches to the `Crew` of Dask workers. Each batch is one Dask
task, which asks for its lane's resources. In a Dask worker, the run's `Station` gives each busy thread a host: a
process that finds the tests for itself, and runs them on a `Pool` of one worker.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from pylit.model.errors import PylitError
from pylit.model.options import Pace, Request
from pylit.model.protocols import Notes
from pylit.model.test import Test

if TYPE_CHECKING:
    from pylit.run.cluster.connection import Connection


def connect(request: Request, tests: Sequence[Test], pace: Pace, notes: Notes) -> "Connection":
    try:
        import distributed  # noqa: F401
    except ImportError as error:
        hint = "Install it with: pip install 'pylit-harness[cluster]'"
        raise PylitError(f"--cluster needs dask.distributed: {error}", hint=hint) from None
    from pylit.run.cluster.connection import Connection

    return Connection(request, tests, pace, notes)
