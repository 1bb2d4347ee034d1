"""Times each command at one size and at ten times that size. `make bench` runs it.

A command should take at most about ten times the CPU at ten times the size. Each case below makes a project of the size
that it is given, in the current directory, and returns the arguments to time pylit with.
"""

import argparse
import contextlib
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

PYLIT = str(Path(sys.executable).with_name("pylit"))
SETTINGS = """\
tier = [{ name = "smoke" }, { name = "smoke-dev", blocking = false }]
lane.old = { version = "echo 1", substitutions = { "%n" = "1" } }
lane.new = { version = "echo 2", substitutions = { "%n" = "2" } }
"""
OVERDUE = 'version = 1\nfrom = "smoke"\nsince = 2020-01-01\nuntil = 2020-02-01\nreason = "drift"\n'
PASSING = "RUN: echo size {number} | FileCheck %s\nCHECK: size {number}\n"
DRIFTED = "RUN: echo block {number} of size 288 | FileCheck %s\nCHECK: block {number} of size 257\n"
WITH_INPUTS = "RUN: cat %S/Inputs/common.h %S/Inputs/t{number}.h %s.in\n"

Case = Callable[[int], list[str]]
CASES: dict[str, tuple[Case, int]] = {}  # by name, each with its smaller size


def case(size: int) -> Callable[[Case], Case]:
    def register(make: Case) -> Case:
        CASES[make.__name__.replace("_", "-")] = make, size
        return make

    return register


def write(path: str, text: str) -> None:
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


def write_tests(folder: str, count: int, text: str = PASSING) -> None:
    for number in range(count):
        write(f"{folder}/t{number}.test", text.format(number=number))
        if folder == "smoke-dev":
            write(f"{folder}/t{number}.test.timebox", OVERDUE)
        if text == WITH_INPUTS:
            for name in ("Inputs/common.h", f"Inputs/t{number}.h", f"t{number}.test.in"):
                write(f"{folder}/{name}", "input\n")


def commit() -> None:
    author = ["-c", "user.name=bench", "-c", "user.email=bench@example.org"]
    for command in (["init"], ["add", "."], [*author, "commit", "-m", "Add tests"]):
        subprocess.run(["git", *command], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)


