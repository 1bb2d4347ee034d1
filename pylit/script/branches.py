"""`%if CONDITION %{ ... %} %else %{ ... %}`, nested to any depth."""

import re
from collections.abc import Collection, Iterator

from pylit.model.errors import PylitError
from pylit.script.conditions import evaluate, features_in

_EXAMPLE = "Write it as '%if feature %{ this %} %else %{ that %}'."


def choose_branches(text: str, features: Collection[str]) -> str:
    """The text with each `%if` replaced by the branch that the features choose. Raises a `PylitError` with no place."""
    kept: list[str] = []
    taken: list[tuple[str, bool]] = []  # the branches that are open: `%if` or `%else`, and whether it is the chosen one
    position = 0
    marks = re.compile(r"%if (?:(.*?)%\{)?|%\}(\s*%else\s*(%\{)?)?", re.DOTALL)
    while mark := marks.search(text, position):
        if all(chosen for _, chosen in taken):
            kept.append(text[position : mark.start()])
        position = mark.end()
        if mark[0].startswith("%if"):
            if mark[1] is None:
                raise PylitError("%if has no '%{' after its condition", hint=_EXAMPLE)
            if mark[1]:  # lit drops a bare `%if %{`, and reads on
                taken.append(("%if", evaluate(mark[1], features)))
        elif not taken:
            kept.append(mark[0])
        else:
            word, chosen = taken.pop()
            if word == "%else":
                position = mark.start() + len("%}")
            elif mark[3]:
                taken.append(("%else", not chosen))
            elif mark[2]:
                raise PylitError("%else has no '%{' after it", hint=_EXAMPLE)
    if taken:
        raise PylitError(f"a branch of {taken[-1][0]} has no '%}}' to close it", hint=_EXAMPLE)
    return "".join(kept) + text[position:]


def branch_features(text: str) -> Iterator[str]:
    """Yields the features that the `%if`s of a line name."""
    for found in re.finditer(r"%if (.+?)%\{", text.replace("%%", "")):
        try:
            yield from features_in(found[1])
        except PylitError:
            continue  # expanding the line reports it
