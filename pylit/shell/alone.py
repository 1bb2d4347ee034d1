"""The builtins that must stand alone: outside any pipeline, and not under `env` or `not --crash`."""

import os

from pylit.builtins.call import write_all
from pylit.builtins.state import COMMANDS, CommandError, ShellState
from pylit.model.errors import PylitError
from pylit.shell.expansion import match_globs
from pylit.shell.nodes import Redirect
from pylit.shell.redirects import ERRORS, INPUT, OUTPUT, open_streams
from pylit.shell.stage import Stage
from pylit.system.pipes import Pipes

NAMES = frozenset((*COMMANDS, "echo", "@echo", "mkdir", "rm"))


def run_alone(stage: Stage, redirects: tuple[Redirect, ...], state: ShellState, pipes: Pipes) -> None:
    """As in lit, all but `echo` ignore their redirects."""
    name = stage.words[0]
    if stage.under_env:
        raise CommandError(f"'env' cannot call the builtin '{name}'")
    if stage.crash_words:
        raise CommandError(f"'not --crash' cannot call the builtin '{name}'")
    stage.words = match_globs(stage.words, stage.cwd)
    args = stage.words[1:]
    errors = []
    if name in COMMANDS:
        COMMANDS[name](state, args)
    elif name in ("mkdir", "rm"):
        from pylit.builtins.files import mkdir, rm

        errors = (mkdir if name == "mkdir" else rm)(stage.cwd, args)
        stage.stderr.write(os.fsencode("".join(f"{error}\n" for error in errors)))
    else:
        _echo(stage, redirects, pipes)
    stage.status = 1 if errors else 0


def _echo(stage: Stage, redirects: tuple[Redirect, ...], pipes: Pipes) -> None:
    from pylit.builtins.echo import alone

    (stdin, stdout, stderr), _ = open_streams(redirects, stage.cwd, pipes)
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
