"""The part of `lit.TestRunner` that makes a script's substitutions and runs it, for a suite's format.

`executeShTest` goes through four stages. A format may call any of them by itself, and a suite may replace any of them:

    parseIntegratedTestScript -> getTempPaths, getDefaultSubstitutions -> applySubstitutions -> _runShTest

The first is in `directives.py`. The others are thin layers over pylit's own expander and shell.
"""

import os
import re
import sys
from collections.abc import Collection, Iterable, Iterator, Sequence
from opcode import opname
from typing import Any

from pylit.compat.api import results
from pylit.compat.api.config import LitConfig, substitutions_of
from pylit.compat.api.current_test import (
    CURRENT_TEST,
    as_lit_result,
    as_pylit_test,
    exit_code,
    printed_text,
    refuse_other_programs,
    run_for_format,
)
from pylit.compat.api.directives import CommandDirective, SubstDirective, TextWithPaths, buildPdbgCommand, split_label
from pylit.compat.api.results import PASS, UNSUPPORTED, Result
from pylit.compat.api.tests import Test
from pylit.compat.lit_modules import import_module, refuse_if_replaced
from pylit.formats.run_lines import with_coverage
from pylit.model.context import Context
from pylit.model.errors import PylitError
from pylit.model.outcome import FAIL, TIMEOUT, UNRESOLVED, Attempt
from pylit.model.test import Test as PylitTest
from pylit.script.defaults import TOOLS, default_substitutions
from pylit.script.substitution import Expander, ScriptLine
from pylit.shell import make_plan, run_plan


def executeShTest(
    test: Test,
    litConfig: LitConfig,
    useExternalSh: bool,
    extra_substitutions: Iterable[tuple[str, Any]] = (),
    preamble_commands: Iterable[str] = (),
) -> Any:
    runner = import_module("lit.TestRunner")  # it has any stages that the suite has replaced
    if test.config.unsupported:
        return Result(UNSUPPORTED, "its configuration marks it unsupported")
    preamble = [buildPdbgCommand("preamble", command) for command in preamble_commands]
    steps = runner.parseIntegratedTestScript(test, require_script=not preamble)
    if isinstance(steps, Result):
        return steps
    if litConfig.noExecute:
        return Result(PASS)
    temp_dir, temp_base = runner.getTempPaths(test)
    substitutions = [*extra_substitutions, *runner.getDefaultSubstitutions(test, temp_dir, temp_base, useExternalSh)]
    features = dict.fromkeys(test.config.available_features, True)
    limit = test.config.recursiveExpansionLimit
    commands = runner.applySubstitutions([*preamble, *steps], substitutions, features, recursion_limit=limit)
    return runner._runShTest(test, litConfig, useExternalSh, commands, temp_base)


# Substitution.


class SubstitutionError(PylitError, ValueError):
    """A mistake in a test's substitutions. It is a `ValueError` too, because formats catch that from lit."""


def getTempPaths(test: Test) -> tuple[str, str]:
    """Returns the directory of `%t`, and `%t` without its `.tmp`."""
    folder, name = os.path.split(test.getExecPath())
    pylit_test = as_pylit_test(test)
    output_dir = pylit_test.temp_dir.removeprefix(pylit_test.exec_dir + os.sep)  # `Output`, and any lane and case
    temp_dir = os.path.join(folder, output_dir)
    return temp_dir, os.path.join(temp_dir, name)


def colonNormalizePath(path: str) -> str:
    """Returns a path as `%:s` spells it."""
    return path.removeprefix("/")


def getDefaultSubstitutions(
    test: Test, tmpDir: str, tmpBase: str, normalize_slashes: bool = False
) -> list[tuple[str, Any]]:
    """Returns the suite's substitutions, and then those that every test has."""
    substitutions = list(test.config.substitutions)
    suite_patterns = " ".join(str(pattern) for pattern, _ in substitutions)
    for name, command in TOOLS.items():
        if name not in suite_patterns:
            substitutions.append((rf"{name}(?![-\w])", TextWithPaths(command)))
    for default in default_substitutions(test.getSourcePath(), tmpBase):
        substitutions.append((default.pattern, TextWithPaths(default.replacement)))
    return substitutions


def applySubstitutions(
    script: Iterable[str | CommandDirective | SubstDirective],
    substitutions: Iterable[tuple[str, Any]],
    conditions: Collection[str] = (),
    recursion_limit: int | None = None,
) -> list[str]:
    """Returns the script's commands, with the substitutions made.

    As in lit, each `DEFINE:` and `REDEFINE:` also changes the caller's list, and so holds in the format's next call.
    """
    rules = substitutions_of((pattern, getattr(value, "protected", value)) for pattern, value in substitutions)
    commands: list[str] = []
    step = None
    try:
        expander = Expander(rules, frozenset(conditions), recursion_limit, evaluate=_evaluate_condition)
        for step in script:
            if isinstance(step, SubstDirective):
                define = expander.define if step.new_subst else expander.redefine
                define(step.name, step.value)
                if isinstance(substitutions, list):
                    step.adjust_substitutions(substitutions)
            else:
                command = step if isinstance(step, str) else step.command
                commands.append(_expand_command(command, expander))
    except PylitError as error:
        line = getattr(step, "start_line_number", None)
        raise SubstitutionError(error.cause, None, line, error.hint) from None
    return commands


