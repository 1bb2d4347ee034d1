"""Reads pylit.local.toml, which overrides the keys of pylit.toml on one machine and is not committed.

Most overrides only say where this machine keeps its tools, and the lane is then still the committed one. Any other
override makes it a lane of this machine's own, whose results are no evidence for a promotion:

    committed                  local
    "%cc" = "clang-22 -O2"     "%cc" = "/my/bin/clang-22 -O2"     only a path differs
    ROCM = "/opt/rocm"         ROCM = "/my/rocm-7"                only a path differs
    "%cc" = "clang-22 -O2"     "%cc" = "clang-22 -O0"             a flag differs
    "%cc" = "clang-22 -O2"     "%cc" = "/bin/true -O2"            the program differs
"""

import os
import re
import shlex
from collections.abc import Iterator, Mapping

from pylit.model.project import LOCAL_FILE, Lane, MakeRules, Project
from pylit.script.variables import Reference, expand_variables, replace_references
from pylit.suite.settings import implicit_lane, read_project, read_skips
from pylit.system.toml_table import TomlTable

Change = tuple[str, str]  # a key, and its value on this machine

# A full path or a list of them, alone or as in `-I/usr/include` and `--sysroot=/opt`.
_PATHS = re.compile(r"(?:^|(?<=[=,:])|(?<=^-[A-Za-z]))/[^=,:]*(?::/[^=,:]*)*")
# Unless it exists, `/Od` is a flag of clang-cl's, `/bin/cc -O0` is a command, and neither is a path.
_FLAG_OR_COMMAND = re.compile(r"^/[A-Z][^/]*$|[\s;|&]")
_ANY_PATH = "/<path>"
_SHARED_KEYS = ("tier", "timebox")


def overridden(table: TomlTable, local: TomlTable) -> TomlTable:
    """Returns the project's table with the local keys in place of its own. Skips are left to `read_overridden`."""
    for key in _SHARED_KEYS:
        if key in local.values:
            hint = f"Move it to {table.file}: the rules of the tiers are the same for everyone."
            raise local.error(key, f"'{key}' cannot be set in {LOCAL_FILE}", hint)
    merged = local.laid_over(table)
    merged.values.pop("skip", None)

    local_lanes = local.table("lane")
    if any(local_lanes.table(name).flag("default") for name in local_lanes.values):
        for name, lane in merged.values["lane"].items():
            lane["default"] = local_lanes.table(name).flag("default") or False
    return merged


def read_overridden(committed: Project, merged: TomlTable, local: TomlTable, local_path: str) -> Project:
    """Returns the project as the two files give it."""
    assert committed.file
    project = read_project(merged, committed.file)
    lanes = project.lanes
    if not project.lane(committed.lanes[0].name):
        lanes += (implicit_lane(merged),)  # a promotion is still judged on it, though this machine declares others
    return project._replace(lanes=lanes, skips=committed.skips + read_skips(local, lanes, local_path))


def changes(committed: Project, project: Project, lane: Lane) -> tuple[Change, ...]:
    """Returns the keys in which a lane of the overridden project differs by more than a path."""
    return (*_lane_changes(committed, lane), *_suite_changes(committed, project))


def _lane_changes(committed: Project, lane: Lane) -> Iterator[Change]:
    """`path`, `default` and `resources` only say where the lane runs, so they are never a change."""
    old = committed.lane(lane.name)
    if old is None:
        yield f"lane.{lane.name}", ""
        old = Lane()
    # A variable such as LD_LIBRARY_PATH may be added, as it may be in the caller's environment.
    old_env = dict.fromkeys(lane.env, _ANY_PATH) | dict(old.env)
    yield from _table_changes("env", old_env, lane.env)
    yield from _table_changes("substitutions", _substitutions(old), _substitutions(lane))
    yield from _table_changes("params", old.params, lane.params)
    yield from _table_changes("probes", old.probes, lane.probes)
    if lane.features != old.features:
        yield "features", " ".join(sorted(lane.features))
    if not _only_paths_differ(old.version or "", lane.version or ""):
        yield "version", lane.version or ""


