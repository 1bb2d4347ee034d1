"""The entry point of a host: the process that a Dask worker starts to find and run tests for `--cluster`.

`run/cluster/host_process.py` starts it as `python -m pylit.cluster_host FD`, where FD is a socket to the Dask worker.
The work is in `run/cluster/host.py`. This module only gives it test discovery, which is in a higher layer.
"""

import sys

from pylit.model.options import Request
from pylit.model.test import Test
from pylit.report.notes import StderrNotes
from pylit.run.cluster.host import Host
from pylit.session import Session


def _discover(request: Request) -> list[Test]:
    notes = StderrNotes("error")  # the user's own pylit has already shown the configuration's notes and warnings
    return Session(request, notes).discover()


if __name__ == "__main__":
    Host(int(sys.argv[1]), _discover).serve()
