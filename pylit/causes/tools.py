"""Finds the cause in how a tool ended and in what it printed: a crash, its first error, or a timeout.

The patterns here read other programs' output: that of clang, gcc, the linkers, the shells, Python and the sanitizers.
"""

import os
import re
import signal
from collections.abc import Iterator

from pylit.causes.masks import LONGEST_LINE, make_cause, mask_message, mask_numbers, without_paths
from pylit.model.cause import Cause
from pylit.model.outcome import CheckCall, Command, Step
from pylit.model.test import Test
from pylit.shell.stage import role_of
from pylit.system.capture import NOT_FOUND, NOT_STARTED
from pylit.system.files import is_within
from pylit.system.terminal import printable

_MOST_READ = 1 << 16  # bytes from each end of a stream
_SHELL_SIGNAL_BASE = 128  # a shell reports signal N as the exit code 128 + N
_LOST_READER = _SHELL_SIGNAL_BASE + signal.SIGPIPE
_CRASH_SIGNALS = (signal.SIGILL, signal.SIGTRAP, signal.SIGABRT, signal.SIGBUS, signal.SIGFPE, signal.SIGSEGV)
_TOP_FRAMES = 2
UNNAMED_TOOL = "a program"

_ERROR = re.compile(
    r"(?:(?:^|[\s:])(?:error|Error|ERROR|fatal|FATAL)(?:\[\w+\])?: *"  # `cc: error: ...`, `error[E0308]: ...`
    r"|^(?=[\w.]*(?:Error|Exception): )"  # Python's `ValueError: ...`
    r"|(?=undefined reference to ))"  # GNU ld's, which has no word for it
    r"(?P<message>.+)"
)
_REMARK = re.compile(
    r"(?:^|\s)(?:warning|note|remark): |^\s|warnings? generated", re.I
)  # and the source that it quotes
_WARNING_FLAG = re.compile(r"\[(?:-Werror[,=])?(?:-W)?([a-z][\w+-]+)=?\]$")  # `[-Werror,-Wvla]`, `[-Werror=vla]`
_STACK_DUMP = re.compile(r"^(?:Stack dump:|PLEASE submit a bug report)|internal compiler error", re.M)
# What a program says as it aborts. Each form has the text in its one group.
_LAST_WORDS = re.compile(
    r"(Assertion [`'].*' failed)"
    r"|(Assertion failed: \(.*\)), function"
    r"|^(.*\n)?UNREACHABLE executed"
    r"|(?:LLVM ERROR|error in backend|internal compiler error): (.+)"
    r"|ERROR: (\w+Sanitizer: [\w-]+)"
    r"|(terminate called after throwing .*)",
    re.M,
)
# How a shell, make, or pylit in an old result file says that a program died. The group is a name or a description.
_REPORTED_SIGNAL = re.compile(
    r"^(?:.*: line \d+: +\d+ +(?:.*\n +\d+ +)?|make.*\] |\S*: error: unable to execute command: |killed by )?"
    r"(Segmentation fault|Aborted|Illegal instruction|Bus error|Floating point exception|Trace/breakpoint trap"
    r"|(?<=killed by )SIG[A-Z]+)(?:$| \(|  |: \d)",
    re.M,
)
_FRAME = re.compile(r"^ *(?:#\d+ +0x\w+|\d+ +\S+ +0x\w+) +(?:in )?((?:\(anonymous namespace\)|[^\s(])[^\n]*)", re.M)
# The frames of the signal handler and of `abort`, which every crash has.
_PLUMBING = re.compile(
    r"llvm::sys::|SignalHandler|CrashRecovery|report_fatal_error|llvm_unreachable|^_*(GI_|assert|restore_rt|pthread_kill)"
    r"|^(raise|gsignal|abort|_sigtramp)$|^__(asan|interceptor|sanitizer)"
)


def timeout(step: Step | None, test: Test) -> Cause:
    """Of the commands that were still running, the first is to blame: the others were waiting for its output."""
    running = [command for command in step.commands if command.timed_out] if step else []
    return make_cause("timeout", f"{_name(running[0], test) if running else 'the test'} ran out of time")


