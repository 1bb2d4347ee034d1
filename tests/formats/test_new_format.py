"""A format is one module and one line: the example in the architecture page works with every command."""

import re
import sys

from tests.support import REPO, run, verdicts, write

REGISTER_AND_RUN = """
import sys
from pylit.cli import main
from pylit.formats.registry import TREE_FORMATS
TREE_FORMATS.append(Sorted)
sys.exit(main())
"""


def test_its_tests_run_move_and_are_updated(tmp_path):
    example = re.search(r"```python\n(.*?)```", (REPO / "docs/architecture.md").read_text(), re.S)[1]
    files = {"smoke/a.lines": "b\na\n", "smoke/a.lines.expected": "a\nc\n", "smoke-dev/.keep": ""}
    root = write(tmp_path / "a suite", files)

    def pylit(*args):
        return run([sys.executable, "-c", example + REGISTER_AND_RUN, *args], root)

    failed = pylit("smoke")
    assert verdicts(failed.stdout) == {"smoke/a.lines": "FAIL"} and "Rerun: pylit smoke/a.lines" in failed.stdout
    assert pylit("lint", "smoke").returncode == 0
    assert pylit("demote", "smoke/a.lines", "--reason", "r").returncode == 0
    assert pylit("update", "smoke-dev", "--write").returncode == 0
    assert pylit("promote", "smoke-dev/a.lines", "--early").returncode == 0
    assert (root / "smoke/a.lines.expected").read_text() == "a\nb\n"


def test_its_failures_are_retried(tmp_path):
    example = re.search(r"```python\n(.*?)```", (REPO / "docs/architecture.md").read_text(), re.S)[1]
    write(tmp_path, {"pylit.toml": "", "a.lines": "a\n", "a.lines.expected": "b\n"})
    done = run([sys.executable, "-c", example + REGISTER_AND_RUN, ".", "--max-retries-per-test", "2"], tmp_path)
    assert "Attempt 3 of 3: FAIL" in done.stdout
