"""Takes a test's setup (see `model/setup.py`), which is the same in two checkouts, on two machines and in two tiers.

The worker takes it just before a test runs, and `promote` and `status` take it to tell which results still count. The
digests are stored, so a change to what goes into one makes every earlier pass stop counting.
"""

import os
import sys
from collections.abc import Iterable
from functools import lru_cache
from hashlib import blake2b

from pylit.inputs.content import file_digest
from pylit.inputs.files import listing
from pylit.inputs.reached import reached_files
from pylit.model.errors import PylitError
from pylit.model.options import RUN_SKIPPED, RunOptions
from pylit.model.plan import Plan
from pylit.model.project import LIT_CONFIGS, Lane, Project
from pylit.model.setup import Setup, unknown_setup
from pylit.model.test import Test
from pylit.script.protect import restore
from pylit.system.clock import today
from pylit.system.files import is_within

_DIGEST_SIZE = 8
_LIT_RULES = (*LIT_CONFIGS, "lit.local.cfg", "lit.local.cfg.py")  # a `lit.site.cfg` is generated for one machine

# The variables that change verdicts. Those that say where a machine keeps its tools, such as PATH, are not among them.
_VARIABLES = (
    *("FILECHECK_OPTS", "GTEST_FILTER", "LLVM_ENABLE_MACHINE_VERIFIER"),
    *("LIT_CLANG_STD_GROUP", "LIT_PRESERVES_TMP", "LIT_USE_INTERNAL_SHELL"),
    *("ASAN_OPTIONS", "HWASAN_OPTIONS", "LSAN_OPTIONS", "MSAN_OPTIONS", "TSAN_OPTIONS", "UBSAN_OPTIONS"),
)


def setup_of(test: Test, options: RunOptions, lane_runs_here: bool = True) -> Setup:
    """Returns the setup of one case of a test in a tier, when it is run with those options.

    The commands are left out for a lane that cannot run here. Its probes and its lit configuration may give other
    commands where it does run, and all that is committed about them is in the other parts. So are the values of the
    variables that it cannot do without, and what pylit.local.toml changes.
    """
    project_here = test.suite.project or Project.bare(test.suite.source_root)
    lane_here = project_here.lane(test.lane) or Lane()
    project = project_here.as_committed()
    lane = project.lane(test.lane) or lane_here
    if project is not project_here:
        test = _as_committed(test, project, lane, lane_here)
    try:
        files = reached_files(test, project, lane)
        rule_files = [*_lit_configs(test), *test.format.rule_files(test)]
    except (PylitError, OSError, ValueError):  # the last is for a name with a NUL in it
        return unknown_setup()
    with_default = [(reference, value) for reference, value in lane_here.given_values if ":-" in reference]
    parts = {
        "files": _digest(_named_digests(files, project)),
        "flags": _digest(_flags(test, options, project)),
        "lane": lane_digest(lane),
        "rules": _digest(_named_digests(rule_files, project)),
        "suite": _digest([float(project.timeout), project.bash, test.format.own_settings(test)]),
        "variables": _digest(_variables(lane) + with_default),
    }
    if lane_runs_here:
        parts["commands"] = _digest(_commands(test, project, _moved_places(test, lane, lane_here)))
        if lane_here.local_changes:
            parts["lane"] = _digest([parts["lane"], lane_here.local_changes])
        if lane_here.needs_variables:
            parts["lane variables"] = _digest(lane_here.given_values)
    return tuple(sorted(parts.items()))


def _as_committed(test: Test, project: Project, lane: Lane, lane_here: Lane) -> Test:
    """Returns the test with the committed settings, in which no path is this machine's."""
    from pylit.script.variables import with_defaults

    of_lane = [each._replace(replacement=with_defaults(each.replacement)) for each in lane.substitutions]
    others = [each for each in test.settings.substitutions if each not in lane_here.substitutions]
    settings = test.settings._replace(
        format=test.format.configured_by(test, project), substitutions=(*of_lane, *others)
    )
    return test._replace(settings=settings)


def lane_digest(lane: Lane) -> str:
    """Returns the digest of a lane's settings, as pylit.toml has them and before any probe has run."""
    substitutions = sorted((each.pattern, each.replacement) for each in lane.substitutions)
    tables = [sorted(table.items()) for table in (lane.env, lane.params, lane.probes)]
    return _digest([substitutions, *tables, sorted(lane.features), lane.written_path])


def _digest(values: object) -> str:
    """The values are strings and numbers, in lists and tuples."""
    return blake2b(ascii(values).encode(), digest_size=_DIGEST_SIZE).hexdigest()


