"""Recognises files that hold RUN lines only because they copy or quote a test: backups, patches and reports.

With no `suffixes`, any file with a RUN line is a test. Running one of these would give a false failure, or do harm.
"""

import re

_COPY_ENDINGS = ("~", ".orig", ".rej", ".bak", ".backup", ".old", ".save", ".patch", ".diff")
_MERGE_COPY = r"[._](?:BACKUP|BASE|LOCAL|REMOTE)[._]\d+(?:\.|$)"  # git mergetool's `a_LOCAL_4711.test`

# How each report of pylit's or lit's starts.
_REPORT_STARTS = (
    rb'\{\n  "__version__": \[',
    rb"<\?xml [^>]*>\n<testsuites ",
    rb"(?s:<!doctype html>.{,1000}<title>pylit</title>)",
    rb"-- Testing: [0-9of ]+ tests, [0-9]+ workers --",
)
# One hunk of a unified diff. Editors strip the space from a line of context that is blank.
_HUNK = rb"(?m)^@@+ -\d[-+\d, ]* @@.*\n(?:[-+ \\].*(?:\n|\Z)|\r?\n)*+"


def only_quotes_tests(name: str, text: bytes) -> bool:
    return _has_name_of_copy(name) or _is_report(text) or _is_patch(text)


def _has_name_of_copy(name: str) -> bool:
    is_autosave = name.startswith("#") and name.endswith("#")
    may_be_merge_copy = "BA" in name or "LOCAL" in name or "REMOTE" in name  # a quick test, to save the regex
    return name.endswith(_COPY_ENDINGS) or is_autosave or (may_be_merge_copy and bool(re.search(_MERGE_COPY, name)))


def _is_report(text: bytes) -> bool:
    return text.startswith((b"{", b"<", b"-")) and re.match(b"|".join(_REPORT_STARTS), text) is not None


def _is_patch(text: bytes) -> bool:
    """Whether every RUN line is inside a hunk. A test of a tool that reads diffs has one of its own outside."""
    return b"\n+++ " in text and b"RUN:" not in re.sub(_HUNK, b"", text)
