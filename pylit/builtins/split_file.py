"""`split-file FILE DIRECTORY`: writes out the parts of a file, each of which starts with a line `#--- NAME`."""

import os
import stat

from pylit.builtins.call import DRAFTS_VARIABLE, Call

_USAGE = """\
usage: split-file [--leading-lines | --no-leading-lines] FILE DIRECTORY

Writes each part of FILE into DIRECTORY. A part starts at a line such as '#--- NAME' or '//--- NAME'.
With --leading-lines, blank lines keep each part's lines at the numbers that they have in FILE.
"""


class _Error(Exception):
    pass


def run(call: Call) -> int:
    if DRAFTS_VARIABLE in call.env:
        from pylit.builtins.drafts import with_drafts

        call.args = with_drafts(call)
    try:
        flags, operands = _read_arguments(call.args)
        if not flags.isdisjoint(("help", "h", "version")):
            call.write(_USAGE.encode())
        else:
            _split(call, *operands, keep_lines="leading-lines" in flags)
    except _Error as error:
        return call.fail(str(error))
    except OSError as error:
        return call.fail(f"split-file: error: {error.filename}: {error.strerror}")
    return 0


def _read_arguments(args: list[str]) -> tuple[set[str], tuple[str, str]]:
    flags, operands = set(), []
    for index, word in enumerate(args):
        if word == "--":
            operands += args[index + 1 :]
            break
        if word == "-" or not word.startswith("-"):
            operands.append(word)
            continue
        name, _, value = word.removeprefix("--").partition("=")
        if word == "-h":
            flags.add("h")
        elif name not in ("leading-lines", "no-leading-lines", "help", "version"):
            raise _Error(f"split-file: Unknown command line argument '{word}'.  Try: 'split-file --help'")
        elif value in ("", "1", "true", "True", "TRUE"):
            flags.add(name)
        elif value in ("0", "false", "False", "FALSE"):
            flags.discard(name)
        else:
            raise _Error(f"split-file: for the --{name} option: '{value}' is invalid value for boolean argument!")
    if len(operands) > 2:
        raise _Error("split-file: Too many positional arguments specified!")
    source, directory = [*operands, "", ""][:2]
    return flags, (source, directory)


def _split(call: Call, source: str, directory: str, keep_lines: bool) -> None:
    if not source:
        raise _Error("split-file: error: input filename is not specified")
    if not directory:
        raise _Error("split-file: error: output directory is not specified")
    if source == "-":
        data = call.read_all()
    else:
        with open(call.path(source), "rb") as file:
            data = file.read()
    _make_way(call.path(directory))
    first_return = data.find(b"\r")
    line_end = b"\n" if first_return < 0 else _line_end_at(data, first_return)
    for name, (line, text) in _parts(data, source).items():
        path = f"{call.path(directory)}/{os.fsdecode(name).lstrip('/')}"
        os.makedirs(os.path.dirname(path), exist_ok=True)
        with open(path, "wb") as part:
            part.write(line_end * line + text if keep_lines else text)


def _line_end_at(data: bytes, first_return: int) -> bytes:
    if data[first_return + 1 : first_return + 2] == b"\n":
        return b"\r\n"
    return b"\n\r" if data[max(first_return - 1, 0)] == ord("\n") else b"\r"


def _make_way(directory: str) -> None:
    """Removes a file or a link that stands where the directory will be."""
    try:
        mode = os.stat(directory).st_mode
    except FileNotFoundError:
        mode = stat.S_IFREG
    if not stat.S_ISREG(mode) and not stat.S_ISDIR(mode):
        raise _Error(f"split-file: error: {directory}: output cannot be a special file")
    if os.path.islink(directory) or os.path.isfile(directory):
        os.unlink(directory)


def _parts(data: bytes, source: str) -> dict[bytes, tuple[int, bytes]]:
    """By name: how many lines come before each part, and its text."""
    found: dict[bytes, tuple[int, int, int]] = {}
    errors = []
    offset = 0
    scanned = data.partition(b"\0")[0]  # LLVM sees no separator after a NUL
    for number, line in enumerate(scanned.split(b"\n"), 1):
        start, offset = offset, offset + len(line) + 1
        prefix = 2 if line.startswith(b"//") else 1
        if not line.startswith(b"--- ", prefix):
            continue
        finished = offset <= len(scanned)
        line = line.removesuffix(b"\r") if finished else line
        name = line[prefix + 4 :]
        if not name:
            errors.append((number, "empty part name"))
        elif name != name.strip():
            errors.append((number, "part name cannot have leading or trailing space"))
        elif name in found:
            errors.append((number, f"'{os.fsdecode(line)}' occurs more than once"))
        else:
            found[name] = number - (not finished), start, offset if offset < len(scanned) else len(data)
    messages = [f"{source}:{number}: error: {cause}" for number, cause in errors]
    if not found:
        messages.append(f"split-file: error: {source}: no part separator was found")
    if messages:
        raise _Error("\n".join(messages))
    _, *ends = *(start for _, start, _ in found.values()), len(data)
    return {name: (line, data[begin:end]) for (name, (line, _, begin)), end in zip(found.items(), ends, strict=True)}
