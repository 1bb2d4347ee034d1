"""Tells whether a RUN line may depend on an earlier command that `single_line.py` has to leave out.

A line must never run in the wrong place, where it could remove the user's files. So line 2 is refused in both of these:

    RUN: if tool; then cd %t; fi            RUN: tool > list; read dir < list
    RUN: rm -f *.o                          RUN: rm -rf $dir/*

This goes by the words of a command, and errs on the side of refusing.
"""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise

from pylit.model.errors import PylitError
from pylit.model.plan import PlannedStep
from pylit.script.protect import restore
from pylit.shell.bash_outline import WrittenCommand

CHANGES_SHELL = frozenset(("cd", "pushd", "popd", "export", "umask", "ulimit"))
_MUST_NOT_BE_LOST = CHANGES_SHELL | {"unset", "source", ".", "eval"}
_SETS_ITS_ARGUMENTS = frozenset(("read", "mapfile", "readarray"))
# The arguments of any other command cannot change the shell, so `echo cd` and `make CC=cc` may be left out.
_ARGUMENTS_MATTER = _SETS_ITS_ARGUMENTS | {"builtin", "command", "time", "declare", "typeset", "readonly", "let"}
_ASSIGNMENT = re.compile(r"(\w+)(\[.*\])?\+?=")
_EXPANDED_NAME = re.compile(r"\$\{?(\w+)")


def cannot_run_alone(step: PlannedStep, command: str) -> PylitError:
    place = f"line {step.line}" if step.line else "the suite's preamble"
    cause = f"this line cannot run alone, since it may depend on `{restore(command)}` in {place}"
    return PylitError(cause, hint="Run the whole test, or print the whole test's --script and cut that down.")


class BashLosses:
    """Is told of each earlier command in turn, and raises `PylitError` once a loss matters."""

    def __init__(self) -> None:
        self._functions: dict[str, list[str]] = {}  # the words of each
        self._variables: dict[str, PylitError] = {}  # those that may be lost, each with the error for using it

    def keep(self, command: WrittenCommand) -> None:
        if name := command.function_name:
            self._functions[name] = command.parts.words
        else:
            self.require_variables([command])

    def leave_out(self, command: WrittenCommand, step: PlannedStep) -> None:
        program = command.parts.program
        all_words_matter = command.is_compound or not program or program in _ARGUMENTS_MATTER
        words = self._with_functions(command.parts.words if all_words_matter else [program])
        error = cannot_run_alone(step, command.text)
        if _MUST_NOT_BE_LOST.intersection(words):
            raise error
        if _SETS_ITS_ARGUMENTS.intersection(words):
            self._variables |= dict.fromkeys(words, error)
        for previous, word in pairwise(["", *words]):
            self._variables[_name_set_by(word, previous)] = error

    def require_variables(self, commands: Sequence[WrittenCommand]) -> None:
        """Raises if commands that will run use a lost variable, unless they set it first."""
        words = self._with_functions(word for command in commands for word in command.parts.words)
        targets = [redirect.target for command in commands for redirect in command.parts.redirects]
        for previous, word in pairwise(["", *words, *targets]):
            for name in _EXPANDED_NAME.findall(word):
                if name in self._variables:
                    raise self._variables[name]
            self._variables.pop(_name_set_by(word, previous), None)

    def _with_functions(self, words: Iterable[str]) -> list[str]:
        """Adds the words of each function that is named among them."""
        found = list(words)
        unseen = dict(self._functions)
        for word in found:  # it grows as it is read
            found += unseen.pop(word, ())
        return found


def _name_set_by(word: str, previous: str) -> str:
    """Returns the `x` of `x=1`, `for x` or `read x`, or "" for any other word."""
    if previous in ("for", "select", "read"):
        return word
    assignment = _ASSIGNMENT.match(word)
    return assignment[1] if assignment else ""
