"""Compares how the script of each scenario ends with the scenario's verdict.

`python -m tests.authoring.scenario_scripts` tries them all, and prints each refusal. The test suite tries a share.
"""

import sys
import tempfile
from collections import Counter
from pathlib import Path

from pylit.authoring.debug.scripts import run_script
from pylit.model.errors import PylitError
from pylit.model.options import Request, RunOptions
from pylit.session import Session
from tests.scenarios.harness import build, read
from tests.support import REPO, run

SOURCES = sorted((REPO / "tests/scenarios").glob("*.scenarios"))
EXITS_WITH_ZERO = ("PASS", "FLAKYPASS", "XFAIL", "UNSUPPORTED")


def scripts_of(source, root):
    """Builds a file's suite, and yields each scenario with its script or with the `PylitError` that refuses one."""
    tests = {test.path: test for test in Session(Request(paths=(str(build(source, root)),))).discover()}
    for scenario in read(source)[0]:
        try:
            yield scenario, run_script(tests[scenario.path], RunOptions())
        except PylitError as error:
            yield scenario, error


def mismatch(scenario, script):
    """Runs the script, from another directory. Returns what went wrong, or "" if it ends as pylit does."""
    done = run(["bash", "-c", script], "/")
    expected = 0 if scenario.verdict in EXITS_WITH_ZERO else 1
    if done.returncode == expected:
        return ""
    return f"{scenario.name} is {scenario.verdict}, but its script exits with {done.returncode}:\n{done.stderr}"


def main():
    counts = Counter()
    for source in SOURCES:
        with tempfile.TemporaryDirectory() as root:
            for scenario, script in scripts_of(source, Path(root).resolve()):
                if isinstance(script, PylitError):
                    counts[f"refused, {scenario.verdict}"] += 1
                    print(f"refused {scenario.name}: {script.cause.splitlines()[0]}")
                elif problem := mismatch(scenario, script):
                    counts["wrong"] += 1
                    print(f"WRONG {problem}")
                else:
                    counts["the same"] += 1
    print(dict(counts))
    return 1 if counts["wrong"] else 0


if __name__ == "__main__":
    sys.exit(main())
