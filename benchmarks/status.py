"""Times `pylit status` and the history on 5,000 tests, 500 time boxes and a million stored results.

Run it as `python benchmarks/status.py`. The suite is made in a temporary directory, in a git repository.
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from statistics import median

from pylit.history.recorder import Recorder
from pylit.history.timings import last_runs
from pylit.model.events import Record, RunEnded, RunInfo, RunStarted, TestEnded
from pylit.model.outcome import PASS, Outcome
from pylit.model.test import Test
from pylit.session import Session

TESTS, BOXES, RESULTS = 5_000, 500, 1_000_000
LANES = ("field", "next")
BOX = 'version = 1\nfrom = "smoke"\nsince = 2026-12-25\nuntil = 2027-03-19\nreason = "field compilers give 257"\n'


def make_suite(root: Path) -> None:
    (root / "pylit.toml").write_text("".join(f'[lane.{lane}]\nversion = "echo {lane}"\n' for lane in LANES))
    for number in range(TESTS):
        path = root / ("smoke-dev" if number < BOXES else "smoke") / f"group-{number % 20}" / f"case-{number}.c"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"// RUN: echo {number} | FileCheck %s\n// CHECK: {number}\n")
        if number < BOXES:
            Path(f"{path}.timebox").write_text(BOX)
    subprocess.run("git init -q && git add .", shell=True, cwd=root, check=True)


def run_recorder(tests: Sequence[Test], contents: dict[str, str]) -> Callable[[], None]:
    """Returns a function that records one passing run of those tests in the history."""
    info = RunInfo(os.urandom(16).hex(), time.time(), {lane: lane for lane in LANES})
    outcomes = (Outcome(PASS, elapsed=0.01, start=info.start, content=contents[test.file]) for test in tests)
    ended = [TestEnded(Record(test, outcome)) for test, outcome in zip(tests, outcomes, strict=True)]

    def record() -> None:
        recorder = Recorder(Session().notes)
        for event in (RunStarted(info, len(tests), len(tests), 1), *ended, RunEnded(info, (), 0)):
            recorder(event)

    return record


def measure(work: Callable[[], object]) -> tuple[float, float]:
    """Returns the seconds that the work took: by the clock, and of CPU in this process and its children."""

    def cpu() -> float:
        return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    wall, used = time.perf_counter(), cpu()
    work()
    return time.perf_counter() - wall, cpu() - used


def report(what: str, samples: list[tuple[float, float]], scale: float, unit: str) -> None:
    wall, cpu = (median(column) * scale for column in zip(*samples, strict=True))
    print(f"{what:44} {wall:7.2f} {unit} wall {cpu:7.2f} {unit} CPU")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        make_suite(Path(folder))
        session = Session()
        tests = session.find([folder], LANES)
        contents: dict[str, str] = {}
        hashing = measure(lambda: contents.update((test.file, test.format.content(test)) for test in tests))
        report("a test's content hash", [hashing], 1e6 / len(tests), "us")
        runs = [measure(run_recorder(tests, contents)) for _ in range(RESULTS // len(tests))]
        report("recording a result, history full", runs[-10:], 1e6 / len(tests), "us")
        report("recording a run of one test", [measure(run_recorder(tests[:1], contents)) for _ in range(9)], 1e3, "ms")
        looking = [measure(lambda: last_runs(tests, session.notes)) for _ in range(5)]
        report("looking up a test's last run", looking, 1e6 / len(tests), "us")
        for command in ("status", "history"):
            argv = [sys.executable, "-m", "pylit", command]
            once = partial(subprocess.run, argv, cwd=folder, stdout=subprocess.DEVNULL, check=True)
            report(f"pylit {command}", [measure(once) for _ in range(5)], 1, "s ")
        print(f"{'the history on disk':44} {os.path.getsize(f'{folder}/.pylit/history.db') / 1e6:7.0f} MB")


if __name__ == "__main__":
    main()
