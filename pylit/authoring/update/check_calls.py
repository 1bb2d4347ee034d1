"""Reads from a test's outcome what each of its expectations was compared with, and which one made it fail.

An expectation is a file of FileCheck's directives, or a file that `diff` compares output with. `proposal` gathers the
`Observation`s from all the lanes, and `drafting` fits each file to them. This module also refuses the failures that no
edit should mend, such as that of a tool which crashed.
"""

import os
import shlex
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from filecheck.syntax.source import Options
from filecheck.update import NoEdit
from filecheck.update.bad_output import sign_of_crash
from pylit.authoring.update.targets import Target, target_of
from pylit.builtins.file_check import options_of
from pylit.model.events import Record
from pylit.model.outcome import FAIL, XFAIL, XPASS, CheckCall, Command, DiffCall, Step
from pylit.model.plan import PlannedStep
from pylit.model.test import Test
from pylit.report.explain import outcome_message
from pylit.shell.bash_syntax import is_end_of_group
from pylit.shell.plan_queries import (
    NamedFiles,
    PlacedCommand,
    expects_failure,
    named_files,
    placed_commands,
    runs_diff,
    runs_filecheck,
    script_commands,
    script_steps,
)
from pylit.system.files import is_within, read_bytes, shown
from pylit.system.processes import describe_status

_NO_EDIT_AFTER_FAILURE = "and checks are never fitted to the output of a tool that failed"
_MISMATCH = 1  # the exit code of FileCheck and diff for text that differs; any other failure is an error


class Observation(NamedTuple):
    """One text that an expectation has to accept."""

    test: Test
    place: tuple[int, int]  # the step's index, and a number for this comparison and side within the step
    line: int | None  # of the RUN line
    path: str  # of the file that was read, which for a split-file part is not the target's file
    target: Target
    options: Options | None  # FileCheck's; None for a diff
    input: bytes
    failed: bool
    expects_errors: bool  # the text comes from a tool under `not`


class OutcomeReader:
    def __init__(self, file_of: Callable[[str], str], since: float) -> None:
        """`file_of` turns the path of a draft (see `trial.py`) into that of the real file.

        `since` is when the tests began to run. A file that is newer was made by a test, so it is not edited.
        """
        self._file_of = file_of
        self._since = since

    def accepted(self, record: Record) -> Iterator[Observation]:
        """Yields the comparisons that passed. An edit that mends a failure must keep these passing."""
        for index, step in enumerate(record.outcome.steps):
            for call in step.comparisons:
                if call.status == 0:
                    yield from self._observations(record, index, call)

    def checked(self, record: Record) -> Iterator[Observation]:
        """Yields each call of FileCheck whose check file could be edited, whether it passed or not."""
        for index, step in enumerate(record.outcome.steps):
            for call in step.checks:
                yield from self._observations(record, index, call)

    def refuse_bad_run(self, record: Record) -> None:
        """Raises `NoEdit` if checks must not be generated from what a run gave to a FileCheck that only reads."""
        outcome = record.outcome
        if outcome.code in (XFAIL, XPASS):
            raise NoEdit("it is expected to fail, so its output is nothing to generate checks from")
        if any(command.role == "filecheck" and command.negated for step in outcome.steps for command in step.commands):
            raise NoEdit("it expects FileCheck to fail, so its checks cannot be generated")
        if outcome.code.is_failure:
            self.culprit(record)  # which raises, unless it is only a diff that failed
        for count, step in enumerate(outcome.steps, 1):
            if step.checks and step.ok:
                if step.failed_commands:
                    raise _tool_failed(step.failed_commands[0], step)
                _refuse_failed_producer(record, outcome.steps[:count])

    def culprit(self, record: Record) -> Observation:
        """Returns the comparison that made the test fail. Raises `NoEdit` if it failed in a way no edit should mend."""
        outcome = record.outcome
        if outcome.code != FAIL or not outcome.steps:
            reason = f"its result is {outcome.code.name}, which no edit of its checks can mend"
            why = outcome_message(outcome).partition("\n")[0]
            raise NoEdit(f"{reason}: {why}" if why else reason)
        step = outcome.steps[-1]
        call = _failed_comparison(step)
        observations = self._observations(record, len(outcome.steps) - 1, call)
        if isinstance(call, DiffCall):
            observations = _expected_sides(record, observations)
        if len(observations) != 1:
            raise NoEdit(_why_no_target(call))
        (observation,) = observations
        _refuse_crash(step, observation.target)
        _refuse_failed_producer(record, outcome.steps)
        return observation

    def _observations(self, record: Record, index: int, call: CheckCall | DiffCall) -> list[Observation]:
        """Returns an observation for each file of the call that could be edited.

        FileCheck has one candidate, its check file. `diff a b` has two: `a` might be made to hold the text of `b`, or
        the other way round.
        """
        test, step = record.test, record.outcome.steps[index]
        if isinstance(call, CheckCall):
            options = options_of(call)
            sides = [(call.check_file, call.input)] if options else []
        else:
            options = None
            sides = [(call.left.file, call.right.text), (call.right.file, call.left.text)]
        number = next(number for number, each in enumerate(step.comparisons) if each is call)
        expects_errors = _checks_negated_output(step.plan, test.exec_dir)
        observations = []
        for side, (file, text) in enumerate(sides):
            path = self._file_of(file) if file else ""
            if path and (target := target_of(path, test, self._since)):
                place = index, 2 * number + side
                observations.append(
                    Observation(test, place, step.line, path, target, options, text, call.status != 0, expects_errors)
                )
        return observations


