"""`lit.util`: helpers for text, files and programs, which configurations call.

It has the helpers of lit 18 to 23 together, so some are two names for one thing, and some do nothing outside Windows.
"""

import os
import signal
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import Any

from pylit.compat.lit_modules import import_module
from pylit.system.processes import usable_cores

_TRUE_WORDS = ("1", "true", "on", "yes")
_FALSE_WORDS = ("", "0", "false", "off", "no")

memoize = cache
usable_core_count = usable_cores
detectCPUs = usable_cores


# Text.


def pythonize_bool(value: object) -> bool:
    """Reads a switch as CMake or a user would write it, such as `ON` or `0`."""
    if value is None or isinstance(value, int | float):
        return bool(value)
    if isinstance(value, str):
        if value.lower() in _TRUE_WORDS:
            return True
        if value.lower() in _FALSE_WORDS:
            return False
    raise ValueError(f"{value!r} is neither true (1, true, on, yes) nor false (0, false, off, no)")


def is_string(value: object) -> bool:
    return isinstance(value, str)


def to_bytes(text: str | bytes) -> bytes:
    return text if isinstance(text, bytes) else text.encode()


def to_string(data: str | bytes) -> str:
    return data.decode(errors="replace") if isinstance(data, bytes) else data


to_unicode = to_string


def make_word_regex(word: str) -> str:
    return rf"\b{word}\b"


# Files.


def which(command: str, paths: str | None = None) -> str | None:
    """Returns the first file of that name on a search path. As in lit, it need not be executable."""
    search = os.environ.get("PATH") if paths is None else paths
    for folder in (search or os.defpath).split(os.pathsep):
        candidate = os.path.join(folder, command)
        if os.path.exists(candidate) and not os.path.isdir(candidate):
            return os.path.abspath(candidate)
    return None


def checkToolsPath(dir: str, tools: Iterable[str]) -> bool:
    return all(os.path.exists(os.path.join(dir, tool)) for tool in tools)


def whichTools(tools: Iterable[str], paths: str) -> str | None:
    """Returns the first directory on a search path that has all the tools."""
    for folder in paths.split(os.pathsep):
        if import_module("lit.util").checkToolsPath(folder, tools):
            return folder
    return None


def listdir_files(
    dirname: str,
    suffixes: Iterable[str] | None = None,
    exclude_filenames: Container[str] | None = None,
    prefixes: Iterable[str] | None = None,
) -> Iterator[str]:
    """Gives the names of a directory's files that pass the filters, in order. Hidden files are left out."""
    endings = ("",) if suffixes is None else tuple(suffixes)
    beginnings = ("",) if prefixes is None else tuple(prefixes)
    excluded = exclude_filenames or ()
    for name in sorted(os.listdir(dirname)):
        if name.startswith(".") or name in excluded:
            continue
        if name.startswith(beginnings) and name.endswith(endings) and not os.path.isdir(os.path.join(dirname, name)):
            yield name


def mkdir(path: str) -> None:
    if not os.path.lexists(path):
        os.mkdir(path)


def mkdir_p(path: str) -> None:
    if path and not os.path.exists(path):
        os.makedirs(path, exist_ok=True)


def abs_path_preserve_drive(path: Any) -> Any:
    """Returns the real path: a `Path` for a `Path`, and a string for a string."""
    return path.resolve() if hasattr(path, "resolve") else os.path.realpath(path)


norm_path = abs_path_preserve_drive


def get_windows_extended_path(path: str) -> str:
    return path  # only Windows has another spelling


# Programs.

kIsWindows = False
kAvoidDevNull = False
kDevNull = os.devnull
kUseCloseFDs = True


class ExecuteCommandTimeoutException(Exception):
    def __init__(self, msg: str, out: str, err: str, exitCode: int) -> None:
        super().__init__(msg)
        self.msg = msg
        self.out = out
        self.err = err
        self.exitCode = exitCode


def executeCommand(
    command: str | Sequence[str],
    cwd: str | None = None,
    env: Mapping[str, str] | None = None,
    input: str | bytes | None = None,
    timeout: float | None = 0,
    redirect_stderr: bool = False,
) -> tuple[str, str, int]:
    """Runs a program, and returns its stdout, its stderr and its exit code. A timeout of 0 is no limit."""
    from subprocess import PIPE, STDOUT, Popen, TimeoutExpired

    stderr = STDOUT if redirect_stderr else PIPE
    process = Popen(command, cwd=cwd, env=env, stdin=PIPE, stdout=PIPE, stderr=stderr)
    try:
        out, err = process.communicate(to_bytes(input or ""), timeout or None)
    except TimeoutExpired as expired:
        raise ExecuteCommandTimeoutException(
            msg=f"The time limit of {timeout} s ran out",
            out=to_string(expired.stdout or ""),
            err=to_string(expired.stderr or ""),
            exitCode=-signal.SIGKILL,
        ) from None
    finally:
        # It is still running if its time ran out, or the test's did, or the run was stopped.
        if process.poll() is None:
            killProcessAndChildren(process.pid)
        process.__exit__(None, None, None)  # closes the pipes, and waits
    return to_string(out), to_string(err or ""), process.returncode


def capture(args: Sequence[str], env: Mapping[str, str] | None = None) -> str:
    """Returns a program's stdout, or raises `CalledProcessError`. Suites that keep an old copy of lit call this."""
    from subprocess import run

    return to_string(run(args, env=env, capture_output=True, check=True).stdout)


def killProcessAndChildren(pid: int) -> None:
    from pylit.system import process_table

    processes = process_table.living()  # listed first, since a child gets another parent when its own is killed
    to_kill = [pid]
    while to_kill:
        parent = to_kill.pop(0)
        to_kill += [process.pid for process in processes if process.parent == parent]
        try:
            os.kill(parent, signal.SIGKILL)
        except ProcessLookupError:
            pass


def killProcessAndChildrenIsSupported() -> tuple[bool, str]:
    """Returns True, and no reason against it. Unlike lit, pylit needs no psutil for this."""
    return True, ""


def runCommandCached(lit_config: Any, cmd: str | Sequence[str], allow_failure: bool, **kwargs: Any) -> Any:
    return lit_config._run_once(cmd, allow_failure, kwargs)


# Platforms.


def isAIXTriple(target_triple: str) -> bool:
    return "aix" in target_triple


def isMacOSTriple(target_triple: str) -> bool:
    return "darwin" in target_triple or "macos" in target_triple


def usePlatformSdkOnDarwin(config: Any, lit_config: Any) -> None:
    if path := _ask_xcode(config, lit_config, "--show-sdk-path"):
        lit_config.note(f"SDKROOT is {path}")
        config.environment["SDKROOT"] = path


def findPlatformSdkVersionOnMacOS(config: Any, lit_config: Any) -> str | None:
    return _ask_xcode(config, lit_config, "--show-sdk-version")


def _ask_xcode(config: Any, lit_config: Any, option: str) -> str | None:
    """Returns what `xcrun` says of the SDK, or None if it fails or the target is not macOS."""
    if not import_module("lit.util").isMacOSTriple(config.target_triple):
        return None
    answer = lit_config.run_command_cached(["xcrun", option, "--sdk", "macosx"], allow_failure=True)
    return to_string(answer or "").strip() or None
