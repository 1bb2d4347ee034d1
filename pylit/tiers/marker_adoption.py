"""Gives a `TIMEBOX:` to each test that is switched off everywhere, for `pylit adopt --markers`.

The commit that wrote the `XFAIL: *` or `UNSUPPORTED: true` gives the marker its start, its reason and its owner. The
marker is a comment in a file of any language, which checks may refer to by line. `with_marker` says where it can go.
"""

from __future__ import annotations

import codecs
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
from pylit.system.files import shown, with_lines_added
from pylit.tiers import policy
from pylit.tiers.switched_off import texts_of

_LINE_COMMENT = re.compile(rb"(?:(?://|[#;!%@]|--)[/#;!%-]*[ \t]*)?")
_BLOCK_COMMENTS = ((b"/*", b"*/"), (b"(*", b"*)"), (b"<!--", b"-->"), (b"#if 0", b"#endif"))
_USES_LINE_NUMBERS = re.compile(rb"@LINE|%\(line|leading-lines")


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
        new_content = with_marker(data, switch, _marker_text(policy.add_days(since, days), reason, marker_owner))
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
    text = text.replace(": ", " - ").replace("expected-", "expected ").replace("END.", "END")
    text = re.sub(r"[^\w .,'()\[\]#+=/@&-]|''+", " ", text)
    return " ".join(text.split())


def with_marker(data: bytes, switch: ScriptDirective, text: str) -> bytes:
    """Returns a test's content with the marker, in the same kind of comment as the switch has.

    It usually becomes the last line, so that no other line gets a new number. If the end of the file is no place for a
    comment, it goes in front of the switch, on the same line. lit still finds the keyword there.
    """
    marker = text.encode() if _is_utf8(data) else text.encode("ascii", "replace")
    lines = data.split(b"\n")
    before, keyword, after = lines[switch.line - 1].partition(switch.keyword.encode())
    leader = before.removeprefix(codecs.BOM_UTF8).lstrip()
    above = b"\n".join(lines[: switch.line])

    if _LINE_COMMENT.fullmatch(leader) and not _ends_in_block_comment(above):
        if _can_end_in_comment(data, leader):
            added = with_lines_added(data, [leader + marker])
            return added if data.endswith(b"\n") else added.rstrip(b"\r\n")
        # The lines of each part that split-file makes are counted from 1, whatever stands above the first part.
        is_above_parts = b"split-file" in data and b"--- " not in above and switch.line < len(lines)
        if is_above_parts and not _USES_LINE_NUMBERS.search(data):
            lines.insert(switch.line, leader + marker + (b"\r" if after.endswith(b"\r") else b""))
            return b"\n".join(lines)

    gap = b" " if re.search(rb"\w-?$", before) else b""  # lit finds its keyword even in `NOXFAIL:`
    lines[switch.line - 1] = before + gap + marker + b"; " + keyword + after
    return b"\n".join(lines)


def _is_utf8(data: bytes) -> bool:
    return data.decode(errors="replace").encode() == data


def _ends_in_block_comment(text: bytes) -> bool:
    is_in_docstring = text.count(b'"""') % 2 or text.count(b"'''") % 2
    return bool(is_in_docstring) or any(text.rfind(start) > text.rfind(end) for start, end in _BLOCK_COMMENTS)


def _can_end_in_comment(data: bytes, leader: bytes) -> bool:
    """It cannot if the end is another file, is data, continues on the next line, or is where an error is expected."""
    last_line = data.rstrip().rpartition(b"\n")[2]
    ends_in_other_file = b"split-file" in data or (not leader and b"\n---" in data)  # the second is a YAML document
    ends_in_data = b"\0" in data or re.search(rb"END\.\s*\n", data) is not None
    return not (ends_in_other_file or ends_in_data or last_line.endswith(b"\\") or b"expected-" in last_line)
