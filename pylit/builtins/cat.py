"""`cat [-v] [FILE...]`, a piece at a time."""

import os
from functools import cache

from pylit.builtins.call import Call
from pylit.builtins.options import OptionError, read_options

_PIECE = 1 << 18


def run(call: Call) -> int:
    try:
        options, names = read_options("cat", call.args, "v", ("show-nonprinting",))
    except OptionError as error:
        return call.fail(str(error))
    if not names:  # lit applies -v to files alone
        while piece := call.read():
            call.write(piece)
    for name in names:
        try:
            _copy(call, call.path(name), visible=bool(options))
        except (FileNotFoundError, PermissionError, IsADirectoryError, NotADirectoryError) as error:
            hint = "; with no operand at all, cat reads its input" if name == "-" else ""
            return call.fail(f"cat: [Errno {error.errno}] {error.strerror}: '{name}'{hint}")
    return 0


def _copy(call: Call, path: str, visible: bool) -> None:
    with open(path, "rb", buffering=0) as file:
        left = os.fstat(file.fileno()).st_size if os.path.isfile(path) else 0  # so that `cat a >> a` ends
        bounded = left > 0
        while piece := file.read(min(left, _PIECE) if bounded else _PIECE):
            left -= len(piece)
            call.write(b"".join(map(_spellings().__getitem__, piece)) if visible else piece)


@cache
def _spellings() -> list[bytes]:
    """Each byte in caret and M- notation."""
    low = [b"^%c" % (byte ^ 64) if byte < 32 or byte == 127 else b"%c" % byte for byte in range(128)]
    return [*low[:9], b"\t", b"\n", *low[11:], *(b"M-" + spelling for spelling in low)]
