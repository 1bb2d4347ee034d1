"""A parsed RUN line. Its words have lost their quotes, but still hide the characters of protected paths."""

from typing import NamedTuple


class Glob(str):
    """A word with a `*` or a `?` outside quotes."""

    __slots__ = ()


class Redirect(NamedTuple):
    operator: str  # with the number in front, as in `2>&`
    target: str


class SimpleCommand(NamedTuple):
    words: list[str]
    redirects: tuple[Redirect, ...]


Pipeline = list[SimpleCommand]

# Each pipeline, after the `;`, `&&`, `||` or `&` that joins it to what came before. The first has `;`.
Line = list[tuple[str, Pipeline]]
