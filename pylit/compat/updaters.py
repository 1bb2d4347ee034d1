"""Calls the functions that a suite has put in `lit_config.test_updaters`, under --update-tests."""

from collections.abc import Callable
from types import SimpleNamespace
from typing import cast

from pylit.builtins.call import DRAFTS_VARIABLE
from pylit.compat.api import tests as lit
from pylit.compat.api.lit_config import LitConfig
from pylit.model.context import Context
from pylit.model.outcome import FAIL, FIXED, PASS, Attempt

Updater = Callable[[object, lit.Test, list[str]], object]


def with_updaters(run: Callable[[], Attempt], test: lit.Test, lit_config: LitConfig, context: Context) -> Attempt:
    """Runs the test, and again after each update for as long as that takes it further."""
    attempt = run()
    said: list[str] = []
    reached = 0
    # While pylit tries drafts of its own, no file may change.
    while (
        attempt.code == FAIL
        and not attempt.xfail
        and len(attempt.steps) > reached
        and DRAFTS_VARIABLE not in context.env
    ):
        reached = len(attempt.steps)
        if not (remark := _update(attempt, test, lit_config)):
            break
        said.append(remark)
        attempt = run()
    code = FIXED if said and attempt.code == PASS else attempt.code
    return attempt._replace(
        code=code, message="\n".join(filter(None, [*said, attempt.message if code != FIXED else ""]))
    )


def _update(attempt: Attempt, test: lit.Test, lit_config: LitConfig) -> str:
    """What the first updater to take up a failed command has to say."""
    script = [step.text for step in attempt.steps]
    for command in (command for command in attempt.steps[-1].commands if command.status):
        result = SimpleNamespace(
            command=SimpleNamespace(args=[*command.argv], redirects=[]),
            stdout=command.stdout.decode(errors="replace"),
            stderr=command.stderr.decode(errors="replace"),
            exitCode=command.status,
            timeoutReached=False,
            outputFiles=[],
        )
        for updater in lit_config.test_updaters:
            if remark := cast(Updater, updater)(result, test, script):
                return str(remark)
    return ""
