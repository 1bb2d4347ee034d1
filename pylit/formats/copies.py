"""Recognises files that hold RUN lines only because they copy or quote a test: backups, patches and reports.

With no `suffixes`, any file with a RUN line is a test. Running one of these would give a false failure, or do harm.
"""

import os
import re

_BACKUP_ENDINGS = ("~", ".orig", ".rej", ".bak", ".BAK", ".backup", ".old", ".save")
_MERGE_COPY = r"[._](?:BACKUP|BASE|LOCAL|REMOTE)[._]\d+(?=\.|$)"  # what git mergetool adds, as in `a_LOCAL_4711.test`
_PATCH_ENDINGS = (".patch", ".diff")
_PATCH_STARTS = (b"From ", b"commit ", b"diff ", b"Index: ", b"--- ", b"*** ", b"\x1b[")  # the last is a colour

# How each report of pylit's or lit's starts.
_REPORT_STARTS = (
    rb'\{\n  "__version__": \[',
    rb"<\?xml [^>]*>\n<testsuites ",
    rb"(?s:<!doctype html>.{,1000}<title>pylit</title>)",
    rb"-- Testing: [0-9of ]+ tests, [0-9]+ workers --",
)
# One hunk of a unified diff. Editors strip the space from a line of context that is blank.
_HUNK = rb"(?m)^@@+ -\d[-+\d, ]* @@.*\n(?:[-+ \\].*(?:\n|\Z)|\r?\n)*+"


def only_quotes_tests(path: str, text: bytes) -> bool:
    return _is_backup(path) or _is_report(text) or _is_patch(path, text)


def _is_backup(path: str) -> bool:
    folder, name = os.path.split(path)
    is_autosave = name.startswith("#") and name.endswith("#")
    if name.endswith(_BACKUP_ENDINGS) or is_autosave:
        return True
    # A test may well be called `mem_LOCAL_64.ll`, so that is a copy only if `mem.ll` is beside it.
    original = re.sub(_MERGE_COPY, "", name)
    return original != name and os.path.exists(os.path.join(folder, original))


def _is_report(text: bytes) -> bool:
    return text.startswith((b"{", b"<", b"-")) and re.match(b"|".join(_REPORT_STARTS), text) is not None


def _is_patch(path: str, text: bytes) -> bool:
    """Whether it is named and starts as a patch, or has every RUN line inside a hunk.

    A test of a tool that reads diffs is neither: it has a RUN line of its own, usually at the top.
    """
    if path.endswith(_PATCH_ENDINGS) and text.startswith(_PATCH_STARTS):
        return True
    return b"\n+++ " in text and b"RUN:" not in re.sub(_HUNK, b"", text)
