"""Reads the tables of pylit.toml into a `Project`, for `project.py`. docs/configuration.md describes the keys.

Every key is checked here, so that a mistake is reported with its line before any test runs.
"""

import os
import re
from collections.abc import Sequence

from pylit.model.errors import did_you_mean
from pylit.model.project import CompareRules, Lane, MakeRules, Project, Substitution, Tier, TimeboxRules
from pylit.model.skip import Skip
from pylit.script.substitution import CircularSubstitutionError, resolve_references
from pylit.system.toml_table import TomlTable

FORMAT_VERSION = 1
_KEYS = (
    "version",
    "name",
    "suffixes",
    "excludes",
    "timeout",
    "shell",
    "features",
    "probes",
    "env",
    "substitutions",
    "timebox",
    "tier",
    "lane",
    "skip",
    "make",
    "compare",
)
_LANE_KEYS = ("default", "substitutions", "env", "path", "params", "features", "probes", "version", "resources")
_MAKE_KEYS = ("steps", "status_file", "variables", "max_parallel", "passed_list", "failed_lists", "requires")
_SKIP_HEADING = r"\s*\[\[\s*(tool\.pylit\.)?skip\s*\]\]"


def read_project(table: TomlTable, path: str) -> Project:
    """`table` is the whole of pylit.toml, or `[tool.pylit]` of pyproject.toml. `path` is that file's."""
    version = table.count("version") or FORMAT_VERSION
    if version > FORMAT_VERSION:
        raise table.error("version", f"format version {version} is newer than this pylit's", "Upgrade pylit.")
    table.allow_only(*_KEYS)
    root = os.path.dirname(path)
    lanes = _lanes(table, root)
    make = table.table("make")
    make.allow_only(*_MAKE_KEYS, "test")
    make_rules = _make_rules(make, MakeRules())
    return Project(
        root=root,
        name=table.text("name") or Project.bare(root).name,
        file=path,
        suffixes=_suffixes(table),
        excludes=tuple(name.rstrip("/") for name in table.texts("excludes") or ()),
        timeout=table.seconds("timeout") or 0.0,
        bash=_wants_bash(table),
        tiers=_tiers(table, lanes),
        lanes=lanes,
        skips=read_skips(table, lanes, path),
        timebox=_timebox_rules(table.table("timebox")),
        make=make_rules,
        make_tests=_make_tests(make.table("test"), make_rules),
        compare=_compare_rules(table.table("compare")),
    )


def _suffixes(table: TomlTable) -> tuple[str, ...] | None:
    suffixes = table.texts("suffixes")
    for suffix in suffixes or ():
        if not suffix or re.search(r"[*?,\s]", suffix):
            raise table.error("suffixes", f"'{suffix}' is not a suffix", 'Write them as in suffixes = [".c", ".test"].')
    return suffixes


def _wants_bash(table: TomlTable) -> bool:
    shell = table.text("shell")
    if shell not in (None, "internal", "bash"):
        raise table.error("shell", f"there is no shell '{shell}'", 'Write shell = "internal" or shell = "bash".')
    return shell == "bash"


def _lanes(table: TomlTable, root: str) -> tuple[Lane, ...]:
    """Returns the declared lanes. A project that declares none has one, with the top-level settings."""
    lane_tables = table.table("lane")
    declared = tuple(_lane(name, lane_tables.table(name), table, root) for name in lane_tables.values)
    defaults = [lane.name for lane in declared if lane.default]
    if len(defaults) > 1:
        cause = f"lanes {' and '.join(defaults)} are each the default"
        raise lane_tables.table(defaults[1]).error("default", cause, "Keep default = true in one of them.")
    # This is read even if lanes are declared, so that a mistake is found in a setting that they all override.
    local = implicit_lane(table)
    return declared or (local,)


def implicit_lane(table: TomlTable) -> Lane:
    return Lane(
        substitutions=_substitutions(table),
        env=_env(table),
        features=_features(table),
        probes=table.mapping("probes"),
    )


