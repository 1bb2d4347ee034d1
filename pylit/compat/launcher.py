"""Runs a launcher: a script such as `llvm-lit`, which sets some parameters and then calls `lit.main.main`.

    pylit --launcher SCRIPT -> `run_launcher` -> the script -> `main` -> pylit's command, which `cli/` has handed down

The script runs as the main program, with pylit's `lit` in place of any other. What it does to the process and to lit
before it calls `main` is the state from which each lane's `Isolation` starts.
"""

import os
import runpy
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial

from pylit.compat.lit_modules import LitImporter, is_lit_module, refuse_fixed_parts
from pylit.compat.suite_errors import as_pylit_error
from pylit.model.errors import PylitError
from pylit.model.options import Launch

# Runs pylit on the arguments, and returns the exit code.
Command = Callable[[Sequence[str], Launch], int]

_CALL_MAIN = "A launcher must call lit.main.main(), as llvm-lit does. Run any other script with Python."


class _RunningLauncher:
    def __init__(self, script: str, command: Command, first_path: Sequence[str]) -> None:
        self.script = script
        self.command = command
        self.first_path = first_path  # `sys.path` before the script added to it
        self.has_called_main = False
        self.is_in_main = False


_running: _RunningLauncher | None = None


def run_launcher(script: str, arguments: Sequence[str], command: Command) -> int:
    """Returns the script's exit code. Raises `PylitError` if it fails, or ends without calling `main`."""
    global _running
    last_line = _count_lines(script)
    path = os.path.abspath(script)
    _running = launcher = _RunningLauncher(script, command, sys.path[:])
    sys.argv = [script, *arguments]
    sys.path.insert(0, os.path.dirname(os.path.realpath(script)))
    try:
        with _only_pylits_lit(), _keeping_the_process(launcher):
            runpy.run_path(path, run_name="__main__")
    except SystemExit as stop:
        is_plain_exit = type(stop) is SystemExit
        if is_plain_exit and launcher.has_called_main:
            raise
        error = as_pylit_error(stop, script)
        if is_plain_exit:
            cause = f"the launcher exited with {stop.code or 0!r} before it called main, so no test was run"
            raise PylitError(cause, error.file, error.line, _CALL_MAIN) from None
        raise error from None
    except BaseException as error:
        has_lost_its_reader = isinstance(error, BrokenPipeError) and launcher.has_called_main
        if has_lost_its_reader or isinstance(error, KeyboardInterrupt):
            raise
        raise as_pylit_error(error, script) from None
    finally:
        _running = None
    if not launcher.has_called_main:
        raise PylitError("the launcher ended without calling main, so no test was run", script, last_line, _CALL_MAIN)
    return 0


def main(builtin_params: Mapping[str, object] | None = None) -> None:
    """This is `lit.main.main`."""
    if _running is None or _running.is_in_main:
        raise RuntimeError("only a launcher can call lit.main.main()")
    call_command(_running.command, builtin_params)


def call_command(command: Command, builtin_params: Mapping[str, object] | None) -> None:
    """Runs pylit on `sys.argv`. As lit's `main` does, it returns if all is well, and otherwise raises `SystemExit`."""
    params = {} if builtin_params is None else builtin_params
    if not isinstance(params, Mapping):
        raise TypeError(f"main() takes a dictionary of parameters, not {params!r}")
    if not _is_map_of_paths(params.get("config_map") or {}):
        raise TypeError(f"'config_map' must be a dictionary from one path to another, not {params['config_map']!r}")
    refuse_fixed_parts()
    launcher = _running or _RunningLauncher(sys.argv[0] if os.path.isfile(sys.argv[0]) else "", command, ())
    added_path = tuple(str(folder) for folder in sys.path if folder not in launcher.first_path)
    launcher.has_called_main = launcher.is_in_main = True
    try:
        code = launcher.command(sys.argv[1:], Launch(launcher.script, dict(params), added_path))
    finally:
        launcher.is_in_main = False
    if code:
        raise SystemExit(code)


def _is_map_of_paths(value: object) -> bool:
    return isinstance(value, Mapping) and all(isinstance(path, str | os.PathLike) for path in (*value, *value.values()))


def _count_lines(script: str) -> int:
    try:
        with open(script, "rb") as stream:
            source = stream.read()
    except OSError as error:
        hint = "Give the path of a Python script that calls lit.main.main(), such as build/bin/llvm-lit."
        raise PylitError(f"cannot read the launcher: {error.strerror}", script, hint=hint) from None
    if b"\0" in source:
        raise PylitError("the launcher is not Python source in UTF-8", script, 1, _CALL_MAIN)
    return len(source.splitlines()) or 1


@contextmanager
def _only_pylits_lit() -> Iterator[None]:
    import filecheck  # noqa: F401  (the script may put a directory with another `filecheck` first on `sys.path`)

    for name in [name for name in sys.modules if is_lit_module(name)]:
        del sys.modules[name]
    importer = LitImporter()
    sys.meta_path.insert(0, importer)
    try:
        yield
    finally:
        sys.meta_path.remove(importer)


@contextmanager
def _keeping_the_process(launcher: _RunningLauncher) -> Iterator[None]:
    """Until the script calls `main`, it may not end this process unseen, or `exec` an installed lit in it."""
    launcher_pid = os.getpid()
    real_functions = {name: getattr(os, name) for name in ("_exit", "execv", "execve")}  # other `exec`s call these

    def call_if_harmless(name: str, target: object, *arguments: object) -> None:
        if os.getpid() != launcher_pid or launcher.has_called_main:
            real_functions[name](target, *arguments)
        if name == "_exit":
            raise SystemExit(target)
        raise RuntimeError(f"the launcher would start {target} in pylit's place. {_CALL_MAIN}")

    vars(os).update({name: partial(call_if_harmless, name) for name in real_functions})
    try:
        yield
    finally:
        vars(os).update(real_functions)
