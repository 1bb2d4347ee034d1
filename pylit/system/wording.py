"""The turns of phrase that messages share."""


def counted(number: int, noun: str) -> str:
    """`1 test`, `2 tests`."""
    return f"{number} {noun}{'s' * (number != 1)}"


def elided(text: str, head: int, tail: int, gap: str = " [...] ") -> str:
    """The text, or its two ends if it is longer than both together."""
    return text if len(text) <= head + tail else f"{text[:head]}{gap}{text[-tail:]}"
