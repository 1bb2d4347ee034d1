"""Why a test ended as it did, on one screen."""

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
from pylit.system.wording import elided

_HEAD, _TAIL = 20, 25  # lines from the two ends of a stream
_FOLDED_ENDS, _LINE_ENDS = (67, 33), (267, 133)  # characters from the two ends of a line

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


class Style(NamedTuple):
    palette: Palette = Palette()
    whole: bool = False  # all the output that was kept, and not one screen of it
    every_attempt: bool = False
    flags: Sequence[str] = ()  # `RunInfo.flags`


def explain(record: Record, style: Style | None = None) -> str:
    test, outcome, _ = record
    if outcome.explanation is not None:
        return printable(outcome.explanation)
    style = style or Style()
    lines: list[str] = []
    count = len(outcome.attempts)
    for number, attempt in enumerate(outcome.attempts, 1):
        if count > 1:
            lines.append(style.palette.bold(f"Attempt {number} of {count}: {attempt.code.name}"))
        if number == count or style.every_attempt:
            lines += _attempt(attempt, test, style)
    if outcome.reason in _REASONS:
        lines.append(_REASONS[outcome.reason])
    if outcome.message:
        lines.append(printable(outcome.message))
    if outcome.code == XPASS:
        lines.append("The test passed, but is expected to fail. If it is mended, remove its XFAIL.")
    if outcome.code.is_failure:
        if not test.blocking:
            lines.append(style.palette.yellow("This failure does not block the run."))
        lines.append(f"Rerun: {style.palette.cyan(printable(rerun_command(test, style.flags)))}")
    return "\n".join(lines)


def full_text(record: Record, flags: Sequence[str] = ()) -> str:
    """All that is known of a result, for a file."""
    return explain(record, Style(whole=True, every_attempt=True, flags=flags))


def rerun_command(test: Test, flags: Sequence[str] = ()) -> str:
    """Returns the command that runs one test again. `flags` are those of the run."""
    rerun = test.rerun
    path = shown(rerun.path)
    looks_like_flag = path.startswith(("-", "@"))
    looks_like_command = "." not in path and os.sep not in path
    if looks_like_flag or looks_like_command:
        path = os.path.join(os.curdir, path)
    lane = ["--lane", test.lane] if test.own_lane else []
    return shlex.join(["pylit", path + test.case, *lane, *rerun.flags, *flags])


def why_in_words(outcome: Outcome) -> str:
    """Returns what there is to say of an outcome besides its steps: the harness's remark, or else the format's."""
    format_message = outcome.attempts[-1].message if outcome.attempts else ""
    return outcome.message or format_message or _REASONS.get(outcome.reason, "")


def _attempt(attempt: Attempt, test: Test, style: Style) -> Iterator[str]:
    for step in attempt.steps:
        yield from _step(step, test, style)
    if attempt.message:
        yield printable(attempt.message.rstrip("\n"))


def _step(step: Step, test: Test, style: Style) -> Iterator[str]:
    palette = style.palette
    place = printable(shown(test.file)) + (f":{step.line}" if step.line else "")
    text = printable(step.text.strip())
    if step.ok and not (style.whole and step.commands):
        folded = " ".join(_from_here(text).split())
        yield f"{palette.green('ok  ')} {palette.dim(f'{place}: {elided(folded, *_FOLDED_ENDS)}')}"
        return
    mark = palette.green("ok  ") if step.ok else palette.red("FAIL")
    yield f"{mark} {palette.bold(place)}:{' RUN:' if step.line else ''} {text}"
    for command in step.commands:
        yield from _command(command, test, style)
    if step.note:
        yield palette.yellow("  note: ") + printable(step.note).replace("\n", "\n        ")


def _from_here(text: str) -> str:
    """The text with its paths made relative, where they start in the current directory."""
    here = current_prefix()
    return re.sub(rf"(?<![^\s'\"=,:<>@])(-\w)?{re.escape(here)}(?=\S)", r"\1", text) if len(here) > 1 else text


def _command(command: Command, test: Test, style: Style) -> Iterator[str]:
    ending = "stopped at the time limit" if command.timed_out else describe_status(command.status)
    paint = style.palette.red if command.status or command.timed_out else style.palette.dim
    moved = command.cwd and command.cwd not in (test.exec_dir, test.file)
    yield f"  $ {printable(shlex.join(command.argv))}"
    yield f"    {paint(ending)}" + (f", in {printable(shown(command.cwd))}" if moved else "")
    for name, data in (("stdout", command.stdout), ("stderr", command.stderr)):
        if data:
            yield style.palette.dim(f"    {name}:")
            gutter = style.palette.dim("    | ")
            yield from (gutter + line for line in _lines(data, style.whole))


def _lines(data: bytes, whole: bool) -> list[str]:
    lines = printable(data).removesuffix("\n").split("\n")
    if whole:
        return lines
    if len(lines) > _HEAD + _TAIL + 1:
        lines[_HEAD:-_TAIL] = [f"[... {len(lines) - _HEAD - _TAIL} lines left out; -v shows more ...]"]
    return [elided(line, *_LINE_ENDS) for line in lines]
