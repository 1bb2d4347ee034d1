"""Fills a script's temporary directory. The script runs this module as a program, before it does anything else.

`bin/` is for the test's PATH and `tmp/` is its TMPDIR, as in a run. The builtins that stand in for the system's
programs, such as `diff`, are kept off PATH: a process that the test starts gets the system's.
"""

import os
import sys
from contextlib import suppress

from pylit.builtins.programs import install
from pylit.system.files import ensure_state_dir

if __name__ == "__main__":
    folder, state_dir = sys.argv[1:]
    install(os.path.join(folder, "bin"))
    install(folder, {name: name for name in ("cat", "diff", "echo", "env")})
    os.mkdir(os.path.join(folder, "tmp"))
    with suppress(OSError):  # `%t` may be in there, and git should not see it; a read-only suite needs no such care
        ensure_state_dir(state_dir)
