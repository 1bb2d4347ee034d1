"""Decides what went wrong first in a failed test, and has `tools.py` or `checks.py` word it."""

from pylit.causes import checks, stored, tools
from pylit.causes.masks import make_cause
from pylit.model.cause import Cause
from pylit.model.outcome import TIMEOUT, XPASS, Outcome, Step
from pylit.model.test import Test


def find(test: Test, outcome: Outcome) -> Cause:
    step = outcome.failed_step
    if outcome.code == XPASS:
        return make_cause("other", "the test passed, but is expected to fail")
    if outcome.code == TIMEOUT:
        return tools.timeout(step, test)
    if outcome.explanation is not None:
        return stored.cause(test, outcome)
    message = outcome.attempts[-1].message if outcome.attempts else ""
    cause = _of_step(step, test) if step and outcome.reason != "cannot run" else None
    return cause or tools.from_message(message or outcome.message, test, outcome.code.name)


def _of_step(step: Step, test: Test) -> Cause | None:
    """A tool comes before the check of its output: that check could hardly have passed."""
    tool = tools.failed_in_bash(step) or step.failed_tool
    if not tool:
        return tools.failure_inside(step, test) or checks.failure(step, test)
    if tool.role == "diff":
        return checks.from_diff(tool, test)
    cause = tools.failure(tool, step, test)
    # Without pipefail, `cc bad.c 2>&1 | FileCheck` is how a test checks an error.
    may_be_expected = not test.settings.pipefail and cause.kind == "tool" and any(check.input for check in step.checks)
    return (checks.failure(step, test) if may_be_expected else None) or cause
