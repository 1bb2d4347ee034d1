"""Reads the dialogue that `with-tty` follows, and matches its patterns against the command's output.

    AWAIT: Name{{.*}}?      wait until this FileCheck pattern appears
    SEND: Ada               type this text, and then Enter

Each such line is a turn. The `filecheck` package parses and matches the patterns, so its whole syntax works here.
"""

from filecheck.match.state import MatchState
from filecheck.syntax.checkfile import read_checks
from filecheck.syntax.directives import END, PLAIN, Directive, scan
from filecheck.syntax.source import CannotCheck, Fault, Options, Source, canonical, decode
from pylit.model.errors import PylitError

AWAIT = b"AWAIT"
SEND = b"SEND"
_COMMENT_PREFIXES = (b"CHECK", b"COM", b"RUN")  # a line with one of these is no turn, even if it mentions `SEND:`
_BUDGET_START = b"[[@E"  # of [[@EACH]] and [[@EXCEPT]]
_UTF16_MARKS = (b"\xff\xfe", b"\xfe\xff")
_MAX_UNREAD = 1 << 20  # bytes; older output is no longer searched


class Dialogue:
    """The turns of one dialogue file, and how far they have got in the output. With no path, there are no turns."""

    def __init__(self, path: str | None = None, data: bytes = b"") -> None:
        self.path = path
        self.turns: list[Directive] = []  # in the order of the file
        self.unread = b""  # the output since the last match
        self._options = Options()
        self._options.prefixes = (AWAIT,)
        if path is None:
            return
        source = Source(path, b"".join(line + b"\n" for line in data.splitlines()))
        try:
            self.turns = self._find_turns(source)
            self._parse_patterns(source)
        except CannotCheck as refusal:
            raise self._error(refusal.faults[-1]) from None

    def _find_turns(self, source: Source) -> list[Directive]:
        turns = [turn for turn in scan(source, (AWAIT, SEND), _COMMENT_PREFIXES) if turn.kind != END]
        if not turns:
            is_utf16 = source.text.startswith(_UTF16_MARKS)
            hint = "It is in UTF-16: save it as UTF-8." if is_utf16 else "Add some, or leave out --dialogue."
            raise PylitError("the dialogue has no AWAIT: or SEND: line", self.path, hint=hint)
        for turn in turns:
            text = text_of(turn)
            if turn.kind != PLAIN or text.startswith(_BUDGET_START):
                cause = f"a dialogue has only plain AWAIT: and SEND: lines, and not {turn.name}: {decode(text)}"
                raise PylitError(cause, self.path, turn.line, "Check the transcript with FileCheck for that.")
        return turns

    def _parse_patterns(self, source: Source) -> None:
        """Replaces each AWAIT turn with one whose pattern is parsed.

        FileCheck is given a copy of the file in which all else is blank, so its errors have the right line numbers.
        """
        lines = [b""] * source.text.count(b"\n")
        for turn in self.turns:
            if turn.prefix == AWAIT:
                lines[turn.line - 1] = source.text[turn.head : turn.end]
        if any(lines):
            self._checks = read_checks(source.name, b"\n".join(lines) + b"\n", self._options)
            parsed = {check.line: check for check in self._checks.ordered if check.kind != END}
            self.turns = [parsed.get(turn.line, turn) for turn in self.turns]

    def add_output(self, output: bytes) -> None:
        self.unread = canonical(self.unread[-_MAX_UNREAD:] + output, self._options)

    def match(self, turn: Directive) -> bool:
        """Looks for an AWAIT's pattern in the unread output. If it is there, the output up to its end is used up."""
        state = MatchState(self._checks, self.unread, tracing=False)
        span = state.search(turn, 0, len(self.unread))
        if state.faults:
            raise self._error(state.faults[0])
        if span is None:
            return False
        _, end = span
        self.unread = self.unread[end:]
        # Later patterns may use the variables that this one has defined.
        self._checks.strings = state.strings
        self._checks.numbers = state.numbers
        return True

    def _error(self, fault: Fault) -> PylitError:
        line = fault.source.line_of(fault.offset) if fault.source else None
        return PylitError(fault.message, self.path, line, fault.hint or None)


def text_of(turn: Directive) -> bytes:
    """Returns what follows the turn's colon. The blanks around it are kept only with `{LITERAL}`."""
    text = turn.source.text[turn.start : turn.end]
    return text if turn.literal else text.strip(b" \t")
