"""Reads the `not`, `!`, `env` and `NAME=value` in front of a command, for the plan.

They may come in any order and to any depth. `unwrap` turns them into the `Wrapper`s of a planned command, and
`Stage` carries those out. The word `not` anywhere else is an ordinary argument:

    not env A=1 tool -m "does not matter"      the wrappers `not` and `env A=1`, and the program `tool`
"""

from collections.abc import Sequence

from pylit.builtins import tool_named
from pylit.model.plan import EnvChange, PlannedCommand, Redirect, Wrapper


def unwrap(words: list[str], redirects: tuple[Redirect, ...] = ()) -> PlannedCommand:
    """Returns the command that the words spell."""
    wrappers: tuple[Wrapper, ...] = ()
    while words and (wrapper := _leading_wrapper(words)):
        wrappers += (wrapper,)
        words = words[len(wrapper.words) :]
    return PlannedCommand(words, wrappers, redirects)


def read_env_arguments(words: Sequence[str]) -> tuple[tuple[EnvChange, ...], int]:
    """Reads the leading `NAME=value`, `-u NAME` and `-i`. Returns the changes, and how many words they took."""
    changes = []
    unsetting = False  # the word before was -u
    for count, word in enumerate(words):
        if word == "-i":
            changes.append(EnvChange(None, None))
        elif word == "-u":
            unsetting = True
        elif unsetting:
            changes.append(EnvChange(word, None))
            unsetting = False
        elif "=" in word:
            name, _, value = word.partition("=")
            changes.append(EnvChange(name, value))
        else:
            return tuple(changes), count
    return tuple(changes), len(words)


def _leading_wrapper(words: list[str]) -> Wrapper | None:
    first = words[0]
    if first == "!":
        return Wrapper("!", (first,))
    if "=" in first and _is_variable_name(first.partition("=")[0]):
        changes, _ = read_env_arguments([first])
        return Wrapper("assignment", (first,), changes)
    if "not" in first and tool_named(first) == "not":
        if words[1:2] == ["--crash"]:
            return Wrapper("not --crash", (first, "--crash"), is_program=first != "not")
        return Wrapper("not", (first,), is_program=first != "not")
    if first == "env" or first.endswith("/env"):
        changes, count = read_env_arguments(words[1:])
        return Wrapper("env", tuple(words[: 1 + count]), changes, is_program=first != "env")
    return None


def _is_variable_name(name: str) -> bool:
    return name.isascii() and name.isidentifier()
