"""A setup: digests of all that pylit knows to decide a test's verdict, besides its content and the toolchain.

`inputs/setup.py` makes one for each result of a test in a tier. It is in named parts, so that a refusal can say which
part has changed. The history and result files store the names and the digests.
"""

import os

# Each part's name with its digest, sorted by name. It is empty in a result that was stored without one.
Setup = tuple[tuple[str, str], ...]
# What each part stands for, in words for the user.
PARTS = {
    "commands": "its commands after substitution",
    "files": "a file that it reads",
    "flags": "the flags of the run (such as --param, --path, --timeout or --xfail)",
    "lane": "the lane's settings",
    "lane variables": "a value that the lane takes from the environment",
    "rules": "a lit configuration or a file that its Makefile includes",
    "suite": "the suite's settings",
    "variables": "the environment (such as FILECHECK_OPTS, or a variable in place of its default)",
}


def unknown_setup() -> Setup:
    """Returns a stand-in for a setup that could not be taken or read back. It differs from every other."""
    return (("unknown", os.urandom(8).hex()),)


def changed_parts(past: Setup, present: Setup) -> list[str]:
    """Returns the names of the parts that differ. Nothing is known to differ from a past result that has no setup.

    `present` may leave out the parts that cannot be told on this machine, and those are not compared.
    """
    if not past:
        return []
    return [name for name, digest in present if (name, digest) not in past]