def _substitutions(lane: Lane) -> dict[str, str]:
    return {each.pattern: each.replacement for each in lane.substitutions}


def _suite_changes(committed: Project, project: Project) -> Iterator[Change]:
    if project.timeout != committed.timeout:
        yield "timeout", str(project.timeout)
    if project.bash != committed.bash:
        yield "shell", str(project.bash)
    yield from _make_changes("make", committed.make, project.make)
    for test_id, rules in project.make_tests.items():
        yield from _make_changes(f"make.test.{test_id}", committed.make_tests.get(test_id, committed.make), rules)


def _make_changes(table: str, old: MakeRules, new: MakeRules) -> Iterator[Change]:
    yield from _table_changes(f"{table}.variables", old.variables, new.variables)
    for key, value in new._asdict().items():
        if key not in ("variables", "max_parallel") and value != getattr(old, key):
            yield f"{table}.{key}", str(value)


def _table_changes(table: str, old: Mapping[str, str], new: Mapping[str, str]) -> Iterator[Change]:
    for name, value in sorted(new.items()):
        if name not in old or not _only_paths_differ(old[name], value):
            yield f"{table}.{name}", expand_variables(value)


def _only_paths_differ(old: str, new: str) -> bool:
    """A committed `%{env:NAME}` stands for its default, or else for any path. A local one stands for its value."""

    def as_path(reference: Reference) -> str:
        if reference.text not in old:
            return expand_variables(reference.text)
        return f"/<{reference.name}>" if reference.default is None else replace_references(reference.default, as_path)

    return _are_same_words(_words(replace_references(old, as_path)), _words(replace_references(new, as_path)))


def _are_same_words(old: list[str], new: list[str]) -> bool:
    return len(old) == len(new) and all(map(_is_same_word, old, new))


def _words(text: str) -> list[str]:
    if text.startswith("/") and os.path.exists(text):
        return [text]  # it may have spaces
    try:
        return shlex.split(text)
    except ValueError:
        return [text]


def _is_same_word(old: str, new: str) -> bool:
    if old == new or (os.path.isabs(new) and os.path.basename(old) == os.path.basename(new)):
        return True
    if _PATHS.sub(_ANY_PATH, old) != _without_paths(new):
        return False
    return all(map(_may_stand_for, _PATHS.findall(old), _PATHS.findall(new)))


def _may_stand_for(old_path: str, new_path: str) -> bool:
    """A folder may have any name. A file must keep its own, unless a variable gave that, as in `%{env:CC}`."""
    old_name = os.path.basename(old_path)
    return not os.path.isfile(new_path) or old_name == os.path.basename(new_path) or old_name.startswith("<")


def _without_paths(word: str) -> str:
    """`-I/usr/include` becomes `-I/<path>`."""

    def stand_in(found: re.Match[str]) -> str:
        is_path = os.path.exists(found[0]) or not _FLAG_OR_COMMAND.search(found[0])
        return _ANY_PATH if is_path else found[0]

    return _PATHS.sub(stand_in, word)


def given_value(reference: Reference) -> str | None:
    """Returns what the caller's variable changes in a lane, or None if that is nothing but paths.

    For `%{env:CC:-clang-19}`, it is None under `CC=/my/clang-19`, and `/<path>/clang-22` under `CC=/my/clang-22`.
    """
    if reference.value is None:
        return None
    words = _words(reference.value)
    if reference.default is None:
        portable = [_without_paths(word) for word in words]
        return None if portable == [_ANY_PATH] else " ".join(portable)

    is_a_folder = len(words) == 1 and _without_paths(words[0]) == _ANY_PATH and not os.path.isfile(words[0])
    if is_a_folder or _are_same_words(_words(reference.default), words):
        return None
    return " ".join(map(_with_only_its_name, words))


def _with_only_its_name(word: str) -> str:
    is_a_file = os.path.isabs(word) and os.path.isfile(word)
    return f"{_ANY_PATH}/{os.path.basename(word)}" if is_a_file else _without_paths(word)