def failure(tool: Command, step: Step, test: Test) -> Cause:
    """Returns the cause for `Step.failed_tool`."""
    name = _name(tool, test)
    if tool.negated and tool.own_status == 0:
        return make_cause("tool", f"{name} succeeded, but is expected to fail")
    if "--crash" in tool.argv[: tool.wrapper_words] and tool.own_status != NOT_FOUND:
        return make_cause("tool", f"{name} did not crash, but is expected to")
    check = step.failed_check
    # After `2>&1 |`, a tool's errors are in the input of what follows. After `2> file`, the step's note has them.
    piped = _text(check.input) if check else ""
    text = "\n".join([before_mismatch(_printed(tool), check), piped, step.note])
    crash = crash_in(text, test, signal_of(tool.own_status), name)
    return crash or error_in(text, test, check) or _without_error_line(tool, step, test)


def failed_in_bash(step: Step) -> Command | None:
    """Returns the first tool or `diff` that failed in a line that bash ran, with all of the line's output as its own.

    Only of a line with one pipeline is it certain which commands bash's exit codes belong to.
    """
    bash = step.commands[0] if step.commands else None
    if not bash or not step.plan or len(step.plan.pipelines) != 1 or len(step.plan.commands) != len(bash.pipe_statuses):
        return None
    for planned, status in zip(step.plan.commands, bash.pipe_statuses, strict=True):
        role = role_of(planned.program)
        is_plain_tool = role in ("tool", "diff") and not planned.negated and not planned.is_in_group
        has_reader = planned is not step.plan.commands[-1]
        # A last command may be a script that runs FileCheck, and any other may only have lost its reader.
        if status and is_plain_tool and (status != _LOST_READER if has_reader else not step.checks):
            return bash._replace(argv=tuple(planned.argv), status=status, role=role)
    return None


def failure_inside(step: Step, test: Test) -> Cause | None:
    """Returns the failure of a tool that bash or make ran, if one shows in their output. Only that tells of it.

    An error there counts only if FileCheck got no input. Otherwise the test may well expect that error.
    """
    text = "\n".join(_printed(command) for command in step.commands if not command.compares and _runs_others(command))
    check = step.failed_check
    got_nothing = check is not None and not check.input
    return crash_in(text, test) or (error_in(text, test, check) if got_nothing else None)


def _runs_others(command: Command) -> bool:
    return command.status != 0 or command.role == "build"


def from_message(message: str, test: Test, code: str) -> Cause:
    """Returns the cause for a failure that has only a format's or pylit's message, as a GoogleTest case has."""
    lines = [line for line in printable(message).splitlines() if line.strip() and not line.startswith("$ ")]
    if not lines:
        return make_cause("other", f"the test ended as {code}, and only its output can say why")
    # A first line such as `a.cc:3: Failure` says nothing by itself.
    headline = " ".join(lines[:3]) if lines[0].endswith(("Failure", ":")) else lines[0]
    summary = mask_message(headline[:LONGEST_LINE], test)
    return make_cause("other", summary.removeprefix("...: "), headline)


# Crashes.


def crash_in(text: str, test: Test, signal_name: str = "", tool_name: str = UNNAMED_TOOL) -> Cause | None:
    """Returns a crash, if there was a signal or the text tells of one. The best description that there is counts."""
    if not signal_name and (reported := _REPORTED_SIGNAL.search(text)):
        signal_name = _signal_described_as(reported[1])
    last_words = _LAST_WORDS.search(text)
    is_sanitizer = last_words is not None and "Sanitizer" in last_words[0]
    if not (signal_name or is_sanitizer or _STACK_DUMP.search(text)):
        return None
    frames = " < ".join(_top_frames(text))
    if last_words and not is_sanitizer:
        words = (last_words[last_words.lastindex] if last_words.lastindex else "UNREACHABLE executed").strip()
        is_source_code = words.startswith("Assertion")  # and so the same in every test
        summary = words if is_source_code else mask_message(words, test)
        return make_cause("crash", summary, f"{signal_name or 'a crash'}: {words}")
    what = last_words[0].removeprefix("ERROR: ") if last_words else signal_name or "a crash"
    return make_cause("crash", f"{what} in {frames or tool_name}")


def signal_of(status: int) -> str:
    """clang's driver and the shells exit with 128 + the signal that killed their child."""
    if status - _SHELL_SIGNAL_BASE in _CRASH_SIGNALS:
        status = _SHELL_SIGNAL_BASE - status
    if status >= 0:
        return ""
    return signal.Signals(-status).name if -status in list(signal.Signals) else f"signal {-status}"


def _signal_described_as(description: str) -> str:
    names = (number.name for number in _CRASH_SIGNALS if (signal.strsignal(number) or "").startswith(description))
    return next(names, description)


