"""Reads a whole check file, with the options that add to it, into the directives that the engine runs."""

from __future__ import annotations

from filecheck.syntax.directives import (
    DAG,
    EACH,
    EMPTY,
    END,
    EXCEPT,
    LABEL,
    NEXT,
    NOT,
    PLAIN,
    PREFIX_BYTES,
    SAME,
    Directive,
    scan,
)
from filecheck.syntax.source import CannotCheck, Fault, Options, Source, canonical, decode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from filecheck.syntax.names import Names
    from filecheck.syntax.pattern import PatternReader

DEFAULT_PREFIXES = (b"CHECK",)
DEFAULT_COMMENT_PREFIXES = (b"COM", b"RUN")
_MARKERS = {b"[[@EACH]]": EACH, b"[[@EXCEPT]]": EXCEPT}


class Checks:
    """A check file that is ready to run. `source` is its canonical text, which all offsets refer to."""

    __slots__ = ("implicit", "numbers", "options", "ordered", "source", "strings", "warnings")

    def __init__(self, source: Source, options: Options) -> None:
        self.source = source
        self.options = options
        self.ordered: list[Directive] = []  # the other directives are in the `before` of these
        self.implicit: list[Directive] = []
        self.strings: dict[bytes, bytes] = {}  # from -D
        self.numbers: dict[bytes, int] = {}
        self.warnings: list[Fault] = []  # errors that LLVM prints and then ignores


def check_options(options: Options) -> None:
    """Refuses definitions and prefixes that are malformed whatever the check file says."""
    if options.defines:
        from filecheck.syntax.defines import check_defines

        check_defines(options.defines)
    taken = [
        *(() if options.prefixes else DEFAULT_PREFIXES),
        *(() if options.comment_prefixes else DEFAULT_COMMENT_PREFIXES),
    ]
    for role, prefixes in (("check", options.prefixes), ("comment", options.comment_prefixes)):
        for prefix in prefixes:
            if not prefix:
                rule = "not be the empty string"
            elif prefix.strip(PREFIX_BYTES):
                rule = "start with a letter and contain only alphanumeric characters, hyphens, and underscores"
            elif prefix in taken:
                rule = "be unique among check and comment prefixes"
            else:
                taken.append(prefix)
                continue
            hint = "--check-prefixes takes a list" if role == "check" and b"," in prefix else ""
            quoted = f": '{decode(prefix)}'" if prefix else ""
            raise CannotCheck(Fault(f"error: supplied {role} prefix must {rule}{quoted}", hint=hint))


def read_checks(name: str, text: bytes, options: Options) -> Checks:
    """Raises CannotCheck for a file that cannot be run. The options must have passed `check_options`."""
    reader = _Reader(Checks(Source(name, canonical(text, options)), options))
    try:
        reader.read_command_line()
        reader.read_file()
    except CannotCheck as refusal:
        raise CannotCheck(*reader.checks.warnings, *refusal.faults, code=refusal.code) from None
    return reader.checks


