"""Small helpers for the text of messages: plurals, shortening, and commands for the user to type."""

import os
import shlex


def counted(number: int, noun: str) -> str:
    """Returns `1 test` or `2 tests`."""
    plural = "" if number == 1 else "s"
    return f"{number} {noun}{plural}"


def elided(text: str, head: int, tail: int, gap: str = " [...] ") -> str:
    """Shortens a long text to its first `head` and last `tail` characters, with `gap` between them."""
    if len(text) <= head + tail:
        return text
    return f"{text[:head]}{gap}{text[-tail:]}"


def shell_word(text: str) -> str:
    r"""Quotes one word of a command, so that it can be printed, copied and given to any POSIX shell.

    What a terminal cannot show is spelled for printf. The Latin-1 name `café.c` becomes `"$(printf 'caf\351.c')"`.
    """
    body = text.rstrip("\n")  # `$(...)` would drop these newlines, so they stay outside it
    if body.isprintable():
        return shlex.quote(text)
    spelled = "".join(map(_for_printf, body))
    if spelled.startswith("-"):  # printf would take it for a flag
        spelled = r"\055" + spelled[1:]
    newlines = text.removeprefix(body)
    return f"\"$(printf '{spelled}')\"" + (shlex.quote(newlines) if newlines else "")


def _for_printf(character: str) -> str:
    if character.isprintable() and character not in "%\\'!":
        return character
    return "".join(f"\\{byte:03o}" for byte in os.fsencode(character))
