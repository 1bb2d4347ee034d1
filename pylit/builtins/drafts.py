"""How `pylit update` tries out an edit before it changes any file.

It saves the edited text as a draft, in a directory that the variable `DRAFTS_VARIABLE` names, and runs the test again.
FileCheck, diff and split-file then read the draft in place of the file. In such a run each `diff` is also recorded,
with both of its texts, so that `update` can mend a file of expected output.
"""

import os
from collections.abc import Callable
from hashlib import blake2b

from pylit.builtins.call import DRAFTS_VARIABLE, Call
from pylit.system.files import read_bytes

_STDIN = "-"


def draft_path(folder: str, file: str) -> str:
    """Returns where a file's draft is kept. The name is a hash of the file's real path."""
    real_path = os.fsencode(os.path.realpath(file))
    return os.path.join(folder, blake2b(real_path, digest_size=12).hexdigest())


def with_drafts(call: Call) -> list[str]:
    """Returns the call's arguments, with each file that has a draft replaced by that draft."""
    args = []
    for word in call.args:
        draft = draft_path(call.env[DRAFTS_VARIABLE], call.path(word))
        args.append(draft if os.path.exists(draft) else word)
    return args


def observed_diff(call: Call, diff: Callable[[Call], int]) -> int:
    """Runs a `diff` on the drafts. If it compares two texts, and not directories, the call is recorded."""
    from pylit.model.outcome import DiffCall, DiffSide

    original_args = call.args
    call.args = with_drafts(call)
    operands = call.args[-2:]
    if len(operands) < 2 or not all(_is_text_operand(call, word) for word in operands):
        return diff(call)
    sides = []
    for index in (-2, -1):
        word = call.args[index]
        path = call.path(word)
        text = call.read_all() if word == _STDIN else read_bytes(path)
        is_regular_file = word != _STDIN and os.path.isfile(path) and not path.startswith("/dev/")
        if is_regular_file:
            original_file = os.path.abspath(call.path(original_args[index]))
            sides.append(DiffSide(original_file, text))
        else:
            sides.append(DiffSide(None, text))
            call.args[index] = _save_copy(call, text)  # a pipe can be read only once
    status = diff(call)
    call.log.add(DiffCall(sides[0], sides[1], status))
    return status


def _is_text_operand(call: Call, word: str) -> bool:
    if word.startswith("-"):
        return word == _STDIN
    return os.path.exists(call.path(word)) and not os.path.isdir(call.path(word))


def _save_copy(call: Call, text: bytes) -> str:
    path = os.path.join(call.env[DRAFTS_VARIABLE], f"stream-{os.urandom(8).hex()}")
    with open(path, "wb") as copy:
        copy.write(text)
    return path


def run(call: Call) -> int:
    """The builtin `observed-diff`. `update` puts it on PATH as `diff`, to see the calls that bash and make start."""
    return observed_diff(call, _system_diff)


def _system_diff(call: Call) -> int:
    """Runs the `diff` that the test would have found if this one were not on PATH."""
    import subprocess

    own_folder = os.path.join(call.env[DRAFTS_VARIABLE], "bin")
    folders = call.env.get("PATH", os.defpath).split(os.pathsep)
    path = os.pathsep.join(folder for folder in folders if folder != own_folder)
    # The descriptors stay open for an operand such as bash's `<(tool)`, which is /dev/fd/63.
    return subprocess.run(["diff", *call.args], env={**call.env, "PATH": path}, close_fds=False).returncode
