"""The files that a test needs beside itself: those that it names, and those that are named after it."""

import os
import re
import stat
import time
from collections.abc import Callable
from typing import TypeVar

from pylit.model.project import LIT_CONFIGS, MAKEFILES, STATE_DIR, TIMEBOX
from pylit.system.files import read_bytes

T = TypeVar("T")
# These belong to their folder, and to no test in it.
FOLDER_FILES = ("lit.local.cfg", "lit.local.cfg.py", *LIT_CONFIGS, "Makefile.rules")

_COMPILED = (".o", ".obj", ".s", ".ll", ".bc", ".i", ".ii", ".a", ".so", ".d", ".exe", ".gcno", ".gcda", ".mod")
_LITTER = (*_COMPILED, ".out", ".log", ".tmp", ".profraw", ".orig", ".rej", ".bak", "~")
_COMMAND = rb"(?:RUN|DEFINE):(.*)"
_WORD = r"""(>\s*|(?<!\S)-o[\s=]*)?((?:[^\s'"|;&<>=,()]*"[^"\n]*"|[^\s'"|;&<>=,()]*'[^'\n]*')*[^\s'"|;&<>=,()]*)"""
_HERE = r"^.*?%(?:/?[Sp]|\{/?[Sp]:real\})/"
_SELF = r"^.*?%(?:/?s|\{/?s:real\})"
_INCLUDE = rb'include\s*["<]([^">\n\0]+)[">]'
_SHARED = rb"(?:\.\./)+Inputs(?:/[^\s'\"|;&<>=,():\0]*)?"
_SOURCE_ABOVE = rb"(?:\.\./)+[\w./+-]+\.(?:[ch](?:pp|xx)?|cc|cu|hh|hip|[fF](?:90|95)?|sh|py)(?![\w./-])"
_SEARCHED_ABOVE = rb"-I[ \t]*((?:\.\./)+[\w./+-]+)"
_INNER_REDIRECT = r"(?:^|[\s\d&])>>?\s*([^\s|;&<>()]+)"
_COARSEST_CLOCK = 2.0  # seconds, of any file system

_listings: dict[str, tuple[int, frozenset[str], dict[str, list[str]]]] = {}


def until_changed(compute: Callable[[str], T]) -> Callable[[str], T]:
    """Keeps what is computed from a file until the file changes: many tests may name one large `Inputs/`."""
    known: dict[str, tuple[tuple[int, int, int], T]] = {}

    def cached(path: str) -> T:
        try:
            status = os.stat(path)
        except OSError:
            return compute(path)
        stamp = status.st_ino, status.st_ctime_ns, status.st_size
        if path in known and known[path][0] == stamp:
            return known[path][1]
        settled = time.time() - status.st_ctime > _COARSEST_CLOCK  # or a second change could get the same stamp
        value = compute(path)
        if settled:
            known[path] = stamp, value
        return value

    return cached


def of_file(file: str, data: bytes, root: str) -> set[str]:
    """The files under `root` that the test in `file`, which holds `data`, may read."""
    read, written = _named(file, data)
    beside = [path for path in namesakes(file) if not path.endswith(_LITTER)]
    return _follow(read + beside + _included(file, data) + _link_target(file), root) - {file, *written}


def of_directory(directory: str, files: list[str], root: str) -> set[str]:
    """The files under `root`, but outside a test's directory, that its `files` name, include or link to."""
    found = []
    for file in files:
        data = _read(file)
        names = re.findall(_SHARED, data) if b"../Inputs" in data else []
        if b"../" in data:
            names += [name for name in re.findall(_INCLUDE, data) if name.startswith(b"../")]
            if os.path.basename(file) in MAKEFILES:
                code = re.sub(rb"#.*", b"", data)
                names += re.findall(_SOURCE_ABOVE, code) + re.findall(_SEARCHED_ABOVE, code)
        for name in map(os.fsdecode, names):
            found += _expand(os.path.dirname(file), name)
        found += _link_target(file)
    return {path for path in _follow(found, root) if not path.startswith(directory + os.sep)}


def makefile_in(directory: str) -> str:
    """The file that make would read there, if there is one."""
    names = _listing(directory)[0]
    return next((os.path.join(directory, name) for name in MAKEFILES if name in names), "")


def namesakes(file: str) -> list[str]:
    """The files such as `a.c.expected` and `a.h` beside `a.c`, but not those that have RUN lines themselves."""
    folder, name = os.path.split(file)
    prefix = os.path.splitext(name)[0] + "."
    others = [
        f"{folder}/{other}"
        for other in _listing(folder)[1].get(name.partition(".")[0], ())
        if other != name and other.startswith(prefix) and not other.endswith(TIMEBOX) and other not in FOLDER_FILES
    ]
    if not others:
        return []
    from pylit.script.directives import has_run_line

    return [path for path in others if os.path.isfile(path) and not has_run_line(_read(path))]


