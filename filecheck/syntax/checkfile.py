"""Reads a whole check file into the `Checks` that `filecheck.match.engine` runs.

A caller passes the options to `check_options`, and then the file to `read_checks`. Each NOT, DAG and EACH is attached
to the ordered directive that follows it:

    CHECK: a            ordered[0]
    CHECK-NOT: b        ordered[1].before[0]
    CHECK: c            ordered[1]

A run of NEXT lines is read at once, and its directives are made only if something asks for `ordered`.

The imports inside functions are deliberate: a file of plain text is read without loading the pattern parser.
"""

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
from filecheck.syntax.next_lines import NextLead, NextLines
from filecheck.syntax.source import (
    BLANKS,
    CARRIAGE_RETURN,
    UTF16_MARKS,
    CannotCheck,
    Fault,
    Options,
    Source,
    canonical,
    decode,
)
from filecheck.syntax.template import gaps_of, known_lines, read_template

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from filecheck.syntax.names import Names
    from filecheck.syntax.pattern import PatternReader
    from filecheck.syntax.template import Template

DEFAULT_PREFIXES = (b"CHECK",)
DEFAULT_COMMENT_PREFIXES = (b"COM", b"RUN")
_LONGEST_LEAD = 200  # bytes; a NEXT line with more before its colon is read by itself
_MARKERS = {b"[[@EACH]]": EACH, b"[[@EXCEPT]]": EXCEPT}


class Checks:
    """A check file that is ready to run. `source` is its canonical text, which all offsets refer to."""

    __slots__ = ("_ordered", "implicit", "numbers", "options", "sequence", "source", "strings", "warnings")

    def __init__(self, source: Source, options: Options) -> None:
        self.source = source
        self.options = options
        self.sequence: list[Directive | NextLines] = []  # the ordered directives, with runs of NEXT lines kept whole
        self._ordered: list[Directive] = []
        self.implicit: list[Directive] = []  # from --implicit-check-not; these start every `before`
        self.strings: dict[bytes, bytes] = {}  # from -D
        self.numbers: dict[bytes, int] = {}  # from -D#
        self.warnings: list[Fault] = []  # errors that LLVM prints and then ignores

    @property
    def ordered(self) -> list[Directive]:
        """The ordered directives. Every other directive is in the `before` of one of these."""
        if not self._ordered:
            for item in self.sequence:
                self._ordered += item.directives() if isinstance(item, NextLines) else [item]
        return self._ordered


def check_options(options: Options) -> None:
    """Raises CannotCheck if a prefix or a -D definition is malformed."""
    if options.defines:
        from filecheck.syntax.defines import check_defines

        check_defines(options.defines)
    taken: list[bytes] = []
    if not options.prefixes:
        taken += DEFAULT_PREFIXES
    if not options.comment_prefixes:
        taken += DEFAULT_COMMENT_PREFIXES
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
            cause = f"supplied {role} prefix must {rule}{quoted}"
            raise CannotCheck(Fault(f"error: {cause}", hint=hint, cause=cause))


def read_checks(name: str, text: bytes, options: Options) -> Checks:
    """Parses a check file, or raises CannotCheck. The options must have passed `check_options`."""
    source = Source(name, canonical(text, options))
    reader = _CheckFileReader(Checks(source, options))
    try:
        reader.read_command_line()
        reader.read_file()
    except CannotCheck as refusal:
        raise CannotCheck(*reader.checks.warnings, *refusal.faults, code=refusal.code) from None
    return reader.checks


