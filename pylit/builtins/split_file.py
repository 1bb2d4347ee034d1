"""The builtin `split-file FILE DIRECTORY`, which writes each part of a file into a file of its own.

A part starts after a separator line such as `#--- NAME`, and ends before the next one. The error messages, and what
happens in odd cases such as a NUL byte, are the same as with LLVM's program.
"""

import os
import stat

from pylit.builtins.call import DRAFTS_VARIABLE, Call

_USAGE = """\
usage: split-file [--leading-lines | --no-leading-lines] FILE DIRECTORY

Writes each part of FILE into DIRECTORY. A part starts at a line such as '#--- NAME' or '//--- NAME'.
With --leading-lines, blank lines keep each part's lines at the numbers that they have in FILE.
"""
_FLAGS = ("leading-lines", "no-leading-lines", "help", "version")
_TRUE = ("", "1", "true", "True", "TRUE")
_FALSE = ("0", "false", "False", "FALSE")
_DASHES = b"--- "


class _SplitError(Exception):
    """The message is ready to print."""


class _FilePart:
    """One part of the file: its text is `data[start:end]`, and `lines_before` lines come before it."""

    __slots__ = ("end", "lines_before", "start")

    def __init__(self, start: int, end: int, lines_before: int) -> None:
        self.start = start
        self.end = end
        self.lines_before = lines_before


def run(call: Call) -> int:
    if DRAFTS_VARIABLE in call.env:
        from pylit.builtins.drafts import with_drafts

        call.args = with_drafts(call)
    try:
        flags, operands = _read_arguments(call.args)
        if flags & {"h", "help", "version"}:
            call.write(_USAGE.encode())
        else:
            source, directory = [*operands, "", ""][:2]
            _split(call, source, directory, keep_line_numbers="leading-lines" in flags)
    except _SplitError as error:
        return call.fail(str(error))
    except OSError as error:
        return call.fail(f"split-file: error: {error.filename}: {error.strerror}")
    return 0


def _read_arguments(args: list[str]) -> tuple[set[str], list[str]]:
    """Returns the flags that are on, and the operands. As usual in LLVM, `--flag=false` turns a flag off."""
    flags = set()
    operands = []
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
        elif name not in _FLAGS:
            raise _SplitError(f"split-file: Unknown command line argument '{word}'.  Try: 'split-file --help'")
        elif value in _TRUE:
            flags.add(name)
        elif value in _FALSE:
            flags.discard(name)
        else:
            raise _SplitError(f"split-file: for the --{name} option: '{value}' is invalid value for boolean argument!")
    if len(operands) > 2:
        raise _SplitError("split-file: Too many positional arguments specified!")
    return flags, operands


def _split(call: Call, source: str, directory: str, keep_line_numbers: bool) -> None:
    if not source:
        raise _SplitError("split-file: error: input filename is not specified")
    if not directory:
        raise _SplitError("split-file: error: output directory is not specified")
    if source == "-":
        data = call.read_all()
    else:
        with open(call.path(source), "rb") as file:
            data = file.read()
    directory = call.path(directory)
    _remove_file_in_the_way(directory)
    blank_line = _line_end_of(data) if keep_line_numbers else b""
    for name, part in _find_parts(data, source).items():
        path = f"{directory}/{os.fsdecode(name).lstrip('/')}"
        os.makedirs(os.path.dirname(path), exist_ok=True)
        with open(path, "wb") as output:
            output.write(blank_line * part.lines_before + data[part.start : part.end])


def _line_end_of(data: bytes) -> bytes:
    """Returns the file's kind of line end. As in LLVM, the first carriage return decides it."""
    position = data.find(b"\r")
    if position < 0:
        return b"\n"
    if data.startswith(b"\r\n", position):
        return b"\r\n"
    return b"\n\r" if data.endswith(b"\n", 0, position) else b"\r"


def _remove_file_in_the_way(directory: str) -> None:
    """Removes a file or a link that stands where the directory will be."""
    try:
        mode = os.stat(directory).st_mode
    except FileNotFoundError:  # there is nothing, or a broken link
        pass
    else:
        if not stat.S_ISREG(mode) and not stat.S_ISDIR(mode):
            raise _SplitError(f"split-file: error: {directory}: output cannot be a special file")
    if os.path.islink(directory) or os.path.isfile(directory):
        os.unlink(directory)


def _find_parts(data: bytes, source: str) -> dict[bytes, _FilePart]:
    """Returns the parts by name. Raises one error that lists every bad separator."""
    parts: dict[bytes, _FilePart] = {}
    previous: _FilePart | None = None
    errors = []
    searched = data.partition(b"\0")[0]  # LLVM sees no separator after a NUL
    next_line_start = 0
    for number, line in enumerate(searched.split(b"\n"), 1):
        line_start = next_line_start
        next_line_start += len(line) + 1
        comment_length = 2 if line.startswith(b"//") else 1  # any one character will do as the comment mark
        if not line.startswith(_DASHES, comment_length):
            continue
        has_newline = next_line_start <= len(searched)
        if has_newline:
            line = line.removesuffix(b"\r")
        name = line[comment_length + len(_DASHES) :]
        if not name:
            errors.append(f"{source}:{number}: error: empty part name")
        elif name != name.strip():
            errors.append(f"{source}:{number}: error: part name cannot have leading or trailing space")
        elif name in parts:
            errors.append(f"{source}:{number}: error: '{os.fsdecode(line)}' occurs more than once")
        else:
            if previous:
                previous.end = line_start
            # If the search ends with this separator, the part is empty, even if a NUL and more text follow.
            start = next_line_start if next_line_start < len(searched) else len(data)
            previous = _FilePart(start, len(data), lines_before=number if has_newline else number - 1)
            parts[name] = previous
    if not parts:
        errors.append(f"split-file: error: {source}: no part separator was found")
    if errors:
        raise _SplitError("\n".join(errors))
    return parts
