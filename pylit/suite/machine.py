"""Fits a committed project to this machine: applies pylit.local.toml, and fills in each `%{env:NAME}`.

`project.py` loads this module only for a project that needs it. The result keeps the settings as they are committed,
since a test's setup is taken from those, and so is the same on every machine.
"""

import os
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from pylit.model.errors import PylitError
from pylit.model.project import Lane, MakeRules, Project
from pylit.script.variables import Reference, expand_variables, needed_references
from pylit.suite import local_file
from pylit.suite.settings import absolute_path
from pylit.system.toml_table import TomlTable, load

# What a shell would expand. The dynamic linker expands `$ORIGIN`, `$LIB` and `$PLATFORM` itself.
_SHELL_SYNTAX = re.compile(r"\$[{(]?(?!(?:ORIGIN|LIB|PLATFORM)\b)([A-Za-z_]\w*)[})]?|(?<![^:=\s])~(?=[/:]|$)")


class _Setting(NamedTuple):
    """One value that may hold `%{env:NAME}`, with the table and the key that an error is to point at."""

    kind: str  # such as "env" or "path"
    text: str
    table: TomlTable
    key: str


def on_this_machine(committed: Project, table: TomlTable, local_path: str | None) -> Project:
    """`table` is the one that `committed` was read from."""
    committed_references = {lane.name: _references(committed, lane, table) for lane in committed.lanes}
    project = committed
    if local_path:
        local = load(local_path)
        table = local_file.overridden(table, local)
        project = local_file.read_overridden(committed, table, local, local_path)

    lanes = []
    for lane in project.lanes:
        references = _references(project, lane, table)  # first, since it gives a malformed one its line
        as_committed = committed_references.get(lane.name, references)
        lane = lane._replace(
            needs_variables=any(reference.default is None for _, reference in as_committed),
            unset_variable=_unset_variable(lane, references),
            given_values=_given_values(as_committed),
            local_changes=local_file.changes(committed, project, lane) if local_path else (),
        )
        lanes.append(_expanded_lane(lane, project.root))
    warnings = [text for lane in project.lanes for each in _settings(project, lane, table) for text in _warnings(each)]
    return project._replace(
        lanes=tuple(lanes),
        make=_expanded_rules(project.make),
        make_tests={test_id: _expanded_rules(rules) for test_id, rules in project.make_tests.items()},
        committed=committed,
        warnings=tuple(dict.fromkeys(warnings)),
    )


# Finding the references.


def _settings(project: Project, lane: Lane, top_level: TomlTable) -> Iterator[_Setting]:
    """Yields the values that are in force on a lane."""
    own = top_level.table("lane").table(lane.name)
    substitutions = {each.pattern: each.replacement for each in lane.substitutions}
    tables = {"env": lane.env, "substitutions": substitutions, "params": lane.params, "probes": lane.probes}
    for kind, values in tables.items():
        for name, text in values.items():
            defined_in = own if name in own.table(kind).values else top_level
            yield _Setting(kind, text, defined_in.table(kind), name)
    for folder in lane.written_path:
        yield _Setting("path", folder, own, "path")
    if lane.version:
        yield _Setting("version", lane.version, own, "version")

    make = top_level.table("make")
    for name, text in project.make.variables.items():
        yield _Setting("variables", text, make.table("variables"), name)
    for test_id in project.make_tests:
        of_test = make.table("test").table(test_id)
        for name, text in of_test.mapping("variables").items():
            yield _Setting("variables", text, of_test.table("variables"), name)


def _references(project: Project, lane: Lane, table: TomlTable) -> list[tuple[_Setting, Reference]]:
    found = []
    for setting in _settings(project, lane, table):
        try:
            found += [(setting, reference) for reference in needed_references(setting.text)]
        except PylitError as error:
            raise setting.table.error(setting.key, error.cause, error.hint) from None
    return found


def _unset_variable(lane: Lane, references: list[tuple[_Setting, Reference]]) -> PylitError | None:
    unset = [(setting, each.name) for setting, each in references if each.value is None and each.default is None]
    if not unset:
        return None
    first_setting, first_name = unset[0]
    names = list(dict.fromkeys(name for _, name in unset))
    subject = f"the variable {first_name} is" if len(names) == 1 else f"the variables {', '.join(names)} are"
    hint = f"Set it, give it a default as in %{{env:{first_name}:-VALUE}}, or override the key in pylit.local.toml."
    return first_setting.table.error(first_setting.key, f"lane '{lane.name}' cannot run here: {subject} not set", hint)


def _given_values(references: list[tuple[_Setting, Reference]]) -> tuple[tuple[str, str], ...]:
    """Returns `Lane.given_values`. `OPT=-O0` is one of them, and `ROCM=/my/rocm` is not."""
    given = set()
    for setting, reference in references:
        if setting.kind != "path" and (value := local_file.given_value(reference)) is not None:
            given.add((reference.text, value))
    return tuple(sorted(given))


def _warnings(setting: _Setting) -> Iterator[str]:
    if setting.kind not in ("env", "path"):
        return
    for found in _SHELL_SYNTAX.finditer(setting.text):
        is_expanded = setting.kind == "path" and found[0] == "~" and found.start() == 0
        if not is_expanded:
            hint = f"For the caller's variable, write %{{env:{found[1] or 'HOME'}}}."
            yield str(setting.table.error(setting.key, f"'{found[0]}' in `{setting.kind}` is taken literally", hint))


# Expanding them.


def _expanded_lane(lane: Lane, root: str) -> Lane:
    substitutions = [
        each._replace(replacement=expand_variables(each.replacement, in_command=True)) for each in lane.substitutions
    ]
    return lane._replace(
        substitutions=tuple(substitutions),
        env=_expanded(lane.env, in_command=False),
        path=tuple(absolute_path(folder, root) for written in lane.written_path for folder in _folders(written)),
        params=_expanded(lane.params, in_command=False),
        probes=_expanded(lane.probes, in_command=True),
        version=lane.version and expand_variables(lane.version, in_command=True),
    )


def _folders(written: str) -> list[str]:
    """A variable may hold several folders, as PATH does, or none. An empty one must not become the project's root."""
    expanded = expand_variables(written)
    return [written] if expanded == written else [folder for folder in expanded.split(os.pathsep) if folder]


def _expanded_rules(rules: MakeRules) -> MakeRules:
    return rules._replace(variables=_expanded(rules.variables, in_command=True))


def _expanded(values: Mapping[str, str], in_command: bool) -> dict[str, str]:
    return {name: expand_variables(text, in_command) for name, text in values.items()}
