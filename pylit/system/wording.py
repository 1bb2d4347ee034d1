"""Small helpers for the text of messages: plurals, and shortening."""


def counted(number: int, noun: str) -> str:
    """Returns `1 test` or `2 tests`."""
    plural = "" if number == 1 else "s"
    return f"{number} {noun}{plural}"


def elided(text: str, head: int, tail: int, gap: str = " [...] ") -> str:
    """Shortens a long text to its first `head` and last `tail` characters, with `gap` between them."""
    if len(text) <= head + tail:
        return text
    return f"{text[:head]}{gap}{text[-tail:]}"
