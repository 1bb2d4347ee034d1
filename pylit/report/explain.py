"""Turns an outcome into the text that says why a test ended as it did. Every report shows this same text.

The cause leads. A RUN line that passed takes one line, and the one that failed is shown with each of its commands:

    Cause 3fa9c1d2: `257` became `288`
    ok   smoke/a.c:1: cc smoke/a.c -o a.out
    FAIL smoke/a.c:2: RUN: ./a.out | FileCheck smoke/a.c
      $ ./a.out
        ...
    Rerun that line: pylit smoke/a.c:2
    Rerun: pylit smoke/a.c

Long output is cut so that the whole fits on about one screen, unless the `Style` asks for all of it.
"""

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pylit.model.events import Record
from pylit.model.outcome import XPASS, Attempt, Command, Outcome, Reason, Step
from pylit.model.test import Test
from pylit.system.files import current_prefix, shown
from pylit.system.processes import describe_status
from pylit.system.terminal import Palette, printable
from pylit.system.wording import elided, shell_word

# Long text keeps its start and its end.
_ENDS_OF_STORED = (28, 6)  # lines of an explanation from a result file, if there is a `Style.room`
_OUTPUT_LINE_ENDS = (267, 133)  # characters of one line of a command's output
_PASSED_STEP_ENDS = (67, 33)  # characters of a RUN line that passed

_REFUSED = 2  # FileCheck's exit code for bad flags, bad checks or an empty input
_OTHER_TOOLS = "--builtin-tools=never"

# The reasons that an outcome's steps and message do not already explain.
_REASONS: dict[Reason | None, str] = {
    "filtered": "not selected by --filter or --filter-out",
    "other shard": "in another shard",
    "passed last time": "not selected by --filter-failed",
    "over max tests": "not selected by --max-tests",
    "xfail excluded": "it is expected to fail, and --exclude-xfail leaves those out",
    "configuration": "its configuration marks it unsupported",
    "unsupported flag": "--unsupported names it",
}


class _Detail(NamedTuple):
    """How much of an attempt is shown."""

    ends: tuple[int, int]  # the first and last lines of a stdout or a stderr
    check_lines: tuple[int, int] | None = None  # of FileCheck's first error, and of its first `help:`
    earlier_steps: bool = True  # False leaves only the last step that passed
    passed_commands: bool = True  # those of the step that failed


# From the most to the least. The first that fits in `Style.room` is taken.
_DETAILS = (
    _Detail((20, 25)),
    _Detail((12, 12), (3, 12), earlier_steps=False),
    _Detail((6, 4), (3, 10), earlier_steps=False),
    _Detail((6, 4), (1, 7), earlier_steps=False),
    _Detail((6, 4), (1, 7), earlier_steps=False, passed_commands=False),
    _Detail((2, 2), (1, 7), earlier_steps=False, passed_commands=False),
)


class Style(NamedTuple):
    palette: Palette = Palette()
    whole: bool = False  # show all the output that was kept, and not one screen of it
    every_attempt: bool = False  # show the steps of each attempt, and not only of the last
    flags: Sequence[str] = ()  # `RunInfo.flags`, for the command that reruns the test
    room: int | None = None  # the most lines for the steps of an attempt, where other failures are shown too
    show_reruns: bool = True


def explain(record: Record, style: Style | None = None) -> str:
    """Returns the explanation. An outcome from a result file has only the text that was stored."""
    test, outcome, _ = record
    style = style or Style()
    if outcome.explanation is not None:
        stored = printable(outcome.explanation).split("\n")
        return "\n".join(_cut(stored, *_ENDS_OF_STORED) if style.room and not style.whole else stored)
    palette = style.palette
    lines = [cause_line(outcome.cause.id, outcome.cause.headline)] if outcome.cause else []
    attempts = len(outcome.attempts)
    for number, attempt in enumerate(outcome.attempts, 1):
        if attempts > 1:
            lines.append(palette.bold(f"Attempt {number} of {attempts}: {attempt.code.name}"))
        if number == attempts or style.every_attempt:
            lines += _fitted_attempt(attempt, test, style)
    if outcome.reason in _REASONS:
        lines.append(_REASONS[outcome.reason])
    if outcome.message:
        lines.append(printable(outcome.message))
    if outcome.code == XPASS:
        lines.append("The test passed, but is expected to fail. If it is mended, remove its XFAIL.")
    if outcome.code.is_failure:
        lines += _closing_lines(record, style)
    return "\n".join(lines)