def files_under(folder: str) -> list[str]:
    """Every file and link under a folder, but for what git, Python and pylit keep there."""
    found = []
    for parent, folders, names in os.walk(folder):
        links = [name for name in folders if os.path.islink(f"{parent}/{name}")]
        folders[:] = [name for name in folders if name not in (".git", STATE_DIR, "__pycache__")]
        found += [f"{parent}/{name}" for name in names + links]
    return found


def _named(file: str, data: bytes) -> tuple[list[str], list[str]]:
    """The paths that the words of the RUN lines stand for: those that are read, and those that are written."""
    folder, own = os.path.split(file)
    here = _listing(folder)[0]
    shared = _listing(f"{folder}/Inputs")[0] if "Inputs" in here else frozenset()
    read: list[str] = []
    written: list[str] = []
    for output, word in re.findall(_WORD, os.fsdecode(b"\n".join(re.findall(_COMMAND, data)).replace(b"\0", b" "))):
        if word in ("", "%s"):
            continue
        found = written if ">" in output or (output and "Inputs/" not in word) else read
        if '"' in word or "'" in word:  # the quotes hold one path, or else a command with several
            word = word.replace('"', "").replace("'", "")
            words = {word, *re.split(r"[\s|;&<>=,()]+", word)}
            targets = (_relative(target, own, here) for target in re.findall(_INNER_REDIRECT, word))
            written += [path for name in targets if name for path in _expand(folder, name)]
        else:
            words = {word}
        for word in words:
            if name := _relative(word, own, here):
                found += _expand(folder, name)
            elif (base := word.rpartition("/")[2]) in shared:  # reached through a search path or a substitution
                found.append(f"{folder}/Inputs/{base}")
    return read, written


def _relative(word: str, own: str, here: frozenset[str]) -> str | None:
    """The path from the test's folder that a word spells, if it spells one."""
    if "%" in word:
        if found := re.match(_HERE, word):
            return word[found.end() :].replace("%basename_t", own)
        if found := re.match(_SELF + r"(?=[-._])", word):
            return own + word[found.end() :]
    word = word.removeprefix("-I").removeprefix("@").removeprefix("./")
    if word == "Inputs" or word.startswith(("Inputs/", "../")):
        return word
    built = word == "a.out" or (word.endswith(_COMPILED) and word.partition(".")[0] == own.partition(".")[0])
    return word if word.partition("/")[0] in here and ("." in word or "/" in word) and not built else None


def _expand(folder: str, name: str) -> list[str]:
    """The paths that a name may mean. A wildcard or a variable in it stands for anything."""
    if any(mark in name for mark in "*?[%$") and not os.path.lexists(f"{folder}/{name}"):
        import glob

        names = glob.glob(re.sub(r"[%$](?:\{[^}]*\}|\w*)", "*", name), root_dir=folder)
    else:
        names = [name]
    paths = (os.path.normpath(f"{folder}/{name}") for name in names)
    return [path for path in paths if not (folder + os.sep).startswith(path + os.sep)]


def _included(file: str, data: bytes) -> list[str]:
    if b"include" not in data:
        return []
    folder = os.path.dirname(file)
    names = map(os.fsdecode, re.findall(_INCLUDE, data))
    return [os.path.normpath(f"{place}/{name}") for name in names for place in (folder, f"{folder}/Inputs")]


def _link_target(path: str) -> list[str]:
    return [os.path.normpath(os.path.join(os.path.dirname(path), os.readlink(path)))] if os.path.islink(path) else []


def _follow(pending: list[str], root: str) -> set[str]:
    """The files at those paths, with whatever they include or link to."""
    seen, found = set(), set()
    while pending:
        path = pending.pop()
        if path in seen:
            continue
        seen.add(path)
        try:
            mode = os.lstat(path).st_mode if path.startswith(root + os.sep) else 0
        except OSError:
            continue
        if stat.S_ISDIR(mode):
            pending += files_under(path)
        elif mode and not path.endswith(TIMEBOX) and path.rpartition(os.sep)[2] not in FOLDER_FILES:
            found.add(path)
            pending += _includes_of(path) + (_link_target(path) if stat.S_ISLNK(mode) else [])
    return found


@until_changed
def _includes_of(path: str) -> list[str]:
    return _included(path, _read(path))


def _read(path: str) -> bytes:
    try:
        return read_bytes(path) if os.path.isfile(path) else b""
    except OSError:
        return b""


def _listing(folder: str) -> tuple[frozenset[str], dict[str, list[str]]]:
    """A folder's names, and the same by their part before the first dot."""
    try:
        stamp = os.stat(folder).st_mtime_ns
        if folder not in _listings or _listings[folder][0] != stamp:
            names = os.listdir(folder)
            stems: dict[str, list[str]] = {}
            for name in names:
                stems.setdefault(name.partition(".")[0], []).append(name)
            _listings[folder] = stamp, frozenset(names), stems
    except OSError:
        return frozenset(), {}
    return _listings[folder][1:]
