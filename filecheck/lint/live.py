"""Lints the directives that FileCheck does read, as its own parser gives them.

`pylit lint` calls `parse` once for each call of FileCheck on a file, and passes the result to `mistaken_patterns`,
`unportable_directives` and `dead.dead_lines`.
"""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from filecheck.lint.finding import Finding
from filecheck.lint.leading_words import one_typo_apart
from filecheck.syntax.checkfile import DEFAULT_PREFIXES, check_options, read_checks
from filecheck.syntax.directives import EACH, END, EXCEPT, NOT, Directive
from filecheck.syntax.pattern import BOUND, LITERAL, REGEX, USE
from filecheck.syntax.source import CannotCheck, Fault, Options, decode, encode

_FILE_NAME = "the check file"  # what FileCheck's hints call it
_MAX_REFUSALS = 20
_PERL_CLASSES = {
    "d": "[0-9]",
    "D": "[^0-9]",
    "s": "[[:space:]]",
    "S": "[^[:space:]]",
    "w": "[[:alnum:]_]",
    "W": "[^[:alnum:]_]",
}
_PERL_ESCAPES = {**_PERL_CLASSES, "b": "[[:<:]] or [[:>:]]", "n": "[[:space:]]", "t": "[[:blank:]]"}
# A set, in which a backslash is an ordinary member, or an escape.
_SET_OR_ESCAPE = re.compile(r"\[\^?\]?(?:\[:\w+:\]|[^\]])*\]|\\.")
# Text such as `.*`, `\d+` or `[0-9]`, which was surely meant as an expression.
_REGEX_AS_TEXT = re.compile(r"\.\*(?![\w(])|(?<=\w)\.\*|\\[dsw][*+]|\[(?:0-9|a-z|A-Z)[-\w]*\][*+]?")
_HALF_A_BLOCK = re.compile(r"[\[{]*\{[^{}|]+\|[^{}]*\}\}|[\[{]+(?P<name>\w+)\]\]")


class ParsedChecks(NamedTuple):
    """What one call of FileCheck makes of a check file."""

    options: Options
    directives: list[Directive]
    refused: list[Finding]  # lines that make it stop before it checks anything
    fault: str  # a reason to stop that is in no one line, such as a prefix with no directive


def parse(text: bytes, options: Options) -> ParsedChecks:
    """Parses a check file. A line that FileCheck refuses is noted and replaced with a harmless one, to read on."""
    refused: list[Finding] = []
    while len(refused) < _MAX_REFUSALS:
        try:
            check_options(options)
            checks = read_checks(_FILE_NAME, text, options)
        except CannotCheck as refusal:
            fault = refusal.faults[-1]
            if fault.source is None or fault.source.name != _FILE_NAME:
                return ParsedChecks(options, _despite_unused_prefixes(text, options), refused, _describe(fault))
            line = fault.source.line_of(fault.offset)
            refused.append(Finding(line, "refused", f"FileCheck refuses this line: {_describe(fault)}"))
            text = _with_harmless_line(text, line, options)
        else:
            found: list[Directive] = []
            for ordered in checks.ordered:
                for directive in (*ordered.before, ordered):
                    found += [directive, *directive.exceptions]
            in_the_file = [directive for directive in found if directive.line and directive.kind != END]
            return ParsedChecks(options, in_the_file, refused, "")
    return ParsedChecks(options, [], refused, "")


def _with_harmless_line(text: bytes, number: int, options: Options) -> bytes:
    """Replaces a line with a plain directive, of the line's own prefix so that the prefix is still in use."""
    lines = text.split(b"\n")
    old = lines[number - 1]
    prefix = max(options.prefixes or DEFAULT_PREFIXES, key=lambda each: (each in old, len(each)))
    lines[number - 1] = prefix + b": x"
    return b"\n".join(lines)


def parse_without_calls(text: bytes) -> ParsedChecks:
    """Parses a file whose calls are not known, with CHECK and each prefix that has a suffix somewhere."""
    found = set(
        re.findall(r"(?<![-\w])([A-Z][-\w]*)-(?:NEXT|SAME|EMPTY|LABEL|NOT|DAG):", text.decode("latin-1"), re.ASCII)
    )
    # A misspelling of CHECK, or `CHECK-NEXT-NOT:`, must not pass for a prefix of its own.
    slips = {each for each in found if len(each) <= len("CHECK") and one_typo_apart(each.upper(), "CHECK")}
    slips.update(each for each in found if not each.isupper() or re.search(r"-(?:NEXT|SAME|NOT|DAG)$", each))
    options = Options()
    options.prefixes = [each.encode() for each in sorted({"CHECK", *found} - slips - {"COM", "RUN"})]
    options.allow_unused_prefixes = True
    return parse(text, options)


def _despite_unused_prefixes(text: bytes, options: Options) -> list[Directive]:
    """Returns the directives that would be read with --allow-unused-prefixes, so that they are still linted."""
    if options.allow_unused_prefixes:
        return []
    lenient = Options()
    vars(lenient).update(vars(options), allow_unused_prefixes=True)
    return parse(text, lenient).directives


def _describe(fault: Fault) -> str:
    return f"{fault.cause}; {fault.hint}" if fault.hint else fault.cause


