"""Carries out `filecheck --update`, which rewrites the check file whole or not at all.

The command calls `update_file` after a check has failed. This is the only module of the package that touches a file.
"""

import os
import shutil
import tempfile

from filecheck.match.trace import Verdict
from filecheck.render.report import Printout
from filecheck.syntax.source import CannotCheck, Fault, encode
from filecheck.update import NoEdit, Sample, update
from filecheck.update.diff import unified


def update_file(path: str | None, verdict: Verdict, text: bytes, report: Printout) -> int:
    """Fits the file to the input `text` that it failed on, and returns the exit code.

    On success the diff replaces the failure in `report`. A refusal is added to it.
    """
    name = verdict.checks.source.name
    if path is None or not os.path.isfile(path):
        raise CannotCheck(
            Fault("filecheck: --update needs the checks in a regular file", hint="name one that it can edit")
        )
    try:
        with open(path, "rb") as file:
            old = file.read()
        new, _, cautions = update(old, [Sample(verdict.checks.options, text)])
        replace_file(os.path.realpath(path), new)
    except NoEdit as refusal:
        report.text += encode(f"{_place(name, refusal.line)}: no confident edit: {refusal}\n{name} is unchanged\n")
        return 1
    except OSError as error:
        hint = "it is unchanged; check its permissions, its directory's, and the free disk space"
        raise CannotCheck(Fault(f"filecheck: cannot update '{name}': {error.strerror}", hint=hint)) from None
    report.text = encode("".join(unified(name, old, new)))
    for line, message in cautions:
        report.text += encode(f"{_place(name, line)}: warning: {message}\n")
    report.line = None
    report.message = ""
    return 0


def _place(name: str, line: int) -> str:
    return f"{name}:{line}" if line else name


def replace_file(path: str, data: bytes) -> None:
    os.close(os.open(path, os.O_WRONLY))  # a read-only file is not replaced behind its owner's back
    descriptor, draft = tempfile.mkstemp(prefix=".", suffix=".draft", dir=os.path.dirname(path))
    try:
        with open(descriptor, "wb") as file:
            file.write(data)
        shutil.copymode(path, draft)
        os.replace(draft, path)
    except BaseException:
        os.unlink(draft)
        raise
