"""Runs a test's RUN lines: in pylit's own shell, which agrees with lit's, or in bash."""

from collections.abc import Sequence

from pylit.model.outcome import Attempt
from pylit.model.protocols import Context
from pylit.model.test import Test
from pylit.script.line import ScriptLine
from pylit.shell.internal import run_internally


def run_script(lines: Sequence[ScriptLine], test: Test, context: Context, bash: bool) -> Attempt:
    """Runs the lines from `test.exec_dir` until one fails. The code is PASS, FAIL, TIMEOUT or UNRESOLVED."""
    if bash:
        from pylit.shell.bash import run_in_bash

        return run_in_bash(lines, test, context)
    return run_internally(lines, test, context)
