"""Finds the cause of a failure in a result file from before causes.

Such a file has no commands. Only a failure's explanation tells how the tools ended and what they printed.
"""

import re

from pylit.causes import checks, tools
from pylit.model.cause import Cause
from pylit.model.outcome import Outcome
from pylit.model.test import Test

# A line that a command printed, that a note quotes from a file, or that names a signal.
_PRINTED = r"(?m)^    (?:\| |      |(?=killed by ))(.*)"
_FAILED_WITH = r"(?m)^    exit code ([1-9]\d{0,2})$"


def cause(test: Test, outcome: Outcome) -> Cause:
    check = outcome.failed_check
    statuses = [int(status) for status in re.findall(_FAILED_WITH, outcome.explanation or "")]
    signal_name = next(filter(None, map(tools.signal_of, statuses)), "")
    if crash := tools.crash_in(_printed(outcome), test, signal_name):
        return crash
    error = first_error(test, outcome)
    if check and check.line:
        has_failed_tool = len(statuses) > 1  # one is FileCheck's
        return error if error and has_failed_tool else checks.from_excerpts(check, test)
    return error or tools.from_message(outcome.message, test, outcome.code.name)


def first_error(test: Test, outcome: Outcome) -> Cause | None:
    """After `2>&1 |`, a tool's errors are in FileCheck's input."""
    check = outcome.failed_check
    piped = [line.text for line in check.excerpts.input] if check and check.excerpts else []
    return tools.error_in("\n".join([tools.before_mismatch(_printed(outcome), check), *piped]), test, check)


def is_same_crash(stored: Cause, crash: Cause) -> bool:
    """`cause` does not name the tool that died, so its `SIGSEGV in a program` stands for SIGSEGV in any."""
    what, unnamed, _ = stored.summary.partition(tools.UNNAMED_TOOL)
    return stored.kind == "crash" and (crash.summary.startswith(what) if unnamed else stored.id == crash.id)


def _printed(outcome: Outcome) -> str:
    return "\n".join(re.findall(_PRINTED, outcome.explanation or ""))