def _failed_comparison(step: Step) -> CheckCall | DiffCall:
    """Returns the call whose mismatch failed the step. Raises `NoEdit` if anything else went wrong."""
    failed_calls = [call for call in step.comparisons if call.status]
    failed_commands = step.failed_commands
    if step.failed_tool and step.failed_tool.role != "build":
        raise _tool_failed(step.failed_tool, step)
    if len(failed_commands) > 1:
        raise _tool_failed(failed_commands[0], step)
    if not failed_calls:
        raise NoEdit(f"`{step.text}` failed, though no check did, {_NO_EDIT_AFTER_FAILURE}")
    call = failed_calls[-1]
    if call.status != _MISMATCH:
        raise NoEdit(call.message if isinstance(call, CheckCall) else "diff could not compare the files")
    return call


def _tool_failed(command: Command, step: Step) -> NoEdit:
    is_whole_step = command.role == "bash" and len(step.commands) == 1
    text = step.text if is_whole_step else shlex.join(command.argv)
    return NoEdit(f"`{text}` failed ({describe_status(command.status)}), {_NO_EDIT_AFTER_FAILURE}")


def _why_no_target(call: CheckCall | DiffCall) -> str:
    if isinstance(call, DiffCall):
        return "diff found a difference, but not between one file that is kept and one text that the test made"
    return f"the checks in {shown(call.check_file or 'the pipe')} are made as the test runs"


def _checks_negated_output(step: PlannedStep | None, cwd: str) -> bool:
    """Whether each FileCheck of a step reads what a tool under `not` wrote. An error in that text is then no surprise.

    not cc a.c 2>&1 | FileCheck a.c                  yes
    not cc a.c 2> log; FileCheck a.c < log           yes
    not test -e a.o; cc a.c 2>&1 | FileCheck a.c     no
    """
    if step is None:
        return False
    scripts = [script for command in step.commands for script in script_steps(command)]
    commands = list(placed_commands([step, *scripts], cwd))
    checks = [placed for placed in commands if runs_filecheck(placed.command)]
    tools = [placed for placed in commands if not runs_filecheck(placed.command)]
    written = named_files(placed for placed in tools if expects_failure(placed.command)).written
    # In `not cc a.c 2>&1 | tee log`, the text goes to a file that looks like an input.
    downstream = named_files(placed for placed in tools if _follows_negated(placed))
    outputs = (written | downstream.written | downstream.possibly_read) - {os.devnull}

    def is_fed_by_negated(check: PlacedCommand) -> bool:
        if _follows_negated(check):
            return True
        if any(map(is_end_of_group, check.upstream)):  # as in `(not cc a.c) 2>&1 | FileCheck a.c`
            return any(expects_failure(placed.command) and placed.command.is_in_group for placed in tools)
        sources = [check._replace(command=command) for command in (*check.upstream, check.command)]
        return not outputs.isdisjoint(named_files(sources).possibly_read)

    return bool(checks) and all(map(is_fed_by_negated, checks))


