"""The program that a Dask worker starts to find and run a run's tests. Its argument is the descriptor of a socket."""

import sys

from pylit.model.options import Request
from pylit.model.test import Test
from pylit.report.notes import StderrNotes
from pylit.run.cluster.host import Host
from pylit.session import Session


def _discover(request: Request) -> list[Test]:
    return Session(request, StderrNotes("error")).discover()  # the caller has shown the configuration's remarks


if __name__ == "__main__":
    Host(int(sys.argv[1]), _discover).serve()
