"""Fills a script's temporary directory. The script runs this module as a program, before it does anything else.

`bin/` is for the test's PATH and `tmp/` is its TMPDIR, as in a run. The builtins that stand in for the system's
programs, such as `diff`, are kept off PATH: a process that the test starts gets the system's.
"""

import os
import sys

from pylit.builtins.programs import install

if __name__ == "__main__":
    folder = sys.argv[1]
    install(os.path.join(folder, "bin"))
    install(folder, {name: name for name in ("cat", "diff", "echo", "env")})
    os.mkdir(os.path.join(folder, "tmp"))
