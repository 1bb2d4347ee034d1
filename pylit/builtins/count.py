"""The builtin `count N`, which succeeds if its input has exactly N newlines. Its messages are LLVM's."""

from pylit.builtins.call import Call

_BAD_USAGE = 2
_ULONG_MAX = 2**64 - 1
_ENOUGH_DIGITS = 21  # any number this long overflows, and Python refuses to convert thousands of digits


def run(call: Call) -> int:
    if len(call.args) != 1:
        return call.fail("usage: count <expected line count>", _BAD_USAGE)
    expected = _parse_count(call.args[0])
    if expected is None:
        return call.fail(f"count: invalid count argument '{call.args[0]}'", _BAD_USAGE)
    lines = 0
    while piece := call.read():
        lines += piece.count(b"\n")
    if lines != expected:
        return call.fail(f"Expected {expected} lines, got {lines}.")
    return 0


def _parse_count(text: str) -> int | None:
    """Reads the number as LLVM does, with C's `strtoul`. Returns None if it is invalid.

    So ` +2` is 2, `x` is 0, `2x` is invalid, and `-1` wraps around to the largest count.
    """
    signed = text.lstrip(" \t\n\v\f\r")
    digits = signed[1:] if signed.startswith(("+", "-")) else signed
    after_digits = digits.lstrip("0123456789")
    if after_digits == digits:
        return 0
    if after_digits:
        return None
    value = int(digits.lstrip("0")[:_ENOUGH_DIGITS] or "0")
    if value > _ULONG_MAX:
        return _ULONG_MAX
    return -value & _ULONG_MAX if signed.startswith("-") else value