class _CheckFileReader:
    """Fills in a `Checks`, first from the command line and then from the file."""

    # These are made on first use.
    names: Names | None = None
    patterns: PatternReader | None = None

    next_lead: NextLead | None = None  # that of the last NEXT line

    def __init__(self, checks: Checks) -> None:
        self.checks = checks
        self.options = options = checks.options
        self.trims_blanks = not (options.strict_whitespace and options.match_full_lines)  # from a pattern's ends
        self.margin: bytes | None = None  # see `Pattern.margin`
        if options.match_full_lines:
            self.margin = b"" if options.strict_whitespace else b" "
        text = checks.source.text
        self.reads_templates = not (
            options.match_full_lines or options.ignore_case or options.python_dialect or options.reject_empty_vars
        )
        # An --implicit-check-not comes between any two NEXT lines, and a carriage return ends a line.
        self.reads_runs = self.reads_templates and not options.implicit_not and CARRIAGE_RETURN not in text
        # The names of strings matter only where a number could have the same name.
        self.may_have_numbers = bool(options.defines or options.implicit_not) or text.find(b"[[#") >= 0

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
            end = len(source.text) - len(b"'")
            directive = Directive(NOT, b"IMPLICIT-CHECK", source, line=0, head=0, start=end - len(text), end=end)
            try:
                self.read_pattern(directive, text)
            except CannotCheck as refusal:
                # LLVM prints an error here and goes on, except for the one on which it exits at once with 1.
                if refusal.code != 2:
                    raise
                self.checks.warnings += refusal.faults
                self.keep_valid_part(directive)
            self.checks.implicit.append(directive)

    def keep_valid_part(self, directive: Directive) -> None:
        """Gives a malformed --implicit-check-not the pieces that came before its error, as LLVM does.

        So `a[[` forbids `a`. If there are no such pieces, or LLVM had an open parenthesis, the pattern never matches.
        """
        from filecheck.syntax.instructions import RUN, Regex
        from filecheck.syntax.pattern import REGEX, Piece

        reader = self.pattern_reader(directive.source)
        directive.pattern = reader.pattern
        if reader.in_group or not reader.pattern.as_regex():
            never_matches = Piece(REGEX, directive.end, directive.end, b"")
            never_matches.regex = Regex([(RUN, (b"", 1, 1))])  # one byte of an empty set
            reader.pattern.add(never_matches)
            reader.pattern.compile_whole = False

    def read_file(self) -> None:
        checks = self.checks
        text = checks.source.text
        prefixes = self.options.prefixes or DEFAULT_PREFIXES
        comment_prefixes = self.options.comment_prefixes or DEFAULT_COMMENT_PREFIXES
        used = set()
        pending = checks.implicit.copy()  # the `before` of the next ordered directive
        directives = scan(checks.source, prefixes, comment_prefixes)
        read_up_to = None  # the end of a run of NEXT lines that has just been read
        while (directive := directives.send(read_up_to)).kind != END:
            read_up_to = None
            used.add(directive.prefix)
            line_end = directive.end
            body = text[directive.start : line_end]
            if self.options.python_dialect:
                self.read_python_pattern(directive, body)
            else:
                self.read_pattern(directive, body.lstrip(BLANKS) if self.trims_blanks else body)
            kind = directive.kind
            if kind in (NOT, DAG, EACH):
                pending.append(directive)
            elif kind == EXCEPT:
                _attach_exception(directive, pending)
            else:
                if kind == LABEL or not checks.sequence:
                    self.check_placement(directive)
                if pending:
                    directive.before = pending
                    pending = checks.implicit.copy()
                checks.sequence.append(directive)
                if self.reads_runs:
                    read_up_to = self.read_next_lines(directive, line_end + 1)
        if pending:  # the END is needed only to hold these
            directive.before = pending
            checks.sequence.append(directive)
        if len(used) < len(prefixes):
            self.check_unused(prefixes, used)

    def read_next_lines(self, above: Directive, start: int) -> int | None:
        """Reads any run of NEXT lines at `start`, the line after an ordered directive. Returns where the run ends."""
        text = above.source.text
        lead = self.next_lead
        if lead is None or not text.startswith(lead.text, start):
            # The scan will find the next line, unless `above` is a NEXT that shows a new lead.
            if above.kind != NEXT or above.literal or text.find(b"-NEXT:", start, start + _LONGEST_LEAD) < 0:
                return None
            lead = self.next_lead = NextLead(above)
        run = lead.read_run(start, above.line + 1)
        if run is None:
            return None
        if self.may_have_numbers:
            for index, template in enumerate(run.templates):
                if not self.declare_strings(template):
                    self.read_pieces(run.directives()[index])  # to raise the error
        self.checks.sequence.append(run)
        return run.end

    def declare_strings(self, template: Template | bytes) -> bool:
        """Notes the names that a template defines. Returns False if one is already that of a number."""
        if isinstance(template, bytes):
            return True
        names = self.known_names()
        defined = [gap.defines for gap in gaps_of(template)]
        names.strings.update(defined)
        return names.numbers.keys().isdisjoint(defined)

    def read_python_pattern(self, directive: Directive, body: bytes) -> None:
        """Reads a pattern under --dialect=python.

        Some releases of PyPI's tool drop exactly one blank after the colon. So a pattern of two or more blanks is no
        error, and matches the empty string. A NEXT with only blanks or with no pattern matches any line, as in 0.0.x.
        """
        only_blanks = len(body) > 1 and body.isspace() and self.trims_blanks
        is_bare_next = directive.kind == NEXT and body in (b"", b" ")
        if (only_blanks or is_bare_next) and directive.kind != EMPTY:
            from filecheck.syntax.pattern import REGEX, Pattern, Piece

            expression = b".*" if directive.kind == NEXT else b""
            directive.pattern = Pattern()
            directive.pattern.add(Piece(REGEX, directive.start, directive.end, expression))
        else:
            self.read_pattern(directive, body.lstrip(BLANKS) if self.trims_blanks else body.removeprefix(b" "))

    def read_pattern(self, directive: Directive, body: bytes) -> None:
        """Sets the directive's `fixed` or `pattern`. `body` runs from the start of the pattern to the line's end."""
        directive.start = directive.end - len(body)
        if self.trims_blanks:
            body = body.rstrip(BLANKS)
            directive.end = directive.start + len(body)
        if directive.kind == EMPTY:
            if body:
                raise _unwanted_pattern(directive, body)
            return
        if not body:
            raise _missing_pattern(directive)
        margin = None if directive.kind == NOT else self.margin
        is_plain_text = margin is None and body.find(b"{{") < 0 and body.find(b"[[") < 0  # `find` is faster than `in`
        if is_plain_text or directive.literal:
            directive.fixed = body
            return
        if self.reads_templates and directive.line:
            template = known_lines.get(body) or read_template(body)
            if isinstance(template, tuple) and (not self.may_have_numbers or self.declare_strings(template)):
                directive.template = template
                return
        self.read_pieces(directive, margin)

    def read_pieces(self, directive: Directive, margin: bytes | None = None) -> None:
        """Sets the directive's `pattern`."""
        start = directive.start
        if directive.source.text.startswith(b"[[@E", start, directive.end):
            start = self.read_marker(directive)
        in_budget = start != directive.start
        reader = self.pattern_reader(directive.source)
        directive.pattern = reader.read(start, directive.end, directive.line, margin, in_budget)

    def read_marker(self, directive: Directive) -> int:
        """Turns `CHECK: [[@EACH]] ...` into an EACH, and likewise for EXCEPT. Returns where the pattern proper starts.

        A marker that is misplaced is left in the pattern, where it is reported as an invalid pseudo variable.
        """
        marker, closer, rest = directive.source.text[directive.start : directive.end].partition(b"]]")
        kind = _MARKERS.get(marker + closer)
        is_plain_check = directive.kind == PLAIN and directive.count == 1
        if kind is None or not is_plain_check or not rest.strip(BLANKS):
            return directive.start
        directive.kind = kind
        return directive.end - len(rest.lstrip(BLANKS) if self.trims_blanks else rest)

    def check_placement(self, directive: Directive) -> None:
        """Refuses a LABEL with variables, and a NEXT, SAME or EMPTY that is the first ordered directive."""
        if self.options.python_dialect:
            return
        prefix = decode(directive.prefix)
        if directive.kind == LABEL and _has_variables(directive):
            message = f"found '{prefix}-LABEL:' with variable definition or use"
            hint = f"end the label before the variable, and go on in a {prefix}-SAME: line"
        elif directive.kind in (NEXT, SAME, EMPTY):
            message = f"found '{prefix}-{directive.kind}' without previous '{prefix}: line"
            hint = f"start with a plain {prefix}: line"
        else:
            return
        raise CannotCheck(Fault(message, directive.source, directive.head, hint))

    def check_unused(self, prefixes: Sequence[bytes], used: set[bytes]) -> None:
        """Refuses a file in which some prefix has no directive, unless the options allow that."""
        options = self.options
        if used and (options.allow_unused_prefixes or options.python_dialect):
            return
        if options.implicit_not and not options.prefixes:
            return
        unused = [f"'{decode(prefix)}:'" for prefix in sorted(prefixes) if prefix not in used]
        source = self.checks.source
        hint = f"{source.name} has no such directive"
        if source.text.startswith(UTF16_MARKS):
            hint = f"{source.name} is in UTF-16: save it as UTF-8"
        elif used:
            hint += "; --allow-unused-prefixes permits that"
        noun = "prefixes" if len(unused) > 1 else "prefix"
        cause = f"no check strings found with {noun} {', '.join(unused)}"
        raise CannotCheck(Fault(f"error: {cause}", hint=hint, cause=cause))


