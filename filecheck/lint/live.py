"""Lints the directives that FileCheck does read, as its own parser gives them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from filecheck.lint.finding import Finding
from filecheck.lint.labels import one_typo_apart
from filecheck.syntax.checkfile import DEFAULT_PREFIXES, check_options, read_checks
from filecheck.syntax.directives import EACH, END, EXCEPT, NOT, Directive
from filecheck.syntax.pattern import BOUND, LITERAL, REGEX
from filecheck.syntax.source import CannotCheck, Fault, Options, decode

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
_REGEX_AS_TEXT = re.compile(r"\.\*(?![\w(])|(?<=\w)\.\*|\\[dsw][*+]|\[(?:0-9|a-z|A-Z)[-\w]*\][*+]?")


class Reading(NamedTuple):
    """What one call of FileCheck makes of a check file."""

    options: Options
    directives: list[Directive]
    refused: list[Finding]  # lines that make it stop before it checks anything
    fault: str  # the same, from a fault that is in no line, such as a prefix with no directive


def read(text: bytes, options: Options) -> Reading:
    """Reads on past each line that FileCheck refuses, by putting a harmless directive in its place."""
    refused: list[Finding] = []
    while len(refused) < _MAX_REFUSALS:
        try:
            check_options(options)
            checks = read_checks("this file", text, options)
        except CannotCheck as refusal:
            fault = refusal.faults[-1]
            if fault.source is None or fault.source.name != "this file":
                return Reading(options, _despite_unused_prefixes(text, options), refused, _describe(fault))
            lines, line = text.split(b"\n"), fault.source.line_of(fault.offset)
            refused.append(Finding(line, "refused", f"FileCheck refuses this line: {_describe(fault)}"))
            prefixes = options.prefixes or DEFAULT_PREFIXES
            lines[line - 1] = max(prefixes, key=lambda prefix: (prefix in lines[line - 1], len(prefix))) + b": x"
            text = b"\n".join(lines)
        else:
            found = [each for last in checks.ordered for first in (*last.before, last) for each in _with_own(first)]
            return Reading(options, [each for each in found if each.line and each.kind != END], refused, "")
    return Reading(options, [], refused, "")


def read_alone(text: bytes) -> Reading:
    """Reads a file whose calls are not known, with CHECK and each prefix that has a suffix somewhere."""
    found = set(
        re.findall(r"(?<![-\w])([A-Z][-\w]*)-(?:NEXT|SAME|EMPTY|LABEL|NOT|DAG):", text.decode("latin-1"), re.ASCII)
    )
    slips = {each for each in found if len(each) <= len("CHECK") and one_typo_apart(each.upper(), "CHECK")}
    slips.update(each for each in found if not each.isupper() or re.search(r"-(?:NEXT|SAME|NOT|DAG)$", each))
    options = Options()
    options.prefixes = [each.encode() for each in sorted({"CHECK", *found} - slips - {"COM", "RUN"})]
    options.allow_unused_prefixes = True
    return read(text, options)


def _with_own(directive: Directive) -> tuple[Directive, ...]:
    return directive, *directive.exceptions


def _despite_unused_prefixes(text: bytes, options: Options) -> list[Directive]:
    if options.allow_unused_prefixes:
        return []
    lenient = Options()
    vars(lenient).update(vars(options), allow_unused_prefixes=True)
    return read(text, lenient).directives


def _describe(fault: Fault) -> str:
    message = fault.message.removeprefix("error: ")
    return f"{message}; {fault.hint}" if fault.hint and fault.source else message


def mistaken_patterns(reading: Reading) -> Iterator[Finding]:
    """Patterns that FileCheck accepts, and that do not mean what they seem to."""
    for directive in reading.directives:
        pieces = directive.pattern.pieces if directive.pattern else []
        if not reading.options.python_dialect:
            for piece in pieces:
                if piece.kind == REGEX and b"\\" in piece.text and (problem := _perl_escape(decode(piece.text))):
                    yield Finding(directive.line, "escape", problem)
                    break
        if directive.kind == NOT and not directive.literal:
            for text in [piece.text for piece in pieces if piece.kind == LITERAL] or [directive.fixed]:
                if found := _REGEX_AS_TEXT.search(decode(text)):
                    message = f"'{found[0]}' is plain text outside {{{{ }}}}, so this {directive.name}: finds nothing"
                    yield Finding(directive.line, "braces", f"{message}; put the expression in double braces")
                    break
        if problem := _idle_bound(directive):
            yield Finding(directive.line, "bound", problem)


def _idle_bound(directive: Directive) -> str | None:
    bounds = [piece.number for piece in directive.pattern.inputs if piece.kind == BOUND] if directive.pattern else []
    if directive.kind == EACH and not bounds:
        return "this [[@EACH]] has no bound, so one match is enough; write one, as in [[#<=0]] or [[#==0]]"
    for bound in bounds if directive.kind == NOT else ():
        if bound and bound.format.kind != "d" and bound.bound == "<" and bound.evaluate({}, []) == 0:
            return f"only %d reads a sign, so this {directive.name}: finds nothing; write [[#%d,<0]]"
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


def extensions(reading: Reading) -> Iterator[Finding]:
    """The directives that LLVM's FileCheck would refuse."""
    for directive in reading.directives:
        if directive.kind in (EACH, EXCEPT):
            yield Finding(directive.line, "portable", f"LLVM's FileCheck refuses [[@{directive.kind}]]")
        elif directive.pattern and any(piece.kind == BOUND for piece in directive.pattern.pieces):
            yield Finding(directive.line, "portable", "LLVM's FileCheck refuses a bound: it compares only with ==")
