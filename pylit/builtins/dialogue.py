"""The `AWAIT:` and `SEND:` lines that `with-tty` follows."""

from filecheck.match.state import MatchState
from filecheck.syntax.checkfile import read_checks
from filecheck.syntax.directives import END, PLAIN, Directive, scan
from filecheck.syntax.source import CannotCheck, Fault, Options, Source, canonical, decode
from pylit.model.errors import PylitError

AWAIT, SEND = b"AWAIT", b"SEND"
_NOT_DIALOGUE = (b"CHECK", b"COM", b"RUN")
_LOOKBACK = 1 << 20  # bytes of output in which a pattern is looked for


class Dialogue:
    """Its `turns` are in the order of the file. It also holds the output that no AWAIT has passed yet."""

    def __init__(self, path: str | None = None, data: bytes = b"") -> None:
        self.path = path
        self.unread = b""
        self.turns: list[Directive] = []
        self._options = Options()
        self._options.prefixes = (AWAIT,)
        if path is not None:
            try:
                self._read(Source(path, b"\n".join([*data.splitlines(), b""])))
            except CannotCheck as refusal:
                raise self._error(refusal.faults[-1]) from None

    def _read(self, source: Source) -> None:
        self.turns = [turn for turn in scan(source, (AWAIT, SEND), _NOT_DIALOGUE) if turn.kind != END]
        if not self.turns:
            wide = source.text.startswith((b"\xff\xfe", b"\xfe\xff"))
            hint = "It is in UTF-16: save it as UTF-8." if wide else "Add some, or leave out --dialogue."
            raise PylitError("the dialogue has no AWAIT: or SEND: line", self.path, hint=hint)
        # FileCheck reads the patterns, from a copy of the file that has nothing else on its lines.
        lines = [b""] * source.text.count(b"\n")
        for turn in self.turns:
            if turn.kind != PLAIN or b"[[@E" in text_of(turn)[:4]:
                cause = (
                    f"a dialogue has only plain AWAIT: and SEND: lines, and not {turn.name}: {decode(text_of(turn))}"
                )
                raise PylitError(cause, self.path, turn.line, "Check the transcript with FileCheck for that.")
            if turn.prefix == AWAIT:
                lines[turn.line - 1] = source.text[turn.head : turn.end]
        if any(lines):
            self._checks = read_checks(source.name, b"\n".join(lines) + b"\n", self._options)
            patterns = {check.line: check for check in self._checks.ordered if check.kind != END}
            self.turns = [patterns.get(turn.line, turn) for turn in self.turns]

    def hear(self, output: bytes) -> None:
        self.unread = canonical(self.unread[-_LOOKBACK:] + output, self._options)

    def has_come(self, turn: Directive) -> bool:
        """Whether the pattern is in the unread output, which is then read as far as the match's end."""
        state = MatchState(self._checks, self.unread, False)
        span = state.search(turn, 0, len(self.unread))
        if state.faults:
            raise self._error(state.faults[0])
        if span:
            self.unread = self.unread[span[1] :]
            self._checks.strings, self._checks.numbers = state.strings, state.numbers
        return span is not None

    def _error(self, fault: Fault) -> PylitError:
        line = fault.source.line_of(fault.offset) if fault.source else None
        return PylitError(fault.message, self.path, line, fault.hint or None)


def text_of(turn: Directive) -> bytes:
    """What follows the colon. Only `{LITERAL}` keeps the blanks around it."""
    text = turn.source.text[turn.start : turn.end]
    return text if turn.literal else text.strip(b" \t")
