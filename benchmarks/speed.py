"""Times pylit beside lit with LLVM's FileCheck, in turns, on suites that it generates. `make bench` runs it.

tiny      1,000 tests of one process and one check; the floor is those processes alone
checks    2,000 tests that only check: IR of 20 to 2,000 lines, with variables and regular expressions
large     40 such tests of 10,000 lines, beside which starting a process costs little
assembly  10 tests that each check 3,000 lines of assembly under five prefixes
one       a single test, from start to exit
start     the filecheck command, beside a Python that does nothing
scale     pylit alone, on 2,000 and on 20,000 tests

Without lit 23 or FileCheck-22 on PATH, it times pylit alone.
"""

import argparse
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

BIN = Path(sys.executable).parent
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
LIT = shutil.which("lit", path=f"{BIN}{os.pathsep}{os.environ['PATH']}")
FILECHECK = shutil.which("FileCheck-22")
CONFIGURATION = """\
import lit.formats
config.name, config.suffixes, config.test_format = "speed", [".test"], lit.formats.ShTest()
"""
FILTER = "s/^OUT: //p"
SMALL_TEST = """\
RUN: sed -n '{filter}' %s | FileCheck %s
OUT: tile_{n}:
OUT:   v_add_f32 v3, v1, v2
OUT:   v_mul_f32 v0, v3, v3
OUT:   s_endpgm
CHECK-LABEL: tile_{n}:
CHECK-NEXT: v_add_f32 [[SUM:v[0-9]+]], v1, v2
CHECK-NOT: scratch_
CHECK: v_{{{{mul|fma}}}}_f32 v0, [[SUM]], [[SUM]]
"""

Commands = dict[str, list[str]]
Figures = dict[str, float]


def environment() -> dict[str, str]:
    folders = [str(Path(FILECHECK).resolve().parent)] if FILECHECK else []
    return {**os.environ, "PATH": os.pathsep.join([*folders, os.environ["PATH"]])}


def runners() -> Commands:
    programs = {"pylit": str(BIN / "pylit"), **({"lit": LIT} if LIT and FILECHECK else {})}
    return {name: [program, "-q", f"-j{CORES}", "."] for name, program in programs.items()}


def median_seconds(commands: Commands, folder: Path, rounds: int) -> Figures:
    samples: dict[str, list[float]] = {name: [] for name in commands}
    for _ in range(rounds):
        for name, argv in commands.items():
            began = time.perf_counter()
            subprocess.run(argv, cwd=folder, env=environment(), stdout=subprocess.DEVNULL, check=True)
            samples[name].append(time.perf_counter() - began)
    return {name: statistics.median(times) for name, times in samples.items()}


def with_ratios(seconds: Figures, *pairs: tuple[str, str]) -> Figures:
    ratios = {f"{a}/{b}": seconds[a] / seconds[b] for a, b in pairs if a in seconds}
    return {f"{name} (s)": value for name, value in seconds.items()} | ratios


def write_small_tests(folder: Path, count: int) -> None:
    for n in range(count):
        (folder / f"{n}.test").write_text(SMALL_TEST.format(n=n, filter=FILTER))


def ir_with_checks(rng: random.Random, functions: int) -> Iterator[tuple[str, str]]:
    """Lines of IR, each with the check that a script would generate for it."""
    for function in range(functions):
        yield f"define i32 @f{function}(i32 %v0) {{", f"CHECK-LABEL: define {{{{.*}}}}@f{function}("
        yield "entry:", "CHECK-NEXT: entry:"
        for n in range(1, 9):
            operation = f"{rng.choice(['add nsw', 'mul', 'xor', 'shl', 'and'])} i32"
            used, constant = rng.randrange(n), rng.randrange(1000)
            operand = f"[[V{used}]]" if used else "{{%[a-z0-9]+}}"
            check = f"CHECK-NEXT: [[V{n}:%.*]] = {operation} {operand}, {constant}"
            yield f"  %v{n} = {operation} %v{used}, {constant}", check


def assembly_with_checks(rng: random.Random, prefix: str) -> Iterator[tuple[str, str]]:
    for function in range(100):
        yield f"f{function}:", f"{prefix}-LABEL: f{function}:"
        for _ in range(29):
            opcode = rng.choice(["pmullw", "paddw", "psraw", "pshufb", "movdqa"])
            source, target = rng.sample(range(16), 2)
            line = check = f"{opcode} %xmm{source}, %xmm{target}"
            if opcode == "pshufb":
                comment = f"xmm{target} = xmm{target}{rng.sample(range(16), 8)}"
                line, check = f"{line} # {comment}", f"{opcode} {{{{.*#+}}}} {comment}"
            yield f"\t{line}", f"{prefix}-NEXT: {check}"


