"""Asks `pylit triage --json` for the causes. Its code is called in this process, which is many times cheaper."""

import io
import json
from contextlib import chdir, redirect_stdout

from pylit.cli import triage
from pylit.cli._parser import CommandParser


def causes(root, *args):
    parser = CommandParser("triage", "")
    triage.add_arguments(parser)
    with chdir(root), redirect_stdout(io.StringIO()) as printed:
        assert triage.main(parser.read(["--json", *args])) == 0
    return json.loads(printed.getvalue())["causes"]
