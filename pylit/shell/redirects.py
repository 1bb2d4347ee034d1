"""Works out where a command's three streams lead."""

import os

from pylit.model.errors import CommandError, PylitError
from pylit.model.plan import Glob, Redirect
from pylit.script.protect import restore
from pylit.shell.expansion import matches
from pylit.system.pipes import Pipes

# A stream leads to an open file's descriptor, or to one of these.
INPUT = -1  # the command before it in the pipeline
OUTPUT = -2  # the command after it; for the last one, the report
ERRORS = -3  # the report
Streams = tuple[int, int, int]
UNREDIRECTED = (INPUT, OUTPUT, ERRORS)

_WRITE = os.O_WRONLY | os.O_CREAT | os.O_TRUNC
_APPEND = os.O_WRONLY | os.O_CREAT | os.O_APPEND
_OPENERS = {
    "<": ((0,), os.O_RDONLY),
    "0<": ((0,), os.O_RDONLY),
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


def open_streams(redirects: tuple[Redirect, ...], cwd: str, pipes: Pipes) -> tuple[Streams, str]:
    """The streams, and the path of the file that takes stderr, if one does.

    As in lit, a redirect that a later one overrides makes no file.
    """
    ends: list[int | Redirect] = list(UNREDIRECTED)
    for redirect in redirects:
        operator, target = redirect
        if operator in _OPENERS:
            for stream in _OPENERS[operator][0]:
                ends[stream] = redirect
        elif operator in ("1>&", "2>&") and target in ("1", "2"):
            ends[int(operator[0])] = ends[int(target)]
        else:
            raise CommandError(f"the internal shell has no redirect {operator}{restore(target)}")
    stdin, stdout, stderr = (_open(end, cwd, pipes) for end in (*ends[:2], ERRORS if ends[2] is ends[1] else ends[2]))
    errors_file = _path(ends[2].target, cwd) if isinstance(ends[2], Redirect) else ""
    return (stdin, stdout, stdout if ends[2] is ends[1] else stderr), errors_file


def _path(target: str, cwd: str) -> str:
    if not isinstance(target, Glob):
        return os.path.join(cwd, target)
    found = matches(target, cwd)
    if len(found) > 1:
        raise CommandError(f"a redirect takes one file, but {restore(target)} matches {len(found)}")
    return os.path.join(cwd, found[0])


def _open(end: int | Redirect, cwd: str, pipes: Pipes) -> int:
    if isinstance(end, int):
        return end
    path, flags = _path(end.target, cwd), _OPENERS[end.operator][1]
    if path in ("/dev/stdout", "/dev/stderr") and flags != os.O_RDONLY:
        return ERRORS  # under lit they are lit's own, which no command reads
    try:
        if flags == os.O_RDONLY and os.path.isdir(path):
            raise IsADirectoryError(0, "Is a directory")
        return pipes.open(os.devnull if path == "/dev/stdin" else path, flags)
    except (OSError, ValueError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        hint = "An earlier command has to make it." if flags == os.O_RDONLY else "Make its directory with mkdir -p."
        raise PylitError(
            f"cannot open {path} for the redirect '{end.operator}': {cause}",
            hint=hint if isinstance(error, FileNotFoundError) else None,
        ) from None
