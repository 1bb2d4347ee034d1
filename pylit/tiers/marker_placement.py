"""Puts a new `TIMEBOX:` in a test of any language, at a place where it changes nothing that the test sees.

There are three places, and the first that is safe is taken:

    the last line                      no other line gets a new number
    below the `XFAIL:`                 for split-file, which counts the lines of each part from 1
    before the `XFAIL:`, on its line   no line is added at all, and lit still finds its keyword
"""

import codecs
import os
import re
from collections.abc import Set

from pylit.model.errors import PylitError
from pylit.model.test import Test
from pylit.script.directives import ScriptDirective
from pylit.system.files import with_lines_added

_LINE_COMMENT = re.compile(rb"(?:(?://|[#;!%@]|--)[/#;!%-]*[ \t]*)?")
_BLOCK_COMMENTS = ((b"/*", b"*/"), (b"(*", b"*)"), (b"<!--", b"-->"), (b"#if 0", b"#endif"))
_START_OF_PART = re.compile(rb"^(?:.|//)--- ", re.MULTILINE)  # as split-file knows it
_USES_LINE_NUMBERS = re.compile(rb"@LINE|%\(line|leading-lines")
_LINE_AHEAD = re.compile(rb"(?:@LINE|%\(line|@)\s*\+\s*([0-9]{1,9})")
# To these programs, a comment is a line like any other.
_TEXT_TOOLS = {"awk", "cat", "cmp", "count", "diff", "egrep", "fgrep", "grep", "sed", "sort", "tac", "tail", "tr", "wc"}


def programs_that_read(test: Test) -> set[str]:
    """Returns the names of the programs, other than FileCheck, to which a test gives its own file."""
    try:
        plans = list(test.format.possible_plans(test))
    except PylitError:
        return set(_TEXT_TOOLS)  # it could be any
    commands = [command for plan in plans for step in plan.steps for command in step.commands]
    names = set()
    for command in commands:
        words = [*command.argv, *(redirect.target for redirect in command.redirects)]
        if any(test.file in word for word in words):
            names.add(os.path.basename(command.program))
    return {name for name in names if "filecheck" not in name.lower()}


def with_marker(data: bytes, switch: ScriptDirective, text: str, readers: Set[str]) -> bytes:
    """Returns a test's content with the marker, in the same kind of comment as the switch has.

    `readers` is what `programs_that_read` gives.
    """
    marker = text.encode() if _is_utf8(data) else text.encode("ascii", "replace")
    lines = data.split(b"\n")
    before, keyword, after = lines[switch.line - 1].partition(switch.keyword.encode())
    leader = before.removeprefix(codecs.BOM_UTF8).lstrip()
    above = b"\n".join(lines[: switch.line])

    if _LINE_COMMENT.fullmatch(leader) and not _ends_in_block_comment(above):
        if _can_go_last(data, leader, readers):
            added = with_lines_added(data, [leader + marker])
            return added if data.endswith(b"\n") else added.rstrip(b"\r\n")
        if _can_go_above_parts(data, above, readers):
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


def _can_go_last(data: bytes, leader: bytes, readers: Set[str]) -> bool:
    would_be_read_as_data = bool(readers & _TEXT_TOOLS if leader else readers)
    ends_in_data = b"\0" in data or re.search(rb"END\.\s*\n", data) is not None
    ends_in_part = _START_OF_PART.search(data) is not None
    ends_in_yaml = re.search(rb"(?m)^---", data) is not None and not leader.startswith(b"#")  # as a MIR test does
    if would_be_read_as_data or ends_in_data or ends_in_part or ends_in_yaml:
        return False
    return not data.rstrip().endswith(b"\\") and not _is_about_its_end(data)


def _is_about_its_end(data: bytes) -> bool:
    """Whether a check names the last line or one past it. An error at the end of the file moves with that end."""
    lines = data.rstrip().split(b"\n")
    for number, line in enumerate(lines, 1):
        if any(number + int(ahead) >= len(lines) for ahead in _LINE_AHEAD.findall(line)):
            return True
    last_numbers = b"|".join(b"%d" % number for number in range(len(lines), data.count(b"\n") + 2))
    return b"expected-" in lines[-1] or re.search(rb"(?:[:(@]|line )(?:%b)\b" % last_numbers, data) is not None


def _can_go_above_parts(data: bytes, above: bytes, readers: Set[str]) -> bool:
    is_above_parts = _START_OF_PART.search(data) is not None and _START_OF_PART.search(above) is None
    only_parts_are_read = all("split-file" in name for name in readers)
    return is_above_parts and only_parts_are_read and not _USES_LINE_NUMBERS.search(data)