def _top_frames(text: str) -> list[str]:
    """Returns the functions at the top of a stack trace, without their parameters, files and addresses."""
    functions = []
    for frame in _FRAME.finditer(text):
        function = re.split(r"[(<]| [/+.]| \S+:\d", frame[1].replace("(anonymous namespace)::", ""))[0].strip()
        if function and not _PLUMBING.search(function):
            functions.append(function)
        if len(functions) == _TOP_FRAMES:
            break
    return functions


# Errors.


def error_in(text: str, test: Test, check: CheckCall | None = None) -> Cause | None:
    """Returns the first error in a tool's output. The error of `check` may be in the same text, and does not count."""
    lines = text.splitlines()
    for number, line in enumerate(lines):
        is_filechecks = check is not None and check.message != "" and check.message in line
        found = None if is_filechecks else _ERROR.search(line[:LONGEST_LINE])
        if not found:
            continue
        message = found["message"].strip()
        if message.endswith(":"):  # the next line says what it is about
            message = " ".join([message, *lines[number + 1 : number + 2]])[:LONGEST_LINE]
        # One warning has many wordings: "incompatible pointer types passing ...", "... assigning to ...".
        if "[-W" in message and (flag := _WARNING_FLAG.search(message)):
            return make_cause("tool", f"-W{flag[1]} is an error", f"error: {message}")
        statement = mask_message(message, test).partition("; ")[0]  # advice follows, as in "; did you mean"
        return make_cause("tool", f"error: {statement}", f"error: {message}")
    return None


def before_mismatch(text: str, check: CheckCall | None) -> str:
    """Under bash, FileCheck shares a stream with the tools. All from its first error on is its own."""
    start = text.find(check.message) if check and check.line and check.message else -1
    return text if start < 0 else text[: text.rfind("\n", 0, start) + 1]


def _without_error_line(tool: Command, step: Step, test: Test) -> Cause:
    """Falls back on whatever the tool said, and then on its exit code."""
    name = _name(tool, test)
    if line := _complaint(tool, step):
        is_missing_program = "not found" in line  # each such program is a cause of its own
        summary = mask_numbers(without_paths(line, test)) if is_missing_program else mask_message(line, test)
        return make_cause("tool", summary, line)
    if name == "`grep`":  # it is a check, and its pattern tells one from another
        pattern = next((word for word in tool.program_argv[1:] if not word.startswith("-")), "")
        name = f"`grep {without_paths(pattern, test)}`"
    return make_cause("tool", f"{name} failed with exit code {tool.own_status}")


def _complaint(tool: Command, step: Step) -> str:
    """Returns the line that most likely says why a tool failed, or "" if it said nothing."""
    if tool.role == "build":
        lines = list(_own_lines(tool.stdout))
        if lines and lines[-1].endswith("Stop."):  # make could not go on, as in "No rule to make target"
            return lines[-1]
        return lines[-2] if len(lines) > 1 else ""  # the last is make's own, and says only that a recipe failed
    check = step.failed_check
    for line in _own_lines(tool.stderr):
        if check and check.message in line:  # under bash the two share one stream, and the rest is FileCheck's
            break
        if not _REMARK.search(line):
            return line
    never_started = tool.own_status in (NOT_FOUND, NOT_STARTED)
    return step.note.partition("\n")[0] if never_started else ""


# A command's name and its output.


def _name(command: Command, test: Test) -> str:
    """`/usr/bin/clang-22` is `clang`, so that lanes agree. A program that the test has built has no name of its own."""
    program = command.program_argv[0] if command.program_argv else "env"
    name = os.path.basename(program)
    is_built = "/" in program and is_within(os.path.normpath(os.path.join(command.cwd, program)), test.output_root)
    if is_built or program == test.file:
        return "the test's program"
    return f"`{re.sub(r'-[0-9.]+$', '', name)}`"


def _printed(command: Command) -> str:
    return "\n".join([*_own_lines(command.stderr), *_own_lines(command.stdout)])


def _own_lines(data: bytes) -> Iterator[str]:
    """Yields the lines of a stream, but for the blank ones and those of bash's `set -x`."""
    for line in _text(data).splitlines():
        if line.strip() and not line.startswith(("+ ", "++ ")):
            yield line


def _text(data: bytes) -> str:
    if len(data) > 2 * _MOST_READ:
        data = data[:_MOST_READ] + b"\n" + data[-_MOST_READ:]
    return "\n".join(line[:LONGEST_LINE] for line in printable(data).splitlines())