class _Reader:
    names: Names | None = None
    patterns: PatternReader | None = None

    def __init__(self, checks: Checks) -> None:
        self.checks = checks
        self.options = options = checks.options
        self.trims = not (options.strict_whitespace and options.match_full_lines)
        self.margin = (b"" if options.strict_whitespace else b" ") if options.match_full_lines else None

    def known_names(self) -> Names:
        if self.names is None:
            from filecheck.syntax.names import Names

            self.names = Names()
        return self.names

    def pattern_reader(self, source: Source) -> PatternReader:
        if self.patterns is None or self.patterns.source is not source:
            from filecheck.syntax.pattern import PatternReader

            self.patterns = PatternReader(source, self.known_names(), self.options)
        return self.patterns

    def read_command_line(self) -> None:
        if self.options.defines:
            from filecheck.syntax.defines import read_defines

            self.checks.strings, self.checks.numbers = read_defines(self.options.defines, self.known_names())
        for text in self.options.implicit_not:
            source = Source("command line", b"-implicit-check-not='%s'" % text)
            end = len(source.text) - 1
            directive = Directive(NOT, b"IMPLICIT-CHECK", source, 0, 0, end - len(text), end)
            try:
                self.read_pattern(directive, text)
            except CannotCheck as refusal:
                if refusal.code != 2:
                    raise
                self.checks.warnings += refusal.faults
                self.salvage(directive)
            self.checks.implicit.append(directive)

    def salvage(self, directive: Directive) -> None:
        """LLVM goes on with the part of a malformed --implicit-check-not that it had read, if that can stand alone."""
        from filecheck.syntax.pattern import REGEX, Piece
        from filecheck.syntax.regex import RUN, Regex

        reader = self.pattern_reader(directive.source)
        directive.pattern = reader.pattern
        if reader.in_group or not reader.pattern.as_regex():
            impossible = Piece(REGEX, directive.end, directive.end, b"")
            impossible.regex = Regex([(RUN, (b"", 1, 1))])
            reader.pattern.add(impossible)
            reader.pattern.entangled = False

    def read_file(self) -> None:
        checks = self.checks
        text = checks.source.text
        prefixes = self.options.prefixes or DEFAULT_PREFIXES
        used = set()
        pending = checks.implicit.copy()
        for directive in scan(checks.source, prefixes, self.options.comment_prefixes or DEFAULT_COMMENT_PREFIXES):
            if directive.kind != END:
                used.add(directive.prefix)
                body = text[directive.start : directive.end]
                if self.options.python_dialect:
                    self.read_leniently(directive, body)
                else:
                    self.read_pattern(directive, body.lstrip(b" \t") if self.trims else body)
            elif not pending:
                break
            kind = directive.kind
            if kind in (NOT, DAG, EACH):
                pending.append(directive)
            elif kind == EXCEPT:
                _attach_exception(directive, pending)
            else:
                if kind == LABEL or not checks.ordered:
                    self.check_placement(directive)
                if pending:
                    directive.before = pending
                    pending = checks.implicit.copy()
                checks.ordered.append(directive)
        if len(used) < len(prefixes):
            self.check_unused(prefixes, used)

    def read_leniently(self, directive: Directive, body: bytes) -> None:
        """Some releases of PyPI's tool always drop one blank after the colon, and take more blanks for a pattern."""
        if len(body) > 1 and body.isspace() and self.trims and directive.kind != EMPTY:
            from filecheck.syntax.pattern import REGEX, Pattern, Piece

            directive.pattern = Pattern()
            directive.pattern.add(Piece(REGEX, directive.start, directive.end, b".*" * (directive.kind == NEXT)))
        else:
            self.read_pattern(directive, body.lstrip(b" \t") if self.trims else body.removeprefix(b" "))

    def read_pattern(self, directive: Directive, body: bytes) -> None:
        """`body` is the end of the directive's line, without the blanks that come before the pattern."""
        directive.start = directive.end - len(body)
        if self.trims:
            body = body.rstrip(b" \t")
            directive.end = directive.start + len(body)
        if (not body) != (directive.kind == EMPTY):
            what = "non-empty check string for empty check" if body else "empty check string"
            hint = "" if body or not directive.line else f"{decode(directive.prefix)}-EMPTY: matches an empty line"
            hint = "end the file with a line break" if body.startswith(b"-EMPTY") else hint
            message = f"found {what} with prefix '{decode(directive.prefix)}:'"
            raise CannotCheck(Fault(message, directive.source, directive.start, hint))
        margin = None if directive.kind == NOT else self.margin
        if directive.literal or not body or (margin is None and body.find(b"{{") < 0 and body.find(b"[[") < 0):
            directive.fixed = body
            return
        start = directive.start
        if body.startswith(b"[[@E"):
            start = self.read_marker(directive, body)
        reader = self.pattern_reader(directive.source)
        directive.pattern = reader.read(start, directive.end, directive.line, margin, start != directive.start)

    def read_marker(self, directive: Directive, body: bytes) -> int:
        """Makes an EACH or an EXCEPT of a plain directive that starts with its marker. Returns where the rest is."""
        marker, closer, rest = body.partition(b"]]")
        kind = _MARKERS.get(marker + closer)
        if kind is None or directive.kind != PLAIN or directive.count > 1 or not rest.strip(b" \t"):
            return directive.start
        directive.kind = kind
        return directive.end - len(rest.lstrip(b" \t") if self.trims else rest)

    def check_placement(self, directive: Directive) -> None:
        if self.options.python_dialect:
            return
        prefix = decode(directive.prefix)
        pattern = directive.pattern
        if directive.kind == LABEL and pattern and (pattern.inputs or any(not out.number for out in pattern.outputs)):
            message = f"found '{prefix}-LABEL:' with variable definition or use"
            hint = f"end the label before the variable, and go on in a {prefix}-SAME: line"
        elif directive.kind in (NEXT, SAME, EMPTY):
            message = f"found '{prefix}-{directive.kind}' without previous '{prefix}: line"
            hint = f"start with a plain {prefix}: line"
        else:
            return
        raise CannotCheck(Fault(message, directive.source, directive.head, hint))

    def check_unused(self, prefixes: Sequence[bytes], used: set[bytes]) -> None:
        options = self.options
        if used and (options.allow_unused_prefixes or options.python_dialect):
            return
        if options.implicit_not and not options.prefixes:
            return
        unused = [f"'{decode(prefix)}:'" for prefix in sorted(prefixes) if prefix not in used]
        source = self.checks.source
        hint = f"{source.name} has no such directive"
        if source.text.startswith((b"\xff\xfe", b"\xfe\xff")):
            hint = f"{source.name} is in UTF-16: save it as UTF-8"
        elif used:
            hint += "; --allow-unused-prefixes permits that"
        message = f"error: no check strings found with prefix{'es' * (len(unused) > 1)} {', '.join(unused)}"
        raise CannotCheck(Fault(message, hint=hint))


def _attach_exception(directive: Directive, pending: list[Directive]) -> None:
    for earlier in reversed(pending):
        if earlier.kind == EACH:
            earlier.exceptions = [*earlier.exceptions, directive]
            return
        if earlier.kind == DAG:
            break
    hint = "an exception goes directly after the [[@EACH]] line that it is an exception to"
    raise CannotCheck(
        Fault("found '[[@EXCEPT]]' without previous '[[@EACH]]'", directive.source, directive.start, hint)
    )
