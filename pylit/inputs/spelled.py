"""Finds the inputs that a test file spells out itself, before any substitution is made.

These go into the content hash, which must be the same on every lane and every machine. So this module reads the
directives as they are written: both sides of a `%if` count, and `%S/Inputs/%{name}.h` stands for every header there.
Stored hashes depend on these rules. To widen what moves with a test, change `planned.py` instead.
"""

import os
import re
from functools import lru_cache

from pylit.inputs.files import (
    DIRECTORY_RULES,
    files_at,
    included_by,
    link_target,
    listing,
    paths_matching,
    read_if_file,
)
from pylit.model.project import TIMEBOX
from pylit.script.defaults import TEST_DIRECTORY
from pylit.script.directives import DEFINE, has_run_line
from pylit.script.scan import RUN, scan
from pylit.shell.bash_syntax import plan_pipelines
from pylit.shell.plan_queries import Mention, mentions

# The endings of files that a compiler writes, and of other files that a run or an editor leaves behind.
_COMPILED = (".o", ".obj", ".s", ".ll", ".bc", ".i", ".ii", ".a", ".so", ".d", ".exe", ".gcno", ".gcda", ".mod")
_LEFT_BEHIND = (*_COMPILED, ".out", ".log", ".tmp", ".profraw", ".orig", ".rej", ".bak", "~")

_TEST_DIRECTORY = re.compile(f"{TEST_DIRECTORY}/")
_TEST_FILE = re.compile(r"%(?:/?s|\{/?s:real\})(?=[-._])")  # the `%s` of `%s.expected`


def spelled_inputs(file: str, text: bytes, root: str) -> set[str]:
    """Returns the files under `root` that the test in `file`, which holds `text`, may read."""
    folder, own_name = os.path.split(file)
    names_here = listing(folder).names
    names_in_inputs = listing(f"{folder}/Inputs").names if "Inputs" in names_here else frozenset()
    read: list[str] = []
    written: list[str] = []
    for word, is_output in _mentions(text):
        paths = written if is_output else read
        base = word.rpartition("/")[2]
        if relative := _relative_path(word, own_name, names_here):
            paths += paths_matching(relative, folder)
        elif base in names_in_inputs:  # it is reached through a search path or a substitution
            paths.append(f"{folder}/Inputs/{base}")
    read += [path for path in namesakes(file) if not path.endswith(_LEFT_BEHIND)]
    read += included_by(file, text)
    read += link_target(file)
    return files_at(read, root) - {file, *written}


def namesakes(file: str) -> list[str]:
    """Returns the files such as `a.c.expected` and `a.h` beside `a.c`, but not those that have RUN lines themselves."""
    folder, name = os.path.split(file)
    prefix = os.path.splitext(name)[0] + "."
    paths = [
        f"{folder}/{other}"
        for other in listing(folder).by_stem.get(name.partition(".")[0], ())
        if other != name and other.startswith(prefix) and not other.endswith(TIMEBOX) and other not in DIRECTORY_RULES
    ]
    return [path for path in paths if os.path.isfile(path) and not has_run_line(read_if_file(path))]


def _mentions(text: bytes) -> set[Mention]:
    return {mention for _, _, line in scan(text, (RUN, DEFINE)) for mention in _mentions_in_line(line)}


@lru_cache(maxsize=4096)  # the tests of a suite have many of their RUN lines in common
def _mentions_in_line(line: str) -> set[Mention]:
    """Bash's grammar reads the line, because it accepts a fragment too, such as the value of a `DEFINE:`."""
    commands = [command for pipeline in plan_pipelines(line.replace("\0", " ")) for command in pipeline.commands]
    return {mention for command in commands for mention in mentions(command)}


def _relative_path(word: str, own_name: str, names_here: frozenset[str]) -> str | None:
    """Returns the path that a word spells, relative to the test's folder, or None. For a test `a.c`:

    -I%S/include  ->  include        %s.expected  ->  a.c.expected        data.txt  ->  data.txt, if that exists
    """
    if found := _TEST_DIRECTORY.search(word):
        return word[found.end() :].replace("%basename_t", own_name)
    if found := _TEST_FILE.search(word):
        return own_name + word[found.end() :]
    word = word.removeprefix("-I").removeprefix("@").removeprefix("./")
    if word == "Inputs" or word.startswith(("Inputs/", "../")):
        return word
    exists = word.partition("/")[0] in names_here
    looks_like_path = "." in word or "/" in word
    has_own_stem = word.partition(".")[0] == own_name.partition(".")[0]
    is_built = word == "a.out" or (has_own_stem and word.endswith(_COMPILED))
    return word if exists and looks_like_path and not is_built else None