def pylit(*args: str) -> tuple[float, float]:
    """Runs pylit, and returns the CPU seconds of all its processes and the megabytes of the largest."""
    child = subprocess.Popen([PYLIT, *args], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    errors = child.stderr.read()
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode not in (0, 1) or "Traceback" in errors:
        sys.exit(f"pylit {args[0]} ended with {child.returncode}:\n{errors}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


# Runs.


@case(10_000)
def many_tests(size: int) -> list[str]:
    write_tests("smoke", size)
    return ["smoke"]


@case(200)
def tests_that_write(size: int) -> list[str]:
    write_tests("smoke", size, "RUN: echo hi > {number}.out && rm {number}.out\n")
    return ["smoke"]


@case(1000)
def run_each(size: int) -> list[str]:
    write("smoke/a.test", f"RUN-EACH: v = {', '.join(map(str, range(size)))}\nRUN: echo %{{v}}\n")
    return ["smoke"]


@case(1000)
def run_lines(size: int) -> list[str]:
    write("smoke/a.test", "".join(f"RUN: echo {number}\n" for number in range(size)))
    return ["smoke"]


@case(5000)
def long_lines(size: int) -> list[str]:
    write("smoke/a.test", f"RUN: echo {'a %% ' * size}\n{'include <' * size}\n{'RUN ' * size}\n{'a-' * size}\n")
    return ["smoke"]


@case(5000)
def diff(size: int) -> list[str]:
    write("left.txt", "".join(f"{number}\n" for number in range(size)))
    write("right.txt", "".join(f"{number}{'x' * (number % 2)}\n" for number in range(size)))
    write("smoke/a.test", "RUN: not diff %S/../left.txt %S/../right.txt\n")
    return ["smoke"]


@case(200)
def failures(size: int) -> list[str]:
    write_tests("smoke", size, DRIFTED)
    return ["smoke", "-o", "results.json", "--html", "page.html", "--xunit-xml-output", "junit.xml"]


@case(200)
def triage(size: int) -> list[str]:
    pylit(*failures(size))
    return ["triage", "results.json", "--baseline", "results.json"]


@case(500)
def merge(size: int) -> list[str]:
    write_tests("smoke", size)
    for lane in ("old", "new"):
        pylit("smoke", "--lane", lane, "-o", f"{lane}.json")
    return ["merge", "old.json", "new.json", "-o", "all.json"]


# Tiers.


@case(200)
def demote_folder(size: int) -> list[str]:
    write_tests("smoke/folder", size, WITH_INPUTS)
    commit()
    return ["demote", "smoke/folder", "--reason", "drift"]


@case(200)
def demote_by_id(size: int) -> list[str]:
    write_tests("smoke", size, WITH_INPUTS)
    commit()
    return ["demote", *(f"t{number}.test" for number in range(0, size, 2)), "--reason", "drift"]


@case(100)
def promote_due(size: int) -> list[str]:
    write_tests("smoke-dev", size, WITH_INPUTS)
    commit()
    return ["promote", "--due"]


@case(100)
def promote_blocked(size: int) -> list[str]:
    write_tests("smoke-dev", size)
    write_tests("smoke", size // 2)
    commit()
    return ["promote", "--due", "--no-run"]


@case(200)
def status(size: int) -> list[str]:
    write_tests("smoke-dev", size)
    commit()
    pylit("smoke-dev", "--all-lanes")
    return ["status"]


@case(200)
def adopt(size: int) -> list[str]:
    write_tests("smoke-dev/folder", size)
    commit()
    return ["adopt"]


@case(200)
def extend(size: int) -> list[str]:
    write_tests("smoke-dev", size)
    commit()
    return ["extend", "smoke-dev", "--for", "4w", "--reason", "still drifting"]


@case(500)
def history(size: int) -> list[str]:
    write_tests("smoke", size)
    pylit("smoke", "--all-lanes")
    return ["history"]


@case(200)
def skip(size: int) -> list[str]:
    write_tests("smoke", size)
    return ["skip", *(f"smoke/t{number}.test" for number in range(size)), "--reason", "slow"]


@case(200)
def run_with_skips(size: int) -> list[str]:
    pylit(*skip(size))
    return ["smoke"]


@case(50)
def adopt_markers(size: int) -> list[str]:
    write_tests("smoke", size, "XFAIL: *\n" + DRIFTED)
    commit()
    return ["adopt", "--markers"]


# Writing tests.


@case(50)
def generate(size: int) -> list[str]:
    write_tests("smoke", size, DRIFTED)
    return ["update", "smoke", "--generate", "--write"]


@case(50)
def update(size: int) -> list[str]:
    write_tests("smoke", size, DRIFTED)
    return ["update", "smoke", "--write"]


@case(200)
def lint(size: int) -> list[str]:
    write_tests("smoke", size, PASSING + "UNUSED{number}-NEXT: line\n")
    return ["lint", "smoke"]


@case(200)
def compare(size: int) -> list[str]:
    write_tests("smoke", size, "RUN: echo {number} %n\n")
    return ["compare", "smoke", "--lane", "old", "--lane", "new"]


@case(1000)
def compare_long(size: int) -> list[str]:
    write("printed.txt", "".join(f"same {number}\nlane's {number} N\n" for number in range(size)))
    write("smoke/a.test", "RUN: sed s/N/%n/ %S/../printed.txt | FileCheck %s\nCHECK: same\n")
    return ["compare", "smoke", "--lane", "old", "--lane", "new"]


@case(100)
def update_long(size: int) -> list[str]:
    lines = "".join(f"block {number}:\nblock {number} has size 288\n" for number in range(size))
    checks = "".join(f"CHECK-NEXT: {line}\n" for line in lines.replace("size 288", "size 257").splitlines())
    write("printed.txt", f"start\n{lines}")
    write("smoke/a.test", f"RUN: FileCheck %s < %S/../printed.txt\nCHECK: start\n{checks}")
    return ["update", "smoke", "--write"]


def measure(make: Case, size: int) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        write("pylit.toml", SETTINGS)
        return pylit(*make(size))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--only", action="append", choices=CASES, help="run this case; may be repeated")
    for name in parser.parse_args().only or CASES:
        make, size = CASES[name]
        small, _ = measure(make, size)
        large, megabytes = measure(make, size * 10)
        times = f"{size:6}: {small:5.2f} s {size * 10:7}: {large:5.2f} s"
        print(f"{name:18}{times} {large / small:5.1f} times {megabytes:5.0f} MB", flush=True)


if __name__ == "__main__":
    main()
