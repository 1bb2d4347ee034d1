"""The external shell: one bash runs all of a test's lines, so whatever they set carries over.

Before each line the script prints a mark on stdout and on stderr, by which the output is cut into steps.
"""

import os
import re
from collections.abc import Iterator, Sequence
from time import monotonic

from pylit.builtins import tool_named
from pylit.builtins.call_log import PATH_VARIABLE, CallLog
from pylit.model.context import Context
from pylit.model.errors import PylitError
from pylit.model.outcome import FAIL, PASS, TIMEOUT, Attempt, Command, Step
from pylit.model.plan import Plan, PlannedStep
from pylit.model.test import Test
from pylit.script.protect import protect, quote_protected, single_quoted
from pylit.shell.bash_syntax import BashCommand, BashWord, pipelines_of, plan_command
from pylit.shell.expansion import READFILE
from pylit.system.capture import Capture, run_program, stream_program
from pylit.system.files import read_bytes
from pylit.system.lookup import find_executable

_TRACE = re.compile(rb"(?m)^\++ .*\n")  # a line that `set -x` prints
_SYNTAX_ERROR = 2  # bash's exit code


class _Sections:
    """Cuts one of bash's streams into a section for each RUN line, at the marks that the script prints."""

    def __init__(self, mark: bytes) -> None:
        self.times: list[float] = []  # when each mark arrived, which is when its line began
        self._mark = mark
        self._captures = [Capture()]  # the first holds what came before any mark
        self._held_back = b""  # the last few bytes, in case they are the first part of a mark

    def write(self, data: bytes) -> None:
        *finished, current = (self._held_back + data).split(self._mark)
        for section in finished:
            self._captures[-1].write(section)
            self._captures.append(Capture())
            self.times.append(monotonic())
        self._captures[-1].write(current[: -len(self._mark)])
        self._held_back = current[-len(self._mark) :]

    def values(self, count: int) -> list[bytes]:
        """Returns the output of each of the first `count` lines. Call it once, when the stream has ended.

        What bash printed before the first mark, such as a warning about the locale, counts as the first line's.
        """
        self._captures[-1].write(self._held_back)
        before_first_mark, *sections = [capture.value() for capture in self._captures]
        sections += [b""] * count  # for the lines whose mark never arrived
        return [before_first_mark + sections[0], *sections[1:count]]


def run_in_bash(plan: Plan, test: Test, context: Context) -> Attempt:
    if not plan.steps:
        return Attempt(PASS)
    options = context.options
    mark = f"pylit-{os.urandom(8).hex()}"
    logs = [CallLog.for_run(context.scratch, options.kept_calls) for _ in plan.steps]
    status_file = f"{context.scratch}/{mark}"
    script = _save(_script(plan.steps, logs, mark, test, context) + _last_line(plan.steps, status_file), test)
    out = _Sections(f"{mark}\n".encode())
    err = _Sections(f"{mark}\n".encode())
    env = {**context.env, "LIT_CURRENT_TESTCASE": test.plain_name, **logs[0].env}
    argv = [*options.valgrind, _find_bash(context), script]
    bash = stream_program(argv, plan.cwd, env, context.launcher, out.write, err.write)
    passed = bash.status == 0 and not bash.timed_out
    if not out.times and not passed:
        return _never_began(plan.steps, bash._replace(stderr=err.values(1)[0], role="bash"), context)

    count = min(len(out.times), len(plan.steps))  # how many steps began; all but the last of them passed
    times = [*out.times[:count], monotonic()]
    stdouts, stderrs = out.values(count), err.values(count)
    steps = []
    for index, planned in enumerate(plan.steps[:count]):
        ok = passed or index < count - 1
        step = Step(planned.text, ok, times[index + 1] - times[index], planned.line)
        command = Command(("bash", "-c", planned.text), 0, stdouts[index], stderrs[index], role="bash")
        if not ok:
            command = command._replace(
                status=bash.status, timed_out=bash.timed_out, pipe_statuses=_statuses(status_file)
            )
            step = step._replace(plan=planned, commands=(command,))
        elif options.detail or options.observe:
            command = command._replace(stderr=_TRACE.sub(b"", command.stderr))
            step = step._replace(plan=planned, commands=(command,))
        if not ok or options.observe:
            checks, diffs = logs[index].collect()
            step = step._replace(checks=checks, diffs=diffs)
        steps.append(step)
    if passed:
        return Attempt(PASS, tuple(steps))
    return Attempt(TIMEOUT if bash.timed_out else FAIL, tuple(steps))


def _find_bash(context: Context) -> str:
    if context.options.bash == "":
        raise PylitError("the suite has cleared lit_config.bashPath, and pylit needs bash", hint="Set it to a bash.")
    if context.options.bash:
        return context.options.bash
    bash = find_executable("bash", "/", os.environ) or find_executable("bash", "/", context.env)
    if bash is None:
        raise PylitError("the suite asks for bash, which is not on PATH", hint="Install it.")
    return bash