def _lane(name: str, table: TomlTable, top_level: TomlTable, root: str) -> Lane:
    """Reads `[lane.NAME]`. Its settings are added to the top-level ones, and override those of the same name."""
    table.allow_only(*_LANE_KEYS)
    if not re.fullmatch(r"\w[\w.+-]*", name, re.ASCII):
        raise table.error(None, f"'{name}' cannot name a lane", "Use letters, digits, and . _ + - after the first.")
    return Lane(
        name=name,
        declared=True,
        default=table.flag("default") or False,
        substitutions=_substitutions(top_level, table),
        env=_env(top_level) | _env(table),
        path=tuple(absolute_path(folder, root) for folder in table.texts("path") or ()),
        written_path=table.texts("path") or (),
        params=table.mapping("params"),
        features=_features(top_level) | _features(table) | {f"lane={name}"},
        probes=top_level.mapping("probes") | table.mapping("probes"),
        version=table.text("version"),
        resources=_resources(table.table("resources")),
    )


def absolute_path(path: str, root: str) -> str:
    return os.path.normpath(os.path.join(root, os.path.expanduser(path)))


def _features(table: TomlTable) -> frozenset[str]:
    return frozenset(table.texts("features") or ())


def _env(table: TomlTable) -> dict[str, str]:
    env = table.mapping("env")
    for name in env:
        if not name or "=" in name:
            raise table.error("env", f"'{name}' cannot name a variable", 'Write it as in env = { NAME = "value" }.')
    return env


def _resources(table: TomlTable) -> dict[str, float]:
    for name, amount in table.values.items():
        if type(amount) not in (int, float) or not amount > 0:
            raise table.error(name, f"'{name}' is not an amount", "Write it as in resources = { GPU = 1 }.")
    return dict(table.values)


def _substitutions(*tables: TomlTable) -> tuple[Substitution, ...]:
    """Reads the substitutions of the tables. Where two have the same name, the later table's counts."""
    defined_in = {name: table for table in tables for name in table.mapping("substitutions")}
    values = {name: value for table in tables for name, value in table.mapping("substitutions").items()}
    if "" in values:
        raise defined_in[""].error("substitutions", "a substitution has no name", 'Write it as in "%cc" = "clang".')
    try:
        return resolve_references(values)
    except CircularSubstitutionError as circle:
        cause = f"substitutions go round in a circle: {' -> '.join(circle.names)}"
        raise defined_in[circle.names[-1]].error("substitutions", cause, "Spell one of them out.") from None


def _lane_names(table: TomlTable, lanes: tuple[Lane, ...]) -> tuple[str, ...] | None:
    """Reads the `lanes` of a tier or a skip. None means all of them."""
    names = table.texts("lanes")
    known = [lane.name for lane in lanes]
    if names == ():
        raise table.error("lanes", "'lanes' is empty", "Name a lane, or leave the key out to mean all of them.")
    for name in names or ():
        if name not in known:
            hint = did_you_mean(name, known) or f"Define it under [lane.{name}]."
            raise table.error("lanes", f"there is no lane '{name}'", hint)
    return names


def _tiers(table: TomlTable, lanes: tuple[Lane, ...]) -> tuple[Tier, ...]:
    tiers: list[Tier] = []
    for entry in table.tables("tier"):
        entry.allow_only("name", "blocking", "timebox", "lanes")
        name = os.path.normpath(entry.text("name") or ".")
        if os.path.isabs(name) or name.split(os.sep)[0] in (".", ".."):
            cause = "a tier needs the name of a directory beside this file"
            raise entry.error("name", cause, 'Write it as in name = "smoke".')
        for other in tiers:
            one_holds_the_other = os.path.commonpath((name, other.name)) in (name, other.name)
            if one_holds_the_other:
                raise entry.error("name", f"tiers '{other.name}' and '{name}' overlap", "Give each its own directory.")
        # Both are true unless the file says otherwise.
        blocking = entry.flag("blocking") is not False
        timebox = entry.flag("timebox") is not False
        tiers.append(Tier(name, blocking, timebox, _lane_names(entry, lanes)))
    return tuple(tiers)


