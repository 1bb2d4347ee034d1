"""Finds the functions in a test's text and compares them one by one, for `compare --functions`."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import zip_longest
from typing import Literal, NamedTuple

from filecheck.functions import Function, Style, detect_style, find_functions
from pylit.authoring.compare.assembly import Assembly, has_assembly
from pylit.authoring.compare.code_lines import CodeLine
from pylit.authoring.compare.dumps import DUMPS, with_module_unindented
from pylit.authoring.compare.ir import LlvmIr, Mlir
from pylit.authoring.compare.noise import Noise
from pylit.run.transcript import is_gap, sections_of

FunctionAgreement = Literal["identical", "different", "one_side"]
FUNCTION_AGREEMENTS: tuple[FunctionAgreement, ...] = ("identical", "different", "one_side")

# These stand for code that belongs to no function. They are listed only if they differ.
_STRAYS = "(instructions in no function)"
_LEFT_OUT = "(text that was too long to keep)"
_STRAY_INSTRUCTION = re.compile(
    r"\s+(?:[a-z-]+ )*[%$].* = "  # IR or MIR that has a result
    r"|\s*[0-9a-f]+:\s+(?:[0-9a-f]{2})+\s|.*// [0-9A-F]{8,}: "  # disassembly that has an encoding
)


class Body(NamedTuple):
    name: str
    section: str  # the part of the transcript that has it, such as `step 2, checked`
    text: str  # what is compared
    opcodes: tuple[str, ...]  # of every instruction, ignored or not


class FunctionComparison(NamedTuple):
    name: str
    agreement: FunctionAgreement
    # Each pair has the first side's body and the second's, or None on a side that lacks it. A function has several
    # pairs if the test prints it several times, as for two targets. If any differ, only those are here.
    pairs: Sequence[tuple[Body | None, Body | None]]


def text_of(body: Body | None) -> str:
    return body.text if body else ""


def bodies_in(transcript: str, noise: Noise) -> tuple[Body, ...]:
    bodies = []
    for title, lines in sections_of(transcript):
        for name, code in _code_in(lines):
            opcodes = tuple(line.opcode for line in code if line.opcode)
            bodies.append(Body(name, title, _without_noise(code, noise), opcodes))
        bodies += [Body(_LEFT_OUT, title, f"{line}\n", ()) for line in lines if is_gap(line)]
    return tuple(bodies)


def _code_in(lines: Sequence[str]) -> Iterator[tuple[str, list[CodeLine]]]:
    """Yields each function's name and code. One text may have several languages, as after `cat a.ll a.s`."""
    rest = with_module_unindented(lines)  # each function that is found is blanked out
    for dump_language in DUMPS:
        dump = dump_language(list(rest))
        for function in dump.functions():
            yield function.name, dump.body(function)
            _blank_out(function, rest)
    style = detect_style("\n".join(rest))
    languages: Mapping[Style, type[LlvmIr | Mlir]] = {"llvm": LlvmIr, "mlir": Mlir}
    for ir_style, language in languages.items():
        if style == ir_style or find_functions(rest, ir_style):
            listing = language(list(rest))
            for function in find_functions(listing.code, ir_style):
                yield function.name, listing.body(function)
                _blank_out(function, rest)
    strays = [CodeLine(line, line) for line in rest if _STRAY_INSTRUCTION.match(line)]
    if style == "asm" or has_assembly(rest):
        assembly = Assembly(rest)
        functions = assembly.functions()
        yield from ((function.name, assembly.body(function)) for function in functions)
        strays += assembly.stray_instructions(functions)
    if strays:
        yield _STRAYS, strays


def _blank_out(function: Function, lines: list[str]) -> None:
    lines[function.start : function.end] = [""] * (function.end - function.start)


def _without_noise(code: Sequence[CodeLine], noise: Noise) -> str:
    """An expression may be written for a line as the tool prints it, or as a diff shows it. Either works."""
    lines = []
    for printed, text, _ in code:
        if not noise.ignores(printed) and not noise.ignores(_evenly_spaced(text)):
            masked = noise.masked(text)
            lines.append(noise.masked(_evenly_spaced(text)) if masked == text else _evenly_spaced(masked))
    return "".join(f"{line}\n" for line in lines)


def _evenly_spaced(line: str) -> str:
    """Indents by two spaces or not at all, and makes each other row of blanks outside a string one space."""
    words = re.sub(r'("(?:[^"\\]|\\.)*")|[ \t]+', lambda found: found[1] or " ", line.strip())
    return f"  {words}" if line[:1].isspace() else words


def compare_functions(first: Sequence[Body], second: Sequence[Body], noise: Noise) -> list[FunctionComparison]:
    """Returns the functions in the first side's order, and then those that only the second has.

    A name that only one side has is masked, so that `--mask '_[0-9a-f]{8}$'` pairs `gemm_1f3a09bc` with its like.
    """
    on_both = {body.name for body in first} & {body.name for body in second} | {_STRAYS, _LEFT_OUT}
    by_name: dict[str, tuple[list[Body], list[Body]]] = defaultdict(lambda: ([], []))
    for side, bodies in enumerate((first, second)):
        for body in bodies:
            by_name[body.name if body.name in on_both else noise.masked(body.name)][side].append(body)
    return [comparison for name, copies in by_name.items() for comparison in _compare_copies(name, *copies)]


def _compare_copies(name: str, first: Sequence[Body], second: Sequence[Body]) -> Iterator[FunctionComparison]:
    pairs = _paired(first, second)
    if name in (_STRAYS, _LEFT_OUT):
        if different := [(old, new) for old, new in pairs if text_of(old) != text_of(new)]:
            yield FunctionComparison(name, "different", different)
        return
    if not first or not second:
        yield FunctionComparison(name, "one_side", pairs)
        return
    whole = [(old, new) for old, new in pairs if old and new]
    # One listing often goes into FileCheck several times, and its change is shown once.
    distinct = {(old.text, new.text): (old, new) for old, new in reversed(whole) if old.text != new.text}
    if distinct:
        yield FunctionComparison(name, "different", list(reversed(distinct.values())))
    else:
        yield FunctionComparison(name, "identical", whole)
    for old, new in pairs:
        if not (old and new) and (lone := old or new):
            yield FunctionComparison(f"{name} ({lone.section})", "one_side", [(old, new)])


def _paired(first: Sequence[Body], second: Sequence[Body]) -> list[tuple[Body | None, Body | None]]:
    """Pairs the copies of a function in order or, if one side has more, those that the same RUN line printed."""
    if len(first) == len(second):
        return list(zip(first, second, strict=True))
    old, new = _by_place(first), _by_place(second)
    if first and second and old.keys().isdisjoint(new):
        return list(zip_longest(first, second))
    return [(old.get(place), new.get(place)) for place in old | new]


def _by_place(copies: Sequence[Body]) -> dict[tuple[str, int], Body]:
    counts: Counter[str] = Counter()
    places = {}
    for body in copies:
        counts[body.section] += 1
        places[body.section, counts[body.section]] = body
    return places
