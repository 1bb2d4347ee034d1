"""Gives a `TIMEBOX:` to each test that is switched off everywhere, for `pylit adopt --markers`.

The commit that wrote the `XFAIL: *` or `UNSUPPORTED: true` gives the marker its start, its reason and its owner.
`marker_placement.py` finds its place in the file.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from datetime import date
from typing import NamedTuple

from pylit.model.errors import PylitError
from pylit.model.protocols import Notes
from pylit.model.test import Test
from pylit.script import directives
from pylit.script.directives import UNSUPPORTED, XFAIL, ScriptDirective
from pylit.script.markers import TIMEBOX, Marker, read_markers
from pylit.system import git
from pylit.system.files import shown
from pylit.tiers import policy
from pylit.tiers.marker_placement import programs_that_read, with_marker
from pylit.tiers.switched_off import texts_of


class Adoption(NamedTuple):
    test: Test
    switch: ScriptDirective
    since: date
    marker: Marker
    old_content: bytes
    new_content: bytes


def adoptions(tests: Iterable[Test], today: date, days: int, owner: str | None, notes: Notes) -> Iterator[Adoption]:
    """Yields what to write for each test that needs a marker. It starts today if git does not know the line."""
    seen = set()
    for test, data in texts_of(tests):
        switch = _unmarked_switch(data, test.file)
        real_path = os.path.realpath(test.file)  # two tests may be links to one file
        if switch is None or real_path in seen:
            continue
        seen.add(real_path)
        if commit := git.blame(real_path, switch.line):
            since = min(date.fromisoformat(commit.day), today)
            reason = f"{commit.subject} ({commit.id})"
            marker_owner = owner or commit.author
        else:
            since = today
            reason = "it was switched off with no time box"
            marker_owner = owner or git.user_name(os.path.dirname(real_path)) or ""
        text = _marker_text(policy.add_days(since, days), reason, marker_owner)
        new_content = with_marker(data, switch, text, programs_that_read(test))
        if markers := read_markers(new_content, test.file).markers:
            yield Adoption(test, switch, since, markers[0], data, new_content)
        else:  # as in `CHECK: XFAIL: *`, where it would become a part of the check
            notes.warning(f"{shown(test.file)}:{switch.line}: no {TIMEBOX} fits here, so add one by hand")


def _unmarked_switch(data: bytes, file: str) -> ScriptDirective | None:
    """Returns the first condition that always holds, unless the file has a `TIMEBOX:`, good or bad."""
    if XFAIL.encode() not in data and UNSUPPORTED.encode() not in data:
        return None
    present = read_markers(data, file)
    if present.markers or present.errors:
        return None
    try:
        conditions = directives.parse(data, file, need_run=False).conditions
    except PylitError:
        return None  # a test that cannot be understood fails, so it is not switched off
    always = [each for each in conditions.get(XFAIL, ()) if each.text in ("*", "true")]
    always += [each for each in conditions.get(UNSUPPORTED, ()) if each.text == "true"]
    return min(always, key=lambda each: each.line, default=None)


def _marker_text(until: date, reason: str, owner: str) -> str:
    owner = _harmless(owner)
    return f"{TIMEBOX} {until} {_harmless(reason)}" + (f" (owner: {owner})" if owner else "")


def _harmless(text: str) -> str:
    """Takes out what a tool could act on: a directive's colon, the end of a comment, a word for clang's -verify.

    `[ELF] RUN: skip */ tests` becomes `[ELF] RUN - skip / tests`.
    """
    text = text.replace(": ", " - ").replace("expected-", "expected ")
    text = re.sub(r"END\.+", "END", text)
    text = re.sub(r"--+", "-", text)  # two would end a comment in XML
    text = re.sub(r"[^\w .,'()\[\]#+=/@&-]|''+", " ", text)
    return " ".join(text.split())
