"""The builtin `env` with no command after it, which prints the environment.

In front of a command, `env` is a wrapper: see `shell/wrappers.py`.
"""

import os

from pylit.builtins.call import Call


def run(call: Call) -> int:
    lines = [f"{name}={value}\n" for name, value in sorted(call.env.items())]
    call.write(os.fsencode("".join(lines)))
    return 0
