"""Narrows a plan to one of its RUN lines, for `pylit FILE:LINE`.

Of the lines before it, only the commands that change the shell itself are kept. For line 3 of

    RUN: mkdir -p %t && cd %t
    RUN: cc %s -o a.out
    RUN: ./a.out | FileCheck %s

the plan becomes `cd %t`, and then line 3. The commands that are left out are taken to have succeeded, so what follows a
`||` is left out too. `left_out.py` refuses a line that may depend on one of them.
"""

import shlex
from collections.abc import Iterator, Sequence

from pylit.model.plan import Pipeline, Plan, PlannedStep
from pylit.script.protect import restore
from pylit.shell.bash_outline import WrittenCommand, WrittenPipeline, outline
from pylit.shell.bash_syntax import plan_pipelines
from pylit.shell.left_out import CHANGES_SHELL, BashLosses, cannot_run_alone

_CHANGES_BASH = CHANGES_SHELL | {"unset", "set", "shopt", "declare", "typeset", "readonly", "source", "."}


def only_line(plan: Plan, line: int) -> Plan:
    """`line` is where the RUN line starts. A plan with no such line comes back whole."""
    index = next((index for index, step in enumerate(plan.steps) if step.line == line), None)
    if index is None:
        return plan
    *earlier, chosen = plan.steps[: index + 1]
    changes = _bash_changes(earlier, chosen) if plan.bash else map(_internal_changes, earlier)
    kept = [step for step in changes if step.pipelines or step.syntax_error]
    return plan._replace(steps=[*kept, chosen])


def _internal_changes(step: PlannedStep) -> PlannedStep:
    if step.syntax_error:  # what it changes cannot be told
        return step
    changes = []
    follows_change = False
    for joiner, (command, *piped) in step.pipelines:
        is_change = not piped and command.program in CHANGES_SHELL
        if is_change and joiner != "||" and not command.negated:
            changes.append(command)
        elif is_change and not (joiner == "||" and follows_change):  # in `cd a || cd b`, the first is tried again
            raise cannot_run_alone(step, shlex.join(command.words))
        follows_change = is_change
    return step._replace(
        text="; ".join(shlex.join(map(restore, command.argv)) for command in changes),
        pipelines=[Pipeline(";", [command]) for command in changes],
        protected_text=" ".join(word for command in changes for word in command.argv),  # for its `%{readfile:}`
    )


def _bash_changes(earlier: Sequence[PlannedStep], chosen: PlannedStep) -> Iterator[PlannedStep]:
    losses = BashLosses()
    for step in earlier:
        kept = []
        for command, is_kept in _unpiped(outline(step.protected_text)):
            if is_kept:
                losses.keep(command)
                kept.append(command.text)
            else:
                losses.leave_out(command, step)
        text = " && ".join(kept)
        yield step._replace(text=restore(text), pipelines=plan_pipelines(text), protected_text=text)
    losses.require_variables([command for _, commands in outline(chosen.protected_text) for command in commands])


def _unpiped(pipelines: Sequence[WrittenPipeline]) -> Iterator[tuple[WrittenCommand, bool]]:
    """Yields each command that runs in the shell itself, and whether it is to be kept."""
    is_kept = False
    for joiner, (command, *piped) in pipelines:
        if joiner == "||" and is_kept:  # the command before it runs again, and must succeed
            continue
        is_kept = not piped and joiner != "||" and _changes_bash(command)
        if not piped:
            yield command, is_kept


def _changes_bash(command: WrittenCommand) -> bool:
    if command.function_name:
        return True
    argv, wrappers, _ = command.parts
    if command.is_compound or any(wrapper.kind != "assignment" for wrapper in wrappers):
        return False
    return argv[0] in _CHANGES_BASH if argv else bool(wrappers)
