"""Reads a run of NEXT lines at once. Most lines of generated checks are in such runs:

    ; CHECK-LABEL: @f(
    ; CHECK-NEXT:  entry:                           a run of three lines, whose lead is `; CHECK-NEXT:`
    ; CHECK-NEXT:    [[X:%.*]] = add i32 1, 2
    ; CHECK-NEXT:    ret i32 [[X]]

Once `directives.scan` has found one NEXT, every line with the same text up to the colon is a NEXT too. So
`checkfile` keeps only a template for each, and the `Directive`s are made if something asks for them.
"""

from __future__ import annotations

from io import BytesIO

from filecheck.syntax.directives import NEXT, Directive
from filecheck.syntax.source import BLANKS
from filecheck.syntax.template import known_lines, read_template

TYPE_CHECKING = False
if TYPE_CHECKING:
    from filecheck.syntax.template import Template


class NextLead:
    """How the NEXT lines of a file start. `example` is one of them, as `scan` found it."""

    def __init__(self, example: Directive) -> None:
        text = example.source.text
        line_start = text.rfind(b"\n", 0, example.head) + 1
        self.text = text[line_start : text.index(b":", example.head) + 1]
        self.prefix = example.prefix
        self.head = example.head - line_start  # the offset of the prefix in a line
        self.source = example.source
        self.lines = BytesIO(text)

    def read_run(self, start: int, first_line: int) -> NextLines | None:
        """Reads the lines from the offset `start`, for as long as they have this lead and a template."""
        lead = self.text
        size = len(lead)
        templates = []
        self.lines.seek(start)
        for line in self.lines:
            body = line.removeprefix(lead)
            template = len(line) - len(body) == size and (known_lines.get(body) or read_template(body))
            if not template:
                break
            templates.append(template)
        else:
            line = b""
        if not templates:
            return None
        return NextLines(self, templates, first_line, start, self.lines.tell() - len(line))


class NextLines:
    """Consecutive NEXT lines, which fill source.text[start:end]. Each has a template or plain text in `templates`."""

    __slots__ = ("_directives", "end", "first_line", "lead", "start", "templates")

    kind = NEXT

    def __init__(
        self, lead: NextLead, templates: list[Template | bytes], first_line: int, start: int, end: int
    ) -> None:
        self.lead = lead
        self.templates = templates
        self.first_line = first_line
        self.start = start
        self.end = end
        self._directives: list[Directive] = []

    def directives(self) -> list[Directive]:
        """Returns a directive for each line. Every call returns the same ones."""
        if self._directives:
            return self._directives
        lead = self.lead
        line_start = self.start
        lines = lead.source.text[self.start : self.end].removesuffix(b"\n").split(b"\n")
        for number, (line, template) in enumerate(zip(lines, self.templates, strict=True), self.first_line):
            body = line[len(lead.text) :].lstrip(BLANKS)
            start = line_start + len(line) - len(body)
            end = start + len(body.rstrip(BLANKS))
            directive = Directive(NEXT, lead.prefix, lead.source, number, line_start + lead.head, start, end)
            if isinstance(template, bytes):
                directive.fixed = template
            else:
                directive.template = template
            self._directives.append(directive)
            line_start += len(line) + 1
        return self._directives
