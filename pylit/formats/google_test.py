"""Runs GoogleTest programs, for the `lit.formats.GoogleTest` that `compat/api/google_test.py` serves.

Starting a program for each of its cases would be slow. So the scheduler is given a few shards of each program, and
GoogleTest itself picks the cases of a shard. The program writes a JSON report, from which each case gets an outcome of
its own: a `Subtest` of the shard's attempt.
"""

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
    XPASS,
    Attempt,
    Code,
    Command,
    Outcome,
    Step,
    Subtest,
)
from pylit.model.test import Test
from pylit.system.capture import run_program
from pylit.system.processes import describe_status

_LARGEST_SHARD = 512  # cases
_LISTING_TIMEOUT = 300  # seconds
_PROGRESS_LINE = r"\[ +(RUN|OK|FAILED|SKIPPED) +\] ([^\s,]+)"  # such as `[ RUN      ] Vector.Grows`
_DISABLED = r"(^|[./])DISABLED_"
_CODE_FOR_RESULT = {"COMPLETED": PASS, "SKIPPED": SELF_SKIPPED}


def list_cases(command: Sequence[str], env: Mapping[str, str]) -> list[str]:
    """Asks a program for its cases, such as `Vector.Grows`, without the disabled ones."""
    return _ask_for_cases(command, env, ["--gtest_filter=-*DISABLED_*"])


def cases_that_run(command: Sequence[str], env: Mapping[str, str]) -> list[str]:
    """Returns the cases that the program deals out to its shards, in that order. Its variables may choose others."""
    listed = _ask_for_cases(command, env, [])  # the listing heeds GTEST_FILTER, but has the disabled cases too
    if env.get("GTEST_ALSO_RUN_DISABLED_TESTS", "0") != "0":
        return listed
    return [case for case in listed if not re.search(_DISABLED, case)]


def _ask_for_cases(command: Sequence[str], env: Mapping[str, str], flags: Sequence[str]) -> list[str]:
    from pylit.system.ask import ask

    argv = [*command, "--gtest_list_tests", *flags]
    try:
        done = ask(argv, os.getcwd(), env, _LISTING_TIMEOUT)
    except (OSError, ValueError) as error:
        hint = "Check that it is a GoogleTest program, and that it starts when run by hand."
        raise PylitError(f"cannot list the tests of {command[-1]}: {error}", hint=hint) from None
    if done.status:
        cause = f"cannot list the tests of {command[-1]}: {describe_status(done.status)}"
        output = (done.stdout + done.stderr).decode(errors="replace")
        raise PylitError(cause, hint=f"$ {shlex.join(argv)}\n{output}")
    cases = []
    group = ""
    for line in done.stdout.decode(errors="replace").splitlines():
        name = line.partition("  # ")[0].strip()  # a comment may follow, with the case's parameter
        if line.startswith("  "):  # the cases are indented under their group's name, which ends in a dot
            cases.append(group + name)
        else:
            group = name
    return cases


def case_path(folder: str, case: str) -> str:
    """Returns the name by which reports know a case: `Vector.Grows` in `unit/Tests` is `unit/Tests/Vector/Grows`."""
    return "/".join(name for name in (folder, *case.split(".", 1)) if name)


def leaf_of(name: str) -> str:
    """Returns `Test.leaf` for a case, given its name without its group."""
    return name if "/" in name else ""


def count_shards(tests: int, cores: int) -> int:
    """Returns how many shards to cut that many cases into. As in lit, their size is halved until each core has one."""
    size = _LARGEST_SHARD
    while size >= 1:
        shards = (tests + size - 1) // size
        if shards >= cores:
            return shards
        size //= 2
    return tests


class _Case(NamedTuple):
    """What the JSON report says of one case."""

    group: str  # GoogleTest calls this its test suite
    name: str
    code: Code
    seconds: float
    failures: str


