"""Reads what can be told of a Makefile test without running make: its calls of FileCheck, and the files it needs.

`makefile.py` uses this for the test's plan and for its inputs. Only plain variables are followed. Where that is not
enough to know a call's arguments, the plan says that it is not complete, and lint then assumes less.
"""

import os
import re
from collections.abc import Iterable

from pylit.inputs.files import INCLUDE, files_at, files_under, input_root, link_target, paths_matching, read_if_file
from pylit.model.plan import PlannedStep
from pylit.model.test import Test
from pylit.script.substitution import ScriptLine
from pylit.shell import make_plan
from pylit.system.files import is_within

_ASSIGNMENT = re.compile(r"(?:(?:export|override)\s+)*(?P<name>[-\w.]+)\s*(?P<how>:{0,3}|[?+])=\s*(?P<value>.*)")
_VARIABLE = re.compile(r"\$(?:\(([-\w.]+)\)|\{([-\w.]+)\})")
_CALL = re.compile(r"(?:\$[({]FILECHECK[)}]|\bFileCheck(?:-\d+)?)[ \t]+(?P<arguments>[^|;&>#\n]*)")
_MAX_DEPTH = 8  # of includes, and of variables inside variables

# The ways in which a file of the test names one outside its directory.
_SHARED_INPUT = rb"(?:\.\./)+Inputs(?:/[^\s'\"|;&<>=,():\0]*)?"  # ../Inputs/a.txt
_SOURCE_ABOVE = rb"(?:\.\./)+[\w./+-]+\.(?:[ch](?:pp|xx)?|cc|cu|hh|hip|[fF](?:90|95)?|sh|py)(?![\w./-])"  # ../a.c
_SEARCHED_ABOVE = rb"-I[ \t]*((?:\.\./)+[\w./+-]+)"  # -I../include
_INCLUDED_ABOVE = rb"(?m)^[ \t]*[-s]?include[ \t]+\.\./([^\s/$]+)[ \t\r]*$"  # include ../Makefile.defs
_INCLUDE_LINE = re.compile(r"[ \t]*[-s]?include[ \t]+(?P<names>[^#]*)")
_ANY_PATH_ABOVE = re.compile(r"(?P<writes>>[ \t]*|\btee[ \t]+(?:-a[ \t]+)?)?(?P<name>(?:\.\./)+[\w./+-]+)")


def planned_checks(makefile: str, test: Test) -> tuple[list[PlannedStep], bool]:
    """Returns a step for each call of FileCheck that has an input, and whether those are surely all the calls."""
    lines = _logical_lines(makefile, test.file, _MAX_DEPTH)
    variables = _plain_variables(lines)
    commands = []
    scripts = filter(_is_script, _files_beside(makefile))
    complete = not any(b"filecheck" in read_if_file(script).lower() for script in scripts)
    for line in lines:
        for call in _CALL.finditer(line):
            arguments = call["arguments"]
            is_piped_into = line[: call.start()].rstrip().endswith("|")
            if is_piped_into or "<" in arguments or "-input-file" in arguments:
                if line.startswith(">", call.end()):  # drop the `2` of `2>`, and the `)` of `(... FileCheck a.c) >log`
                    arguments = re.sub(r"[\s\d)]*$", "", arguments)
                # `true` stands for whatever feeds FileCheck, so that lint does not report a missing input.
                commands.append(ScriptLine(f"true | FileCheck {_expand(arguments, variables)}", None))
            elif line.startswith("\t"):  # a recipe calls FileCheck in some other way
                complete = False
    return list(make_plan(commands, test, bash=False).steps), complete


def files_with_checks(makefile: str) -> list[str]:
    texts = {path: read_if_file(path) for path in _files_beside(makefile)}
    return [path for path, text in texts.items() if b"CHECK" in text and b"\0" not in text]


def included_from_above(makefile: str) -> list[str]:
    """Returns the names that a Makefile includes from the directory above, as in `include ../Makefile.defs`."""
    return [os.fsdecode(name) for name in re.findall(_INCLUDED_ABOVE, read_if_file(makefile))]


def included_makefiles(makefile: str, test: Test) -> list[str]:
    """Returns the files outside the test's directory that its Makefile includes, at any depth."""
    found = [makefile]
    lines: list[str] = []
    for path in found:  # the list grows as it is read
        own_lines = _logical_lines(path, test.file, depth=0)
        lines += own_lines
        for include in filter(None, map(_INCLUDE_LINE.match, own_lines)):
            names = _expand(include["names"], _plain_variables(lines))
            found += sorted(_included_paths(names, path, test).difference(found))
    return [path for path in found if not is_within(path, test.file)]