def read_skips(table: TomlTable, lanes: tuple[Lane, ...], path: str) -> tuple[Skip, ...]:
    entries = table.tables("skip")
    skips = []
    for entry, line in zip(entries, _skip_lines(table, entries), strict=True):
        entry.allow_only("tests", "reason", "until", "lanes", "owner", "link")
        tests = entry.texts("tests")
        if not tests:
            raise entry.error("tests", "this skip names no tests", 'Add their ids, as in tests = ["slow/*"].')
        skip = Skip(
            tests=tests,
            reason=entry.text("reason") or "",
            until=entry.date("until"),
            lanes=_lane_names(entry, lanes),
            line=line,
            file=path,
            owner=entry.text("owner"),
            link=entry.text("link"),
        )
        skips.append(skip)
    return tuple(skips)


def _skip_lines(table: TomlTable, entries: list[TomlTable]) -> Sequence[int | None]:
    """Returns the line on which each skip starts."""
    if not entries:
        return []
    lines = enumerate(table.source.split("\n"), 1)
    headings = [number for number, line in lines if re.match(_SKIP_HEADING, line)]
    if len(headings) == len(entries):
        return headings
    # They are written some other way, as in `skip = [{...}]`. An error finds its line by parsing, which is slower.
    return [entry.error(None, "").line for entry in entries]


def _timebox_rules(table: TomlTable) -> TimeboxRules:
    table.allow_only(*TimeboxRules._fields)
    given: dict[str, int] = {}
    for key in table.values:
        value = table.count(key) if key == "passes" else table.days(key)
        if value is not None:
            given[key] = value
    if given.get("length") == 0:
        raise table.error("length", "a time box must last at least a day", 'Write it as in length = "12w".')
    return TimeboxRules(**given)


def _make_rules(table: TomlTable, base: MakeRules) -> MakeRules:
    """Reads `[make]` or `[make.test.ID]`. What the table leaves out is taken from `base`."""
    steps = table.texts("steps")
    status_file = table.text("status_file")
    passed_list = table.text("passed_list")
    failed_lists = table.texts("failed_lists")
    requires = table.texts("requires")
    if "" in (failed_lists or ()):
        raise table.error("failed_lists", "a list has no name", 'Write it as in failed_lists = ["../failed.txt"].')
    if steps == ():
        raise table.error("steps", "'steps' is empty, so nothing would run", 'For the default target, write [""].')
    return MakeRules(
        steps=steps or base.steps,
        status_file=base.status_file if status_file is None else status_file,
        variables={**base.variables, **table.mapping("variables")},
        max_parallel=table.count("max_parallel") or base.max_parallel,
        passed_list=base.passed_list if passed_list is None else passed_list,
        failed_lists=base.failed_lists if failed_lists is None else failed_lists,
        requires=base.requires if requires is None else requires,
    )


def _make_tests(table: TomlTable, base: MakeRules) -> dict[str, MakeRules]:
    for name in table.values:
        table.table(name).allow_only(*_MAKE_KEYS)
    return {name: _make_rules(table.table(name), base) for name in table.values}


def _compare_rules(table: TomlTable) -> CompareRules:
    table.allow_only(*CompareRules._fields)
    return CompareRules(ignore=_regexes(table, "ignore"), mask=_regexes(table, "mask"))


def _regexes(table: TomlTable, key: str) -> tuple[str, ...]:
    patterns = table.texts(key)
    if not patterns:
        return ()
    from pylit.system.expressions import problem_with

    hint = rf"Write it in single quotes, as in {key} = ['^\s*\.ident']."
    for pattern in patterns:
        if problem := problem_with(pattern):
            raise table.error(key, f"in '{key}', {problem}", hint)
    return patterns
