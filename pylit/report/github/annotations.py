"""Makes the workflow commands with which GitHub marks each failure on the line where it happened.

    ::error file=smoke/a.c,line=7,title=FAIL%3A demo %3A%3A smoke/a.c::the explanation

A failure that blocks is an error, and one that does not is a warning. GitHub keeps only the first few of each, so
every cause gets one before any gets two.
"""

import os
from collections.abc import Iterator

from pylit.causes import cause_of
from pylit.formats.registry import main_file
from pylit.model.events import Record, RunEnded
from pylit.model.outcome import CheckCall, Outcome
from pylit.model.project import STATE_DIR
from pylit.report.causes import CauseGroup, group_by_cause, in_turn
from pylit.report.excerpts import excerpts_of
from pylit.report.explain import Style, explain_without_cause
from pylit.report.github.log import defuse_commands
from pylit.report.kinds import Kind, kind_of
from pylit.system.files import read_bytes
from pylit.system.git import work_tree
from pylit.system.terminal import one_line, printable
from pylit.system.wording import counted, elided

_MOST_PER_LEVEL = 10  # GitHub keeps no more than this for a step
_MESSAGE_ENDS = (1000, 3000)  # characters kept from each end, since GitHub cuts a message off at 4096
_TEMP_FOLDERS = {STATE_DIR, "Output"}  # a test's `%t` is under one of these
_MESSAGE_ESCAPES = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_PROPERTY_ESCAPES = _MESSAGE_ESCAPES | str.maketrans({":": "%3A", ",": "%2C"})


def annotations(run: RunEnded) -> Iterator[str]:
    if run.cut_short:
        yield _command("error", f"The run was cut short: {run.cut_short}.", title="pylit: not every test ran")
    for kind, level in ((Kind.FAILED, "error"), (Kind.EXCUSED, "warning")):
        failures = in_turn(group_by_cause(record for record in run.records if kind_of(record) == kind))
        room = _MOST_PER_LEVEL - 1 if run.cut_short and level == "error" else _MOST_PER_LEVEL
        for group, record in failures[:room]:
            yield _annotation(level, record, group, run.info.flags)
        if len(failures) > room:
            yield _command("notice", f"{counted(len(failures) - room, f'more {level}')}: see the log.", title="pylit")


def _annotation(level: str, record: Record, group: CauseGroup, flags: tuple[str, ...]) -> str:
    test, outcome, _ = record
    not_blocking = "" if test.blocking else ", not blocking"
    title = f"{outcome.code.name}{not_blocking}: {test.name}"
    # Each job of a matrix runs one lane, and their annotations are listed together.
    if test.own_lane and not test.show_lane:
        title += f" @{test.lane}"

    check = _leading_check(outcome)
    cause = cause_of(test, outcome)
    lead = [check.message if check else "", cause.headline]
    if others := len(group.failures) - 1:
        lead.append(f"The same cause has {counted(others, 'other failure')}.")
    explanation = explain_without_cause(record, Style(flags=flags))
    paragraphs = ["\n".join(dict.fromkeys(filter(None, lead))), explanation]
    message = elided("\n\n".join(filter(None, paragraphs)), *_MESSAGE_ENDS, gap="\n[...]\n")
    file, line = _place_of_failure(record)
    return _command(level, message, file=_path_in_repository(file), line=str(line or ""), title=title)


def _leading_check(outcome: Outcome) -> CheckCall | None:
    return None if outcome.tool_leads else outcome.failed_check


def _place_of_failure(record: Record) -> tuple[str, int | None]:
    """Returns the file and line of the failed check, or else of the failed RUN line.

    GitHub can mark only files that are in the repository. If the test made its own check file, as with split-file, the
    mark goes on the line of the test that the check was copied from.
    """
    test, outcome, _ = record
    test_file = main_file(test)
    check = _leading_check(outcome)
    if check and check.check_file and check.line:
        if check.check_file == test.file or not _is_generated(check.check_file):
            return check.check_file, check.line
        if line := _line_copied_from(test_file, check):
            return test_file, line
    step = outcome.failed_step
    return test_file, step.line if step else None


def _is_generated(path: str) -> bool:
    relative = _path_in_repository(path)
    is_outside = os.path.isabs(relative)
    return is_outside or not _TEMP_FOLDERS.isdisjoint(relative.split(os.sep))


def _line_copied_from(test_file: str, check: CheckCall) -> int | None:
    """Returns the line of the test that has the same text as the failed check, if there is exactly one."""
    excerpts = excerpts_of(check)  # under `pylit merge`, these are all that is left of the generated file
    if not excerpts:
        return None
    check_text = next((line.text for line in excerpts.checks if line.number == check.line), None)
    try:
        test_lines = printable(read_bytes(test_file)).split("\n")
    except OSError:
        return None
    numbers = [number for number, text in enumerate(test_lines, 1) if text == check_text]
    return numbers[0] if len(numbers) == 1 else None


def _path_in_repository(path: str) -> str:
    """Returns the path from the root of the checkout, or the absolute path of a file outside it."""
    path = os.path.realpath(path)
    possible_roots = (work_tree(os.getcwd()), os.environ.get("GITHUB_WORKSPACE"), os.getcwd())
    for root in filter(None, possible_roots):
        prefix = os.path.join(os.path.realpath(root), "")
        if path.startswith(prefix):
            return path.removeprefix(prefix)
    return path


def _command(level: str, message: str, **properties: str) -> str:
    """Returns one workflow command. Empty properties are left out."""
    settings = [f"{key}={_escape(one_line(value), _PROPERTY_ESCAPES)}" for key, value in properties.items() if value]
    return f"::{level} {','.join(settings)}::{_escape(printable(message), _MESSAGE_ESCAPES)}"


def _escape(text: str, escapes: dict[int, str]) -> str:
    """The runner unescapes the text and writes it back into the log, so any command in it must be defused first."""
    return defuse_commands(text.encode()).decode().translate(escapes)
