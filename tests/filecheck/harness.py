"""Runs one case through our FileCheck, in process, and through LLVM's, and says how the two differ."""

import os
import re
import subprocess
from typing import NamedTuple

from filecheck.cli import run


class Case(NamedTuple):
    checks: bytes
    input: bytes
    args: tuple = ()
    opts: str | None = None  # FILECHECK_OPTS

    @property
    def env(self):
        return {} if self.opts is None else {"FILECHECK_OPTS": self.opts}


class Outcome(NamedTuple):
    code: int
    stderr: bytes
    stdout: bytes = b""
    line: int | None = None
    message: str = ""

    @property
    def text(self):
        return self.stderr.decode(errors="replace")


def case(checks, text, *args, opts=None):
    return Case(*(each if isinstance(each, bytes) else each.encode() for each in (checks, text)), args, opts)


def ours(case, folder, **options):
    """The check file is `c` in the folder."""
    with open(os.path.join(folder, "c"), "wb") as file:
        file.write(case.checks)
    out, err = [], []
    done = run(
        ["c", *case.args],
        cwd=str(folder),
        env=case.env,
        read_stdin=lambda: case.input,
        write_stdout=out.append,
        write_stderr=err.append,
        **options,
    )
    return Outcome(done.code, b"".join(err), b"".join(out), done.line, done.message)


def llvm(case, folder, binary):
    """None where LLVM gives no verdict: it crashes on a few malformed files, and can take exponential time."""
    with open(os.path.join(folder, "c"), "wb") as file:
        file.write(case.checks)
    env = {**case.env, "LLVM_DISABLE_SYMBOLIZATION": "1"}
    try:
        done = subprocess.run(
            ["filecheck", "c", *case.args],
            executable=binary,
            cwd=folder,
            env=env,
            input=case.input,
            capture_output=True,
            timeout=5,
        )
    except subprocess.TimeoutExpired:
        return None
    return Outcome(done.returncode, done.stderr, done.stdout) if done.returncode >= 0 else None


def difference(expected, got):
    """None if the exit code is LLVM's, and the output is all of LLVM's, byte for byte, with only help after it."""
    rest = got.stderr.removeprefix(expected.stderr)
    if (
        got.code == expected.code
        and got.stderr.startswith(expected.stderr)
        and re.match(rb"(\x1b\S*m)?help: |\Z", rest)
    ):
        return None
    return f"--- LLVM: exit {expected.code}\n{expected.text}--- ours: exit {got.code}\n{got.text}"
