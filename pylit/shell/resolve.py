"""Decides what a command's first word runs: a builtin, or a program at some path.

The executor calls `resolve` for each stage, before `pipeline` starts it. `cat`, `diff` and `echo` are always builtins.
For LLVM's tools, `--builtin-tools` decides:

    the word                  auto          always     never
    FileCheck                 builtin       builtin    the one on PATH; the builtin if there is none
    /llvm/bin/FileCheck-22    that program  builtin    that program
"""

import os

from pylit.builtins import TOOLS, tool_named
from pylit.model.context import Context
from pylit.model.errors import CommandError
from pylit.shell.expansion import match_globs
from pylit.shell.shell_builtins import ShellState
from pylit.shell.stage import LLVM_NOT, NOT, Stage
from pylit.system.lookup import find_executable

ALWAYS_BUILTIN = frozenset(("cat", "diff", "echo"))


def resolve(stage: Stage, state: ShellState, context: Context) -> None:
    """Sets the stage's `argv`, and its `builtin` or its `program`. Raises `CommandError` if there is nothing to run."""
    stage.words = stage.argv = match_globs(stage.words, stage.cwd)
    if stage.builtin:  # a lone `env`
        return
    if state.limits:
        stage.limits = state.limits
    if stage.crash_words:
        _resolve_not_crash(stage, state, context)
        return
    mode = context.options.builtin_tools
    name = stage.argv[0]
    if name in ALWAYS_BUILTIN or (name in TOOLS and mode != "never"):
        stage.builtin = name
    elif mode == "always" and tool_named(name):
        _replace_llvm_tool(stage, state, context)
    elif name in TOOLS and not _find_llvm_tool(name, stage, state, context):
        stage.builtin = name
    else:
        _resolve_program(stage, state, context)
        if mode == "never" and stage.negations == (NOT,):
            _leave_negation_to_llvm(stage, state, context)


def _resolve_not_crash(stage: Stage, state: ShellState, context: Context) -> None:
    """Hands the whole of `not --crash tool` to LLVM's `not`, or to pylit's copy of it."""
    stage.argv = [*stage.crash_words, *context.options.valgrind, *stage.argv]
    if context.options.builtin_tools == "never" and (path := _find_llvm_tool("not", stage, state, context)):
        stage.program = path
    else:
        _use_builtin_not(stage)


def _use_builtin_not(stage: Stage) -> None:
    stage.builtin = "not"
    stage.forked = True  # since it starts a child and waits for it


def _leave_negation_to_llvm(stage: Stage, state: ShellState, context: Context) -> None:
    """Runs `not tool` through LLVM's `not`, if that is on PATH."""
    if path := _find_llvm_tool("not", stage, state, context):
        stage.argv = ["not", stage.program, *stage.argv[1:]]
        stage.program = path
        stage.negations = ()


def _replace_llvm_tool(stage: Stage, state: ShellState, context: Context) -> None:
    """Uses a builtin for a tool that is named by its path or with a version.

    `/llvm/bin/not diff a b` still behaves as it would with LLVM's `not`: it runs the `diff` on PATH, not the builtin.
    """
    while (tool := tool_named(stage.argv[0])) == "not":
        if len(stage.argv) == 1 or stage.argv[1] == "--crash":
            _use_builtin_not(stage)
            return
        stage.negations += (LLVM_NOT,)
        stage.argv = stage.argv[1:]
    if tool:
        stage.builtin = tool
        return
    name, *args = stage.argv
    path = find_executable(name, stage.cwd, stage.env)
    if not path:
        raise CommandError(f"{name}: command not found")
    if "/" in name:  # LLVM's `not` takes `bin/tool` from the working directory, which lit's lookup would not
        stage.argv = [path, *args]
    _resolve_program(stage, state, context)


def _resolve_program(stage: Stage, state: ShellState, context: Context) -> None:
    name = stage.argv[0]
    if name in TOOLS:
        path = _find_llvm_tool(name, stage, state, context)
    elif name == "with-tty":
        path = f"{context.tools_dir}/{name}"
    else:
        path = _find_program(name, stage.cwd, _search_path(stage, state))
    if path is None:
        raise CommandError(_not_found_message(name, stage.cwd))
    if valgrind := context.options.valgrind:
        stage.argv = [*valgrind, path, *stage.argv[1:]]
        path = _find_program(valgrind[0], stage.cwd, _search_path(stage, state))
        if path is None:
            raise CommandError(f"{valgrind[0]}: command not found; --vg needs it on PATH")
    stage.program = path


def _find_llvm_tool(name: str, stage: Stage, state: ShellState, context: Context) -> str | None:
    """Looks for a tool on PATH, passing over the programs that pylit has put there."""
    folders = [folder for folder in _search_path(stage, state) if folder != context.tools_dir]
    return _find_program(name, stage.cwd, folders)


def _search_path(stage: Stage, state: ShellState) -> list[str]:
    """Returns the directories of the command's PATH. After `env -i` it has none, and lit then uses the shell's."""
    path = stage.env["PATH"] if "PATH" in stage.env else state.env.get("PATH")
    return (path or os.defpath).split(os.pathsep)


def _find_program(name: str, cwd: str, folders: list[str]) -> str | None:
    """Looks for a program as lit does, which differs from a real shell in two ways.

    The first file of that name wins, even if it is not executable. And `./bin/tool` is taken from `cwd`, but `bin/tool`
    is looked for along PATH. Nothing is cached, because a test may put a program on PATH at any time.
    """
    if name.startswith((".", "/")):
        path = os.path.join(cwd, name)
        if os.path.isfile(path):
            return path
    if name.startswith("/") or "\0" in name:
        return None
    for folder in folders:
        path = f"{folder or '.'}/{name}"
        if os.access(path, os.F_OK) and not os.path.isdir(path):
            return path if path[0] == "/" else os.path.abspath(path)
    return None


def _not_found_message(name: str, cwd: str) -> str:
    message = f"{name}: command not found"
    if name.startswith("%"):
        return f"{message}. No substitution of that name is defined."
    if os.path.isfile(os.path.join(cwd, name)):
        return f"{message}. To run the file in this directory, write ./{name}."
    return message if "/" in name else f"{message} on the test's PATH"
