"""Runs a test's script for a format, whole or from any stage on."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from opcode import opname
from typing import TYPE_CHECKING, Any

from pylit.compat import running, served
from pylit.compat.api.directives import buildPdbgCommand, script_line
from pylit.compat.api.results import PASS, UNSUPPORTED, Result
from pylit.formats.run_lines import with_coverage
from pylit.model.context import Context
from pylit.model.outcome import TIMEOUT, UNRESOLVED, Attempt
from pylit.model.test import Test as OwnTest
from pylit.shell import make_plan, run_plan

if TYPE_CHECKING:
    from pylit.compat.api.lit_config import LitConfig
    from pylit.compat.api.tests import Test

__all__ = ["ScriptFatal", "_runShTest", "executeScript", "executeScriptInternal", "executeShTest", "kIsWindows"]

kIsWindows = False


class ScriptFatal(Exception):
    """The script cannot be run at all."""


class ScriptEnding(tuple[Any, ...]):
    """Output, errors, exit code, timeout and update. Formats for a lit that had no update unpack only four."""

    def __iter__(self) -> Iterator[Any]:
        frame = sys._getframe(1)
        operation, count = frame.f_code.co_code[frame.f_lasti : frame.f_lasti + 2]
        return iter(self[:4] if (opname[operation], count) == ("UNPACK_SEQUENCE", 4) else self[:])


def executeShTest(
    test: Test,
    litConfig: LitConfig,
    useExternalSh: bool,
    extra_substitutions: Iterable[tuple[str, Any]] = (),
    preamble_commands: Iterable[str] = (),
) -> Any:
    runner = served.module("lit.TestRunner")  # the suite may have replaced any of the stages
    if test.config.unsupported:
        return Result(UNSUPPORTED, "its configuration marks it unsupported")
    preamble = [buildPdbgCommand("preamble", command) for command in preamble_commands]
    steps = runner.parseIntegratedTestScript(test, require_script=not preamble)
    if isinstance(steps, Result):
        return steps
    if litConfig.noExecute:
        return Result(PASS)
    temp_dir, temp_base = runner.getTempPaths(test)
    rules = [*extra_substitutions, *runner.getDefaultSubstitutions(test, temp_dir, temp_base, useExternalSh)]
    features, limit = dict.fromkeys(test.config.available_features, True), test.config.recursiveExpansionLimit
    commands = runner.applySubstitutions([*preamble, *steps], rules, features, recursion_limit=limit)
    return runner._runShTest(test, litConfig, useExternalSh, commands, temp_base)


def _runShTest(test: Test, litConfig: LitConfig, useExternalSh: bool, script: Sequence[str], tmpBase: str) -> Result:
    """Runs the script once. The worker makes any further tries, so that each one is kept."""
    os.makedirs(os.path.dirname(tmpBase), exist_ok=True)
    return running.result_of(_run(test, litConfig, script, os.path.dirname(test.getExecPath()), bool(useExternalSh)))


def executeScript(test: Test, litConfig: LitConfig, tmpBase: str, commands: Sequence[str], cwd: str) -> ScriptEnding:
    return _script_ending(_run(test, litConfig, commands, cwd, bash=True))


def executeScriptInternal(
    test: Test, litConfig: LitConfig, tmpBase: str, commands: Sequence[str], cwd: str, debug: bool = True
) -> ScriptEnding:
    return _script_ending(_run(test, litConfig, commands, cwd, bash=False))


def _run(test: Test, lit_config: LitConfig, commands: Sequence[str], cwd: str, bash: bool) -> Attempt:
    def run(view: OwnTest, context: Context) -> Attempt:
        lines = [script_line(command) for command in commands]
        if context.options.per_test_coverage:
            lines = with_coverage(lines, view)
        if os.path.normpath(cwd) != os.path.normpath(view.exec_dir):
            suite = view.suite._replace(exec_root=os.path.abspath(cwd))
            view = view._replace(suite=suite, path=os.path.basename(view.path))
        return run_plan(make_plan(lines, view, bash), view, context)

    return running.hand_over(run, test, lit_config)


def _script_ending(attempt: Attempt) -> ScriptEnding:
    if attempt.code == UNRESOLVED:
        raise ScriptFatal(attempt.message)
    timeout = "The test's time ran out" if attempt.code == TIMEOUT else None
    return ScriptEnding((*running.printed(attempt), running.exit_code(attempt), timeout, None))
