"""Narrows a plan to one of its RUN lines, for `pylit FILE:LINE`.

Of the lines before it, only the commands that change the shell itself are kept. For line 3 of

    RUN: mkdir -p %t && cd %t
    RUN: cc %s -o a.out
    RUN: ./a.out | FileCheck %s

the plan becomes `cd %t`, and then line 3. The commands that are left out are taken to have succeeded, so what follows a
`||` is left out too.
"""

import shlex

from pylit.model.plan import Pipeline, Plan, PlannedStep
from pylit.script.protect import restore
from pylit.shell.bash_outline import WrittenCommand, outline
from pylit.shell.bash_syntax import plan_pipelines

_CHANGES_SHELL = frozenset(("cd", "pushd", "popd", "export", "umask", "ulimit"))
_CHANGES_BASH = _CHANGES_SHELL | {"unset", "set", "shopt", "declare", "typeset", "readonly", "source", "."}


def only_line(plan: Plan, line: int) -> Plan:
    """`line` is where the RUN line starts. A plan with no such line comes back whole."""
    index = next((index for index, step in enumerate(plan.steps) if step.line == line), None)
    if index is None:
        return plan
    changes_in = _bash_changes if plan.bash else _internal_changes
    earlier = [changes_in(step) for step in plan.steps[:index]]
    kept = [step for step in earlier if step.pipelines or step.syntax_error]
    return plan._replace(steps=[*kept, plan.steps[index]])


def _internal_changes(step: PlannedStep) -> PlannedStep:
    if step.syntax_error:  # what it changes cannot be told
        return step
    alone = [commands[0] for joiner, commands in step.pipelines if joiner != "||" and len(commands) == 1]
    changes = [command for command in alone if command.program in _CHANGES_SHELL and not command.negated]
    return step._replace(
        text="; ".join(shlex.join(map(restore, command.argv)) for command in changes),
        pipelines=[Pipeline(";", [command]) for command in changes],
        protected_text=" ".join(word for command in changes for word in command.argv),  # for its `%{readfile:}`
    )


def _bash_changes(step: PlannedStep) -> PlannedStep:
    pipelines = outline(step.protected_text)
    alone = [commands[0] for joiner, commands in pipelines if joiner != "||" and len(commands) == 1]
    text = " && ".join(command.text for command in alone if _changes_bash(command))
    return step._replace(text=restore(text), pipelines=plan_pipelines(text), protected_text=text)


def _changes_bash(command: WrittenCommand) -> bool:
    if command.defines_function:
        return True
    argv, wrappers, _ = command.parts
    if command.is_compound or any(wrapper.kind != "assignment" for wrapper in wrappers):
        return False
    return argv[0] in _CHANGES_BASH if argv else bool(wrappers)
