"""`--cluster`: runs tests on many machines that share a file system, through dask.distributed.

    pylit's own process         each Dask worker           a host process for each busy thread
    -------------------         ----------------           -----------------------------------
    Dispatcher                  WorkerRunState             Host
      -> WorkerSet   --batch->    -> HostProcess  --test->   -> a Pool of one worker

The session calls `connect`, and then hands tests to a `Dispatcher` as it would to a local `Pool`. The dispatcher
groups them into batches. Each batch is one Dask task, which asks for its lane's resources, such as a GPU.

A Dask worker does not run tests itself, because a test needs a process with the user's directory, environment and
lit configuration. It starts a *host* for that: a process that finds the run's tests again, and runs them on request.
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
    """Returns a connection to the cluster that `pace` names. A `with` block opens it."""
    try:
        import distributed  # noqa: F401
    except ImportError as error:
        hint = "Install it with: pip install 'pylit-harness[cluster]'"
        raise PylitError(f"--cluster needs dask.distributed: {error}", hint=hint) from None
    from pylit.run.cluster.connection import Connection

    return Connection(request, tests, pace, notes)