class Shard(NamedTuple):
    """One run of a program, on its share of the cases."""

    command: tuple[str, ...]
    cwd: str
    number: tuple[int, int] | None  # which shard, from 0, and of how many; None for the whole program
    folder: str  # the path in the suite under which the cases are named
    shuffle: bool = False
    case_filter: str = ""  # if given, this value of GTEST_FILTER chooses the cases in place of `number`

    def run(self, test: Test, context: Context) -> Attempt:
        if context.options.no_execute:
            return Attempt(PASS)
        report = os.path.join(context.scratch, f"gtest-{os.urandom(8).hex()}.json")
        variables = self._variables()
        env = {**context.env, **variables, "GTEST_OUTPUT": f"json:{report}"}
        argv = [*context.options.valgrind, *self.command]
        start = time.time()
        command = run_program(argv, self.cwd, env, context.launcher, merge_stderr=True)
        assignments = [f"{name}={value}" for name, value in variables.items()]
        step = Step(shlex.join(assignments + argv), ok=False, elapsed=time.time() - start, commands=(command,))

        cases = _read_and_remove_report(report)
        if command.timed_out or cases is None:
            return Attempt(TIMEOUT if command.timed_out else FAIL, (step,), self._describe_early_end(command))
        parts = tuple(self._parts(cases, command, start, test))
        # If --xfail names the shard, an XFAIL case fails it too. The worker then applies that to the shard as a whole.
        failing_codes = (FAIL, XPASS, XFAIL) if test.xfail else (FAIL, XPASS)
        failed = [part.outcome for part in parts if part.outcome.code in failing_codes]
        if failed:
            message = "\n\n".join(outcome.attempts[0].message for outcome in failed)
            return Attempt(FAIL, message=message, parts=parts)
        has_expected_failure = any(part.outcome.code == XFAIL for part in parts)
        if command.status not in (0, int(has_expected_failure)):  # as when a sanitizer finds a leak at exit
            return Attempt(FAIL, (step,), "No case failed, but the program did.", parts=parts)
        if not parts and not test.xfail:  # a shard that ran nothing must not be counted as a pass
            parts = (Subtest(test.path, "", Outcome(EXCLUDED, message="GTEST_FILTER leaves this shard no case")),)
        return Attempt(PASS, (step._replace(ok=True),), parts=parts)

    def _variables(self) -> dict[str, str]:
        """Returns the variables that choose this shard. As in lit, the user's own values for them win."""
        variables = {}
        if self.case_filter:
            variables["GTEST_FILTER"] = self.case_filter
        elif self.number:
            index, total = self.number
            variables["GTEST_SHARD_INDEX"] = os.environ.get("GTEST_SHARD_INDEX", str(index))
            variables["GTEST_TOTAL_SHARDS"] = os.environ.get("GTEST_TOTAL_SHARDS", str(total))
        variables["GTEST_SHUFFLE"] = "1" if self.shuffle else "0"
        return variables

    def _parts(self, cases: list[_Case], command: Command, start: float, test: Test) -> Iterator[Subtest]:
        xfail_by_path = {part.path: part.xfail for part in test.parts}
        for case in cases:
            full_name = f"{case.group}.{case.name}"
            path = case_path(self.folder, full_name)
            message = case.failures
            if case.code.is_failure:
                output = _output_of_failed_case(full_name, command.stdout.decode(errors="replace"))
                message = f"$ {self._command_for_case(full_name)}\n{output or case.failures}"
            code = _with_expectation(case.code, xfail_by_path.get(path), bool(test.xfail))
            if code == XPASS:
                message = f"{full_name} passed, but --xfail names it."
            attempt = Attempt(case.code, message=message)
            outcome = Outcome(code, (attempt,), elapsed=case.seconds, start=start, pid=os.getpid())
            yield Subtest(path, leaf_of(case.name), outcome)
            start += case.seconds

    def _describe_early_end(self, command: Command) -> str:
        """Names the case in which the program crashed or hung. There is no report then, so only its output tells."""
        progress = re.findall(_PROGRESS_LINE, command.stdout.decode(errors="replace"))
        last_event, case = progress[-1] if progress else ("", "")
        if last_event != "RUN":
            return "The program ended without writing its report."
        rerun = self._command_for_case(case)
        return f"The program ended in {case}, so its other cases have no result. To run it alone:\n{rerun}"

    def _command_for_case(self, case: str) -> str:
        return shlex.join([*self.command, f"--gtest_filter={case}"])


def _with_expectation(code: Code, case_xfail: bool | None, shard_xfail: bool) -> Code:
    """A shard that is expected to fail excuses its cases that fail. Only a case that is named itself can XPASS."""
    if code == FAIL and (shard_xfail if case_xfail is None else case_xfail):
        return XFAIL
    return XPASS if code == PASS and case_xfail else code


def _read_and_remove_report(path: str) -> list[_Case] | None:
    """Returns the cases that are not disabled, or None if the report is missing or incomplete."""
    try:
        with open(path, encoding="utf-8", errors="replace") as stream:
            os.remove(path)
            report = json.load(stream, strict=False)
        return [
            _read_case(group["name"], entry)
            for group in report["testsuites"]
            for entry in group["testsuite"]
            if entry["result"] != "SUPPRESSED"
        ]
    except (OSError, ValueError, LookupError, TypeError):
        return None


def _read_case(group: str, entry: dict[str, Any]) -> _Case:
    code = FAIL if "failures" in entry else _CODE_FOR_RESULT.get(entry["result"], UNRESOLVED)
    seconds = float(entry["time"].removesuffix("s"))
    failures = "\n".join(each["failure"] for each in entry.get("failures", ()))
    return _Case(group, entry["name"], code, seconds, failures)


def _output_of_failed_case(case: str, output: str) -> str:
    """Returns what the program printed between a case's RUN and FAILED lines, or "" if those are missing."""
    _, _, after_start = output.partition(f"[ RUN      ] {case}\n")
    printed, end_line, _ = after_start.partition(f"[  FAILED  ] {case}")
    return printed.rstrip() if end_line else ""
