"""The builtin `cat [-v] [FILE...]`. It copies a piece at a time, so a large file is never held in memory."""

import os
from functools import cache

from pylit.builtins.call import Call, OptionError, read_options

_PIECE_SIZE = 1 << 18
_DELETE = 0x7F
_CONTROL_BIT = 0x40  # flipping it turns a control character into the one that names it: 0x01 into `A`


def run(call: Call) -> int:
    try:
        options, names = read_options("cat", call.args, "v", ("show-nonprinting",))
    except OptionError as error:
        return call.fail(str(error))
    if not names:  # as in lit, -v has no effect on stdin
        while piece := call.read():
            call.write(piece)
    for name in names:
        try:
            _copy(call, call.path(name), show_nonprinting=bool(options))
        except (FileNotFoundError, PermissionError, IsADirectoryError, NotADirectoryError) as error:
            hint = "; with no operand at all, cat reads its input" if name == "-" else ""
            return call.fail(f"cat: [Errno {error.errno}] {error.strerror}: '{name}'{hint}")
    return 0


def _copy(call: Call, path: str, show_nonprinting: bool) -> None:
    """Copies a file only up to the size that it has at the start, so that `cat a >> a` ends.

    A FIFO, a device or a file in /proc has no size, and is copied to its end.
    """
    with open(path, "rb", buffering=0) as file:
        remaining = os.fstat(file.fileno()).st_size if os.path.isfile(path) else 0
        has_size = remaining > 0
        while piece := file.read(min(remaining, _PIECE_SIZE) if has_size else _PIECE_SIZE):
            remaining -= len(piece)
            if show_nonprinting:
                forms = _visible_forms()
                piece = b"".join([forms[byte] for byte in piece])
            call.write(piece)


@cache
def _visible_forms() -> list[bytes]:
    """Returns what -v prints for each byte: `^A` for 0x01, `^?` for 0x7f and `M-^A` for 0x81."""
    forms = []
    for byte in range(128):
        is_control = byte < ord(" ") or byte == _DELETE
        forms.append(b"^%c" % (byte ^ _CONTROL_BIT) if is_control else b"%c" % byte)
    forms += [b"M-" + form for form in forms]
    forms[ord("\t")] = b"\t"
    forms[ord("\n")] = b"\n"
    return forms
