"""The builtins that the internal shell runs by itself, and never in a pipeline: `cd`, `export`, `mkdir` and the like.

Most of them change the `ShellState`, which carries over from one RUN line to the next. The builtins that read and
write streams, such as `FileCheck` and `diff`, are in `pylit/builtins/`.
"""

import os
from collections.abc import Callable

from pylit.model.errors import CommandError, PylitError
from pylit.shell.expansion import match_globs
from pylit.shell.redirects import ERRORS, INPUT, OUTPUT, open_streams
from pylit.shell.stage import Stage
from pylit.shell.wrappers import read_env_arguments
from pylit.system.files import write_all
from pylit.system.pipes import Pipes


class ShellState:
    __slots__ = ("cwd", "env", "limits", "stack", "umask")

    def __init__(self, cwd: str, env: dict[str, str]) -> None:
        self.cwd = cwd
        self.env = env
        self.stack: tuple[str, ...] = ()
        self.umask: int | None = None  # this and the limits bind the programs that are started
        self.limits: tuple[tuple[int, int], ...] = ()


def run(stage: Stage, state: ShellState, pipes: Pipes) -> None:
    """Runs one of `NAMES`, and sets the stage's status. As in lit, all but `echo` ignore their redirects."""
    name = stage.words[0]
    if stage.under_env:
        raise CommandError(f"'env' cannot call the builtin '{name}'")
    if stage.crash_words:
        raise CommandError(f"'not --crash' cannot call the builtin '{name}'")
    stage.words = match_globs(stage.words, stage.cwd)
    args = stage.words[1:]
    errors = []
    if name in _STATE_COMMANDS:
        _STATE_COMMANDS[name](state, args)
    elif name in ("mkdir", "rm"):
        from pylit.builtins.files import mkdir, rm

        errors = (mkdir if name == "mkdir" else rm)(stage.cwd, args)
        stage.stderr.write(os.fsencode("".join(f"{error}\n" for error in errors)))
    else:
        _echo(stage, pipes)
    stage.status = 1 if errors else 0


def _echo(stage: Stage, pipes: Pipes) -> None:
    from pylit.builtins.echo import alone

    (stdin, stdout, stderr), _ = open_streams(stage.planned.redirects, stage.cwd, pipes)
    if stdin != INPUT or stderr != ERRORS:
        raise CommandError("the builtin echo takes only >, >> and 1>&2; for other redirects, run /bin/echo")
    try:
        text = alone(stage.words[1:])
        if stdout >= 0:
            write_all(stdout, text)
        else:
            (stage.stdout if stdout == OUTPUT else stage.stderr).write(text)
    except UnicodeError as error:
        cause = getattr(error, "reason", error)
        raise PylitError(f"echo -e has a bad escape: {cause}", hint="Write a backslash itself as \\\\.") from None
    except OSError as error:
        raise PylitError(
            f"echo cannot write: {error.strerror}", hint="Check its redirect, and the free disk space."
        ) from None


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
    changes, _ = read_env_arguments([_only("export", args, "NAME=value")])
    for change in changes:
        change.apply(state.env)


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


_STATE_COMMANDS: dict[str, Callable[[ShellState, list[str]], None]] = {
    ":": lambda state, args: None,
    "cd": _cd,
    "export": _export,
    "popd": _popd,
    "pushd": _pushd,
    "ulimit": _ulimit,
    "umask": _umask,
}
NAMES = frozenset((*_STATE_COMMANDS, "echo", "@echo", "mkdir", "rm"))
