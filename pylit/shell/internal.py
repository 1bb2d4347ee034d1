"""Runs a script in the internal shell, and turns each way in which a line can end into a step and a verdict."""

from collections.abc import Sequence
from time import monotonic

from pylit.builtins.state import CommandError
from pylit.model.errors import PylitError, TimedOut
from pylit.model.outcome import FAIL, PASS, TIMEOUT, UNRESOLVED, Attempt, Step
from pylit.model.protocols import Context
from pylit.model.test import Test
from pylit.script.line import ScriptLine
from pylit.script.protect import restore
from pylit.shell.executor import Shell
from pylit.shell.parser import ShellSyntaxError, parse


def run_internally(lines: Sequence[ScriptLine], test: Test, context: Context) -> Attempt:
    parsed = []
    try:
        for line in lines:  # all of them first: a test that cannot be read runs no command
            parsed.append(parse(line.text))
    except ShellSyntaxError as error:
        from pylit.shell.hints import describe_syntax_error

        return Attempt(UNRESOLVED, message=describe_syntax_error(error, line, test))
    shell = Shell(test, context)
    options = context.options
    steps: list[Step] = []
    code, refusal, message = FAIL, "", ""
    try:
        for line, nodes in zip(lines, parsed, strict=True):
            if shell.run(line.text, nodes) != 0:
                break
            elapsed = monotonic() - shell.began
            commands = shell.commands() if options.detail or options.observe else ()
            checks = shell.checks() if options.observe else ()
            steps.append(Step(restore(line.text), True, elapsed, line.line, commands, checks))
        else:
            return Attempt(PASS, tuple(steps))
    except CommandError as error:
        refusal = str(error)
    except PylitError as error:
        code, message = UNRESOLVED, str(PylitError(error.cause, test.file, line.line, error.hint))
    except TimedOut:
        code = TIMEOUT
    from pylit.shell.hints import failure_note

    elapsed = monotonic() - shell.began
    note = failure_note(refusal, shell.stages, lines[: len(steps) + 1], test)
    steps.append(Step(restore(line.text), False, elapsed, line.line, shell.commands(), shell.checks(), note))
    return Attempt(code, tuple(steps), message)
