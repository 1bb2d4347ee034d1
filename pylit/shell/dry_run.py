"""Tells what the internal shell would refuse in a plan, without starting anything. Lint reports it.

It takes each command through the same checks as `executor` does, up to the point at which a file would be opened.

    cd a | tool          the builtin 'cd' cannot be part of a pipeline
    tool 3>&1            the internal shell has no redirect 3>&1
"""

from collections.abc import Iterator

from pylit.model.errors import CommandError, PylitError
from pylit.model.plan import Plan, PlannedStep
from pylit.shell import shell_builtins
from pylit.shell.executor import refuse_background
from pylit.shell.parser import READFILE_START
from pylit.shell.redirects import stream_targets
from pylit.shell.shell_builtins import ShellState
from pylit.shell.stage import Stage


def refused_steps(plan: Plan) -> Iterator[tuple[PlannedStep, str]]:
    """Yields each step that cannot run as it is written, with the reason."""
    state = ShellState(plan.cwd, {})
    for step in () if plan.bash else plan.steps:
        try:
            _try_step(step, state)
        except (CommandError, PylitError) as error:
            yield step, str(error)


def _try_step(step: PlannedStep, state: ShellState) -> None:
    if step.syntax_error:
        raise CommandError(step.syntax_error)
    refuse_background(step)
    if READFILE_START in step.protected_text:  # its words are not known yet
        return
    for _, commands in step.pipelines:
        for command in commands:
            stage = Stage(command, state.cwd, state.env, keep=0)
            if command.wrappers:
                stage.apply_wrappers()
            if not shell_builtins.is_called(stage, piped=len(commands) > 1):
                stream_targets(command.redirects)
            elif change_state := shell_builtins.STATE_COMMANDS.get(stage.words[0]):
                change_state(state, stage.words[1:])