def explain_without_cause(record: Record, style: Style) -> str:
    """Returns the explanation for a report that has a heading with the cause."""
    cause = record.outcome.cause
    text = explain(record, style)
    return text.removeprefix(cause_line(cause.id, cause.headline) + "\n") if cause else text


def cause_line(cause_id: str, text: str) -> str:
    return f"Cause {cause_id}: {text}"


def _closing_lines(record: Record, style: Style) -> Iterator[str]:
    test, outcome, _ = record
    palette = style.palette
    check = outcome.failed_check
    if check and check.saved_as:
        yield f"FileCheck's input is in {printable(shown(check.saved_as))}"
    refused_checks_or_flags = check and check.status == _REFUSED and (check.options is None or check.line is not None)
    if refused_checks_or_flags and _OTHER_TOOLS not in style.flags:
        yield f"This was pylit's own FileCheck. If the suite is written for another, run it with {_OTHER_TOOLS}."
    if not test.blocking:
        why = ": the baseline has it too" if outcome.novelty.excused else ""
        yield palette.yellow(f"This failure does not block the run{why}.")
    for label, command in reruns(record, style.flags) if style.show_reruns else ():
        yield f"{label}: {palette.cyan(command)}"


def reruns(record: Record, flags: Sequence[str]) -> list[tuple[str, str]]:
    """Returns the commands with which a failure's explanation ends, each after its label."""
    labelled = [("Rerun that line", line_rerun_hint(record, flags)), ("Rerun", rerun_hint(record, flags))]
    return [(label, command) for label, command in labelled if command]


def line_rerun_hint(record: Record, flags: Sequence[str]) -> str:
    """Returns the command that runs only the RUN line that failed, or "" if there is none."""
    test, outcome, _ = record
    if outcome.explanation is not None:
        return printable(outcome.line_rerun_command)
    line = outcome.failed_step.line if outcome.code.is_failure and outcome.failed_step else None
    if line and not test.line and not test.rerun.flags and test.format.has_directives(test):
        return printable(rerun_command(test._replace(line=line), flags))
    return ""


def rerun_hint(record: Record, flags: Sequence[str]) -> str:
    """Returns the command that runs a failed test again, or "" if it did not fail."""
    outcome = record.outcome
    if outcome.explanation is not None:
        return printable(outcome.rerun_command)
    return printable(rerun_command(record.test, flags)) if outcome.code.is_failure else ""


def explain_in_full(record: Record, flags: Sequence[str] = ()) -> str:
    """Returns the explanation for a file: without colour, and with nothing cut."""
    return explain(record, Style(whole=True, every_attempt=True, flags=flags))


def outcome_message(outcome: Outcome) -> str:
    """Returns what an outcome says besides its steps: the harness's message, else the format's, else its reason."""
    format_message = outcome.attempts[-1].message if outcome.attempts else ""
    return outcome.message or format_message or _REASONS.get(outcome.reason, "")


def rerun_command(test: Test, flags: Sequence[str] = ()) -> str:
    """Returns the command that runs one test again. `flags` are those of the run."""
    rerun = test.rerun
    path = shown(rerun.path)
    looks_like_flag = path.startswith(("-", "@"))
    looks_like_command = "." not in path and os.sep not in path
    if looks_like_flag or looks_like_command:
        path = os.path.join(os.curdir, path)
    lane = ["--lane", test.lane] if test.own_lane else []
    line = f":{test.line}" if test.line else ""
    return " ".join(map(shell_word, ["pylit", path + test.case + line, *lane, *rerun.flags, *flags]))


def _fitted_attempt(attempt: Attempt, test: Test, style: Style) -> list[str]:
    if style.whole or not style.room:
        return list(_attempt_lines(attempt, test, style, _DETAILS[0]))
    for detail in _DETAILS:
        lines = [line for text in _attempt_lines(attempt, test, style, detail) for line in text.split("\n")]
        if len(lines) <= style.room:
            return lines
    last = style.room // 3
    return _cut(lines, style.room - last - 1, last)


