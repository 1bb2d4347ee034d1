"""What carries from one RUN line to the next, and the builtins that change it."""

import os
from collections.abc import Callable

from pylit.builtins.env import apply_settings


class CommandError(Exception):
    """A command that cannot run as written. As in lit, it fails the test at once, even after `not` or before `||`."""


class ShellState:
    __slots__ = ("cwd", "env", "limits", "stack", "umask")

    def __init__(self, cwd: str, env: dict[str, str]) -> None:
        self.cwd = cwd
        self.env = env
        self.stack: tuple[str, ...] = ()
        self.umask: int | None = None  # this and the limits bind the programs that are started
        self.limits: tuple[tuple[int, int], ...] = ()


def _cd(state: ShellState, args: list[str]) -> None:
    """Never fails: with no such directory, the next command does."""
    target = _only("cd", args, "a directory")
    state.cwd = target if os.path.isabs(target) else os.path.realpath(os.path.join(state.cwd, target))


def _pushd(state: ShellState, args: list[str]) -> None:
    _only("pushd", args, "a directory")
    state.stack += (state.cwd,)
    _cd(state, args)


def _popd(state: ShellState, args: list[str]) -> None:
    if args:
        raise CommandError("popd takes no arguments")
    if not state.stack:
        raise CommandError("popd: directory stack empty: no pushd came before it")
    state.cwd, state.stack = state.stack[-1], state.stack[:-1]


def _export(state: ShellState, args: list[str]) -> None:
    apply_settings(state.env, [_only("export", args, "NAME=value")])


def _umask(state: ShellState, args: list[str]) -> None:
    try:
        state.umask = int(_only("umask", args, "an octal number"), 8) & 0o777
    except ValueError:
        raise CommandError(f"umask takes an octal number, such as 022, and not '{args[0]}'") from None


def _ulimit(state: ShellState, args: list[str]) -> None:
    import resource

    kinds = {
        "-v": (resource.RLIMIT_AS, 1024),
        "-s": (resource.RLIMIT_STACK, 1024),
        "-n": (resource.RLIMIT_NOFILE, 1),
        "-f": (resource.RLIMIT_FSIZE, 1),
    }
    try:
        flag, amount = args
        kind, unit = kinds[flag]
        value = resource.RLIM_INFINITY if amount == "unlimited" else int(amount) * unit
    except (KeyError, ValueError):
        raise CommandError("ulimit takes one of -v, -s, -n and -f, and then a number or 'unlimited'") from None
    state.limits = tuple({**dict(state.limits), kind: value}.items())


def _only(name: str, args: list[str], what: str) -> str:
    if len(args) != 1:
        raise CommandError(f"{name} takes exactly one argument, {what}, but has {len(args)}")
    return args[0]


COMMANDS: dict[str, Callable[[ShellState, list[str]], None]] = {
    ":": lambda state, args: None,
    "cd": _cd,
    "export": _export,
    "popd": _popd,
    "pushd": _pushd,
    "ulimit": _ulimit,
    "umask": _umask,
}
