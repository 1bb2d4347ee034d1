"""Checks a regular expression that a user typed for `compare`, as a flag or in `pylit.toml`."""

import re

from pylit.system.terminal import one_line


def problem_with(expression: str) -> str:
    """Returns what is wrong with it, or "" if nothing is."""
    if not expression:
        return "the expression is empty"
    shown = one_line(expression)
    if found := re.search(
        r"\[:[a-z]+:\](?=.*\])", expression
    ):  # Python reads `[[:digit:]]` as one of `[:digt`, and `]`
        return rf"'{shown}' has the POSIX class {found[0]}, where Python has \d, \s, \w or a range such as a-f"
    try:
        re.compile(expression)
    except (re.error, OverflowError, RecursionError) as error:
        return f"'{shown}' cannot be read: {error}"
    return ""
