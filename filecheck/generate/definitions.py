"""Finds where the check file's own source defines a function, so that its checks can go beside it.

This reads just enough of each language to tell a definition from a call. A function that it misses is checked all the
same: its checks go next to those of its neighbour in the output.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from filecheck.generate.check_file import CheckFile
from filecheck.generate.mangling import source_name
from filecheck.generate.output import UnitKey

_SYMBOL = r'(?P<name>"[^"]*"|[-\w$.]+)'
_LLVM = re.compile(rf"\s*define [^@]*@{_SYMBOL}\s*\(")
_ON_ONE_LINE = (
    re.compile(rf"\s*\w+\.[\w.]+ (?:\w+ )*@{_SYMBOL}"),  # MLIR
    re.compile(rf'\s*"\w+\.[\w.]+"\(.*\bsym_name = {_SYMBOL}'),
    re.compile(r"(?P<name>[\w$.]+):\s*(?:[#/;@].*)?$"),  # assembly
    re.compile(r"\s*(?:async +)?def +(?P<name>\w+)"),  # Python
)
_FORTRAN = re.compile(r"\s*(?!end\b)(?:[\w()*=,]+ +)*?(?:subroutine|function) +(?P<name>\w+)", re.IGNORECASE)
_FORTRAN_INTERFACE = re.compile(r"\s*(?:(?P<end>end *)|abstract +)?interface\b", re.IGNORECASE)
_LLVM_BODY_STARTS = re.compile(r"\{\s*(?:;.*)?$")

_NOT_C_CODE = re.compile(
    r"""//.*|/\*(?s:.*?)\*/|R"(\w*)\((?s:.*?)\)\1"|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])'|^[ \t]*#(?:\\\n|.)*""",
    re.MULTILINE,
)
_C_ATTRIBUTE = re.compile(r"\b(?:__attribute__|__declspec|alignas)\s*\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)")
_C_HEAD_START = re.compile(r"\s*(?:(?:public|protected|private)\s*:\s*)*")
_C_SCOPE = re.compile(r"\b(?:namespace|class|struct|union|impl|mod)\s+([\w:]+)[^(<]*(?:<[^(]*)?$")
_C_NAME = re.compile(r"(?<![\w:])((?:\w+(?:<[^()]*?>)?::)*)(operator\s*(?:\(\)|[^\s(]+)|~?\w+)\s*(?:<[^()]*>\s*)?\(")
_C_STATEMENT = re.compile(r"(?:if|else|for|while|switch|do|try|catch)\b")


class Place(NamedTuple):
    top: int  # the first line of the definition
    position: int  # where its checks go


class _Definition(NamedTuple):
    place: Place
    scopes: frozenset[str] = frozenset()  # the namespaces and classes that it is in


class Definitions:
    def __init__(self, file: CheckFile) -> None:
        self._file = file
        lines = ["" if file.mark and line.lstrip().startswith(file.mark) else line for line in file.lines[: file.end]]
        self._by_name: dict[str, list[_Definition]] = defaultdict(list)
        in_braces = () if file.mark in ("#", "!") else _c_definitions(lines)  # Python's braces hold no function
        found = list(_llvm_definitions(lines)) or [*in_braces, *_line_definitions(lines), *_fortran_definitions(lines)]
        for name, definition in found:
            if definition.place not in (known.place for known in self._by_name[name]):
                self._by_name[name].append(definition)

    def places(self, functions: Iterable[UnitKey]) -> dict[UnitKey, Place]:
        """Overloads are matched by their order, which is the same in the source and in the output."""
        places = {}
        signatures: dict[tuple[str, ...], dict[str, int]] = defaultdict(dict)
        for key in functions:
            path, signature = source_name(key.name)
            overload = signatures[path].setdefault(signature, len(signatures[path]))
            if candidates := self._by_name.get(key.name) or self._candidates(path):
                top, position = candidates[min(overload + key.repeat, len(candidates) - 1)].place
                places[key] = Place(self._file.open_position(top), self._file.open_position(position))
        return places

    def _candidates(self, path: tuple[str, ...]) -> list[_Definition]:
        *scopes, name = path
        spellings = (name, name.removeprefix("_"), name.removesuffix("_"))  # Mach-O and Fortran add an underscore
        definitions = next(filter(None, map(self._by_name.get, spellings)), [])
        differences = [len(definition.scopes.symmetric_difference(scopes)) for definition in definitions]
        least = min(differences, default=0)
        return [each for each, difference in zip(definitions, differences, strict=True) if difference == least]


def _llvm_definitions(lines: list[str]) -> Iterator[tuple[str, _Definition]]:
    """The checks go inside the function, as LLVM's tests have them."""
    for top, line in enumerate(lines):
        if header := _LLVM.match(line):
            body = (at + 1 for at in range(top, min(top + 50, len(lines))) if _LLVM_BODY_STARTS.search(lines[at]))
            position = top if line.rstrip().endswith("}") else next(body, top)
            yield header["name"].strip('"'), _Definition(Place(top, position))


def _line_definitions(lines: list[str]) -> Iterator[tuple[str, _Definition]]:
    for number, line in enumerate(lines):
        if line and (header := next(filter(None, (regex.match(line) for regex in _ON_ONE_LINE)), None)):
            top = number
            while top and lines[top - 1].lstrip().startswith("@"):  # a decorator
                top -= 1
            yield header["name"].strip('"'), _Definition(Place(top, top))


def _fortran_definitions(lines: list[str]) -> Iterator[tuple[str, _Definition]]:
    """A symbol is in lower case, however the source spells it. An `interface` block only declares its functions."""
    interfaces = 0
    for number, line in enumerate(lines):
        if interface := _FORTRAN_INTERFACE.match(line):
            interfaces += -1 if interface["end"] else 1
        elif not interfaces and (header := _FORTRAN.match(line)):
            yield header["name"].lower(), _Definition(Place(number, number))


def _c_definitions(lines: list[str]) -> Iterator[tuple[str, _Definition]]:
    """Looks at the head of each `{`, which is the text back to the last `;`, `{` or `}`."""
    code = _NOT_C_CODE.sub(lambda skipped: "\n" * skipped[0].count("\n"), "\n".join(lines))
    scopes: list[str] = []  # for each open brace outside a function
    depth_in_function = line = 0
    for head, delimiter in re.findall(r"([^;{}]*)([;{}]|\Z)", code):
        if delimiter == "}" and not depth_in_function:
            del scopes[-1:]
        elif depth_in_function:
            depth_in_function += {"{": 1, "}": -1}.get(delimiter, 0)
        elif delimiter == "{":
            start = _C_HEAD_START.match(head)
            assert start
            top = line + start[0].count("\n")
            declaration = _C_ATTRIBUTE.sub("", head[start.end() :])
            if "(" in declaration and "@" not in declaration and not _C_STATEMENT.match(declaration):
                depth_in_function = 1
                for qualifiers, name in _C_NAME.findall(declaration):
                    around = re.findall(r"\w+", re.sub(r"<.*?>", "", " ".join([*scopes, qualifiers])))
                    yield name.replace(" ", ""), _Definition(Place(top, top), frozenset(around))
            else:
                scope = _C_SCOPE.search(re.sub(r"^template\s*<[^{]*?>", "", declaration))
                scopes.append(scope[1] if scope else "")
        line += head.count("\n")
