"""Finds the text in an output that a check must not spell out, and gives an expression for it.

Some of it differs from one machine or build to the next: a path, a version, a hash. Some would be read as a directive
if it stood in the test's file, or is not text at all.
"""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from filecheck.functions import Style
from filecheck.generate.output import Expression, Part


class _Rule(NamedTuple):
    sign: str  # the rule is tried only on an output that has this text
    finds: str  # its only group is the text that is replaced
    regex: str


_NUMBER = "[0-9]+"
_HEX = "[0-9a-f]+"
_IN_QUOTES = '[^"]*'
_OFFLOADED = "__omp_offloading_"
_PATH_PART = r"[\w.+@~-]"

_IN_EVERY_STYLE = [
    _Rule("", r"([\x00-\x08\x0b-\x1f\x7f\udc80-\udcff])", "[^ -~]"),  # a regular expression cannot name a byte
    _Rule("// -----", r"// (-----)", "-----"),  # where --split-input-file would cut the test
    _Rule("expected-", r"expected(-)(?:error|warning|note|remark)", "-"),  # which -verify would read
    _Rule("TIMEBOX:", r"TIMEBOX(:)", ":"),
    _Rule("UTC_ARGS:", r"UTC_ARGS(:)", ":"),  # which could switch off the next generation
    _Rule(" version ", r'"((?:\w+ )*(?:clang|flang|rustc|LLVM) version [0-9][^"]*)"', '[^"]*version[^"]*'),
    _Rule(_OFFLOADED, rf"{_OFFLOADED}({_HEX}_{_HEX})_", f"{_HEX}_{_HEX}"),  # the source's device and inode
    _Rule(_OFFLOADED, r"_l([0-9]+)(?![0-9a-z])", _NUMBER),  # and the line in it
    _Rule("__hip_", r"__hip_(?:cuid|gpubin_handle|fatbin)_([0-9a-f]{8,})", _HEX),
    _Rule(".__uniq.", r"\.__uniq\.([0-9]+)", _NUMBER),
]
_BY_STYLE: dict[Style, list[_Rule]] = {
    "llvm": [
        _Rule("!DI", r'(?:directory|checksum|sysroot|includePath|flags): "([^"]+)"', _IN_QUOTES),
        _Rule("!DIFile", r'filename: "([^"]*)/', _IN_QUOTES),
        _Rule(_OFFLOADED, rf'\[([0-9]+)(?= x i8\] c"{_OFFLOADED})', _NUMBER),
    ],
    "mlir": [_Rule("loc(", r'loc\("([^"]*)/', _IN_QUOTES)],
    "asm": [],
    "text": [
        _Rule(" version ", r"^((?:\w+ )*(?:clang|flang|LLVM) version [0-9].*)", ".*version [0-9].*"),
        _Rule("ersion", r"\b[Vv]ersion:? v?([0-9]+(?:\.[0-9]+)+[-+~\w]*)", "[0-9][^ ]*"),
        _Rule("", r"(?<![\w.])v?([0-9]+\.[0-9]+\.[0-9]+(?:git)?)(?!\w|\.[0-9])", "[0-9.]+(git)?"),
        _Rule("", r"(?i:commit|revision|hash|checksum|build.id)\W{1,3}((?=[0-9]*[a-f])[0-9a-f]{7,})\b", _HEX),
        _Rule("", r"\b((?=[0-9]*[a-f])(?![0-9a-f]*0{6})(?:[0-9a-f]{64}|[0-9a-f]{40}|[0-9a-f]{32}))\b", _HEX),
        _Rule("0x", r"\b0x(0*(?:7f|5[56])[0-9a-f]{10})\b", _HEX),  # the stack and the heap
        _Rule("/", rf"(?:(?<![\w./>*}})\]-])|(?<=-[IL]))(/{_PATH_PART}+(?:/{_PATH_PART}*)*)/{_PATH_PART}", "/[^ ]*"),
        _Rule("/", r"-([0-9a-f]{6})\.(?:o|s|bc|out)\b", _HEX),  # a driver's temporary file
    ],
}
_SOURCE_LINE = _Rule("!DI", r"\b(?:line|scopeLine): ([1-9][0-9]*)", _NUMBER)
_SOURCE_DIRECTORY = re.compile(r'^source_filename = "(/[^"]*)/', re.MULTILINE)


class Volatile:
    def __init__(
        self, output: str, style: Style, directories: Iterable[str], prefixes: Iterable[str], source_moves: bool
    ) -> None:
        """`directories` belong to this checkout. `source_moves` says that the checks go into the compiled file.

        A path in a program's own string, such as "/dev/null", is a constant. So in code, only `directories` are paths.
        """
        self.source_moves = source_moves
        here = {*directories, *_SOURCE_DIRECTORY.findall(output)}
        rules = _directory_rules([each for each in here if each.count("/") > 1 and each in output], style)
        rules += _IN_EVERY_STYLE + _BY_STYLE[style]
        rules += [_Rule(prefix, rf"(?<![\w-]){directive_regex([prefix])}(:)", ":") for prefix in prefixes]
        if source_moves:
            rules.append(_SOURCE_LINE)
        rules = [rule for rule in rules if rule.sign in output]
        self._expressions = [Expression(rule.regex) for rule in rules]
        self._regex = re.compile("|".join(rule.finds for rule in rules))

    def is_in(self, text: str) -> bool:
        return self._regex.search(text) is not None

    def split(self, text: str) -> list[Part]:
        parts: list[Part] = []
        position = 0
        while found := self._regex.search(text, position):
            rule = found.lastindex or 0
            parts += [text[position : found.start(rule)], self._expressions[rule - 1]]
            position = found.end(rule)
        parts.append(text[position:])
        return [part for part in parts if part]


def directive_regex(prefixes: Iterable[str]) -> str:
    """Returns an expression for what FileCheck would take for a directive, if a colon came after it."""
    return rf"(?:{'|'.join(map(re.escape, prefixes))})(?:[-_][-A-Z0-9]+)?(?:\{{LITERAL\}})?"


def _directory_rules(directories: Sequence[str], style: Style) -> list[_Rule]:
    """The file's name stays: `/suite/Output/a.c.tmp` becomes `{{/.*}}/a.c.tmp`."""
    if not directories:
        return []
    any_directory = "|".join(map(re.escape, sorted(directories, key=len, reverse=True)))
    path = rf"((?:{any_directory})(?:/{_PATH_PART}+(?=/))*)(?![\w-])"
    length_of_string = rf'\[([0-9]+)(?= x i8\] c"[^"]*(?:{any_directory}))'
    return [_Rule("", path, "/.*" if style == "text" else _IN_QUOTES), _Rule(" x i8]", length_of_string, _NUMBER)]