def _flags(test: Test, options: RunOptions, project: Project) -> list[object]:
    flags = [_portable_flag(flag, test, project) for flag in options.flags]
    if RUN_SKIPPED in flags and not _is_skipped(test):  # `test.unsupported` shows that it ignored an UNSUPPORTED:
        flags.remove(RUN_SKIPPED)
    chosen_parts = [(part.path, part.xfail) for part in test.parts]  # if there are any, the test does not run whole
    return [flags, options.per_test_coverage, test.xfail, test.unsupported, *chosen_parts]


def _portable_flag(flag: str, test: Test, project: Project) -> str:
    name, _, value = flag.partition("=")
    if name == "--launcher":
        return f"{name}={os.path.basename(value)}"
    return _with_places_named(flag, _places(test, project))


def _is_skipped(test: Test) -> bool:
    from pylit.suite.skips import covering

    return any(skip.holds_on(today()) for skip in covering(test))


def _variables(lane: Lane) -> list[tuple[str, str]]:
    """A variable that the lane sets has the lane's value whatever pylit was started with."""
    return [(name, os.environ[name]) for name in _VARIABLES if os.environ.get(name) and name not in lane.env]


# Files.


def _lit_configs(test: Test) -> list[str]:
    """Returns the configurations in the test's directory, and in those above it up to the root of its suite."""
    found = []
    folder = os.path.dirname(test.file)
    while is_within(folder, test.suite.source_root) and folder != os.sep:
        found += [f"{folder}/{name}" for name in listing(folder).names.intersection(_LIT_RULES)]
        folder = os.path.dirname(folder)
    return found


def _named_digests(paths: Iterable[str], project: Project) -> list[tuple[str, str]]:
    return sorted({(_portable_name(path, project), file_digest(path).hex()) for path in paths})


def _portable_name(path: str, project: Project) -> str:
    """Both `/a/smoke/data/x` and `/b/smoke-dev/data/x` are `<tier>/data/x`. Outside the tiers, `/a/x` is `x`."""
    if place := project.locate(path):
        _, path_in_tier = place
        return f"<tier>/{path_in_tier}"
    return os.path.relpath(path, project.root)


# Commands.


def _commands(test: Test, project: Project, moved_places: dict[str, str]) -> list[object]:
    try:
        plan = test.format.plan(test)
    except (PylitError, OSError):
        return []  # running the test says what is wrong with it
    places = _tool_places(plan) | _places(test, project)
    places |= {path: written for path, written in moved_places.items() if not is_within(path, *places)}
    texts = [_with_places_named(restore(step.text), places) for step in plan.steps]
    return [texts, plan.bash, test.settings.pipefail, float(test.settings.timeout)]


def _places(test: Test, project: Project) -> dict[str, str]:
    """Returns a name for each directory that depends on the checkout, the machine or the tier."""
    places = {}
    for root in (test.suite.exec_root, test.suite.source_root, project.root):
        places[root] = "<suite>"
    for tier in project.tiers:
        folder = project.tier_dir(tier)
        places[folder] = "<tier>"
        places[test.suite.exec_root + folder.removeprefix(test.suite.source_root)] = "<tier>"  # in a build directory
    places[test.temp_dir] = "<temp>"
    return places | {sys.executable: "<python>"}


def _moved_places(test: Test, lane: Lane, lane_here: Lane) -> dict[str, str]:
    """A lit configuration may put a path of the lane's in a command. Returns how pylit.toml writes each such path."""
    if not test.suite.has_lit_config:
        return {}
    pairs = [(lane_here.env[name], written) for name, written in lane.env.items()]
    pairs += [(lane_here.params[name], written) for name, written in lane.params.items()]
    if lane_here.path != lane.path:
        pairs += zip(lane_here.path, lane.written_path, strict=False)
    return {path: written for path, written in pairs if path != written and os.path.isabs(path) and path != os.sep}


def _tool_places(plan: Plan) -> dict[str, str]:
    """A lit configuration writes out where each tool is. For `/opt/llvm/bin/opt`, the place is `/opt/llvm`."""
    words = [word for step in plan.steps for command in step.commands for word in command.words]
    installations = [restore(word).rpartition("/bin/")[0] for word in words if word.startswith("/")]
    return {folder: "<tools>" for folder in installations if folder}


def _with_places_named(text: str, places: dict[str, str]) -> str:
    """Replaces the longest paths first: `cc /a/smoke/x.c -I/a/include` becomes `cc <tier>/x.c -I<suite>/include`."""
    spellings = {_real_path(path): name for path, name in places.items()} | places  # for `%{s:real}`
    for path in sorted(spellings, key=len, reverse=True):
        text = text.replace(path, spellings[path])
        if path.count(os.sep) > 1:  # `%:s` has no slash in front, but a single name could be any word
            text = text.replace(path.removeprefix(os.sep), spellings[path])
    return text


@lru_cache(maxsize=1024)  # the tests of a directory have the same places
def _real_path(path: str) -> str:
    return os.path.realpath(path)
