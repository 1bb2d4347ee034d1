"""GoogleTest programs. Each runs as a few shards, and its cases are reported one by one."""

import json
import os
import re
import shlex
import time
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from pylit.model.context import Context
from pylit.model.errors import PylitError
from pylit.model.outcome import (
    EXCLUDED,
    FAIL,
    PASS,
    SELF_SKIPPED,
    TIMEOUT,
    UNRESOLVED,
    XFAIL,
    Attempt,
    Code,
    Command,
    Outcome,
    Part,
    Step,
)
from pylit.model.test import Test
from pylit.system.capture import run_program
from pylit.system.processes import describe_status

_LARGEST_SHARD = 512
_LISTING_SECONDS = 300
_SHARD_VARIABLES = ("GTEST_SHARD_INDEX", "GTEST_TOTAL_SHARDS")


def count_tests(command: Sequence[str], env: Mapping[str, str]) -> int:
    """How many cases a program has that are not disabled."""
    import subprocess

    argv = [*command, "--gtest_list_tests", "--gtest_filter=-*DISABLED_*"]
    try:
        done = subprocess.run(argv, env=env, stdin=subprocess.DEVNULL, capture_output=True, timeout=_LISTING_SECONDS)
    except (OSError, subprocess.TimeoutExpired) as error:
        hint = "Check that it is a GoogleTest program, and that it starts when run by hand."
        raise PylitError(f"cannot list the tests of {command[-1]}: {error}", hint=hint) from None
    if done.returncode:
        cause = f"cannot list the tests of {command[-1]}: {describe_status(done.returncode)}"
        raise PylitError(cause, hint=f"$ {shlex.join(argv)}\n{(done.stdout + done.stderr).decode(errors='replace')}")
    return sum(line.startswith(b"  ") for line in done.stdout.splitlines())


def count_shards(tests: int, cores: int) -> int:
    """The fewest shards, of a size that is a power of two, that give each core one."""
    sizes = (_LARGEST_SHARD >> halvings for halvings in range(_LARGEST_SHARD.bit_length()))
    return next((count for size in sizes if (count := -(-tests // size)) >= cores), tests)


class _Case(NamedTuple):
    group: str
    name: str
    code: Code
    seconds: float
    failures: str


class Shard(NamedTuple):
    """One run of a program."""

    command: tuple[str, ...]
    cwd: str
    number: tuple[int, int] | None  # which, from 0, and of how many; None for the whole program
    folder: str  # in the suite, under which the cases are named
    shuffle: bool = False

    def run(self, test: Test, context: Context) -> Attempt:
        if context.options.no_execute:
            return Attempt(PASS)
        report = os.path.join(context.scratch, f"gtest-{os.urandom(8).hex()}.json")
        chosen = self._variables()
        env = {**context.env, **chosen, "GTEST_OUTPUT": f"json:{report}"}
        argv, start = [*context.options.valgrind, *self.command], time.time()
        command = run_program(argv, self.cwd, env, context.launcher, merge_stderr=True)
        text = shlex.join([*(f"{name}={value}" for name, value in chosen.items()), *argv])
        step = Step(text, False, time.time() - start, commands=(command,))
        cases = _take_report(report)
        if command.timed_out or cases is None:
            return Attempt(TIMEOUT if command.timed_out else FAIL, (step,), self._unfinished(command))
        parts = list(self._parts(cases, command, start, bool(test.xfail)))
        if failed := [part.attempts[0].message for _, _, part in parts if part.code in (FAIL, XFAIL)]:
            return Attempt(FAIL, message="\n\n".join(failed), parts=tuple(parts))
        if command.status:  # as when a sanitizer finds a leak at exit
            attempt = Attempt(FAIL, (step,), "No case failed, but the program did.")
        else:
            attempt = Attempt(PASS, (step._replace(ok=True),))
        if attempt.code == PASS and not parts and not test.xfail:
            parts.append(Part(test.path, "", Outcome(EXCLUDED, message="GTEST_FILTER leaves this shard no case")))
        return attempt._replace(parts=tuple(parts))

    def _variables(self) -> dict[str, str]:
        """As in lit, the caller's own choice of a shard wins."""
        chosen = zip(_SHARD_VARIABLES, self.number or (), strict=False)
        shuffle = {"GTEST_SHUFFLE": str(int(self.shuffle))}
        return {name: os.environ.get(name, str(value)) for name, value in chosen} | shuffle

    def _parts(self, cases: list[_Case], command: Command, start: float, xfail: bool) -> Iterator[Part]:
        for case in cases:
            message, name = case.failures, f"{case.group}.{case.name}"
            if case.code.is_failure:
                said = _output_of(name, command.stdout.decode(errors="replace"))
                message = f"$ {self._alone(name)}\n{said or message}"
            attempt = Attempt(case.code, message=message)
            code = XFAIL if xfail and case.code == FAIL else case.code
            path = "/".join(filter(None, (self.folder, case.group, case.name)))
            leaf = case.name if "/" in case.name else ""
            yield Part(path, leaf, Outcome(code, (attempt,), elapsed=case.seconds, start=start, pid=os.getpid()))
            start += case.seconds

    def _unfinished(self, command: Command) -> str:
        marks = re.findall(r"\[ +(RUN|OK|FAILED|SKIPPED) +\] ([^\s,]+)", command.stdout.decode(errors="replace"))
        if not marks or marks[-1][0] != "RUN":
            return "The program ended without writing its report."
        name = marks[-1][1]
        return f"The program ended in {name}, so its other cases have no result. To run it alone:\n{self._alone(name)}"

    def _alone(self, case: str) -> str:
        return shlex.join([*self.command, f"--gtest_filter={case}"])


def _take_report(path: str) -> list[_Case] | None:
    """The cases of a report, which is then removed. None if there is no whole report."""
    try:
        with open(path, encoding="utf-8", errors="replace") as stream:
            os.remove(path)
            groups = json.load(stream, strict=False)["testsuites"]
        entries = [(group["name"], entry) for group in groups for entry in group["testsuite"]]
        return [_case(group, entry) for group, entry in entries if entry["result"] != "SUPPRESSED"]
    except (OSError, ValueError, LookupError, TypeError):
        return None


def _case(group: str, entry: dict[str, Any]) -> _Case:
    failures = "\n".join(each["failure"] for each in entry.get("failures", ()))
    code = {"COMPLETED": PASS, "SKIPPED": SELF_SKIPPED}.get(entry["result"], UNRESOLVED)
    seconds = float(entry["time"].removesuffix("s"))
    return _Case(group, entry["name"], FAIL if "failures" in entry else code, seconds, failures)


def _output_of(case: str, output: str) -> str:
    """What a case that failed printed, its failures among it."""
    _, _, rest = output.partition(f"[ RUN      ] {case}\n")
    said, ended, _ = rest.partition(f"[  FAILED  ] {case}")
    return said.rstrip() if ended else ""
