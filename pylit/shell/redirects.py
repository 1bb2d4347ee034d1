"""Works out where a command's stdin, stdout and stderr lead, and opens the files that its redirects name.

The answer is three numbers. Each is the descriptor of an open file, or a placeholder that `pipeline` fills in when it
connects the stages. For example, `tool < a 2>&1` gives (the descriptor of `a`, OUTPUT, OUTPUT).
"""

import os

from pylit.model.errors import CommandError, PylitError
from pylit.model.plan import Glob, Redirect
from pylit.script.protect import restore
from pylit.shell.expansion import matches
from pylit.system.pipes import Pipes

INPUT = -1  # from the command before it in the pipeline
OUTPUT = -2  # to the command after it; for the last command, to the report as its stdout
ERRORS = -3  # to the report, as its stderr
Streams = tuple[int, int, int]
UNREDIRECTED = (INPUT, OUTPUT, ERRORS)

_READ = os.O_RDONLY
_WRITE = os.O_WRONLY | os.O_CREAT | os.O_TRUNC
_APPEND = os.O_WRONLY | os.O_CREAT | os.O_APPEND
# For each operator that names a file: which of the streams 0, 1 and 2 it redirects, and how the file is opened.
_FILE_OPERATORS = {
    "<": ((0,), _READ),
    "0<": ((0,), _READ),
    ">": ((1,), _WRITE),
    "1>": ((1,), _WRITE),
    ">>": ((1,), _APPEND),
    "1>>": ((1,), _APPEND),
    "2>": ((2,), _WRITE),
    "2>>": ((2,), _APPEND),
    "&>": ((1, 2), _WRITE),
    ">&": ((1, 2), _WRITE),
    "&>>": ((1, 2), _APPEND),
}


def stream_targets(redirects: tuple[Redirect, ...]) -> list[int | Redirect]:
    """Returns for stdin, stdout and stderr either a placeholder, or the redirect that names its file."""
    targets: list[int | Redirect] = list(UNREDIRECTED)
    for redirect in redirects:
        operator, word = redirect
        if operator in _FILE_OPERATORS:
            streams, _ = _FILE_OPERATORS[operator]
            for stream in streams:
                targets[stream] = redirect
        elif operator in ("1>&", "2>&") and word in ("1", "2"):
            stream, copied_stream = int(operator[0]), int(word)
            targets[stream] = targets[copied_stream]
        else:
            raise CommandError(f"the internal shell has no redirect {operator}{restore(word)}")
    return targets


def open_streams(redirects: tuple[Redirect, ...], cwd: str, pipes: Pipes) -> tuple[Streams, str]:
    """Returns the streams, and the path of the file that stderr goes to, or "" if it goes to none.

    Files are opened only after all the redirects have been read. So, as in lit, `> a > b` makes no file `a`.
    """
    stdin_target, stdout_target, stderr_target = stream_targets(redirects)
    stdin = _open(stdin_target, cwd, pipes)
    stdout = _open(stdout_target, cwd, pipes)
    # With `> a 2>&1`, both share one descriptor, so that neither overwrites the other. `> a 2> a` opens `a` twice.
    stderr = stdout if stderr_target is stdout_target else _open(stderr_target, cwd, pipes)
    errors_file = _path_of(stderr_target, cwd) if isinstance(stderr_target, Redirect) else ""
    return (stdin, stdout, stderr), errors_file


def _path_of(redirect: Redirect, cwd: str) -> str:
    word = redirect.target
    if not isinstance(word, Glob):
        return os.path.join(cwd, word)
    found = matches(word, cwd)
    if len(found) > 1:
        raise CommandError(f"a redirect takes one file, but {restore(word)} matches {len(found)}")
    return os.path.join(cwd, found[0])


def _open(target: int | Redirect, cwd: str, pipes: Pipes) -> int:
    """Opens the file of a redirect. A placeholder is returned as it is."""
    if isinstance(target, int):
        return target
    path = _path_of(target, cwd)
    _, flags = _FILE_OPERATORS[target.operator]
    is_input = flags == _READ
    if path in ("/dev/stdout", "/dev/stderr") and not is_input:
        # Under lit these paths name lit's own streams, and not the command's. So the text goes to the report, and
        # `tool > /dev/stdout | FileCheck` gives FileCheck nothing.
        return ERRORS
    try:
        if is_input and os.path.isdir(path):
            raise IsADirectoryError(0, "Is a directory")
        return pipes.open(os.devnull if path == "/dev/stdin" else path, flags)
    except (OSError, ValueError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        hint = None
        if isinstance(error, FileNotFoundError):
            hint = "An earlier command has to make it." if is_input else "Make its directory with mkdir -p."
        raise PylitError(f"cannot open {path} for the redirect '{target.operator}': {cause}", hint=hint) from None