def _follows_negated(placed: PlacedCommand) -> bool:
    """Whether a command's pipe comes from one under `not`, or from a script that has such a command."""
    return any(expects_failure(each) for command in placed.upstream for each in (command, *script_commands(command)))


def _refuse_crash(step: Step, target: Target) -> None:
    """Raises `NoEdit` if the output tells of a crash. A wrapper script may print that, and still exit with 0."""
    printed = b"\n".join(text for command in step.commands for text in (command.stdout, command.stderr))
    if sign := sign_of_crash(printed, read_bytes(target.file)):
        raise NoEdit(f"a tool has crashed ('{sign}'), {_NO_EDIT_AFTER_FAILURE}")


def _refuse_failed_producer(record: Record, steps: Sequence[Step]) -> None:
    """Raises `NoEdit` if the last step reads a file from an earlier step in which a command failed.

    `tool > %t || true` passes even if the tool fails, and `FileCheck %s < %t` then checks whatever it left.
    """
    *earlier_files, last_files = _files_by_step(record, steps)
    suspect: dict[str, Step] = {}  # each file that may hold such output, with the step that failed
    for step, files in zip(steps, earlier_files, strict=False):
        if step.failed_commands:
            suspect |= dict.fromkeys(files.written - {os.devnull}, step)
        elif failed := _source_of(files, suspect):  # as in `sort %t > %t.2`, or `cp %t %t.2`
            temporary = {path for path in files.read if is_within(path, record.test.output_root)}
            suspect |= dict.fromkeys((files.written | temporary) - {os.devnull}, failed)
    if failed := _source_of(last_files, suspect):
        raise _tool_failed(failed.failed_commands[0], failed)


def _source_of(files: NamedFiles, suspect: dict[str, Step]) -> Step | None:
    """Returns the failed step whose output is among the files that another step reads, if there is one."""
    read = files.possibly_read
    return next((step for output, step in suspect.items() if any(is_within(path, output) for path in read)), None)


def _files_by_step(record: Record, steps: Sequence[Step]) -> list[NamedFiles]:
    commands = list(placed_commands([step.plan for step in steps if step.plan], record.test.exec_dir))
    return [named_files(placed for placed in commands if placed.step is step.plan) for step in steps]


def _expected_sides(record: Record, sides: list[Observation]) -> list[Observation]:
    """Returns the sides of a diff that may hold the expected text. Raises `NoEdit` if each is also a tool's input.

    format a.c | diff a.c -                        refused: a difference is the very fault that the test looks for
    format -i %t/a.c; diff %t/a.c %t/b.c           the part b.c
    format -r %t; diff %t/a.c %t/a.c.expected      the part a.c.expected, by its name, as in lit
    """
    plans = [step.plan for step in record.outcome.steps if step.plan]
    tools = [placed for placed in placed_commands(plans, record.test.exec_dir) if not runs_diff(placed.command)]
    named = named_files(tools)
    in_use = set(map(os.path.realpath, {record.test.file, *named.possibly_read, *named.written}))
    free = [side for side in sides if side.path not in in_use]
    if sides and not free:
        raise NoEdit(f"diff compares with {shown(sides[0].path)}, which is also an input of the test")
    return [side for side in free if side.target.part and side.path.endswith(".expected")] or free
