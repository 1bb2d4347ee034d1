"""`env` with no command, which prints the environment. In front of a command it is a wrapper: see `shell/wrappers`."""

import os

from pylit.builtins.call import Call


def run(call: Call) -> int:
    call.write(os.fsencode("".join(f"{name}={value}\n" for name, value in sorted(call.env.items()))))
    return 0
