"""The argument parser that every subcommand uses, and the types of the values that their flags share.

It differs from argparse's own in how it fails: it raises `PylitError`, with a suggestion for a mistyped flag.
"""

import argparse
from collections.abc import Callable
from typing import NoReturn, TypeVar

from pylit.model.errors import PylitError, did_you_mean
from pylit.system import clock

# What each subcommand does, for --help. If the first argument is none of these, the subcommand is `run`.
COMMANDS = {
    "run": "run tests",
    "init": "start a suite: write pylit.toml and the three tiers",
    "status": "list the tiers, and the tests that are demoted or switched off",
    "demote": "move tests down a tier, for a set time",
    "promote": "move tests back up, once they pass reliably",
    "extend": "give a demoted or switched-off test more time",
    "skip": "leave tests out for a set time, without moving them",
    "adopt": "give time boxes to tests that have none",
    "history": "show past results, and the flaky and slow tests",
    "triage": "show the causes of the failures, the largest first",
    "update": "rewrite check lines to match what the tools print now",
    "lint": "find checks that can never fire",
    "compare": "show how two lanes or two result files differ",
    "merge": "join the result files of shards and lanes",
    "ctest": "list and run tests for CTest",
    "completion": "print a tab-completion script for bash, zsh or fish",
}

# These came after the first release, so they give way to tests at a path of the same name, unless that flag is first.
LATER_COMMANDS = ("skip", "triage")
COMMAND_FLAG = "--command"

# A flag may be shortened to any start that no other flag has. These came after the first release, so they give way:
# `--bu` meant `--builtin-tools` before there was a `--budgets`, and it still does.
_LATER_FLAGS = {
    "run": (
        *("--baseline", "--budgets", "--cause", "--failed", "--launcher", "--run-skipped"),
        *("--script", "--shell", "--tool", "--under"),
    ),
    "status": ("--by-owner", "--short"),
    "demote": ("--cause", "--failed"),
    "promote": ("--threads", "--verbose"),
    "adopt": ("--markers",),
    "update": ("--cause", "--failed", "--function", "--generate", "--prefix", "--style"),
    "compare": ("--files", "--functions", "--ignore", "--mask"),
    "merge": ("--baseline", "--budgets"),
}

T = TypeVar("T")

# `--time-tests` takes a value only after `=`. argparse cannot express that, and would take the path in
# `--time-tests smoke/` for the value. So `--time-tests=N` is rewritten to this hidden flag before parsing.
SLOWEST_FLAG = "--slowest"


class _FixedWidthFormatter(argparse.RawDescriptionHelpFormatter):
    """argparse makes a formatter for every flag. Without a fixed width, it would import shutil to ask the terminal."""

    def __init__(self, prog: str) -> None:
        super().__init__(prog, max_help_position=32, width=100)


class CommandParser(argparse.ArgumentParser):
    def __init__(self, command: str, description: str | None) -> None:
        prog = "pylit" if command == "run" else f"pylit {command}"
        super().__init__(prog, description=description, formatter_class=_FixedWidthFormatter)
        self._later_flags = _LATER_FLAGS.get(command, ())

    def read(self, words: list[str]) -> argparse.Namespace:
        """Parses a command line. Flags and paths may come in any order, unless `--` separates them."""
        if "--" in words:
            end = words.index("--")
            args, unknown = self.parse_known_args([*map(self._spelled_out, words[:end]), *words[end:]])
        else:
            args, unknown = self.parse_known_intermixed_args([*map(self._spelled_out, words)])
        if unknown:
            word = unknown[0]
            raise PylitError(f"unknown argument {word}", hint=self._suggest_flag(word) or self._see_help())
        return args

    def error(self, message: str) -> NoReturn:
        raise PylitError(message.replace(SLOWEST_FLAG, "--time-tests"), hint=self._see_help())

    def _flags(self) -> list[str]:
        return [flag for action in self._actions for flag in action.option_strings]

    def _spelled_out(self, word: str) -> str:
        """Completes a shortened flag, if the only others that start in the same way are later ones."""
        if not word.startswith("--"):
            return word
        start, equals, value = word.partition("=")
        fitting = [flag for flag in self._flags() if flag.startswith(start)]
        older = [flag for flag in fitting if flag not in self._later_flags]
        return older[0] + equals + value if len(older) == 1 and start not in fitting else word

    def _suggest_flag(self, word: str) -> str | None:
        if not word.startswith("-"):
            return None
        return did_you_mean(word.partition("=")[0], self._flags())

    def _see_help(self) -> str:
        return f"See `{self.prog} --help`."


def positive(text: str) -> int:
    if not text.strip().isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"needs a whole number, 1 or more, and not '{text}'")
    return int(text)


def argument_type(parse: Callable[[str], T]) -> Callable[[str], T]:
    """Makes a `type=` from a function that raises `PylitError`, so that argparse adds the flag's name to the error."""

    def convert(text: str) -> T:
        try:
            return parse(text)
        except PylitError as error:
            raise argparse.ArgumentTypeError(f"{error.cause}. {error.hint}") from None

    return convert


seconds = argument_type(clock.parse_seconds)
