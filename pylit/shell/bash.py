"""The external shell: one bash runs all of a test's lines, so whatever they set carries over.

Before each line the script prints a mark on stdout and on stderr, by which the output is cut into steps.
"""

import os
import re
from collections.abc import Sequence
from time import monotonic

from pylit.builtins.check_log import CheckLog
from pylit.builtins.process import CHECK_LOG
from pylit.model.errors import PylitError
from pylit.model.outcome import FAIL, PASS, TIMEOUT, Attempt, Command, Step
from pylit.model.protocols import Context
from pylit.model.test import Test
from pylit.script.line import ScriptLine
from pylit.script.protect import restore
from pylit.shell.bash_text import for_bash, quote
from pylit.system.capture import Capture, run_program, stream_program
from pylit.system.lookup import find_executable

_TRACE = re.compile(rb"(?m)^\++ .*\n")


class _Sections:
    """A stream, cut at each mark. The first section is what came before any."""

    def __init__(self, mark: bytes) -> None:
        self._mark = mark
        self._pending = b""  # may be the start of a mark
        self._captures = [Capture()]
        self.times: list[float] = []  # when each mark came

    def write(self, data: bytes) -> None:
        *finished, rest = (self._pending + data).split(self._mark)
        for section in finished:
            self._captures[-1].write(section)
            self._captures.append(Capture())
            self.times.append(monotonic())
        self._captures[-1].write(rest[: -len(self._mark)])
        self._pending = rest[-len(self._mark) :]

    def values(self, count: int) -> list[bytes]:
        """The output of each of that many lines."""
        self._captures[-1].write(self._pending)
        before, *sections = [capture.value() for capture in self._captures] + [b""] * count
        return [before + sections[0], *sections[1:count]]


def run_in_bash(lines: Sequence[ScriptLine], test: Test, context: Context) -> Attempt:
    if not lines:
        return Attempt(PASS)
    mark = f"pylit-{os.urandom(8).hex()}"
    logs = [CheckLog(context) for _ in lines]
    path = _save(_script(lines, logs, mark, test, context), test)
    out, err = _Sections(f"{mark}\n".encode()), _Sections(f"{mark}\n".encode())
    env = {**context.env, "LIT_CURRENT_TESTCASE": test.plain_name, **logs[0].env}
    argv = [*context.options.valgrind, _find_bash(context), path]
    status, timed_out = stream_program(argv, test.exec_dir, env, context.launcher, out.write, err.write)
    passed = status == 0 and not timed_out
    if not out.times and not passed:
        return _never_began(lines, Command(tuple(argv), status, b"", err.values(1)[0], "", timed_out), context)

    count = min(len(out.times), len(lines))
    times = [*out.times[:count], monotonic()]
    options = context.options
    steps = []
    for index, (line, stdout, stderr) in enumerate(
        zip(lines[:count], out.values(count), err.values(count), strict=False)
    ):
        text = restore(line.text)
        step = Step(text, passed or index < count - 1, times[index + 1] - times[index], line.line)
        if not step.ok:
            command = Command(("bash", "-c", text), status, stdout, stderr, "", timed_out)
            step = step._replace(commands=(command,), checks=logs[index].collect())
        elif options.detail or options.observe:
            command = Command(("bash", "-c", text), 0, stdout, _TRACE.sub(b"", stderr))
            step = step._replace(commands=(command,), checks=logs[index].collect() if options.observe else ())
        steps.append(step)
    return Attempt(PASS if passed else TIMEOUT if timed_out else FAIL, tuple(steps))


def _find_bash(context: Context) -> str:
    bash = find_executable("bash", "/", os.environ) or find_executable("bash", "/", context.env)
    if bash is None:
        raise PylitError("the suite asks for bash, which is not on PATH", hint="Install it.")
    return bash


def _script(lines: Sequence[ScriptLine], logs: Sequence[CheckLog], mark: str, test: Test, context: Context) -> str:
    """Where it can, it has each RUN line at its line number in the test's file, so that bash's messages name that.

    As in lit it is one `&&` list, run under `set -x`, whose trace a test can see. The marks go to copies of the two
    streams, which a test's `exec >file` does not move and its commands do not inherit.
    """
    text = "exec 18>&1 19>&2; " + ("set -o pipefail; " if test.settings.pipefail else "")
    # macOS drops these when it starts its own bash.
    text += "".join(
        f"export {name}={quote(value)}; " for name, value in context.env.items() if name.startswith("DYLD_")
    )
    tools_dir = context.tools_dir if context.options.builtin_tools == "always" else None
    number = text.count("\n") + 1
    for index, (line, log) in enumerate(zip(lines, logs, strict=True)):
        gap = "\n" * max((line.line or 0) - number, 1 if index else 0)
        command = for_bash(line.text, tools_dir)
        piece = (
            f"{' &&' if index else ''}{gap}{{ set +x; }} 2>/dev/null && {CHECK_LOG}={quote(log.path)}"
            f" && builtin echo {mark} >&18 && builtin echo {mark} >&19"
            + (f" && {{ set -x; {{ {command}; }}; }} 18>&- 19>&-" if command.strip() else "")
        )
        text += piece
        number += piece.count("\n")
    return text + "\n"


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


def _never_began(lines: Sequence[ScriptLine], command: Command, context: Context) -> Attempt:
    """Bash reads the whole script before it runs any of it, so each line is tried alone to find the one at fault."""
    if command.timed_out:
        return Attempt(TIMEOUT)
    for line in lines:
        argv = (_find_bash(context), "-n", "-c", f"{{ {for_bash(line.text, None) or ':'}; }}")
        reading = run_program(argv, "/", context.env, context.launcher)
        if reading.status == 2:
            note = "bash cannot read this line, so none was run. A line may not end in a comment, a ';' or a '&'."
            return Attempt(FAIL, (Step(restore(line.text), False, 0.0, line.line, (reading,), note=note),))
    return Attempt(FAIL, (Step("bash", False, 0.0, commands=(command,)),))
