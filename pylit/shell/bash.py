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
from pylit.model.protocols import Context
from pylit.model.result import FAIL, PASS, TIMEOUT, UNRESOLVED, Attempt, Command, Step
from pylit.model.test import Test
from pylit.script.line import ScriptLine
from pylit.script.protect import restore
from pylit.shell.bash_text import for_bash, quote
from pylit.system.capture import Capture, stream_program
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
    bash = find_executable("bash", "/", os.environ) or find_executable("bash", "/", context.env)
    if bash is None:
        return Attempt(UNRESOLVED, message="The suite asks for bash, which is not on PATH. Install it.")
    mark = f"pylit-{os.urandom(8).hex()}"
    logs = [CheckLog(context) for _ in lines]
    script, starts = _script(lines, logs, mark, test, context)
    path = _save(script, test)
    out, err = _Sections(f"{mark}\n".encode()), _Sections(f"{mark}\n".encode())
    env = {**context.env, "LIT_CURRENT_TESTCASE": test.plain_name, **logs[0].env}
    argv = [*context.options.valgrind, bash, path]
    status, timed_out = stream_program(argv, test.exec_dir, env, context.launcher, out.write, err.write)
    passed = status == 0 and not timed_out
    if not out.times and not passed:
        return _never_began(lines, starts, Command(tuple(argv), status, b"", err.values(1)[0], "", timed_out))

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


def _script(
    lines: Sequence[ScriptLine], logs: Sequence[CheckLog], mark: str, test: Test, context: Context
) -> tuple[str, list[int]]:
    """The text, and the line of it on which each RUN line starts: where it can be, the same as in the test's file.

    As in lit it is one `&&` list, run under `set -x`, whose trace a test can see. The marks go to copies of the two
    streams, which a test's `exec >file` does not move and its commands do not inherit.
    """
    text = "exec 18>&1 19>&2; " + ("set -o pipefail; " if test.settings.pipefail else "")
    # macOS drops these when it starts its own bash.
    text += "".join(
        f"export {name}={quote(value)}; " for name, value in context.env.items() if name.startswith("DYLD_")
    )
    tools_dir = context.tools_dir if context.options.builtin_tools == "always" else None
    starts: list[int] = []
    number = text.count("\n") + 1
    for line, log in zip(lines, logs, strict=True):
        gap = "\n" * max((line.line or 0) - number, 1 if starts else 0)
        command = for_bash(line.text, tools_dir)
        starts.append(number + len(gap))
        piece = (
            f"{' &&' if len(starts) > 1 else ''}{gap}{{ set +x; }} 2>/dev/null && {CHECK_LOG}={quote(log.path)}"
            f" && builtin echo {mark} >&18 && builtin echo {mark} >&19"
            + (f" && {{ set -x; {{ {command}; }}; }} 18>&- 19>&-" if command.strip() else "")
        )
        text += piece
        number += piece.count("\n")
    return text + "\n", starts


def _save(script: str, test: Test) -> str:
    path = f"{test.temp_base}.script"
    try:
        os.makedirs(test.temp_dir, exist_ok=True)
        with open(path, "wb") as file:
            file.write(script.encode("utf-8", "surrogateescape"))
    except OSError as error:
        raise PylitError(f"cannot write the test's script: {error.strerror}", path) from None
    return path


def _never_began(lines: Sequence[ScriptLine], starts: list[int], command: Command) -> Attempt:
    """Bash reads the whole script before it runs any of it, so its complaint is all that names the line."""
    named = re.search(rb": line (\d+): ", command.stderr)
    index = max(sum(start <= int(named[1]) for start in starts) - 1, 0) if named else 0
    note = (
        "bash could not read this line, so none was run. It may not end in a comment, a ';' or a '&'." if named else ""
    )
    if named:  # the rest of its complaint quotes the script's scaffolding
        command = command._replace(stderr=command.stderr.partition(b"\n")[0] + b"\n")
    step = Step(restore(lines[index].text), False, 0.0, lines[index].line, (command,), note=note)
    return Attempt(TIMEOUT if command.timed_out else FAIL, (step,))