def _included_paths(names: str, including_file: str, test: Test) -> set[str]:
    """Returns the files that the names in an `include` line may mean. A full path belongs to the machine.

    In `$(TOP)/rules.mk`, an unknown `$(TOP)` may be the including file's directory, the test's, or any above that.
    """
    paths = []
    for word in names.split():
        name = re.sub(r".*[)}]/?(?=.)", "", word.rstrip(")"))
        folders = [test.file]
        if name != word:
            while is_within(os.path.dirname(folders[-1]), test.suite.source_root) and folders[-1] != os.sep:
                folders.append(os.path.dirname(folders[-1]))
            folders.append(os.path.dirname(including_file))
        if not name.startswith(("/", "$")):
            paths += [path for folder in folders for path in paths_matching(name, folder)]
    return set(filter(os.path.isfile, paths))


def paths_above(makefile: str, test: Test) -> list[str]:
    """Returns what the test's files and its rules name through `../` or link to, in its tier or not.

    A file that a recipe writes, as in `echo $(TESTNAME) >> ../passed.txt`, is left out.
    """
    paths = []
    for source in files_under(test.file):
        text = read_if_file(source)
        if b"\0" not in text:  # a program that was built may hold any name
            names = _names_above(text, is_makefile=source == makefile)
            paths += [path for name in names for path in paths_matching(os.fsdecode(name), os.path.dirname(source))]
        paths += link_target(source)

    rules = [makefile, *included_makefiles(makefile, test)]
    text_of_rules = "\n".join(line for path in rules for line in _logical_lines(path, test.file, depth=0))
    mentions = list(_ANY_PATH_ABOVE.finditer(text_of_rules))
    written = {mention["name"] for mention in mentions if mention["writes"]}
    for name in {mention["name"] for mention in mentions} - written:
        paths += filter(os.path.isfile, paths_matching(name, test.file))
    return [path for path in paths if path not in rules]


def inputs_outside(test: Test, sources: Iterable[str], makefile: str) -> set[str]:
    """Returns the files in the test's tier, but outside its directory, that its sources name, include or link to."""
    paths = []
    for source in sources:
        is_makefile = os.path.basename(source) == os.path.basename(makefile)
        for name in _names_above(read_if_file(source), is_makefile):
            paths += paths_matching(os.fsdecode(name), os.path.dirname(source))
        paths += link_target(source)
    return {path for path in files_at(paths, input_root(test)) if not path.startswith(test.file + os.sep)}


def _names_above(text: bytes, is_makefile: bool) -> list[bytes]:
    if b"../" not in text:
        return []
    names: list[bytes] = re.findall(_SHARED_INPUT, text)
    names += [name for name in re.findall(INCLUDE, text) if name.startswith(b"../")]
    if is_makefile:
        without_comments = re.sub(rb"#.*", b"", text)
        names += re.findall(_SOURCE_ABOVE, without_comments) + re.findall(_SEARCHED_ABOVE, without_comments)
    return names


def _files_beside(makefile: str) -> list[str]:
    with os.scandir(os.path.dirname(makefile)) as entries:
        paths = [entry.path for entry in entries if entry.is_file() and not entry.name.startswith(".")]
    return sorted(path for path in paths if path != makefile)


def _is_script(path: str) -> bool:
    return path.endswith((".sh", ".py", ".pl")) or (os.access(path, os.X_OK) and read_if_file(path).startswith(b"#!"))


def _logical_lines(path: str, folder: str, depth: int) -> list[str]:
    """Returns a Makefile's lines, joined and without comments, with those of the files that it includes by name."""
    text = read_if_file(path).decode("utf-8-sig", "surrogateescape").replace("\r\n", "\n").replace("\\\n", " ")
    lines = []
    for line in text.split("\n"):
        include = re.match(r"-?include\s+(\S+)", line)
        if include and depth:
            lines += _logical_lines(os.path.join(folder, include[1]), folder, depth - 1)
        elif not line.lstrip().startswith("#"):
            lines.append(line)
    return lines


def _plain_variables(lines: list[str]) -> dict[str, str]:
    """Returns the variables that have one value, whichever way the Makefile's conditionals go."""
    values: dict[str, set[str]] = {}
    for line in lines:
        found = None if line.startswith("\t") else _ASSIGNMENT.match(line.strip())
        if not found or (found["how"] == "?" and found["name"] in values):  # `?=` leaves an earlier value
            continue
        possible = values.setdefault(found["name"], set())
        possible.add(found["value"].partition("#")[0].strip())
        if found["how"] == "+":  # what `+=` adds to is not known, so a second value marks the variable as unknown
            possible.add("")
    return {name: possible.pop() for name, possible in values.items() if len(possible) == 1}


def _expand(text: str, variables: dict[str, str]) -> str:
    for _ in range(_MAX_DEPTH):
        text = _VARIABLE.sub(lambda found: variables.get(found[1] or found[2], found[0]), text)
    return text
