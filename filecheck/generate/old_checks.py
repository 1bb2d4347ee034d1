"""Reads the checks that a file has now, and sorts them by the function that they are about.

The new checks take their places and the names of their variables, so that a small change in the output is a small diff.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

from filecheck.generate.check_file import CheckFile
from filecheck.generate.output import Line, UnitKey
from filecheck.syntax.checkfile import DEFAULT_COMMENT_PREFIXES
from filecheck.syntax.directives import DAG, EMPTY, END, LABEL, NOT, PLAIN, SAME, scan
from filecheck.syntax.instructions import RegexError
from filecheck.syntax.python_dialect import compile_python, python_regex
from filecheck.syntax.source import CannotCheck, Source, decode, encode
from filecheck.update import NoEdit

_BLOCK = re.compile(
    r"\{\{(?P<regex>.*?)\}\}"
    r"|\[\[(?P<name>\$?[A-Za-z_]\w*)(?P<definition>:(?:\\.|\[(?:\[:\w+:\]|[^\]])*\]|[^\]\[\\])*)?\]\]"
)
_BLANKS = re.compile(r"[ \t]+")
_SYMBOL = re.compile(r'"[^"]*"|[-\w$.*@]+')
_SYMBOL_AFTER_AT = re.compile(rf"(?:^|[\s*])@({_SYMBOL.pattern})")
# A function's checks start with a -LABEL, or with a plain directive for its header.
_STARTS_FUNCTION = re.compile(
    r"\b(?:define\b.*|func (?:\w+ )*)@|(?:@|sym_name).*\{\{\\\{\$\}\}$|^(?:\{\{\^\}\})?[\w$.]+:\W*$"
)
_MODULE_LEVEL = re.compile(r"attributes |declare |[@!]\S* = |\[\[\S*\]\] = (?:distinct )?!")
_OUR_NOT = re.compile(r"\{\{(?:\.|\^.*\[\^\..*\])\}\}")
# FileCheck refuses a prefix with no directive. We give it a -NOT, since a match would end the range of the -NOT above.
PLACEHOLDER = "no function needs this prefix at present"
LLVM_PLACEHOLDER = "{{.*}}"
_ONE_VALUE = r'(%?"[^"]*"|[^\s,]+)'


class Slot(NamedTuple):
    """A `[[NAME]]` or a `[[NAME:regex]]`."""

    name: str
    defines: bool


class OldLine:
    """One directive. `number` counts the file's lines from 0, and `column` is where the prefix starts."""

    def __init__(self, number: int, column: int, prefix: str, kind: str, pattern: str) -> None:
        self.number = number
        self.column = column
        self.prefix = prefix
        self.kind = kind
        self.pattern = pattern

    @cached_property
    def slots(self) -> list[Slot]:
        return [Slot(name, bool(definition)) for _, name, definition in _BLOCK.findall(self.pattern) if name]

    @property
    def plain_text(self) -> str:
        return _BLOCK.sub("", self.pattern)

    @property
    def texts_before_slots(self) -> list[str]:
        pieces = _BLOCK.split(self.pattern)  # the text before each block, and then the block's three groups
        return [text for text, name in zip(pieces[::4], pieces[2::4], strict=False) if name]

    @property
    def is_hand_written_not(self) -> bool:
        return self.kind == NOT and not _OUR_NOT.fullmatch(self.pattern)

    def looks_generated(self, by_llvm: bool) -> bool:
        """Whether the file's generator could have written it. For LLVM's scripts, it must be outside the functions."""
        if self.pattern.endswith("$}}"):
            return True
        if by_llvm:
            return self.kind not in (PLAIN, DAG) or self.pattern.startswith(("@", "[[", "attributes"))
        return self.kind in (LABEL, EMPTY, NOT) or self.pattern.startswith("{{^}}")

    def captures(self, line: Line) -> Sequence[str] | None:
        """Returns the text for each slot if the pattern matches the whole line, whatever its variables hold now."""
        pattern, text = self.pattern, line.text
        is_anchored = pattern.startswith("{{^}}") or pattern.endswith("$}}")
        if not is_anchored:
            pattern, text = _BLANKS.sub(" ", pattern), _BLANKS.sub(" ", text)
        elif pattern.startswith("{{^}}"):
            text = line.indent + text
        regex = _as_regex(pattern)
        has_gained_comment = pattern.endswith("{{$}}") and line.ending not in ("$", "")
        if regex is None or has_gained_comment:
            return None
        is_part_of_header = line.kind in (LABEL, SAME) and not is_anchored and not pattern.endswith("{")
        found = regex.search(text) if is_part_of_header else regex.fullmatch(text)
        return [found[f"slot{index}"] for index in range(len(self.slots))] if found else None