def _attempt_lines(attempt: Attempt, test: Test, style: Style, detail: _Detail) -> Iterator[str]:
    steps = attempt.steps
    left_out = len(steps) - 2  # all but the one that failed and the one before it
    if not detail.earlier_steps and left_out > 1 and all(step.ok for step in steps[:left_out]):
        yield style.palette.dim(f"ok   {left_out} earlier steps")
        steps = steps[left_out:]
    for step in steps:
        yield from _step_lines(step, test, style, detail)
    if attempt.message:
        yield printable(attempt.message.rstrip("\n"))


def _step_lines(step: Step, test: Test, style: Style, detail: _Detail) -> Iterator[str]:
    palette = style.palette
    mark = palette.green("ok  ") if step.ok else palette.red("FAIL")
    place = printable(shown(test.file))
    if step.line:
        place += f":{step.line}"
    text = printable(step.text.strip())

    shows_commands = not step.ok or (style.whole and step.commands)
    if not shows_commands:
        on_one_line = " ".join(_with_relative_paths(text).split())
        shortened = elided(on_one_line, *_PASSED_STEP_ENDS)
        yield f"{mark} {palette.dim(f'{place}: {shortened}')}"
        return
    keyword = " RUN:" if step.line else ""
    yield f"{mark} {palette.bold(place)}:{keyword} {text}"
    tool = step.failed_tool
    follows_failed_tool = False
    for command in step.commands:
        if follows_failed_tool and command.compares and command.status and not style.whole:
            yield f"  $ {printable(shlex.join(command.argv))}"
            yield palette.dim("    failed too, on what the failed command left; -v shows how")
        elif detail.passed_commands or command.status or command.timed_out:
            yield from _command_lines(command, step, test, style, detail)
        follows_failed_tool = follows_failed_tool or command is tool
    if step.note:
        label = "  note: "
        yield palette.yellow(label) + printable(step.note).replace("\n", "\n" + " " * len(label))


def _with_relative_paths(text: str) -> str:
    """Drops the current directory from the front of each path. This is only for display.

    In /src, `cc -I/src/inc /src/a.c /usr/src/b.c` becomes `cc -Iinc a.c /usr/src/b.c`.
    """
    here = current_prefix()
    if here in ("", os.sep):
        return text
    start_of_path = r"(?<![^\s'\"=,:<>@])"  # the start of the text, or just after one of these characters
    short_flag = r"(-\w)?"
    return re.sub(rf"{start_of_path}{short_flag}{re.escape(here)}(?=\S)", r"\1", text)


def _command_lines(command: Command, step: Step, test: Test, style: Style, detail: _Detail) -> Iterator[str]:
    palette = style.palette
    yield f"  $ {printable(shlex.join(command.argv))}"

    ending = "stopped at the time limit" if command.timed_out else describe_status(command.status)
    colour = palette.red if command.status or command.timed_out else palette.dim
    ran_elsewhere = command.cwd and command.cwd not in (test.exec_dir, test.file)
    where = f", in {printable(shown(command.cwd))}" if ran_elsewhere else ""
    yield f"    {colour(ending)}{where}"

    hints = [hint for check in step.checks if check.status and command.role == "filecheck" for hint in check.hints]
    for name, data in (("stdout", command.stdout), ("stderr", command.stderr)):
        if data:
            yield palette.dim(f"    {name}:")
            gutter = palette.dim("    | ")
            lines = printable(data).removesuffix("\n").split("\n")
            for line in lines if style.whole else _shortened(lines, detail, hints[0] if hints else ""):
                yield gutter + line


def _shortened(lines: list[str], detail: _Detail, first_hint: str) -> list[str]:
    help_line = f"help: {printable(first_hint)}"
    if detail.check_lines and help_line in lines:
        of_error, of_help = detail.check_lines
        help_start = lines.index(help_line)
        lines = _cut(lines[:help_start], of_error, 0) + _cut(lines[help_start:], of_help, 0)
    else:
        lines = _cut(lines, *detail.ends)
    return [elided(line, *_OUTPUT_LINE_ENDS) for line in lines]


def _cut(lines: list[str], first: int, last: int) -> list[str]:
    left_out = len(lines) - first - last
    if left_out <= 1:  # a notice in place of a single line would save nothing
        return lines
    return [*lines[:first], f"[... {left_out} lines left out; -v shows more ...]", *lines[first + left_out :]]
