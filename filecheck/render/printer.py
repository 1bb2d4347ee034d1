"""Lays out a message as LLVM does: `file:line:column: error: text`, the line, and a caret under the place.

It also holds what the rest of the package shares: the options for printing, the colours, and line numbers.
"""

from __future__ import annotations

from filecheck.syntax.source import Source, encode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from filecheck.render.mismatch import Mismatch

RESET = b"\x1b[0m"
BLACK, RED, GREEN, BLUE, MAGENTA, CYAN = (b"\x1b[0;1;%dm" % code for code in (30, 31, 32, 34, 35, 36))
BOLD = b"\x1b[1m"
_KIND_COLORS = {"error": RED, "note": BLACK, "remark": BLUE}
_TAB = 8
WIDTH = 140  # of a clipped line


def paint(text: bytes, color: bytes, enabled: bool) -> bytes:
    return color + text + RESET if enabled else text


class PrintOptions:
    """How much to print.

    `check_name` is the check file as the command line gave it. `brief` asks for a short explanation in place of LLVM's
    full output. The `dump_` options are those of --dump-input, --dump-input-filter and --dump-input-context.
    `dump_is_last` leaves out the explanation that would follow a dump.
    """

    __slots__ = (
        "brief",
        "check_name",
        "color",
        "dump_context",
        "dump_filter",
        "dump_is_last",
        "dump_when",
        "verbosity",
    )

    def __init__(
        self,
        check_name: str,
        *,
        brief: bool,
        color: bool = False,
        verbosity: int = 0,
        dump_when: str = "fail",
        dump_filter: str = "error",
        dump_context: int = 5,
        dump_is_last: bool = False,
    ) -> None:
        self.check_name = check_name
        self.brief = brief
        self.color = color
        self.verbosity = verbosity
        self.dump_when = dump_when
        self.dump_filter = dump_filter
        self.dump_context = dump_context
        self.dump_is_last = dump_is_last


class Lines:
    """Finds line numbers in a text. It counts from the last place asked about, so nearby places are cheap."""

    def __init__(self, text: bytes) -> None:
        self.text = text
        self.offset = 0
        self.line = 1
        self.has_returns = b"\r" in text

    def number(self, offset: int) -> int:
        self.line += self.text.count(b"\n", self.offset, offset) - self.text.count(b"\n", offset, self.offset)
        self.offset = offset
        return self.line

    def around(self, offset: int) -> tuple[int, int]:
        """Returns the span of the line at `offset`, without its line break."""
        end = self.text.find(b"\n", offset)
        return self.text.rfind(b"\n", 0, offset) + 1, len(self.text) if end < 0 else end

    def shown_around(self, offset: int) -> tuple[int, int]:
        """Returns the line as LLVM shows it, which a lone CR ends too. Columns count from its start."""
        start, end = self.around(offset)
        if self.has_returns:
            start = max(start, self.text.rfind(b"\r", start, offset) + 1)
            end = offset + len(self.text[offset:end].partition(b"\r")[0])
        return start, end

    def place(self, offset: int) -> tuple[int, int]:
        """Returns the line and the column, both from 1."""
        return self.number(offset), offset - self.shown_around(offset)[0] + 1


class Printer:
    """Collects messages in `parts`. With `clip`, a long line is cut down to the part around its caret."""

    def __init__(self, color: bool, clip: bool) -> None:
        self.color = color
        self.clip = clip
        self.parts: list[bytes] = []
        self.hints: list[str] = []  # the text of the `help:` lines among the parts
        self.mismatches: list[Mismatch] = []  # what those lines say of each failure, as values
        self.first_error: tuple[Source | None, int, str] | None = None  # its source, line and text
        self._lines: dict[Source, Lines] = {}

    def lines(self, source: Source) -> Lines:
        if source not in self._lines:
            self._lines[source] = Lines(source.text)
        return self._lines[source]

    def bare(self, text: str) -> None:
        """Prints an error that has no place in any file."""
        self.first_error = self.first_error or (None, 0, text.removeprefix("error: "))
        self.parts.append(encode(text) + b"\n")

    def message(self, kind: str, text: str, source: Source, offset: int, end: int = 0) -> None:
        """Prints a message with a mark from `offset` to `end`, or to the end of the line if that is nearer."""
        lines = self.lines(source)
        number = lines.number(offset)
        start, stop = lines.shown_around(offset)
        if kind == "error" and not self.first_error:
            self.first_error = source, number, text
        column = offset - start
        if self.clip and len(text) > 2 * WIDTH:
            text = f"{text[: 2 * WIDTH]}..."
        self.parts += (
            paint(encode(f"{source.name}:{number}:{column + 1}: "), BOLD, self.color),
            paint(kind.encode() + b": ", _KIND_COLORS[kind], self.color),
            paint(encode(text) + b"\n", BOLD, self.color),
        )
        line = source.text[start:stop]
        length = min(end, stop) - offset
        if self.clip and len(line) > WIDTH:
            cut = max(0, min(column - WIDTH // 4, len(line) - WIDTH))
            lead = b"..." if cut > 0 else b""
            tail = b"..." if cut + WIDTH < len(line) else b""
            line = lead + line[cut : cut + WIDTH] + tail
            column += len(lead) - cut
            length = min(length, len(line) - column)
        self.parts.append(line.expandtabs(_TAB) + b"\n")
        if line.isascii():
            self.parts.append(paint(_caret_line(line, column, length) + b"\n", GREEN, self.color))


def _caret_line(line: bytes, column: int, length: int) -> bytes:
    marks = b" " * column + b"^" + b"~" * (length - 1)
    if b"\t" not in line:
        return marks
    widened = bytearray()
    for index, mark in enumerate(marks):
        under_a_tab = line.startswith(b"\t", index)
        width = _TAB - len(widened) % _TAB if under_a_tab else 1
        widened += bytes([mark]) * width
    return bytes(widened)