def _script(steps: Sequence[PlannedStep], logs: Sequence[CallLog], mark: str, test: Test, context: Context) -> str:
    """Returns the script. As in lit it is one `&&` list, run under `set -x`, whose trace a test can see.

    Each RUN line is put on the line that it has in the test's file, so that bash's messages give that number. The marks
    go to descriptors 18 and 19, which are copies of stdout and stderr: a test's `exec >file` does not move those, and
    its commands do not inherit them. For each RUN line, the script has these parts, joined by `&&`:

        { set +x; } 2>/dev/null                       stop tracing, silently
        PYLIT_CALL_LOG=...                            give this line's calls of FileCheck a log of their own
        builtin echo MARK >&18, and the same to 19    mark the start of its output
        { set -x; { COMMAND; }; } 18>&- 19>&-         run it
    """
    script = "exec 18>&1 19>&2; "
    if test.settings.pipefail:
        script += "set -o pipefail; "
    for name, value in context.env.items():
        if name.startswith("DYLD_"):  # macOS drops these when it starts its own bash
            script += f"export {name}={single_quoted(value)}; "
    tools_dir = context.tools_dir if context.options.builtin_tools == "always" else None
    line_number = script.count("\n") + 1
    for index, (step, log) in enumerate(zip(steps, logs, strict=True)):
        is_first = index == 0
        line_breaks = max((step.line or 0) - line_number, 0 if is_first else 1)
        parts = [
            "{ set +x; } 2>/dev/null",
            f"{PATH_VARIABLE}={single_quoted(log.env[PATH_VARIABLE])}",
            f"builtin echo {mark} >&18",
            f"builtin echo {mark} >&19",
        ]
        command = for_bash(step.protected_text, tools_dir)
        if command.strip():
            parts.append(f"{{ set -x; {{ {command}; }}; }} 18>&- 19>&-")
        piece = ("" if is_first else " &&") + "\n" * line_breaks + " && ".join(parts)
        script += piece
        line_number += piece.count("\n")
    return script + "\n"


def _last_line(steps: Sequence[PlannedStep], status_file: str) -> str:
    """Returns a line that notes how each command of a failed pipe ended, since bash keeps quiet of a crash in one.

    It stands apart from the `&&` list, in which it would turn `set -e` off for the last RUN line.
    """
    if any("<<" in step.text for step in steps):  # a here-document would take the line for its text
        return ""
    take = 'PYLIT_ENDS=("$?" "${PIPESTATUS[@]}"); builtin set +x'
    note = f'((PYLIT_ENDS == 0)) || builtin echo "${{PYLIT_ENDS[@]:1}}" >| {single_quoted(status_file)} || :'
    return f'{{ {take}; {note}; }} 2>/dev/null; builtin exit "$PYLIT_ENDS"\n'


def _statuses(status_file: str) -> tuple[int, ...]:
    try:
        return tuple(map(int, read_bytes(status_file).split()))
    except (OSError, ValueError):  # the test has called `exit`, or was stopped
        return ()


def for_bash(text: str, tools_dir: str | None) -> str:
    """Rewrites what bash would not understand in a line: `%{readfile:}` and protected paths.

    With a `tools_dir`, a command that names one of LLVM's tools by path or by version runs pylit's from there.
    """
    if tools_dir:
        text = _with_own_tools(text, tools_dir)
    # A `cat` that fails inside $(...) fails nothing, so the file is tested for afterwards.
    existence_tests = "".join(f" && test -e {name}" for name in re.findall(READFILE, text))
    text = re.sub(READFILE, lambda found: f"$(cat {single_quoted(found[1])})", text)
    return quote_protected(text + existence_tests)


def _with_own_tools(text: str, tools_dir: str) -> str:
    commands = [command for pipeline in pipelines_of(text) for command in pipeline.commands]
    programs = [word for command in commands for word in _program_words(command)]
    for word in sorted(programs, key=lambda word: word.start, reverse=True):
        tool = tool_named(word.text)
        is_expanded_in_place = "$(" in word.text  # the commands inside it have places of their own in the line
        if tool and word.text != tool and not is_expanded_in_place:
            text = text[: word.start] + protect(f"{tools_dir}/{tool}") + text[word.end :]
    return text


def _program_words(command: BashCommand) -> Iterator[BashWord]:
    """Yields the words that name something to run. In `/x/not A=1 tool a`, they are `/x/not` and `tool`."""
    planned = plan_command(command)
    index = 0
    for wrapper in planned.wrappers:
        if wrapper.is_program:
            yield command.words[index]
        index += len(wrapper.words)
    if planned.argv:
        yield command.words[index]


def _save(script: str, test: Test) -> str:
    path = f"{test.temp_base}.script"
    try:
        os.makedirs(test.temp_dir, exist_ok=True)
        with open(path, "wb") as file:
            file.write(script.encode("utf-8", "surrogateescape"))
    except OSError as error:
        hint = "Check the directory's permissions and the free disk space."
        raise PylitError(f"cannot write the test's script: {error.strerror}", path, hint=hint) from None
    return path


def _never_began(steps: Sequence[PlannedStep], bash: Command, context: Context) -> Attempt:
    """Returns the attempt of a bash that failed before the first line, which usually means a syntax error.

    Bash parses the whole script before it runs any of it. So each line is parsed alone, to find the one at fault.
    """
    if bash.timed_out:
        return Attempt(TIMEOUT)
    for step in steps:
        command = for_bash(step.protected_text, None) or ":"
        argv = (_find_bash(context), "-n", "-c", f"{{ {command}; }}")
        syntax_check = run_program(argv, "/", context.env, context.launcher)
        if syntax_check.status == _SYNTAX_ERROR:
            note = "bash cannot read this line, so none was run. A line may not end in a comment, a ';' or a '&'."
            return Attempt(FAIL, (Step(step.text, False, 0.0, step.line, step, (syntax_check,), note=note),))
    return Attempt(FAIL, (Step("bash", False, 0.0, commands=(bash._replace(cwd=""),)),))
