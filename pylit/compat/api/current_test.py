"""Lets a suite's format run commands in pylit's shell, as part of the test that is running now.

    worker -> `compat/adapter.py` -> the format's `execute` -> `lit.TestRunner` -> `run_for_format` -> pylit's shell

The format is the suite's own Python code, written for lit, and the adapter wraps it as one of pylit's formats. lit's
functions have no parameter for pylit's `Context`, and they return only text. So the adapter leaves the context in
`CURRENT_TEST`, and `run_for_format` adds each attempt to a list there. The format gets the text that it expects from
lit, and the adapter gets the steps.
"""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

from pylit.compat.api import results
from pylit.compat.api import tests as lit
from pylit.compat.api.config import LitConfig, environment_of, with_suite_options
from pylit.compat.lit_modules import refuse_other_answer
from pylit.model.context import Context
from pylit.model.errors import TimedOut
from pylit.model.options import RunOptions
from pylit.model.outcome import FAIL, TIMEOUT, Attempt
from pylit.model.plan import PlannedCommand
from pylit.model.test import Settings, Suite, Test


class CurrentTest(NamedTuple):
    test: Test | None  # None if a configuration runs the commands as it loads, to see what its tools can do
    context: Context
    attempts: list[Attempt]  # one for each time that the format has had pylit run something


CURRENT_TEST: ContextVar[CurrentTest | None] = ContextVar("current_test", default=None)


def run_for_format(
    run: Callable[[Test, Context], Attempt],
    test: lit.Test,
    lit_config: LitConfig,
    env: Mapping[str, str] | None = None,
) -> Attempt:
    """Calls `run` with pylit's equivalents of a lit test and its settings, and records the attempt.

    The commands get the environment of the test's `config`, unless `env` is given.
    """
    with current_or_temporary() as current:
        if any(earlier.code == TIMEOUT for earlier in current.attempts):
            raise TimedOut  # the format has carried on, though the test's time is up
        context = current.context
        variables = with_tools_on_path(environment_of(test.config) if env is None else env, context)
        options = with_suite_options(context.options, lit_config)
        options = options._replace(detail=True)  # the format may read what passing commands printed
        attempt = run(as_pylit_test(test), context._replace(options=options, env=variables))
        retries = test.allowed_retries if attempt.code == FAIL else 0  # the worker does the retrying
        current.attempts.append(attempt._replace(retries=retries))
        return attempt


def refuse_other_programs(commands: Iterable[PlannedCommand], env: Mapping[str, str]) -> None:
    """lit's shell finds programs with `lit.util.which`. If the suite has its own, that must find the usual ones."""
    for command in commands:
        refuse_other_answer("lit.util", "which", command.program, command.environment(env).get("PATH", env["PATH"]))


def with_tools_on_path(env: Mapping[str, str], context: Context) -> dict[str, str]:
    variables = dict(env)
    path = variables.get("PATH", os.defpath)
    if context.tools_dir not in path.split(os.pathsep):
        variables["PATH"] = f"{path}{os.pathsep}{context.tools_dir}"
    return variables


@contextmanager
def current_or_temporary() -> Iterator[CurrentTest]:
    """Gives the test that is running. While a configuration loads there is none, so it gives a temporary context."""
    if current := CURRENT_TEST.get():
        yield current
        return
    from tempfile import TemporaryDirectory

    from pylit.builtins.programs import install
    from pylit.system.processes import Supervisor

    launcher = Supervisor()
    with TemporaryDirectory(prefix="pylit-") as scratch:
        tools_dir = os.path.join(scratch, "bin")
        os.mkdir(tools_dir)
        install(tools_dir)
        try:
            yield CurrentTest(None, Context(RunOptions(), launcher, {}, scratch, tools_dir), attempts=[])
        finally:
            launcher.finish_attempt()


def as_pylit_test(test: lit.Test) -> Test:
    """Returns as much of a lit test as the shell needs, with the lane and the case of the test that is running."""
    suite = Suite(test.suite.name, test.suite.source_root, test.suite.exec_root)
    settings = Settings(pipefail=bool(test.config.pipefail))
    converted = Test(suite, "/".join(test.path_in_suite), test.getSourcePath(), settings)
    current = CURRENT_TEST.get()
    if current is None or current.test is None:
        return converted
    running = current.test
    return converted._replace(
        lane=running.lane, own_lane=running.own_lane, variant=running.variant, line=running.line, parts=running.parts
    )


# An attempt, in the forms in which lit's functions return it.


def as_lit_result(attempt: Attempt) -> results.Result:
    return results.Result(results.ResultCode(*attempt.code), as_lit_output(attempt))


def as_lit_output(attempt: Attempt) -> str:
    """Returns the text for a result's `output`. It has lit's headings, since formats search for those."""
    stdout, stderr = printed_text(attempt)
    sections = {
        "Script": "".join(f"{step.text}\n" for step in attempt.steps),
        "Command Output (stdout)": stdout,
        "Command Output (stderr)": stderr,
    }
    body = "".join(f"{title}:\n--\n{text}\n--\n" for title, text in sections.items() if text)
    return f"Exit Code: {exit_code(attempt)}\n\n{body}{attempt.message}"


def printed_text(attempt: Attempt) -> tuple[str, str]:
    """Returns all that the commands wrote to stdout, and all that they wrote to stderr."""
    commands = [command for step in attempt.steps for command in step.commands]
    stdout = b"".join(command.stdout for command in commands)
    stderr = b"".join(command.stderr for command in commands)
    return stdout.decode(errors="replace"), stderr.decode(errors="replace")


def exit_code(attempt: Attempt) -> int:
    """Returns 0 unless the attempt failed. Then it is the last status other than 0 in the last step, or else 1."""
    if not attempt.code.is_failure:
        return 0
    last_commands = attempt.steps[-1].commands if attempt.steps else ()
    for command in reversed(last_commands):
        if command.status:
            return command.status
    return 1