def _has_variables(directive: Directive) -> bool:
    """Whether the pattern uses a variable or defines a string. LLVM lets a label define a number."""
    if directive.source.text.find(b"[[", directive.start, directive.end) < 0:
        return False
    pattern = directive.pattern
    if pattern is None:
        return False
    return bool(pattern.inputs) or any(piece.number is None for piece in pattern.outputs)


def _missing_pattern(directive: Directive) -> CannotCheck:
    prefix = decode(directive.prefix)
    hint = f"{prefix}-EMPTY: matches an empty line" if directive.line else ""
    message = f"found empty check string with prefix '{prefix}:'"
    return CannotCheck(Fault(message, directive.source, directive.start, hint))


def _unwanted_pattern(directive: Directive, body: bytes) -> CannotCheck:
    # If the colon of an EMPTY is the file's last byte, the suffix was taken for its pattern.
    hint = "end the file with a line break" if body.startswith(b"-EMPTY") else ""
    message = f"found non-empty check string for empty check with prefix '{decode(directive.prefix)}:'"
    return CannotCheck(Fault(message, directive.source, directive.start, hint))


def _attach_exception(directive: Directive, pending: list[Directive]) -> None:
    """Adds an EXCEPT to the nearest EACH above it in the same gap."""
    for earlier in reversed(pending):
        if earlier.kind == EACH:
            earlier.exceptions = [*earlier.exceptions, directive]
            return
        if earlier.kind == DAG:
            break
    message = "found '[[@EXCEPT]]' without previous '[[@EACH]]'"
    hint = "an exception goes directly after the [[@EACH]] line that it is an exception to"
    raise CannotCheck(Fault(message, directive.source, directive.start, hint))
