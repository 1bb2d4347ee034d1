"""Turns a test's substituted RUN lines into a plan, and runs the plan: in the internal shell, or in bash.

The internal shell agrees with lit's. A line goes through `parser` and `wrappers` to become part of the plan. Then
`executor` runs the plan's steps, `resolve` decides what each command starts, and `pipeline` runs the commands together.
For bash, `bash_syntax` gives the plan and `bash` runs it. `plan_queries` answers questions about a plan.
"""

from collections.abc import Sequence

from pylit.model.context import Context
from pylit.model.outcome import Attempt
from pylit.model.plan import Plan, PlannedStep
from pylit.model.test import Test
from pylit.script.protect import restore
from pylit.script.substitution import ScriptLine
from pylit.shell import parser
from pylit.shell.executor import run_internally


def make_plan(lines: Sequence[ScriptLine], test: Test, bash: bool) -> Plan:
    """Parses each line. One that cannot be parsed becomes a step that says why."""
    plan_step = _bash_step if bash else _internal_step
    return Plan([plan_step(line, test) for line in lines], test.exec_dir, bash)


def run_plan(plan: Plan, test: Test, context: Context) -> Attempt:
    """Runs the steps until one fails. The attempt's code is PASS, FAIL, TIMEOUT or UNRESOLVED."""
    if test.line:
        from pylit.shell.single_line import only_line

        plan = only_line(plan, test.line)
    if plan.bash:
        from pylit.shell.bash import run_in_bash

        attempt = run_in_bash(plan, test, context)
    else:
        attempt = run_internally(plan, test, context)
    return attempt._replace(planned_steps=len(plan.steps)) if attempt.code.is_failure else attempt


def load_grammar(bash: bool) -> None:
    if bash:
        from pylit.shell.bash_syntax import PARSER

        PARSER.load()
    else:
        parser.PARSER.load()


def _internal_step(line: ScriptLine, test: Test) -> PlannedStep:
    text = restore(line.text)
    try:
        return PlannedStep(text, line.line, parser.parse(line.text), line.text)
    except parser.ShellSyntaxError as error:
        from pylit.shell.hints import describe_syntax_error

        step = PlannedStep(text, line.line, (), line.text)
        return step._replace(syntax_error=describe_syntax_error(error, step, test))


def _bash_step(line: ScriptLine, test: Test) -> PlannedStep:
    from pylit.shell.bash_syntax import plan_pipelines

    return PlannedStep(restore(line.text), line.line, plan_pipelines(line.text), line.text)
