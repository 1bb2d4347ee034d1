"""Decides what a command's first word runs: a builtin, or a program at some path."""

import os

from pylit.builtins import TOOLS, tool_named
from pylit.model.context import Context
from pylit.model.errors import CommandError
from pylit.shell.expansion import match_globs
from pylit.shell.shell_builtins import ShellState
from pylit.shell.stage import LLVM_NOT, NOT, Stage
from pylit.system.lookup import find_executable

_ALWAYS_BUILTIN = frozenset(("cat", "diff", "echo"))


def resolve(stage: Stage, state: ShellState, context: Context) -> None:
    """Sets the stage's `argv`, and its `builtin` or its `program`."""
    stage.words = stage.argv = match_globs(stage.words, stage.cwd)
    if stage.builtin:
        return
    if state.limits and not stage.under_env:  # lit's `env` drops the limits
        stage.limits = state.limits
    mode = context.options.builtin_tools
    if stage.crash_words:
        _through_not(stage, list(stage.crash_words), state, context)
        return
    name = stage.argv[0]
    if name in _ALWAYS_BUILTIN or (name in TOOLS and mode != "never"):
        stage.builtin = name
    elif mode == "always" and tool_named(name):
        _tool_by_path(stage, state, context)
    elif name in TOOLS and not _outside_tool(name, stage, state, context):
        stage.builtin = name
    else:
        _program(stage, state, context)
        if mode == "never" and stage.negations == (NOT,) and (path := _outside_tool("not", stage, state, context)):
            stage.negations, stage.argv, stage.program = (), ["not", stage.program, *stage.argv[1:]], path


def _through_not(stage: Stage, nots: list[str], state: ShellState, context: Context) -> None:
    """Leaves the command to LLVM's `not`, or to pylit's copy of it."""
    stage.argv = [*nots, *context.options.valgrind, *stage.argv]
    if context.options.builtin_tools == "never" and (path := _outside_tool("not", stage, state, context)):
        stage.program = path
    else:
        stage.builtin, stage.forked = "not", True


def _tool_by_path(stage: Stage, state: ShellState, context: Context) -> None:
    """Stands in for one of LLVM's binaries. What its `not` runs is a program, and never the shell's own builtin."""
    while (tool := tool_named(stage.argv[0])) == "not":
        if len(stage.argv) == 1 or stage.argv[1] == "--crash":
            stage.builtin, stage.forked = "not", True
            return
        stage.negations += (LLVM_NOT,)
        stage.argv = stage.argv[1:]
    if tool:
        stage.builtin = tool
    elif path := find_executable(stage.argv[0], stage.cwd, stage.env):
        stage.argv = [path if "/" in stage.argv[0] else stage.argv[0], *stage.argv[1:]]
        _program(stage, state, context)
    else:
        raise CommandError(f"{stage.argv[0]}: command not found")


def _program(stage: Stage, state: ShellState, context: Context) -> None:
    name = stage.argv[0]
    if name in TOOLS:
        path = _outside_tool(name, stage, state, context)
    elif name == "with-tty":
        path = f"{context.tools_dir}/{name}"
    else:
        path = _find(name, stage.cwd, _search_path(stage, state))
    if path is None:
        raise CommandError(_not_found(name, stage.cwd))
    if valgrind := context.options.valgrind:
        stage.argv = [*valgrind, path, *stage.argv[1:]]
        path = _find(valgrind[0], stage.cwd, _search_path(stage, state))
        if path is None:
            raise CommandError(f"{valgrind[0]}: command not found; --vg needs it on PATH")
    stage.program = path


def _outside_tool(name: str, stage: Stage, state: ShellState, context: Context) -> str | None:
    """A binary of that name on PATH that is not one of pylit's own."""
    return _find(name, stage.cwd, [folder for folder in _search_path(stage, state) if folder != context.tools_dir])


def _search_path(stage: Stage, state: ShellState) -> list[str]:
    """After `env -i`, lit still looks along the shell's PATH."""
    path = stage.env["PATH"] if "PATH" in stage.env else state.env.get("PATH")
    return (path or os.defpath).split(os.pathsep)


def _find(name: str, cwd: str, folders: list[str]) -> str | None:
    """As lit looks: the first file wins, executable or not, and only a path that starts with a dot is taken from `cwd`.

    Nothing is remembered, because a test may put a program in any directory of PATH at any time.
    """
    if name.startswith((".", "/")) and os.path.isfile(path := os.path.join(cwd, name)):
        return path
    if name.startswith("/") or "\0" in name:
        return None
    for folder in folders:
        path = f"{folder or '.'}/{name}"
        if os.access(path, os.F_OK) and not os.path.isdir(path):
            return path if path[0] == "/" else os.path.abspath(path)
    return None


def _not_found(name: str, cwd: str) -> str:
    message = f"{name}: command not found"
    if name.startswith("%"):
        return f"{message}. No substitution of that name is defined."
    if os.path.isfile(os.path.join(cwd, name)):
        return f"{message}. To run the file in this directory, write ./{name}."
    return message if "/" in name else f"{message} on the test's PATH"
