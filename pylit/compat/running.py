"""The test that a suite's own format is running now, and the way from that format back into pylit's.

lit's functions pass a test's story around as text. What pylit runs for them is also kept here as steps, so that the
failure is explained as any other is.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, NamedTuple

from pylit.compat.api import results
from pylit.compat.api.lit_config import LitConfig, amend
from pylit.compat.settings import environment_of
from pylit.model.context import Context
from pylit.model.errors import TimedOut
from pylit.model.options import RunOptions
from pylit.model.outcome import FAIL, TIMEOUT, Attempt
from pylit.model.test import Settings, Suite, Test

if TYPE_CHECKING:
    from pylit.compat.api import tests as lit


class Running(NamedTuple):
    test: Test | None  # None while a configuration probes its tools
    context: Context
    attempts: list[Attempt]  # what pylit has run on the format's behalf


CURRENT: ContextVar[Running | None] = ContextVar("running", default=None)


def hand_over(
    run: Callable[[Test, Context], Attempt],
    test: lit.Test,
    lit_config: LitConfig,
    env: Mapping[str, str] | None = None,
) -> Attempt:
    """Has pylit run something for a lit test, in that test's environment unless another is given."""
    with _running() as now:
        if any(earlier.code == TIMEOUT for earlier in now.attempts):
            raise TimedOut
        variables = environment_of(test.config) if env is None else dict(env)
        path = variables.get("PATH", os.defpath)
        if now.context.tools_dir not in path.split(os.pathsep):
            variables["PATH"] = f"{path}{os.pathsep}{now.context.tools_dir}"
        # The format may read what passing commands printed.
        options = amend(now.context.options, lit_config)._replace(detail=True)
        attempt = run(view_of(test), now.context._replace(options=options, env=variables))
        now.attempts.append(attempt._replace(retries=test.allowed_retries if attempt.code == FAIL else 0))
        return attempt


def view_of(test: lit.Test) -> Test:
    """As much of a lit test as the shell needs, in the lane and case of the one that is running."""
    suite = Suite(test.suite.name, test.suite.source_root, test.suite.exec_root)
    settings = Settings(pipefail=bool(test.config.pipefail))
    view = Test(suite, "/".join(test.path_in_suite), test.getSourcePath(), settings)
    if (now := CURRENT.get()) and now.test:
        return view._replace(lane=now.test.lane, own_lane=now.test.own_lane, variant=now.test.variant)
    return view


def result_of(attempt: Attempt) -> results.Result:
    return results.Result(results.ResultCode(*attempt.code), transcript(attempt))


def exit_code(attempt: Attempt) -> int:
    if not attempt.code.is_failure:
        return 0
    statuses = [command.status for step in attempt.steps[-1:] for command in step.commands]
    return next(filter(None, reversed(statuses)), 1)


def printed(attempt: Attempt) -> tuple[str, str]:
    """All that went to stdout, and to stderr."""
    commands = [command for step in attempt.steps for command in step.commands]
    out, err = b"".join(each.stdout for each in commands), b"".join(each.stderr for each in commands)
    return out.decode(errors="replace"), err.decode(errors="replace")


def transcript(attempt: Attempt) -> str:
    """An attempt as text, under the headings that formats look for in a result's `output`."""
    out, err = printed(attempt)
    script = "".join(f"{step.text}\n" for step in attempt.steps)
    sections = {"Script": script, "Command Output (stdout)": out, "Command Output (stderr)": err}
    body = "".join(f"{title}:\n--\n{text}\n--\n" for title, text in sections.items() if text)
    return f"Exit Code: {exit_code(attempt)}\n\n{body}{attempt.message}"


@contextmanager
def _running() -> Iterator[Running]:
    """The running test; or, for a configuration, a place to run commands that is cleared away afterwards."""
    if now := CURRENT.get():
        yield now
        return
    from tempfile import TemporaryDirectory

    from pylit.builtins.programs import install
    from pylit.system.processes import Supervisor

    launcher = Supervisor()
    with TemporaryDirectory(prefix="pylit-") as scratch:
        os.mkdir(tools := os.path.join(scratch, "bin"))
        install(tools)
        try:
            yield Running(None, Context(RunOptions(), launcher, {}, scratch, tools), [])
        finally:
            launcher.settle()
