"""Carries out `filecheck --update` and `filecheck --generate`, which rewrite the check file whole or not at all.

`filecheck.update` and `filecheck.generate` work out the new text. This is the only module that writes a file.
"""

import os
import shutil
import tempfile
from contextlib import suppress

from filecheck.arguments import Arguments
from filecheck.generate import Checkout, Request, generate, is_generated, regenerate
from filecheck.render.report import Printout
from filecheck.syntax.source import CannotCheck, Fault, encode
from filecheck.update import NoEdit, Sample, Update, update
from filecheck.update.diff import unified


def rewrite_file(path: str | None, arguments: Arguments, cwd: str, text: bytes, report: Printout) -> int:
    """Makes the file accept the input `text`, and returns the exit code.

    On success the diff replaces what is in `report`. A refusal is added to it.
    """
    name = arguments.check_file
    if path is None or not os.path.isfile(path):
        flag = "--generate" if arguments.generate else "--update"
        hint = "name one that it can edit; it may be empty" if arguments.generate else "name one that it can edit"
        raise CannotCheck(Fault(f"filecheck: {flag} needs the checks in a regular file", hint=hint))
    checkout = Checkout(name, [os.path.abspath(cwd), os.path.dirname(path)])
    try:
        with open(path, "rb") as file:
            old = file.read()
        new, _, cautions = _edited(old, arguments, text, checkout)
        if new != old:
            _replace(os.path.realpath(path), new)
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


def _edited(old: bytes, arguments: Arguments, text: bytes, checkout: Checkout) -> Update:
    samples = [Sample(arguments.options, text)]
    if arguments.generate:
        return generate(old, samples, Request(tuple(arguments.functions), (), arguments.style), checkout)
    if is_generated(old):
        with suppress(NoEdit):  # `update` may still find an edit, and otherwise says why there is none
            old = regenerate(old, samples, checkout).text
    return update(old, samples)


def _place(name: str, line: int) -> str:
    return f"{name}:{line}" if line else name


def _replace(path: str, data: bytes) -> None:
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
