"""What the shell is given to run."""

from typing import NamedTuple


class ScriptLine(NamedTuple):
    """A RUN line after substitution. Its paths may hold characters that `protect` hid."""

    text: str
    line: int | None  # where it starts in the test's file; None for a preamble command
