"""The text of the file that gets the checks: its comment mark, its line ends, and the edits to its lines."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate, pairwise, takewhile

from filecheck.generate.languages import Language, Token, find_tokens, language_of
from filecheck.generate.note import SPLIT_FILE_PART, Note
from filecheck.syntax.source import UTF16_MARKS, decode, encode
from filecheck.update import NoEdit

_MARK = r"(?://+!?|[#;!@%]+|--|'|\\)"
_MARK_OF_DIRECTIVE = re.compile(rf"^[ \t]*({_MARK}?)[ \t]*(?:RUN|CHECK[-A-Z]*):", re.MULTILINE)
_ONLY_A_MARK = re.compile(rf"[ \t]*(?:{_MARK}|\*)?\s*")
_MARK_AT_END = re.compile(rf"[ \t]*{_MARK}?[ \t]*$")
_CLOSES_COMMENT = re.compile(r"\*/(?![^{]*\}\})")
# These work only in a file's first two lines: an interpreter, Python's encoding, an editor's mode.
_STAYS_ON_TOP = re.compile(r"#!|\s*#.*coding[:=]|.*-\*-.*-\*-")
_LINE_OFFSET = re.compile(r"@(?:LINE|(?=[-+])) ?([-+] ?[0-9]{1,4})\b")  # `expected-error@+1`, `[[@LINE-2]]`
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
        language = language_of(name)
        self.mark = self._comment_mark(whole) or language.mark
        self.is_source = language.mark in ("//", "!")  # a compiler may print where in this file something is
        # A check must not go into a part that split-file makes, which may be in another language.
        separators = [number for number, line in enumerate(self.lines) if SPLIT_FILE_PART.match(line)]
        self.end = separators[0] if separators else len(self.lines)
        self._tokens: dict[int, list[Token]] = defaultdict(list)  # by each line that they are on
        self._closed = set(self._positions_within_offsets())  # the positions where no line may be added
        for token in self._find_tokens(language, separators):
            first, last = token.start[0], token.end[0]
            self._closed.update(range(first + 1, last + 1))
            for number in range(first, last + 1):
                self._tokens[number].append(token)
        if separators:  # what looks like one may be a line of a string
            self.end = self.open_position(self.end)
        self._protected = self._protected_lines() if "UTC_ARGS" in whole else set()
        self._added: dict[int, list[str]] = defaultdict(list)
        self._replaced: dict[int, str] = {}  # what is left of a line, with its line end

    def _comment_mark(self, whole: str) -> str:
        if self.note:
            return re.split("NOTE|Checks", self.lines[self.note.line])[0].strip()
        directive = _MARK_OF_DIRECTIVE.search(whole)
        return directive[1] if directive else ""

    def _find_tokens(self, language: Language, separators: list[int]) -> Iterator[Token]:
        yield from takewhile(lambda token: token.start[0] < self.end, find_tokens(language, self.lines, 0))
        for separator, end in pairwise([*separators, len(self.lines)]):
            of_part = language_of(self.lines[separator].rstrip())
            yield from find_tokens(of_part, self.lines[separator + 1 : end], separator + 1)

    def _positions_within_offsets(self) -> Iterator[int]:
        """Yields the positions between a comment such as `expected-error@+1` and the line that it points to."""
        for number, line in enumerate(self.lines):
            for offset in _LINE_OFFSET.findall(line) if "@" in line else ():
                first, last = sorted((number, number + int(offset.replace(" ", ""))))
                yield from range(max(first, 0) + 1, last + 1)

    def open_position(self, position: int) -> int:
        """Returns the nearest position, this or one above, at which a new comment changes the meaning of nothing."""
        while position in self._closed:
            position -= 1
        return position

    def position_for_note(self) -> int:
        on_top = [number for number, line in enumerate(self.lines[: min(2, self.end)]) if _STAYS_ON_TOP.match(line)]
        return self.open_position(on_top[-1] + 1) if on_top else 0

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
        if obstacle := self._obstacle_to_removal(number, column):
            raise NoEdit(f"this check {obstacle}: delete it, or give it a line comment of its own", number + 1)
        line = self.lines[number]
        if self.leader(number, column) is not None:
            self.remove(number)
        else:
            line_end = self._raw_lines[number][len(line) :]
            self._replaced[number] = _MARK_AT_END.sub("", line[:column], count=1) + line_end

    def _obstacle_to_removal(self, number: int, column: int) -> str | None:
        """Says how removing a directive would change the program, if it would."""
        line = self.lines[number]
        stands_alone = self.leader(number, column) is not None
        takes_code_along = "cannot be removed without the code after it"
        for token in self._tokens.get(number, ()):
            holds_directive = token.start <= (number, column) < token.end
            spans_lines = token.start[0] != token.end[0]
            if token.kind == "string" and holds_directive:
                return "is inside a string, which would change without it"
            if token.kind == "block_comment" and holds_directive and token.end[0] == number:
                return takes_code_along
            if token.kind in ("comment", "continuation") and spans_lines and (stands_alone or token.end[0] > number):
                return "is joined to another line by a backslash"
        code, mark, _ = line[:column].partition(self.mark) if self.mark else ("", "", "")
        is_in_comment = not self.mark or (mark and code.count('"') % 2 == 0)
        if not is_in_comment and (not stands_alone or _CLOSES_COMMENT.search(line, column)):
            return takes_code_along
        return None

    def edited(self) -> bytes:
        pieces = [self._byte_order_mark]
        for number, line in enumerate(self._raw_lines):
            pieces += self._added.get(number, ())
            pieces.append(self._replaced.get(number, line))
        if last_lines := self._added.get(len(self.lines)):
            lacks_line_end = self.lines and pieces[-1] and not pieces[-1].endswith("\n")
            pieces += [self._line_end, *last_lines] if lacks_line_end else last_lines
        return encode("".join(pieces))
