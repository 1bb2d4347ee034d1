"""The builtin `diff`, with the options, the output and the exit codes of lit's.

Unlike the system's diff, it exits with 1 for an error as well as for a difference.
"""

import os
import re
from collections.abc import Iterator

from pylit.builtins.call import DRAFTS_VARIABLE, Call, OptionError, read_options

_STDIN = "-"
_PIECE_SIZE = 1 << 20  # files that are larger than this are first compared a piece at a time


def run(call: Call) -> int:
    if DRAFTS_VARIABLE in call.env:
        from pylit.builtins.drafts import observed_diff

        return observed_diff(call, _diff)
    return _diff(call)


def _diff(call: Call) -> int:
    try:
        options, operands = read_options("diff", call.args, "wbuI:U:r", ("strip-trailing-cr",))
        differ = _Differ(call, options)
    except OptionError as error:
        return call.fail(str(error))
    if len(operands) != 2:
        return call.fail("diff: missing or extra operand: it compares exactly two")
    left = _operand_path(call, operands[0])
    right = _operand_path(call, operands[1])
    if "-r" not in options:
        differences = differ.compare_files(left, right)
    elif _STDIN not in operands and os.path.isdir(left) and os.path.isdir(right):
        differences = differ.compare_trees(left, right)
    else:
        return call.fail(f"diff: -r compares two directories, which {operands[0]} and {operands[1]} are not")
    status = 0
    try:
        for text in differences:
            call.write(text.encode("utf-8", "surrogateescape"))
            status = 1
    except BrokenPipeError:
        raise
    except OSError as error:
        return call.fail(f"diff: {error}")
    return status


def _operand_path(call: Call, operand: str) -> str:
    if operand == _STDIN or os.path.isabs(operand):
        return operand
    return os.path.realpath(call.path(operand))


class _Differ:
    """Compares under one call's options. Each comparison yields the lines to print, and none if nothing differs."""

    def __init__(self, call: Call, options: dict[str, str]) -> None:
        self._call = call
        self._options = options
        # lit's default is a context diff. Where no command will read it, a unified one is easier on the reader.
        self._unified = "-u" in options or "-U" in options or call.stdout_is_reported
        context_lines = options.get("-U", "3")
        if not context_lines.strip().removeprefix("+").isdecimal():
            raise OptionError(f"diff: invalid '-U' argument: {context_lines}")
        self._context_lines = int(context_lines)
        try:
            self._ignored_lines = re.compile(options["-I"]) if "-I" in options else None
        except re.error as error:
            raise OptionError(f"diff: -I takes a Python regular expression: {error}") from None

    def compare_trees(self, left_dir: str, right_dir: str) -> Iterator[str]:
        left_names = set(os.listdir(left_dir))
        right_names = set(os.listdir(right_dir))
        for name in sorted(left_names | right_names):
            left = os.path.join(left_dir, name)
            right = os.path.join(right_dir, name)
            if name not in right_names:
                yield f"Only in {left_dir}: {name}\n"
            elif name not in left_names:
                yield f"Only in {right_dir}: {name}\n"
            elif os.path.isdir(left) != os.path.isdir(right):
                yield f"File {left} is a {_kind_of(left)} while file {right} is a {_kind_of(right)}\n"
            elif os.path.isdir(left):
                yield from self.compare_trees(left, right)
            else:
                yield from self.compare_files(left, right)

    def compare_files(self, left: str, right: str) -> Iterator[str]:
        if _are_large_and_equal(left, right):
            return
        left_data = self._read(left)
        right_data = self._read(right)
        if left_data == right_data:
            return
        from filecheck.line_diff import context_diff, unified_diff

        try:
            left_lines = self._lines_to_compare(left_data.decode())
            right_lines = self._lines_to_compare(right_data.decode())
            make_diff = unified_diff if self._unified else context_diff
        except UnicodeDecodeError:  # binary files are compared exactly, whatever the options
            left_lines = _split_lines(left_data.decode("utf-8", "surrogateescape"))
            right_lines = _split_lines(right_data.decode("utf-8", "surrogateescape"))
            make_diff = unified_diff
        if left_lines != right_lines:
            for line in make_diff(left_lines, right_lines, left, right, self._context_lines):
                yield self._printable(line)

    def _read(self, path: str) -> bytes:
        if path == _STDIN:
            return self._call.read_all()
        with open(path, "rb") as file:
            return file.read()

    def _lines_to_compare(self, text: str) -> list[str]:
        """Returns the text's lines, without what the options say to ignore."""
        lines = _split_lines(text)
        if self._ignored_lines:
            lines = [line for line in lines if not self._ignored_lines.match(line)]
        if "-w" in self._options or "-b" in self._options:
            separator = "" if "-w" in self._options else " "
            lines = [separator.join(line.split()) + "\n" for line in lines]
        if "--strip-trailing-cr" in self._options:
            lines = [line.replace("\r\n", "\n") for line in lines]
        return lines

    def _printable(self, line: str) -> str:
        """Escapes the bytes that are not UTF-8. For a person, it also points out a missing newline."""
        line = line.encode("utf-8", "surrogateescape").decode("utf-8", "backslashreplace")
        if self._call.stdout_is_reported and not line.endswith("\n"):
            return line + "\n\\ No newline at end of file\n"
        return line


def _split_lines(text: str) -> list[str]:
    """Splits after each newline. `str.splitlines` would also split at a carriage return or a form feed."""
    *whole_lines, last = text.split("\n")
    lines = [line + "\n" for line in whole_lines]
    if last:
        lines.append(last)
    return lines


def _kind_of(path: str) -> str:
    if os.path.isdir(path):
        return "directory"
    return "regular file" if os.path.getsize(path) else "regular empty file"


def _are_large_and_equal(left: str, right: str) -> bool:
    """Whether both are large files with the same bytes. Neither is read into memory whole."""
    if _STDIN in (left, right):
        return False
    size = os.path.getsize(left)
    if size <= _PIECE_SIZE or size != os.path.getsize(right):
        return False
    with open(left, "rb") as left_file, open(right, "rb") as right_file:
        while piece := left_file.read(_PIECE_SIZE):
            if piece != right_file.read(_PIECE_SIZE):
                return False
    return True
