"""`diff`, with the options, the output and the exit codes of lit's builtin: 1 for trouble as for a difference."""

import os
import re
from collections.abc import Iterator

from pylit.builtins.call import DRAFTS_VARIABLE, Call
from pylit.builtins.options import OptionError, read_options

_LARGE = 1 << 20


def run(call: Call) -> int:
    if DRAFTS_VARIABLE in call.env:
        from pylit.builtins.drafts import observed_diff

        return observed_diff(call, _compare)
    return _compare(call)


def _compare(call: Call) -> int:
    try:
        options, operands = read_options("diff", call.args, "wbuI:U:r", ("strip-trailing-cr",))
        comparison = _Comparison(call, options)
    except OptionError as error:
        return call.fail(str(error))
    if len(operands) != 2:
        return call.fail("diff: missing or extra operand: it compares exactly two")
    left, right = (
        name if name == "-" or os.path.isabs(name) else os.path.realpath(call.path(name)) for name in operands
    )
    if "-r" in options and not (os.path.isdir(left) and os.path.isdir(right) and "-" not in operands):
        return call.fail(f"diff: -r compares two directories, which {operands[0]} and {operands[1]} are not")
    status = 0
    try:
        for text in comparison.trees(left, right) if "-r" in options else comparison.files(left, right):
            call.write(text.encode("utf-8", "surrogateescape"))
            status = 1
    except BrokenPipeError:
        raise
    except OSError as error:
        return call.fail(f"diff: {error}")
    return status


class _Comparison:
    """Each method yields the text that describes the differences, and nothing if there are none."""

    def __init__(self, call: Call, options: dict[str, str]) -> None:
        self._call = call
        self._options = options
        # Where no command will read it, the form that people find easier.
        self._unified = "-u" in options or "-U" in options or call.stdout_is_reported
        if not options.get("-U", "3").strip().removeprefix("+").isdecimal():
            raise OptionError(f"diff: invalid '-U' argument: {options['-U']}")
        self._context = int(options.get("-U", "3"))
        try:
            self._ignored = re.compile(options["-I"]) if "-I" in options else None
        except re.error as error:
            raise OptionError(f"diff: -I takes a Python regular expression: {error}") from None

    def trees(self, left: str, right: str) -> Iterator[str]:
        in_left, in_right = set(os.listdir(left)), set(os.listdir(right))
        for name in sorted(in_left | in_right):
            one, other = os.path.join(left, name), os.path.join(right, name)
            if name not in in_left or name not in in_right:
                yield f"Only in {left if name in in_left else right}: {name}\n"
            elif os.path.isdir(one) != os.path.isdir(other):
                yield f"File {one} is a {_kind(one)} while file {other} is a {_kind(other)}\n"
            else:
                yield from self.trees(one, other) if os.path.isdir(one) else self.files(one, other)

    def files(self, left: str, right: str) -> Iterator[str]:
        if _are_large_and_equal(left, right):
            return
        old, new = self._read(left), self._read(right)
        if old == new:
            return
        from difflib import context_diff, unified_diff

        try:
            lines = self._significant(old.decode()), self._significant(new.decode())
            form = unified_diff if self._unified else context_diff
        except UnicodeDecodeError:  # binary files are compared exactly, whatever the options
            lines = _lines(old.decode("utf-8", "surrogateescape")), _lines(new.decode("utf-8", "surrogateescape"))
            form = unified_diff
        if lines[0] != lines[1]:
            for line in form(*lines, left, right, n=self._context):
                shown = line.encode("utf-8", "surrogateescape").decode("utf-8", "backslashreplace")
                unfinished = self._call.stdout_is_reported and not shown.endswith("\n")
                yield shown + "\n\\ No newline at end of file\n" if unfinished else shown

    def _read(self, path: str) -> bytes:
        if path == "-":
            return self._call.read_all()
        with open(path, "rb") as file:
            return file.read()

    def _significant(self, text: str) -> list[str]:
        lines = _lines(text)
        if self._ignored:
            lines = [line for line in lines if not self._ignored.match(line)]
        if "-w" in self._options or "-b" in self._options:
            gap = "" if "-w" in self._options else " "
            lines = [gap.join(line.split()) + "\n" for line in lines]
        if "--strip-trailing-cr" in self._options:
            lines = [line.replace("\r\n", "\n") for line in lines]
        return lines


def _lines(text: str) -> list[str]:
    *whole, rest = text.split("\n")
    return [line + "\n" for line in whole] + ([rest] if rest else [])


def _kind(path: str) -> str:
    return "directory" if os.path.isdir(path) else "regular file" if os.path.getsize(path) else "regular empty file"


def _are_large_and_equal(left: str, right: str) -> bool:
    """Spares two equal files from being read into memory."""
    if "-" in (left, right) or not _LARGE < os.path.getsize(left) == os.path.getsize(right):
        return False
    with open(left, "rb") as one, open(right, "rb") as other:
        while piece := one.read(_LARGE):
            if piece != other.read(_LARGE):
                return False
    return True
