"""Writes the whole scripts for `--script`, `--shell` and `--under`. All three have the same frame:

    the functions that it calls
    the lines that make pylit's tools
    run_test() ( the test's variables; its directory; the body )
    the ending, which calls run_test

`run_test` exits with 0 for PASS, 1 for FAIL and 2 for UNRESOLVED.
"""

import subprocess
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from pylit.authoring.debug import environment, functions, under
from pylit.authoring.debug.translate import Translator
from pylit.authoring.debug.words import Untranslatable
from pylit.model.errors import CommandError, PylitError
from pylit.model.options import RunOptions
from pylit.model.plan import Plan, PlannedStep
from pylit.model.test import Test
from pylit.script import directives, eligibility
from pylit.script.scan import read_test
from pylit.shell.bash import for_bash
from pylit.shell.shell_builtins import STATE_COMMANDS
from pylit.shell.single_line import only_line
from pylit.system.files import shown
from pylit.system.terminal import one_line
from pylit.system.wording import shell_word

_TOOLS_DIRECTORY = "\0"  # stands for `"$pylit"/bin` in a line of bash, until the line is quoted
_ENDING_UNDER_XFAIL = """\
case $status in
0) echo 'XPASS: the test passed, but is expected to fail' >&2; exit 1 ;;
1) echo 'XFAIL: the test is expected to fail' >&2 ;;
*) exit 1 ;;
esac"""


def run_script(test: Test, options: RunOptions) -> str:
    """Returns a script that ends as `pylit TEST` does, or raises `PylitError` to say why there can be none."""
    if reason := why_unsupported(test):
        hint = "Choose another lane, or try its commands with --shell."
        raise PylitError(f"there is no script, since the test is UNSUPPORTED: {reason}", shown(test.file), hint=hint)
    plan = plan_of(test)
    if not decides_verdict(plan):
        cause = "there is no script, since the test's format does more than run its commands"
        raise PylitError(cause, shown(test.file), hint="See the commands and try them with --shell.")
    script = _directives_of(test)
    xfail = eligibility.expected_to_fail(script, test)
    retries = eligibility.allowed_retries(script, test, options)
    frame = _Frame(test, plan, options, tells_unresolved=xfail or retries > 0)
    frame.add_steps(plan.steps, ends_test=True)
    heading = [f"Runs {one_line(test.name)} as pylit does, and exits with 0 or 1 as it does."]
    if time_limit := test.settings.timeout if options.timeout is None else options.timeout:
        heading.append(f"pylit would stop the test after {time_limit:g} s, which this script does not.")
    return frame.text(_ending(xfail, retries), heading)


def shell_script(test: Test, options: RunOptions, shell: str) -> str:
    """Returns a script that starts `shell` where the test starts, or else where its chosen line does."""
    plan = plan_of(test)
    frame = _Frame(test, plan, options)
    if test.line:
        frame.add_steps(plan.steps[:-1])
    frame.body.append(f"exec {shell_word(shell)}")
    return frame.text("run_test")


def under_script(test: Test, options: RunOptions, runner: Sequence[str], tool: str | None) -> str:
    """Returns a script that starts a tool of the test's chosen line under `runner`. By default it is the first tool."""
    plan = plan_of(test)
    *earlier, step = plan.steps
    frame = _Frame(test, plan, options)
    frame.add_steps(earlier)
    with frame.translating(step):
        if plan.bash:
            frame.body += under.bash_lines(frame.for_bash(step), runner, tool)
        else:
            frame.body += under.internal_lines(step, frame.translator, runner, tool)
    return frame.text("run_test")


def plan_of(test: Test) -> Plan:
    """Returns the test's plan, or that of its chosen line."""
    plan = test.format.plan(test)
    try:
        return only_line(plan, test.line) if test.line else plan
    except PylitError as error:
        raise PylitError(error.cause, shown(test.file), test.line, error.hint) from None


def decides_verdict(plan: Plan) -> bool:
    """Whether the plan is all that there is to the test. It is not for make, or for a suite's own format."""
    return plan.complete and plan.inner_steps is None


def why_unsupported(test: Test) -> str:
    """Returns why the test would not run here, or "" if it would."""
    if test.settings.unsupported:
        return "its configuration marks it so"
    attempt = eligibility.unsupported_attempt(_directives_of(test), test)
    return (attempt.message or "--unsupported names it") if attempt else ""


def _directives_of(test: Test) -> directives.Script:
    text = read_test(test.file) if test.format.has_directives(test) else b""
    return directives.parse(text, test.file, need_run=False)


