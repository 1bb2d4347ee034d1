"""Loading a lit suite in this process, and running one under either tool."""

import json

from pylit.compat.loader import Loader
from pylit.model.options import Request
from pylit.model.project import Lane
from tests.support import BIN, run

SHTEST = """\
import lit.formats
config.name = "suite"
config.suffixes = [".test"]
config.test_format = lit.formats.ShTest()
"""


class Remarks:
    """The `Notes`, kept as (level, text)."""

    def __init__(self):
        self.said = []

    def __getattr__(self, level):
        return lambda text: self.said.append((level, text))


def find(path, lane=None, notes=None, project=None, **request):
    """{path in the suite: test}"""
    loader = Loader(Request(**request), lane or Lane(), project, notes or Remarks())
    return {test.path: test for test in loader.find(str(path))}


def report(root, *args, tool=BIN / "pylit", **options):
    """Runs a suite, and returns the finished process and {test name: its entry in the `-o` file}."""
    file = root / "report.json"
    file.unlink(missing_ok=True)
    done = run([tool, *args, "-o", file], root, **options)
    assert file.exists(), done.stdout + done.stderr
    return done, {entry["name"].partition(" :: ")[2]: entry for entry in json.loads(file.read_text())["tests"]}


def codes(entries):
    """{test name: code}, without the skipped tests, which lit leaves out of its file."""
    return {name: entry["code"] for name, entry in entries.items() if entry["code"] != "SKIPPED"}
