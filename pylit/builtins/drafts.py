"""How `pylit update` tries an edit without making it: FileCheck, diff and split-file read a draft in place of a file.

The drafts are in the directory that an environment variable names, each under a name made from its file's path.
"""

import os
from _blake2 import blake2b
from collections.abc import Callable

from pylit.builtins.call import Call
from pylit.builtins.process import DRAFTS
from pylit.system.files import read_bytes


def draft_path(folder: str, file: str) -> str:
    return os.path.join(folder, blake2b(os.fsencode(os.path.realpath(file)), digest_size=12).hexdigest())


def with_drafts(call: Call) -> list[str]:
    """The call's arguments, with each one that names a file that has a draft replaced by that draft."""
    drafts = (draft_path(call.env[DRAFTS], call.path(word)) for word in call.args)
    return [draft if os.path.exists(draft) else word for word, draft in zip(call.args, drafts, strict=True)]


def observed_diff(call: Call, diff: Callable[[Call], int]) -> int:
    """Runs a `diff` of two files on the drafts, and reports what each file was compared with.

    A report has the form of a FileCheck's, with no arguments: the file stands for the checks, and the other side for
    the input.
    """
    names, call.args = call.args[-2:], with_drafts(call)
    if len(names) < 2 or any(name.startswith("-") and name != "-" for name in names):
        return diff(call)
    paths = [None if word == "-" else call.path(word) for word in call.args[-2:]]
    if any(path and (os.path.isdir(path) or not os.path.exists(path)) for path in paths):
        return diff(call)
    texts = [read_bytes(path) if path else call.read_all() for path in paths]
    files = [path and os.path.isfile(path) and not path.startswith("/dev/") for path in paths]
    for side in (0, 1):
        if not files[side]:  # a pipe can be read only once
            call.args[side - 2] = os.path.join(call.env[DRAFTS], f"stream-{os.urandom(8).hex()}")
            with open(call.args[side - 2], "wb") as copy:
                copy.write(texts[side])
    status = diff(call)
    for side in (0, 1):
        if files[side]:
            file = os.path.abspath(call.path(names[side]))
            call.on_check(((), call.cwd, file, texts[1 - side], status, None, "", ""))
    return status


def run(call: Call) -> int:
    """`diff` as a program, for bash and make: the one that is next on PATH, observed."""
    return observed_diff(call, _outside_diff)


def _outside_diff(call: Call) -> int:
    import subprocess

    own = os.path.join(call.env[DRAFTS], "bin")
    path = os.pathsep.join(folder for folder in call.env.get("PATH", os.defpath).split(os.pathsep) if folder != own)
    return subprocess.run(["diff", *call.args], env={**call.env, "PATH": path}, close_fds=False).returncode
