"""`not [--crash] COMMAND` as LLVM's program. It starts a child, so it always has a process of its own.

The internal shell needs it only for `--crash`: it inverts any other status itself.
"""

import os

from pylit.builtins.call import Call
from pylit.system.lookup import find_executable

_IGNORED_BY_PYTHON = (13, 25)  # SIGPIPE and SIGXFSZ
_NOT_RUN = {126: "Program could not be executed", 127: "No such file or directory"}
_QUIET_CRASH = {"LLVM_DISABLE_CRASH_REPORT": "1", "LLVM_DISABLE_SYMBOLIZATION": "1"}


def crashed(status: int) -> bool:
    """LLVM counts the two exit codes that a shell gives for a program that never ran with the signals."""
    return status < 0 or status in _NOT_RUN


def run(call: Call) -> int:
    crash = call.args[:1] == ["--crash"]
    argv = call.args[crash:]
    if not argv:
        return 1
    program = argv[0] if "/" in argv[0] else "PATH" in call.env and find_executable(argv[0], call.cwd, call.env)
    if not program:
        return call.fail(f"error: unable to find `{argv[0]}' in PATH: No such file or directory")
    env = {**_QUIET_CRASH, **call.env} if crash else call.env
    if crash:
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, resource.getrlimit(resource.RLIMIT_CORE)[1]))
    try:
        pid = os.posix_spawn(program, argv, env, setsigdef=_IGNORED_BY_PYTHON)
    except OSError as error:
        return call.fail(f"error: posix_spawn failed: {error.strerror}", int(not crash))
    status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    if crashed(status):
        return call.fail(f"error: {_cause(status)}", int(not crash))
    return int(crash or status == 0)


def _cause(status: int) -> str:
    from signal import strsignal

    return _NOT_RUN.get(status) or strsignal(-status) or f"Signal {-status}"