@lru_cache(maxsize=256)
def _as_regex(pattern: str) -> re.Pattern[str] | None:
    pieces = []
    slots = position = 0
    try:
        for block in _BLOCK.finditer(pattern):
            pieces.append(re.escape(pattern[position : block.start()]))
            position = block.end()
            if not block["name"]:
                pieces.append(f"(?:{python_regex(encode(block['regex']))})")
                continue
            if definition := block["definition"]:
                pieces.append(f"(?={python_regex(encode(definition[1:]))})")
            pieces.append(f"(?P<slot{slots}>{_ONE_VALUE})")
            slots += 1
        return compile_python("".join(pieces) + re.escape(pattern[position:]))
    except RegexError:
        return None


class OldChecks:
    """The directives of a file under some prefixes."""

    def __init__(
        self,
        file: CheckFile,
        prefixes: Collection[str],
        comment_prefixes: Collection[bytes],
        functions: Collection[str],
    ) -> None:
        """`functions` are the names of those in the output."""
        self._file = file
        self._known = functions
        directives = _directives(file, prefixes, comment_prefixes)
        self.lines = [line for line in directives if not file.is_protected(line.number)]
        self.functions: dict[tuple[str, UnitKey], list[OldLine]] = {}  # by prefix and function
        self.others: dict[str, list[OldLine]] = defaultdict(list)  # by prefix; these are outside the functions
        self.placeholders: dict[str, OldLine] = {}  # by prefix
        self.kept_nots: list[OldLine] = []
        self.names = {slot.name for line in self.lines for slot in line.slots}  # of the variables
        by_prefix: dict[str, list[OldLine]] = defaultdict(list)
        for line in self.lines:
            by_prefix[line.prefix].append(line)
        for prefix, lines in by_prefix.items():
            if len(lines) == 1 and lines[0].pattern in (PLACEHOLDER, LLVM_PLACEHOLDER):
                self.placeholders[prefix] = lines[0]
            else:
                self._sort(prefix, lines)

    def _sort(self, prefix: str, lines: Sequence[OldLine]) -> None:
        repeats: Counter[str] = Counter()
        others = block = self.others[prefix]
        nots: list[OldLine] = []  # the hand-written ones since the last other directive
        previous = None
        for line in lines:
            if line.is_hand_written_not:
                nots.append(line)
                continue
            name = self._function_of(line)
            if name is not None:
                key = UnitKey("function", name, repeats[name])
                repeats[name] += 1
                comes_first = [block.pop()] if block and block[-1].pattern.startswith("Function Attrs:") else []
                block = self.functions[prefix, key] = comes_first
            elif previous and self._is_after_function(previous, line):
                block = others
            self._sort_nots(nots, block, is_between_checks=name is None and previous is not None)
            block.append(line)
            previous = line
        self._sort_nots(nots, block, is_between_checks=False)

    def _is_after_function(self, previous: OldLine, line: OldLine) -> bool:
        """The generated checks of a function stand together. Hand-written ones may be spread over its source."""
        note = self._file.note
        if note and (not note.request.functions or previous.pattern.startswith("{{^}}")):
            return self._file.has_break(previous.number, line.number)
        return _MODULE_LEVEL.match(line.pattern) is not None and line.kind == PLAIN

    def _sort_nots(self, nots: list[OldLine], block: list[OldLine], is_between_checks: bool) -> None:
        """A -NOT stays, unless it needs a variable or its range is about to be checked line by line."""
        for line in nots:
            is_replaced = line.slots or (is_between_checks and not self._file.note)
            (block if is_replaced else self.kept_nots).append(line)
        nots.clear()

    def _function_of(self, line: OldLine) -> str | None:
        """Returns the name of the function whose checks start here. It is "" if the output has no such function."""
        if line.kind not in (LABEL, PLAIN):
            return None
        if line.kind == PLAIN and not _STARTS_FUNCTION.search(line.pattern):
            return None
        text = _BLOCK.sub("*", line.pattern)
        after_at = _SYMBOL_AFTER_AT.search(text) if "sym_name" not in text else None
        symbols: list[str] = [after_at[1]] if after_at else _SYMBOL.findall(text)
        for symbol in (each.strip('"') for each in symbols):
            for name in (symbol, symbol.removeprefix("*"), symbol.strip("*"), "_" + symbol):
                if name in self._known:
                    return name
        return "" if line.kind == LABEL else None


def _directives(file: CheckFile, prefixes: Collection[str], comment_prefixes: Collection[bytes]) -> Iterator[OldLine]:
    text = file.original
    check_prefixes = list(map(encode, prefixes))
    comments = sorted({*DEFAULT_COMMENT_PREFIXES, *comment_prefixes} - set(check_prefixes))
    try:
        for directive in scan(Source("", text), check_prefixes, comments):
            if directive.kind != END:
                before = text[text.rfind(b"\n", 0, directive.head) + 1 : directive.head]
                pattern = decode(text[directive.start : directive.end]).strip(" \t")
                column = len(decode(before).removeprefix("\ufeff"))
                yield OldLine(directive.line - 1, column, decode(directive.prefix), directive.kind, pattern)
    except CannotCheck as refusal:
        fault = refusal.faults[0]
        raise NoEdit(fault.message, text.count(b"\n", 0, fault.offset) + 1) from None