def _ending(xfail: bool, retries: int) -> str:
    """`run_test` always stands alone. Before `||` or `&&`, bash would ignore a `set -e` inside it."""
    lines = ["run_test </dev/null", "status=$?"]
    if retries:
        lines += [
            f"for ((retry = 0; status == 1 && retry < {retries}; retry++)); do",
            "    run_test </dev/null",
            "    status=$?",
            "    ((status == 0)) && exit 0",
            "done",
        ]
    return "\n".join([*lines, _ENDING_UNDER_XFAIL if xfail else "((status == 0)) || exit 1"])


class _Frame:
    """One script, as its body grows."""

    def __init__(self, test: Test, plan: Plan, options: RunOptions, tells_unresolved: bool = False) -> None:
        self.body: list[str] = []
        self.translator = Translator(test, plan.cwd, options, tells_unresolved)
        self._test = test
        self._plan = plan
        self._options = options

    def add_steps(self, steps: Sequence[PlannedStep], ends_test: bool = False) -> None:
        """Adds steps, of which the first to fail ends the script."""
        if self._plan.bash:
            self._add_bash_steps(steps, ends_test)
            return
        for index, step in enumerate(steps):
            with self.translating(step):
                *first_lines, last = self.translator.lines(step, ends_test and _only_change_shell(steps[index:]))
            failure = self.translator.writer.call("fail", shell_word(self._place(step)))
            self.body += ["", f"# {self._place(step)}", *first_lines, f"{last} || {failure}"]

    def _add_bash_steps(self, steps: Sequence[PlannedStep], ends_test: bool) -> None:
        """As in a run, the lines are one `&&` list, under `set -x`: a test can see the trace."""
        lines = []
        for step in steps:
            group = f"{{ {self.for_bash(step).strip() or ':'}; }}"
            with self.translating(step):
                _require_syntax(group)
            lines += [f"# {self._place(step)}", group if ends_test and step is steps[-1] else f"{group} &&"]
        if ends_test:  # in a subshell, so that whatever status the test exits with counts as FAIL
            self.body += ["", "(", *(f"    {line}" for line in ["set -x", *lines]), ")", "(($? == 0))"]
        else:
            self.body += ["", *lines, ": || exit 1"]

    def for_bash(self, step: PlannedStep) -> str:
        tools_dir = _TOOLS_DIRECTORY if self._options.builtin_tools == "always" else None
        return for_bash(step.protected_text, tools_dir).replace(_TOOLS_DIRECTORY, '"$pylit"/bin')

    @contextmanager
    def translating(self, step: PlannedStep) -> Iterator[None]:
        """Gives an error the place of the step."""
        if step.syntax_error:
            raise PylitError(step.syntax_error)
        file = shown(self._test.file)
        try:
            yield
        except Untranslatable as error:
            hint = f"Run it in pylit's own shell: pylit {shell_word(self._place(step))}"
            raise PylitError(f"bash cannot run this line as pylit does: {error}", file, step.line, hint) from None
        except CommandError as error:
            raise PylitError(str(error), file, step.line, "Mend the line.") from None
        except PylitError as error:
            raise PylitError(error.cause, file, step.line, error.hint) from None

    def _place(self, step: PlannedStep) -> str:
        file = one_line(shown(self._test.file))
        return f"{file}:{step.line}" if step.line else file

    def text(self, ending: str, heading: Iterable[str] = ()) -> str:
        test, writer = self._test, self.translator.writer
        start = environment.variable_lines(test, self._options)
        if test.settings.pipefail:
            start.append("set -o pipefail")
        if not self._plan.bash:
            start.append("set +h # look for each program anew")
        if writer.disabled:
            start.append(f"enable -n {' '.join(map(shell_word, sorted(writer.disabled)))} # use the programs on PATH")
        if not test.format.build_directory(test):
            start.append(f"command -p mkdir -p {shell_word(test.temp_dir)} || exit 2")
        start.append(f"builtin cd {shell_word(self._plan.cwd)} || exit 2")
        called = writer.called | {"keep_only"} if test.suite.has_lit_config else writer.called
        run_test = ["run_test() (", *(f"    {line}" if line else "" for line in [*start, *self.body]), ")"]
        paragraphs = [
            "\n".join(["#!/usr/bin/env bash", *(f"# {line}" for line in heading)]),
            *functions.definitions_of(called),
            "\n".join(environment.tool_lines(test)),
            "\n".join(run_test),
            ending,
        ]
        return "\n\n".join(paragraphs) + "\n"


def _require_syntax(line: str) -> None:
    """A line that bash cannot read would spoil the script around it."""
    if subprocess.run(["bash", "-n", "-c", line], capture_output=True, check=False).returncode:
        raise PylitError("bash cannot read this line", hint="A line may not end in a comment, a ';' or a '&'.")


def _only_change_shell(steps: Sequence[PlannedStep]) -> bool:
    return all(command.program in STATE_COMMANDS for step in steps for command in step.commands)
