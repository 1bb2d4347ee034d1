"""The text of the file that gets the checks: its comment mark, its line ends, and the edits to its lines."""

import os
import re
from collections import defaultdict
from itertools import accumulate

from filecheck.generate.note import SPLIT_FILE_PART, Note
from filecheck.syntax.source import UTF16_MARKS, decode, encode
from filecheck.update import NoEdit

_MARK = r"(?://+!?|[#;!@%]+|--|'|\\)"
_MARK_OF_DIRECTIVE = re.compile(rf"^[ \t]*({_MARK}?)[ \t]*(?:RUN|CHECK[-A-Z]*):", re.MULTILINE)
_ONLY_A_MARK = re.compile(rf"[ \t]*(?:{_MARK}|\*)?\s*")
_MARK_AT_END = re.compile(rf"[ \t]*{_MARK}?[ \t]*$")
_CLOSES_COMMENT = re.compile(r"\*/(?![^{]*\}\})")
_MARK_BY_SUFFIX = {
    **dict.fromkeys((".c", ".cc", ".cpp", ".cxx", ".h", ".m", ".mm", ".cl", ".cu", ".hip", ".hlsl"), "//"),
    **dict.fromkeys((".mlir", ".td", ".rs", ".swift", ".go", ".d", ".js", ".ispc"), "//"),
    **dict.fromkeys((".s", ".py", ".sh", ".mir", ".yaml"), "#"),
    **dict.fromkeys((".f", ".f90", ".f95", ".f03"), "!"),
    ".ll": ";",
}
_SWITCH = re.compile(r"UTC_ARGS:.*--(disable|enable)\b")


class CheckFile:
    """Lines count from 0. A position is the number of the line that new lines go above."""

    def __init__(self, text: bytes, name: str, note: Note | None) -> None:
        if text.startswith(UTF16_MARKS):
            raise NoEdit("it is in UTF-16, which FileCheck cannot read: save it as UTF-8")
        if stray := re.search(rb"\r(?!\n)", text):
            line = text.count(b"\n", 0, stray.start()) + 1
            raise NoEdit("this line has a carriage return with no line feed: save it with LF or CRLF line ends", line)
        self.original = text
        self.note = note
        whole = decode(text)
        self._byte_order_mark = "\ufeff" if whole.startswith("\ufeff") else ""
        whole = whole.removeprefix("\ufeff")
        self._line_end = "\r\n" if 2 * whole.count("\r\n") > whole.count("\n") else "\n"
        self._raw_lines = re.findall(r"[^\n]*\n|[^\n]+", whole)
        self.lines: list[str] = [line.rstrip("\r\n") for line in self._raw_lines]
        by_suffix = _MARK_BY_SUFFIX.get(os.path.splitext(name)[1].lower(), "")
        self.mark = self._comment_mark(whole) or by_suffix
        self.is_source = by_suffix in ("//", "!")  # a compiler may print where in this file something is
        # A check must not go into a part that split-file makes, which may be in another language.
        parts = (number for number, line in enumerate(self.lines) if SPLIT_FILE_PART.match(line))
        self.end = next(parts, len(self.lines))
        self._protected = self._protected_lines() if "UTC_ARGS" in whole else set()
        self._added: dict[int, list[str]] = defaultdict(list)
        self._replaced: dict[int, str] = {}  # what is left of a line, with its line end

    def _comment_mark(self, whole: str) -> str:
        if self.note:
            return re.split("NOTE|Checks", self.lines[self.note.line])[0].strip()
        directive = _MARK_OF_DIRECTIVE.search(whole)
        return directive[1] if directive else ""

    def _protected_lines(self) -> set[int]:
        protected = set()
        is_disabled = False
        for number, line in enumerate(self.lines):
            if switch := _SWITCH.search(line):
                is_disabled = switch[1] == "disable"
            if is_disabled:
                protected.add(number)
        return protected

    def is_protected(self, number: int) -> bool:
        """Whether a line is between `UTC_ARGS: --disable` and `UTC_ARGS: --enable`, where nothing is generated."""
        return number in self._protected

    def is_separator(self, number: int) -> bool:
        """Whether a line is an empty comment, such as the one that follows the checks of a function."""
        return bool(self.mark or self.note) and number < len(self.lines) and self.lines[number].strip() == self.mark

    def has_break(self, above: int, below: int) -> bool:
        """Whether an empty comment, or a line that is no comment, lies between two lines."""
        between = (self.lines[number].strip() for number in range(above + 1, below))
        return any(line in (self.mark, self.mark + ".") or not line.startswith(self.mark) for line in between)

    def leader(self, number: int, column: int) -> str | None:
        """Returns what stands before a directive, or None if that is more than a comment mark."""
        before = self.lines[number][:column]
        return before if _ONLY_A_MARK.fullmatch(before) else None

    def comment(self, text: str, indent: str = "") -> str:
        return (indent + f"{self.mark} {text}".strip(" ")).rstrip(" ")

    def add(self, position: int, line: str) -> int:
        """Returns how many lines have been added at that position."""
        self._added[position].append(line + self._line_end)
        return len(self._added[position])

    def lines_above(self) -> list[int]:
        """Returns, for each position, how many lines the edited text has above those that were added there."""
        counts = (len(self._added.get(at, ())) + bool(self._replaced.get(at, True)) for at in range(len(self.lines)))
        return list(accumulate(counts, initial=0))

    def remove(self, number: int) -> None:
        self._replaced[number] = ""

    def remove_directive(self, number: int, column: int) -> None:
        """Removes its line, or only its comment if it shares the line: `f(); // CHECK: call` becomes `f();`."""
        line = self.lines[number]
        before = line[:column]
        code, mark, _ = before.partition(self.mark) if self.mark else ("", "", "")
        is_in_comment = not self.mark or (mark and code.count('"') % 2 == 0)
        stands_alone = self.leader(number, column) is not None
        if not is_in_comment and (not stands_alone or _CLOSES_COMMENT.search(line, column)):
            raise NoEdit(
                "this check cannot be removed without the code after it: give it a comment of its own", number + 1
            )
        if stands_alone:
            self.remove(number)
        else:
            self._replaced[number] = _MARK_AT_END.sub("", before, count=1) + self._raw_lines[number][len(line) :]

    def edited(self) -> bytes:
        pieces = [self._byte_order_mark]
        for number, line in enumerate(self._raw_lines):
            pieces += self._added.get(number, ())
            pieces.append(self._replaced.get(number, line))
        if last_lines := self._added.get(len(self.lines)):
            lacks_line_end = self.lines and pieces[-1] and not pieces[-1].endswith("\n")
            pieces += [self._line_end, *last_lines] if lacks_line_end else last_lines
        return encode("".join(pieces))
