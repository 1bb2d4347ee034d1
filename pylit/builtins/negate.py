"""pylit's copy of LLVM's program `not [--crash] COMMAND`, with the same messages and exit codes.

    the command...    not       not --crash
    succeeds          fails     fails
    fails             passes    fails
    crashes           fails     passes

It starts a child, so it always runs in a process of its own. bash and make use it for every `not`. The internal shell
uses it only for `--crash`, and inverts any other status itself.
"""

import os

from pylit.builtins.call import Call
from pylit.system.lookup import find_executable

_IGNORED_BY_PYTHON = (13, 25)  # SIGPIPE and SIGXFSZ, which the child must not inherit as ignored
# A shell gives these exit codes for a program that never ran. LLVM counts them as crashes.
_NEVER_RAN = {126: "Program could not be executed", 127: "No such file or directory"}
_NO_CRASH_REPORTS = {"LLVM_DISABLE_CRASH_REPORT": "1", "LLVM_DISABLE_SYMBOLIZATION": "1"}


def run(call: Call) -> int:
    expects_crash = call.args[:1] == ["--crash"]
    argv = call.args[1:] if expects_crash else call.args
    if not argv:
        return 1
    program = _find_program(argv[0], call)
    if not program:
        return call.fail(f"error: unable to find `{argv[0]}' in PATH: No such file or directory")
    env = call.env
    if expects_crash:  # an expected crash is not worth a stack trace or a core file
        env = {**_NO_CRASH_REPORTS, **env}
        _disable_core_files()
    exit_code_for_crash = 0 if expects_crash else 1
    try:
        pid = os.posix_spawn(program, argv, env, setsigdef=_IGNORED_BY_PYTHON)
    except OSError as error:
        return call.fail(f"error: posix_spawn failed: {error.strerror}", exit_code_for_crash)
    _, wait_status = os.waitpid(pid, 0)
    status = os.waitstatus_to_exitcode(wait_status)
    if status < 0 or status in _NEVER_RAN:
        return call.fail(f"error: {_describe_crash(status)}", exit_code_for_crash)
    return 1 if expects_crash or status == 0 else 0


def _find_program(name: str, call: Call) -> str | None:
    """Looks as LLVM does: a path is taken on trust, and nothing is found if PATH is unset."""
    if "/" in name:
        return name
    return find_executable(name, call.cwd, call.env) if "PATH" in call.env else None


def _disable_core_files() -> None:
    import resource

    _, hard_limit = resource.getrlimit(resource.RLIMIT_CORE)
    resource.setrlimit(resource.RLIMIT_CORE, (0, hard_limit))


def _describe_crash(status: int) -> str:
    if status in _NEVER_RAN:
        return _NEVER_RAN[status]
    from signal import strsignal

    return strsignal(-status) or f"Signal {-status}"