def write_checked_outputs(test: Path, by_prefix: dict[str, Iterator[tuple[str, str]]]) -> None:
    """Writes a test with one RUN line for each prefix, and beside it the output that the line checks."""
    text = [f"RUN: FileCheck %s --check-prefix={prefix} --input-file %s.{prefix}" for prefix in by_prefix]
    for prefix, lines_with_checks in by_prefix.items():
        lines, expected = zip(*lines_with_checks, strict=True)
        Path(f"{test}.{prefix}").write_text("\n".join(lines))
        text += expected
    test.write_text("\n".join(text))


def tiny(folder: Path, rounds: int) -> Figures:
    write_small_tests(folder, 1000)
    floor = ["sh", "-c", f"ls *.test | xargs -n1 -P{CORES} sed -n '{FILTER}'"]
    seconds = median_seconds(runners() | {"floor": floor}, folder, rounds)
    return with_ratios(seconds, ("lit", "pylit"), ("pylit", "floor"))


def checks(folder: Path, rounds: int) -> Figures:
    rng = random.Random(1)
    for n in range(2000):
        functions = int(2 * 100 ** (rng.random() ** 3))
        write_checked_outputs(folder / f"{n}.test", {"CHECK": ir_with_checks(rng, functions)})
    return with_ratios(median_seconds(runners(), folder, rounds), ("lit", "pylit"))


def large(folder: Path, rounds: int) -> Figures:
    rng = random.Random(1)
    for n in range(40):
        write_checked_outputs(folder / f"{n}.test", {"CHECK": ir_with_checks(rng, 1000)})
    return with_ratios(median_seconds(runners(), folder, rounds), ("lit", "pylit"))


def assembly(folder: Path, rounds: int) -> Figures:
    rng = random.Random(1)
    for n in range(10):
        prefixes = ("SSE2", "SSE4", "AVX1", "AVX2", "AVX512")
        write_checked_outputs(folder / f"{n}.test", {prefix: assembly_with_checks(rng, prefix) for prefix in prefixes})
    return with_ratios(median_seconds(runners(), folder, rounds), ("lit", "pylit"))


def one(folder: Path, rounds: int) -> Figures:
    write_small_tests(folder, 1)
    return with_ratios(median_seconds(runners(), folder, rounds * 10), ("lit", "pylit"))


def start(folder: Path, rounds: int) -> Figures:
    (folder / "checks").write_text("CHECK: block {{288|320}}\n")
    (folder / "input").write_text("block 288\n")
    commands = {
        "filecheck": [str(BIN / "filecheck"), "checks", "--input-file=input"],
        "python": [sys.executable, "-c", ""],
    }
    return with_ratios(median_seconds(commands, folder, rounds * 20), ("filecheck", "python"))


def scale(folder: Path, _rounds: int) -> Figures:
    seconds: Figures = {}
    for count in (2000, 20000):
        write_small_tests(folder, count)
        seconds |= median_seconds({str(count): runners()["pylit"]}, folder, 1)
    child = subprocess.Popen(runners()["pylit"], cwd=folder, stdout=subprocess.DEVNULL)
    peak = os.wait4(child.pid, 0)[2].ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return with_ratios(seconds, ("20000", "2000")) | {"largest process (MB)": peak}


def main() -> None:
    workloads = {workload.__name__: workload for workload in (tiny, checks, large, assembly, one, start, scale)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--only", action="append", choices=workloads, help="run this workload; may be repeated")
    parser.add_argument("--rounds", type=int, default=3, help="how many times each command runs")
    args = parser.parse_args()
    if "lit" not in runners():
        print("To compare, install llvm-22-tools and lit 23.")
    for name in args.only or workloads:
        with tempfile.TemporaryDirectory() as scratch:
            Path(scratch, "lit.cfg").write_text(CONFIGURATION)
            figures = workloads[name](Path(scratch), args.rounds)
        print(f"{name:9}", *(f"{label} {value:.3g}" for label, value in figures.items()), sep="   ", flush=True)


if __name__ == "__main__":
    main()
