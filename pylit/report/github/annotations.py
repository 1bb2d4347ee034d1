"""The workflow commands that mark each failure on the line where it happened."""

import os
from collections.abc import Iterator

from pylit.formats.registry import main_file
from pylit.model.events import Record, RunEnded
from pylit.model.outcome import CheckCall
from pylit.model.project import STATE_DIR
from pylit.report.excerpts import with_excerpts_of
from pylit.report.explain import Style, explain
from pylit.report.github.log import defused
from pylit.report.kinds import Kind, kind_of
from pylit.system.files import read_bytes
from pylit.system.git import work_tree
from pylit.system.terminal import one_line, printable
from pylit.system.wording import elided

_MOST = 50  # of each level; GitHub shows no more than this for a job
_ENDS = 1000, 3000  # GitHub cuts a message off at 4096 characters
_IN_DATA = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_DATA | str.maketrans({":": "%3A", ",": "%2C"})


def annotations(run: RunEnded) -> Iterator[str]:
    if run.cut_short:
        yield _command("error", f"The run was cut short: {run.cut_short}.", title="pylit: not every test ran")
    for kind, level in ((Kind.FAILED, "error"), (Kind.EXCUSED, "warning")):
        failures = {record.test.name: record for record in run.records if kind_of(record) == kind}
        for name in sorted(failures)[:_MOST]:
            yield _annotation(level, failures[name], run.info.flags)
        if len(failures) > _MOST:
            yield _command("notice", f"{len(failures) - _MOST} more {level}s are in the log.", title="pylit")


def _annotation(level: str, record: Record, flags: tuple[str, ...]) -> str:
    test, outcome, _ = record
    check = outcome.failed_check
    file, line = _place(record, check)
    lane = f" @{test.lane}" if test.own_lane and not test.show_lane else ""
    title = f"{outcome.code.name}{'' if test.blocking else ', not blocking'}: {test.name}{lane}"
    text = "\n\n".join(filter(None, (check and check.message, explain(record, Style(flags=flags)))))
    text = elided(text, *_ENDS, gap="\n[...]\n")
    return _command(level, text, file=_in_repository(file), line=str(line or ""), title=title)


def _place(record: Record, check: CheckCall | None) -> tuple[str, int | None]:
    """The failing check line, or else the failing RUN line. A check file that the test made is in no repository."""
    test, outcome, _ = record
    file = main_file(test)
    if check and check.check_file and check.line:
        if check.check_file == test.file or not _is_generated(check.check_file):
            return check.check_file, check.line
        if line := _origin(record, file):
            return file, line
    return file, next((step.line for step in outcome.steps if not step.ok), None)


def _is_generated(path: str) -> bool:
    inside = _in_repository(path)
    return os.path.isabs(inside) or not {STATE_DIR, "Output"}.isdisjoint(inside.split(os.sep))


def _origin(record: Record, file: str) -> int | None:
    """The one line of the test that the failing check was copied from, as by split-file."""
    check = with_excerpts_of(record).outcome.failed_check
    wanted = (
        [line.text for line in check.excerpts.checks if line.number == check.line] if check and check.excerpts else []
    )
    try:
        lines = [n for n, text in enumerate(printable(read_bytes(file)).split("\n"), 1) if text in wanted]
    except OSError:
        return None
    return lines[0] if len(lines) == 1 else None


def _in_repository(path: str) -> str:
    """From the root of the checkout, or absolute for a path outside it."""
    path = os.path.realpath(path)
    for root in (work_tree(os.getcwd()), os.environ.get("GITHUB_WORKSPACE"), os.getcwd()):
        if root and path.startswith(prefix := os.path.join(os.path.realpath(root), "")):
            return path.removeprefix(prefix)
    return path


def _command(level: str, message: str, **properties: str) -> str:
    """The runner writes a message back into the log, so it is defused like any other text."""
    listed = ",".join(
        f"{key}={_defused(one_line(value)).translate(_IN_PROPERTY)}" for key, value in properties.items() if value
    )
    return f"::{level} {listed}::{_defused(printable(message)).translate(_IN_DATA)}"


def _defused(text: str) -> str:
    return defused(text.encode()).decode()
