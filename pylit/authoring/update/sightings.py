"""What a test's run says about its expectations: the text that each was given, and which one made it fail."""

import os
import re
import shlex
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from filecheck.arguments import parse_arguments, split_words
from filecheck.syntax.source import CannotCheck, Options
from filecheck.update import NoEdit
from filecheck.update.bad_output import sign_of_crash
from pylit.authoring.update.targets import Target, target_of
from pylit.model.events import Record
from pylit.model.outcome import FAIL, CheckCall, Step
from pylit.model.test import Test
from pylit.system.files import read_bytes, shown
from pylit.system.processes import describe_status

_NEVER = "and checks are never fitted to the output of a tool that failed"
_WRITTEN = re.compile(r"(?:>|\s-o)\s*([^\s&;|>][^\s;|]*)")


class Sighting(NamedTuple):
    """One text that an expectation has to accept."""

    test: Test
    place: tuple[int, int]  # which step, and which call of that step
    line: int | None  # of the RUN line
    target: Target
    options: Options | None  # FileCheck's; None for a diff
    input: bytes
    failed: bool
    negated: bool  # its step has a `not`


class Reader:
    def __init__(self, file_of: Callable[[str], str], since: float) -> None:
        self._file_of = file_of
        self._since = since

    def accepted(self, record: Record) -> Iterator[Sighting]:
        """The calls that passed. An edit for the sake of another must not break them."""
        for number, step in enumerate(record.outcome.steps):
            for nth, call in enumerate(step.checks):
                if call.status == 0 and (sighting := self._sighting(record.test, step, (number, nth), call)):
                    yield sighting

    def culprit(self, record: Record) -> Sighting:
        """The call that made the test fail. Raises `NoEdit` if the test failed in a way that no edit should mend."""
        test, outcome, _ = record
        step = outcome.steps[-1] if outcome.steps else None
        if outcome.code != FAIL or step is None:
            raise NoEdit(f"its result is {outcome.code.name}, which is no matter of its checks")
        calls = [(nth, call) for nth, call in enumerate(step.checks) if call.status]
        failed = [command for command in step.commands if command.status]
        if len(failed) > 1 or (failed and not calls and failed[0].argv[0] != "make"):
            command = failed[0].argv[2] if failed[0].argv[:2] == ("bash", "-c") else shlex.join(failed[0].argv)
            raise NoEdit(f"`{command}` failed ({describe_status(failed[0].status)}), {_NEVER}")
        if not calls:
            text = re.split(r" (?:FILECHECK|\.SHELLFLAGS)=", step.text)[0]
            raise NoEdit(f"`{text}` failed, though no check did, {_NEVER}")
        last = calls[-1][1]
        if last.status != 1:
            raise NoEdit(last.message or "diff could not compare the files")
        sides = calls[-1:] if last.args else [(nth, call) for nth, call in calls[-2:] if not call.args]
        place = len(outcome.steps) - 1
        found = [each for nth, call in sides if (each := self._sighting(test, step, (place, nth), call))]
        if len(found) != 1:
            raise NoEdit(_why_no_target(last))
        _check_outputs(step, found[0])
        _check_producers(outcome.steps[:-1], step)
        if not last.args:
            _check_is_only_compared(record, found[0].target, last.cwd)
        return found[0]

    def _sighting(self, test: Test, step: Step, place: tuple[int, int], call: CheckCall) -> Sighting | None:
        target = target_of(self._file_of(call.check_file), test, self._since) if call.check_file else None
        try:
            options = parse_arguments([*split_words(call.options), *call.args]).options if call.args else None
        except CannotCheck:
            return None
        negated = "not" in step.text.split()
        return (
            Sighting(test, place, step.line, target, options, call.input, call.status != 0, negated) if target else None
        )


def _why_no_target(call: CheckCall) -> str:
    if not call.args:
        return "diff found a difference, but not between one file that is kept and one text that the test made"
    return (
        f"the checks in {shown(call.check_file or 'the pipe')} are made as the test runs, or their flags are in a file"
    )


def _check_outputs(step: Step, sighting: Sighting) -> None:
    """A shell may only mention a crash, and go on."""
    printed = b"\n".join(text for command in step.commands for text in (command.stdout, command.stderr))
    if sign := sign_of_crash(printed, read_bytes(sighting.target.file)):
        raise NoEdit(f"a tool has crashed ('{sign}'), {_NEVER}")


def _check_producers(earlier: Sequence[Step], step: Step) -> None:
    """`tool > %t || true` passes whatever becomes of the tool, and a later step then checks what it left."""
    for producer in earlier:
        failed = next((command for command in producer.commands if command.status), None)
        if failed and any(file in step.text for file in _WRITTEN.findall(producer.text) if file != os.devnull):
            raise NoEdit(f"`{shlex.join(failed.argv)}` failed ({describe_status(failed.status)}), {_NEVER}")


def _check_is_only_compared(record: Record, target: Target, cwd: str) -> None:
    """A file that a tool also reads is a source, and its difference from the output is the test's very finding."""
    commands = [command for step in record.outcome.steps for command in step.commands if "diff" not in command.argv]
    words = {os.path.realpath(os.path.join(cwd, word)) for command in commands for word in command.argv[1:]}
    if target.part is None and target.file in (*words, os.path.realpath(record.test.file)):
        raise NoEdit(f"diff compares with {shown(target.file)}, which is also an input of the test")
