"""`count N`: succeeds if its input has exactly N line ends."""

from pylit.builtins.call import Call

_LARGEST = 2**64 - 1


def run(call: Call) -> int:
    if len(call.args) != 1:
        return call.fail("usage: count <expected line count>", 2)
    expected = _number(call.args[0])
    if expected is None:
        return call.fail(f"count: invalid count argument '{call.args[0]}'", 2)
    lines = 0
    while piece := call.read():
        lines += piece.count(b"\n")
    return 0 if lines == expected else call.fail(f"Expected {expected} lines, got {lines}.")


def _number(text: str) -> int | None:
    """As C's `strtoul` reads it, which is how LLVM does: text with no digits in front is 0, and -1 wraps around."""
    signed = text.lstrip(" \t\n\v\f\r")
    digits = signed[1:] if signed.startswith(("+", "-")) else signed
    rest = digits.lstrip("0123456789")
    if rest == digits:
        return 0
    if rest:
        return None
    value = int(digits.lstrip("0")[:21] or "0")
    if value > _LARGEST:
        return _LARGEST
    return -value & _LARGEST if signed[0] == "-" else value
