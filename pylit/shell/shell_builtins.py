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

ECHO_REDIRECTS = "the builtin echo takes only >, >> and 1>&2; for other redirects, run /bin/echo"


class ShellState:
    """What one command of a test can change for the commands after it."""

    __slots__ = ("cwd", "env", "limits", "pushed_dirs", "umask")

    def __init__(self, cwd: str, env: dict[str, str]) -> None:
        self.cwd = cwd
        self.env = env
        self.pushed_dirs: tuple[str, ...] = ()
        # These two are never set on the worker itself, but only on the processes that the test starts.
        self.umask: int | None = None
        self.limits: tuple[tuple[int, int], ...] = ()  # each a `resource.RLIMIT_*` with its value


def is_called(stage: Stage, piped: bool) -> bool:
    """Whether the stage is one of these builtins. Raises `CommandError` if it stands where it cannot run."""
    name = stage.words[0] if stage.words else ""
    if name not in NAMES or (piped and name == "echo"):  # in a pipeline, `echo` is an ordinary builtin
        return False
    if piped:
        raise CommandError(f"the builtin '{name}' cannot be part of a pipeline")
    if stage.under_env:
        raise CommandError(f"'env' cannot call the builtin '{name}'")
    if stage.crash_words:
        raise CommandError(f"'not --crash' cannot call the builtin '{name}'")
    return True


def run(stage: Stage, state: ShellState, pipes: Pipes) -> None:
    """Runs one of `NAMES`, and sets the stage's status. As in lit, all but `echo` ignore their redirects."""
    name = stage.words[0]
    stage.words = match_globs(stage.words, stage.cwd)
    args = stage.words[1:]
    errors = []
    if name in STATE_COMMANDS:
        STATE_COMMANDS[name](state, args)
    elif name in ("mkdir", "rm"):
        from pylit.builtins.mkdir_rm import mkdir, rm

        errors = mkdir(stage.cwd, args) if name == "mkdir" else rm(stage.cwd, args)
        stage.stderr.write(os.fsencode("".join(f"{error}\n" for error in errors)))
    else:
        _echo(stage, pipes)
    stage.status = 1 if errors else 0


def _echo(stage: Stage, pipes: Pipes) -> None:
    from pylit.builtins.echo import standalone_output

    (stdin, stdout, stderr), _ = open_streams(stage.planned.redirects, stage.cwd, pipes)
    if stdin != INPUT or stderr != ERRORS:
        raise CommandError(ECHO_REDIRECTS)
    try:
        text = standalone_output(stage.words[1:])
        if stdout == OUTPUT:
            stage.stdout.write(text)
        elif stdout == ERRORS:
            stage.stderr.write(text)
        else:
            write_all(stdout, text)
    except UnicodeError as error:
        cause = getattr(error, "reason", error)
        raise PylitError(f"echo -e has a bad escape: {cause}", hint="Write a backslash itself as \\\\.") from None
    except OSError as error:
        hint = "Check its redirect, and the free disk space."
        raise PylitError(f"echo cannot write: {error.strerror}", hint=hint) from None


def _cd(state: ShellState, args: list[str]) -> None:
    """As in lit, `cd` succeeds even if there is no such directory. It is the next command that fails."""
    target = _single_argument("cd", args, "a directory")
    state.cwd = target if os.path.isabs(target) else os.path.realpath(os.path.join(state.cwd, target))


def _pushd(state: ShellState, args: list[str]) -> None:
    _single_argument("pushd", args, "a directory")
    state.pushed_dirs += (state.cwd,)
    _cd(state, args)


def _popd(state: ShellState, args: list[str]) -> None:
    if args:
        raise CommandError("popd takes no arguments")
    if not state.pushed_dirs:
        raise CommandError("popd: directory stack empty: no pushd came before it")
    state.cwd = state.pushed_dirs[-1]
    state.pushed_dirs = state.pushed_dirs[:-1]


def _export(state: ShellState, args: list[str]) -> None:
    changes, _ = read_env_arguments([_single_argument("export", args, "NAME=value")])
    for change in changes:
        change.apply(state.env)


def _umask(state: ShellState, args: list[str]) -> None:
    try:
        state.umask = int(_single_argument("umask", args, "an octal number"), 8) & 0o777
    except ValueError:
        raise CommandError(f"umask takes an octal number, such as 022, and not '{args[0]}'") from None


def _ulimit(state: ShellState, args: list[str]) -> None:
    import resource

    # For each flag: the resource, and the unit of its amount.
    resources = {
        "-v": (resource.RLIMIT_AS, 1024),
        "-s": (resource.RLIMIT_STACK, 1024),
        "-n": (resource.RLIMIT_NOFILE, 1),
        "-f": (resource.RLIMIT_FSIZE, 1),
    }
    try:
        flag, amount = args
        kind, unit = resources[flag]
        value = resource.RLIM_INFINITY if amount == "unlimited" else int(amount) * unit
    except (KeyError, ValueError):
        raise CommandError("ulimit takes one of -v, -s, -n and -f, and then a number or 'unlimited'") from None
    limits = dict(state.limits)
    limits[kind] = value
    state.limits = tuple(limits.items())


def _single_argument(name: str, args: list[str], what: str) -> str:
    if len(args) != 1:
        raise CommandError(f"{name} takes exactly one argument, {what}, but has {len(args)}")
    return args[0]


STATE_COMMANDS: dict[str, Callable[[ShellState, list[str]], None]] = {
    ":": lambda state, args: None,
    "cd": _cd,
    "export": _export,
    "popd": _popd,
    "pushd": _pushd,
    "ulimit": _ulimit,
    "umask": _umask,
}
NAMES = frozenset((*STATE_COMMANDS, "echo", "@echo", "mkdir", "rm"))
