"""Reading a command line, with a suggestion for what was mistyped."""

import argparse
from collections.abc import Callable
from typing import NoReturn, TypeVar

from pylit.model.errors import PylitError, did_you_mean
from pylit.system import clock

T = TypeVar("T")
SLOWEST_FLAG = "--slowest"  # what `--time-tests=N` is read as


class _Formatter(argparse.RawDescriptionHelpFormatter):
    def __init__(self, prog: str) -> None:
        # argparse makes one of these for every flag, and to learn the terminal's width it would import shutil.
        super().__init__(prog, max_help_position=32, width=100)


class Parser(argparse.ArgumentParser):
    def __init__(self, command: str, description: str | None) -> None:
        prog = "pylit" if command == "run" else f"pylit {command}"
        super().__init__(prog, description=description, formatter_class=_Formatter)

    def read(self, words: list[str]) -> argparse.Namespace:
        """Flags and paths may come in any order."""
        args, unknown = self.parse_known_args(words) if "--" in words else self.parse_known_intermixed_args(words)
        if unknown:
            flags = [flag for action in self._actions for flag in action.option_strings]
            hint = did_you_mean(unknown[0].partition("=")[0], flags) if unknown[0].startswith("-") else None
            raise PylitError(f"unknown argument {unknown[0]}", hint=hint or f"See `{self.prog} --help`.")
        return args

    def error(self, message: str) -> NoReturn:
        raise PylitError(message.replace(SLOWEST_FLAG, "--time-tests"), hint=f"See `{self.prog} --help`.")


def positive(text: str) -> int:
    if not text.strip().isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"needs a whole number, 1 or more, and not '{text}'")
    return int(text)


def argument_type(parse: Callable[[str], T]) -> Callable[[str], T]:
    """Has argparse say which flag a `PylitError` is about."""

    def convert(text: str) -> T:
        try:
            return parse(text)
        except PylitError as error:
            raise argparse.ArgumentTypeError(f"{error.cause}. {error.hint}") from None

    return convert


seconds = argument_type(clock.parse_seconds)
