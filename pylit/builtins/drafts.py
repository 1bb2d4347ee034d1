"""How `pylit update` tries an edit without making it: FileCheck, diff and split-file read a draft in place of a file.

The drafts are in the directory that an environment variable names, each under a name made from its file's path.
"""

import os
from collections.abc import Callable
from hashlib import blake2b

from pylit.builtins.call import DRAFTS_VARIABLE, Call
from pylit.system.files import read_bytes


def draft_path(folder: str, file: str) -> str:
    return os.path.join(folder, blake2b(os.fsencode(os.path.realpath(file)), digest_size=12).hexdigest())


def with_drafts(call: Call) -> list[str]:
    """The call's arguments, with each one that names a file that has a draft replaced by that draft."""
    drafts = (draft_path(call.env[DRAFTS_VARIABLE], call.path(word)) for word in call.args)
    return [draft if os.path.exists(draft) else word for word, draft in zip(call.args, drafts, strict=True)]


def observed_diff(call: Call, diff: Callable[[Call], int]) -> int:
    """Runs a `diff` on the drafts. If it compares two texts, and not directories, the call is recorded."""
    from pylit.model.outcome import DiffCall, DiffSide

    operands = call.args[-2:]
    call.args = with_drafts(call)
    if len(operands) < 2 or not all(_is_text_operand(call, word) for word in call.args[-2:]):
        return diff(call)
    sides = []
    for index in (-2, -1):
        word = call.args[index]
        path = call.path(word)
        text = call.read_all() if word == "-" else read_bytes(path)
        if word != "-" and os.path.isfile(path) and not path.startswith("/dev/"):
            sides.append(DiffSide(os.path.abspath(call.path(operands[index])), text))
        else:
            sides.append(DiffSide(None, text))
            call.args[index] = _saved_copy(call, text)  # a pipe can be read only once
    status = diff(call)
    call.log.add(DiffCall(sides[0], sides[1], status))
    return status


def _is_text_operand(call: Call, word: str) -> bool:
    if word.startswith("-"):
        return word == "-"
    return os.path.exists(call.path(word)) and not os.path.isdir(call.path(word))


def _saved_copy(call: Call, text: bytes) -> str:
    path = os.path.join(call.env[DRAFTS_VARIABLE], f"stream-{os.urandom(8).hex()}")
    with open(path, "wb") as copy:
        copy.write(text)
    return path


def run(call: Call) -> int:
    """`diff` as a program, for bash and make: the one that is next on PATH, observed."""
    return observed_diff(call, _outside_diff)


def _outside_diff(call: Call) -> int:
    import subprocess

    own = os.path.join(call.env[DRAFTS_VARIABLE], "bin")
    path = os.pathsep.join(folder for folder in call.env.get("PATH", os.defpath).split(os.pathsep) if folder != own)
    return subprocess.run(["diff", *call.args], env={**call.env, "PATH": path}, close_fds=False).returncode