def mistaken_patterns(parsed: ParsedChecks) -> Iterator[Finding]:
    """Reports patterns that FileCheck accepts, but that do not mean what they seem to."""
    variables = {piece.defines for each in parsed.directives if each.pattern for piece in each.pattern.outputs}
    for directive in parsed.directives:
        if not parsed.options.python_dialect and (problem := _perl_escape_in(directive)):
            yield Finding(directive.line, "escape", problem)
        if problem := _regex_without_braces(directive) or _half_a_block(directive, variables):
            yield Finding(directive.line, "braces", problem)
        if problem := _useless_bound(directive):
            yield Finding(directive.line, "bound", problem)


def undefined_variables(parsed: ParsedChecks) -> Iterator[Finding]:
    """Reports the first use of each variable that no -D and no directive above it defines. Such a check must fail."""
    known = {re.sub(rb"^#(?:%[^,]*,)?|\s|=.*", b"", define) for define in parsed.options.defines} | {b"@LINE"}
    for directive in parsed.directives if not parsed.refused else ():
        for piece in directive.pattern.pieces if directive.pattern else ():
            used = piece.number.variables() if piece.number else [piece.text] if piece.kind == USE else []
            for name in (name for name in used if name not in known):
                advice = next(
                    (f"did you mean '{decode(each)}'?" for each in sorted(known) if _is_close(name, each)), ""
                )
                message = f"nothing defines the variable '{decode(name)}' before this use; {advice or 'define it'}"
                yield Finding(directive.line, "variable", message)
                known.add(name)
            known.add(piece.defines)


def _is_close(name: bytes, other: bytes) -> bool:
    return one_typo_apart(decode(name), decode(other)) or name.upper() == other.upper()


def _regex_without_braces(directive: Directive) -> str | None:
    """Finds a -NOT such as `CHECK-NOT: call.*free`. Any other directive would show the mistake by failing."""
    for text in _plain_texts_of_a_not(directive):
        if found := _REGEX_AS_TEXT.search(text):
            message = f"'{found[0]}' is plain text outside {{{{ }}}}, so this {directive.name}: finds nothing"
            return f"{message}; put the expression in double braces"
    return None


def _half_a_block(directive: Directive, variables: Collection[bytes]) -> str | None:
    """Finds a -NOT in which a block has lost one of its opening brackets: `{a|b}}`, or `[REG]]` for a variable REG."""
    for text in _plain_texts_of_a_not(directive):
        for found in _HALF_A_BLOCK.finditer(text):
            if found["name"] is None or encode(found["name"]) in variables:
                return f"'{found[0]}' is plain text, so this {directive.name}: finds nothing; mend its brackets"
    return None


def _plain_texts_of_a_not(directive: Directive) -> list[str]:
    if directive.kind != NOT or directive.literal:
        return []
    pieces = directive.pattern.pieces if directive.pattern else []
    return [decode(piece.text) for piece in pieces if piece.kind == LITERAL] or [decode(directive.fixed)]


def _useless_bound(directive: Directive) -> str | None:
    """Finds an [[@EACH]] with no bound, and a -NOT that looks for an unsigned number below 0."""
    inputs = directive.pattern.inputs if directive.pattern else []
    bounds = [piece.number for piece in inputs if piece.kind == BOUND]
    if directive.kind == EACH and not bounds:
        return "this [[@EACH]] has no bound, so one match is enough; write one, as in [[#<=0]] or [[#==0]]"
    if directive.kind != NOT:
        return None
    for bound in bounds:
        if bound and bound.format.kind != "d" and bound.bound == "<" and bound.evaluate({}, []) == 0:
            return f"only %d reads a sign, so this {directive.name}: finds nothing; write [[#%d,<0]]"
    return None


def _perl_escape_in(directive: Directive) -> str | None:
    """Finds an escape such as the one in `{{\\d+}}`, which POSIX reads as a plain letter."""
    for piece in directive.pattern.pieces if directive.pattern else ():
        if piece.kind == REGEX and b"\\" in piece.text and (problem := _perl_escape(decode(piece.text))):
            return problem
    return None


def _perl_escape(regex: str) -> str | None:
    for token in _SET_OR_ESCAPE.findall(regex):
        if token[0] == "\\" and token[1] in _PERL_ESCAPES:
            return f"'{token}' is the letter {token[1]} in a POSIX regular expression; write {_PERL_ESCAPES[token[1]]}"
        for letter in re.findall(r"\\(.)", token) if token[0] == "[" else ():
            if letter in "dsw":
                members = _PERL_CLASSES[letter][1:-1]
                return f"in brackets, '\\{letter}' is a backslash and the letter {letter}; write {members} there"
    return None


def unportable_directives(parsed: ParsedChecks) -> Iterator[Finding]:
    """Reports the directives that LLVM's FileCheck would refuse."""
    for directive in parsed.directives:
        if directive.kind in (EACH, EXCEPT):
            yield Finding(directive.line, "portable", f"LLVM's FileCheck refuses [[@{directive.kind}]]")
        elif directive.pattern and any(piece.kind == BOUND for piece in directive.pattern.pieces):
            yield Finding(directive.line, "portable", "LLVM's FileCheck refuses a bound: it compares only with ==")
