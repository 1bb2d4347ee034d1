"""Tells whether anything near a test spells the name of a feature or of a substitution.

A configuration defines many names only on some machines, so a name that is undefined here need not be a mistake. But
one that no configuration so much as mentions, and that no other test uses, can be defined nowhere.

This is a search of text, and it errs towards finding a name. Nothing is read until a rule has a name to ask about.
"""

import os
import re
from collections.abc import Iterator
from functools import cache
from glob import glob
from pathlib import Path

from pylit.script.directives import KEYWORDS
from pylit.script.scan import read_text, scan

_LIT_FILES = ("lit.*", "*.lit.*")  # such as lit.cfg.py, lit.site.cfg.py.in and lit.local.cfg
_OWN_FILES = ("pylit.toml", "pylit.*.toml")
_HELPER_FILES = ("*.py", "CMakeLists.txt")  # these count if they are beside a lit configuration
_LIT_LLVM = Path(__file__).parents[2] / "compat" / "api"  # where pylit keeps what `lit.llvm` defines
_TEST = re.compile(rb"^\W*RUN:", re.MULTILINE)  # a test that is written in Python is no helper
_FAMILY = re.compile(r"[^-_]+[-_][^-_]+[-_]")  # the first two words of a name
_LARGE_FAMILY = 10
# A configuration that asks the build for its targets may make a feature of each, and spell none.
_LIST_OF_TARGETS = re.compile(r"--targets-built|targets_to_build")
_LLVM_TARGETS = {
    *("aarch64", "amdgpu", "arc", "arm", "avr", "bpf", "csky", "directx", "hexagon", "lanai", "loongarch", "m68k"),
    *("mips", "msp430", "nvptx", "powerpc", "riscv", "sparc", "spirv", "systemz", "ve", "webassembly", "x86"),
    *("xcore", "xtensa"),
}
_JOINT = re.compile(r"(?<=[-_=.])|(?=[-_=.])|(?<=[A-Za-z])(?=[0-9])")  # where a name may have been put together


class Spellings:
    def __init__(self) -> None:
        self._configuration_of = cache(_configuration_of)
        self._directives_under = cache(_directives_under)

    def in_configuration(self, name: str, test_file: str) -> bool:
        """Whether a configuration of the test has the name, or a string from which it could build the name.

        `arm-registered-target` is spelled by `arch + "-registered-target"`, and `llvm22` by `f"llvm{major}"`.
        """
        text = self._configuration_of(os.path.dirname(test_file))
        if name in _LLVM_TARGETS and _LIST_OF_TARGETS.search(text):
            return True
        patterns = [_whole(name)]
        for joint in _JOINT.finditer(name, 1, len(name) - 1):
            start, end = re.escape(name[: joint.start()]), re.escape(name[joint.start() :])
            patterns += [rf"""["']%?{start}(?:["']\s*\+|[{{%])""", rf"""(?:\+\s*["']|}}|%[sd]){end}["']"""]
        return re.search("|".join(patterns), text, re.IGNORECASE) is not None

    def starts_with_substitution(self, word: str, test_file: str) -> bool:
        """Whether a word such as `%libdir_x/a` starts with a `%libdir` that a configuration of the test has."""
        text = self._configuration_of(os.path.dirname(test_file))
        return word.startswith(tuple(re.findall(r"%\w{3,}", text)))

    def in_other_tests(self, name: str, test_file: str) -> bool:
        """Whether another test of the suite has the name in a directive, or several have names of its family.

        A build may make a whole family of names that no configuration spells: `lib_has_add`, `lib_has_mul`...
        """
        folders = [folder for folder in _upwards(os.path.dirname(test_file)) if _configuration_files(folder)]
        directives = self._directives_under(folders[-1] if folders else os.path.dirname(test_file))
        others = "\n".join(text for file, text in directives.items() if file != test_file)
        if name in others and re.search(_whole(name), others):
            return True
        family = _FAMILY.match(name)
        relatives = re.findall(rf"{re.escape(family[0])}[-\w]+", others) if family else []
        return len(set(relatives)) >= _LARGE_FAMILY


def _whole(name: str) -> str:
    return rf"(?<![-\w]){re.escape(name)}(?![-\w])"


def _upwards(folder: str) -> Iterator[str]:
    """Yields a directory and its parents, as far as the top of the repository."""
    for each in (Path(folder), *Path(folder).parents):
        yield str(each)
        if (each / ".git").exists():
            return


def _configuration_files(folder: str) -> list[str]:
    def matching(patterns: tuple[str, ...]) -> list[str]:
        return [os.path.join(folder, name) for pattern in patterns for name in glob(pattern, root_dir=folder)]

    files = matching(_LIT_FILES)
    if files:
        for package in map(os.path.dirname, matching(("*/__init__.py",))):  # as in `from helper import toolchain`
            files += [os.path.join(package, name) for name in glob("*.py", root_dir=package)]
        files += [*matching(_HELPER_FILES), *map(str, _LIT_LLVM.glob("llvm*.py"))]
    return files + matching(_OWN_FILES)


def _configuration_of(folder: str) -> str:
    files = {file for each in _upwards(folder) for file in _configuration_files(each)}
    texts = [text for text in map(read_text, files) if not _TEST.search(text)]
    return b"\n".join(texts).decode(errors="replace")


def _directives_under(root: str) -> dict[str, str]:
    """Returns the text of each file's directives, by the file's real path."""
    found = {}
    for parent, folders, names in os.walk(root):
        folders[:] = [name for name in folders if not name.startswith(".") and name != "Output"]
        for name in names:
            path = os.path.realpath(os.path.join(parent, name))
            found[path] = "\n".join(text for _, _, text in scan(read_text(path), KEYWORDS))
    return found
