"""Times the slowest known inputs of `filecheck` beside LLVM's FileCheck, in turns. `make bench` runs it.

Each figure is the CPU time of the whole command, as the median of three runs. Without FileCheck-22 on PATH, it times
`filecheck` alone.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

OURS = str(Path(sys.executable).with_name("filecheck"))
THEIRS = shutil.which("FileCheck-22")
ROUNDS = 3
INPUT_LINES = 800_000
CHECK_LINES = 50_000


class Job(NamedTuple):
    checks: str
    text: str
    code: int = 0  # the exit code that both must give
    llvm_checks: str = ""  # LLVM has no bounds, so it is given an expression for the same numbers


def numbered(line: str, count: int) -> str:
    """Repeats a line, with its number in place of each `$`."""
    return "".join(line.replace("$", str(number)) + "\n" for number in range(count))


def back_reference() -> Job:
    return Job("CHECK: add [[R:r[0-9]+]], [[R]],\n", numbered("add r$, r$1, 4", INPUT_LINES) + "add r1, r1, 4\n")


def not_bound() -> Job:
    text = numbered("kernel $ spills=4", INPUT_LINES)
    return Job("CHECK-NOT: spills=[[#>8]]\n", text, llvm_checks="CHECK-NOT: spills={{9|[1-9][0-9]+}}\n")


def each_bound() -> Job:
    text = numbered("kernel $ spills=4", INPUT_LINES)
    return Job("CHECK: [[@EACH]] spills=[[#<=8]]\n", text, 0, f"CHECK-COUNT-{INPUT_LINES}: spills={{{{[0-8]}}}}\n")


def reused_captures() -> Job:
    return Job("CHECK: [[A:.*]], [[B:.*]], [[A]], [[B]];\n", numbered("v$,", 150).replace("\n", " ") + "end;\n", 1)


def expressions() -> Job:
    checks = numbered("CHECK: {{v$_[a-z]+[0-9]*}} = add", CHECK_LINES)
    return Job(checks, numbered("v$_sum1 = add 4;", CHECK_LINES))


def choices() -> Job:
    checks = numbered("CHECK: {{(v$|w$)_[a-z]+ = (add|sub) [0-9]{1,6};}}", CHECK_LINES)
    return Job(checks, numbered("w$_sum = add 4;", CHECK_LINES))


def numeric_blocks() -> Job:
    checks = "CHECK: first [[#N:]]\n" + numbered("CHECK: v[[#N+$]] = add", CHECK_LINES)
    return Job(checks, "first 0\n" + numbered("v$ = add 4;", CHECK_LINES))


JOBS: dict[str, Callable[[], Job]] = {
    make.__name__.replace("_", "-"): make
    for make in (back_reference, not_bound, each_bound, reused_captures, expressions, choices, numeric_blocks)
}


def cpu_seconds(program: str, checks: Path, text: Path, code: int) -> float:
    child = subprocess.Popen([program, checks, f"--input-file={text}"], stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode != code:
        sys.exit(f"{program} ended with {child.returncode}, and not {code}")
    return usage.ru_utime + usage.ru_stime


def measure(job: Job, folder: Path) -> str:
    (folder / "input").write_text(job.text)
    (folder / "ours").write_text(job.checks)
    (folder / "theirs").write_text(job.llvm_checks or job.checks)
    ours, theirs = [], []
    for _ in range(ROUNDS):
        ours.append(cpu_seconds(OURS, folder / "ours", folder / "input", job.code))
        if THEIRS:
            theirs.append(cpu_seconds(THEIRS, folder / "theirs", folder / "input", job.code))
    seconds = statistics.median(ours)
    if not theirs:
        return f"{seconds:5.2f} s"
    llvm_seconds = statistics.median(theirs)
    return f"{seconds:5.2f} s, LLVM's {llvm_seconds:5.2f} s: {seconds / llvm_seconds:4.1f} times"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--only", action="append", choices=JOBS, help="run this job; may be repeated")
    with tempfile.TemporaryDirectory() as scratch:
        for name in parser.parse_args().only or JOBS:
            print(f"{name:18}{measure(JOBS[name](), Path(scratch))}", flush=True)


if __name__ == "__main__":
    main()