def _evaluate_condition(condition: str, features: Collection[str]) -> bool:
    try:
        return bool(import_module("lit.TestRunner").BooleanExpression.evaluate(condition, features))
    except ValueError as error:
        raise PylitError(str(error)) from None


def _expand_command(command: str, expander: Expander) -> TextWithPaths:
    label, text = split_label(command)
    if label is None:
        return TextWithPaths(expander.expand(text))
    return TextWithPaths(buildPdbgCommand(label, expander.command(text)))


# Running.


class ScriptFatal(Exception):
    """The script cannot be run at all."""


class ScriptResultTuple(tuple[Any, ...]):
    """What `executeScript` returns: stdout, stderr, the exit code, a message about a timeout, and one about an update.

    Older releases of lit return only the first four, and suites unpack as many as their own release has. Both work:

        out, err, code, timeout = executeScript(...)
        out, err, code, timeout, update = executeScript(...)
    """

    def __iter__(self) -> Iterator[Any]:
        # Only the caller's bytecode shows how many values it wants. An instruction is two bytes.
        caller = sys._getframe(1)
        operation, argument = caller.f_code.co_code[caller.f_lasti : caller.f_lasti + 2]
        wants_four = opname[operation] == "UNPACK_SEQUENCE" and argument == 4
        return iter(self[:4] if wants_four else self[:])


def _runShTest(test: Test, litConfig: LitConfig, useExternalSh: bool, script: Sequence[str], tmpBase: str) -> Result:
    """Runs the script once. lit's function also retries it, but here the worker does, so that each attempt is kept."""
    os.makedirs(os.path.dirname(tmpBase), exist_ok=True)
    cwd = os.path.dirname(test.getExecPath())
    runner = import_module("lit.TestRunner")
    execute = runner.executeScript if useExternalSh else runner.executeScriptInternal
    if execute in (executeScript, executeScriptInternal):
        return as_lit_result(_run_commands(test, litConfig, script, cwd, bash=execute is executeScript))
    try:
        return _as_result(execute(test, litConfig, tmpBase, list(script), cwd), test)
    except ScriptFatal as error:
        return Result(results.UNRESOLVED, str(error))


def _as_result(returned: object, test: Test) -> Result:
    """Judges what the suite's own `executeScript` or `executeScriptInternal` has returned."""
    if isinstance(returned, Result):
        return returned
    if not isinstance(returned, tuple | list) or len(returned) < 4:
        hint = "It must return what lit's does: stdout, stderr, the exit code and a message about a timeout."
        raise PylitError(f"the suite's function for running a script returned {returned!r}", hint=hint)
    stdout, stderr, status, timeout_message = returned[:4]
    if status == 0:
        return Result(PASS)
    if current := CURRENT_TEST.get():  # the worker retries by the last attempt, and pylit may have run none
        current.attempts.append(Attempt(FAIL, retries=test.allowed_retries))
    output = f"The script ended with exit code {status}.\n{stdout}{stderr}"
    return Result(results.TIMEOUT if timeout_message else results.FAIL, output)


def executeScript(
    test: Test, litConfig: LitConfig, tmpBase: str, commands: Sequence[str], cwd: str | None
) -> ScriptResultTuple:
    return _as_tuple(_run_commands(test, litConfig, commands, cwd, bash=True))


def executeScriptInternal(
    test: Test, litConfig: LitConfig, tmpBase: str, commands: Sequence[str], cwd: str | None, debug: bool = True
) -> ScriptResultTuple:
    return _as_tuple(_run_commands(test, litConfig, commands, cwd, bash=False))


def _run_commands(test: Test, lit_config: LitConfig, commands: Sequence[str], cwd: str | None, bash: bool) -> Attempt:
    cwd = os.path.abspath(cwd or os.curdir)

    def run(pylit_test: PylitTest, context: Context) -> Attempt:
        lines = [_as_script_line(command) for command in commands]
        if context.options.per_test_coverage:
            lines = with_coverage(lines, pylit_test)
        if cwd != os.path.normpath(pylit_test.exec_dir):
            # A plan starts in its test's directory, so make this a test at the top of a suite in `cwd`.
            suite = pylit_test.suite._replace(exec_root=cwd)
            pylit_test = pylit_test._replace(suite=suite, path=os.path.basename(pylit_test.path))
        plan = make_plan(lines, pylit_test, bash)
        if bash:
            refuse_if_replaced("lit.util", "executeCommand")
        else:
            refuse_other_programs([command for step in plan.steps for command in step.commands], context.env)
        return run_plan(plan, pylit_test, context)

    return run_for_format(run, test, lit_config)


def _as_script_line(command: str) -> ScriptLine:
    """A command comes back from the format as a string, so only its label still says which line it was on."""
    label, text = split_label(command)
    line_number = re.search(r"at line (\d+)$", label or "")
    return ScriptLine(text.strip(), int(line_number[1]) if line_number else None)


def _as_tuple(attempt: Attempt) -> ScriptResultTuple:
    if attempt.code == UNRESOLVED:
        raise ScriptFatal(attempt.message)
    stdout, stderr = printed_text(attempt)
    timeout_message = "The test's time ran out" if attempt.code == TIMEOUT else None
    return ScriptResultTuple((stdout, stderr, exit_code(attempt), timeout_message, None))
