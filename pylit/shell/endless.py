"""Tells which commands of a pipeline can never finish, so that nothing is lost by closing the pipe that they write to.

Any other command may still fail after its reader has gone, so it is left to run to its end.
"""

import os
from collections.abc import Sequence

from pylit.shell.redirects import INPUT
from pylit.shell.stage import Stage

_SYSTEM_FOLDERS = ("", "/bin", "/usr/bin")  # `./yes` is some other program
_DEVICES = ("/dev/zero", "/dev/random", "/dev/urandom")
# These print for as long as they have input, and what is in that input cannot make them fail.
_FILTERS = ("cat", "cut", "fold", "grep", "hexdump", "nl", "od", "paste", "rev", "tr", "uniq", "xxd")


def mark_endless(stages: Sequence[Stage]) -> None:
    """Sets `is_endless` on each stage. In `yes | tr y n | tool | cat`, it is true of `yes` and of `tr`."""
    pipe_is_endless = False
    for stage in stages:
        folder, name = os.path.split(stage.planned.program)
        if folder in _SYSTEM_FOLDERS and name == "yes":
            stage.is_endless = True
        elif folder in _SYSTEM_FOLDERS and name in _FILTERS and not _names_file(stage):
            stage.is_endless = _reads_device(stage) or (pipe_is_endless and stage.streams[0] == INPUT)
        pipe_is_endless = stage.is_endless


def _names_file(stage: Stage) -> bool:
    return any(os.path.isfile(os.path.join(stage.cwd, word)) for word in stage.words[1:])


def _reads_device(stage: Stage) -> bool:
    redirected = [redirect.target for redirect in stage.planned.redirects if redirect.operator == "<"]
    return any(word in _DEVICES for word in (*stage.words, *redirected))
