"""Finds the files that a test reads and its content hash leaves out. They go into its setup.

Those are the files outside its tier, and the files inside it that only its plan names. Every machine has to find the
same ones, so what belongs to a machine is left out: what is installed outside the checkout, what has been built, and
what the lane's `version` names, which is the toolchain.
"""

import os
from collections.abc import Collection
from functools import lru_cache

from pylit.inputs.files import files_at, files_under, without_ancestors
from pylit.inputs.planned import is_data_file
from pylit.model.errors import PylitError
from pylit.model.plan import Plan, PlannedStep
from pylit.model.project import Lane, Project
from pylit.model.test import Test
from pylit.script.protect import restore
from pylit.script.substitution import expand_setting
from pylit.shell.bash_syntax import plan_pipelines
from pylit.shell.plan_queries import named_files, placed_commands
from pylit.system import git
from pylit.system.files import is_within


def reached_files(test: Test, project: Project, lane: Lane) -> set[str]:
    """Returns those files, with whatever they include or link to. `lane` is as pylit.toml has it."""
    plans = _plans_on_any_machine(test, lane)
    named = named_files(placed for plan in plans for placed in placed_commands(plan.steps, plan.cwd))
    paths = [*named.read, *filter(is_data_file, named.bare_words), *test.format.referred_files(test)]
    paths = without_ancestors(paths, os.path.dirname(test.file))
    paths = [path for path in paths if not _is_own_or_built(path, test) and os.path.lexists(path)]
    if not paths:
        return set()

    checkout = _checkout(project.root)
    commands = "\n".join(restore(step.text) for plan in plans for step in plan.steps)
    paths = [path for path in paths if not _is_installed(path, checkout, commands)]
    left_out = named.written | _named_by_version(project, lane)
    in_content_hash = test.format.companions(test, _tracked)
    left_out |= _ignored(checkout, frozenset(paths) - in_content_hash)

    files = {file for path in paths for file in (files_under(path) if os.path.isdir(path) else [path])}
    scope = os.path.commonpath([checkout, *paths]).rstrip(os.sep)
    found = files_at(files - left_out, scope) - left_out - in_content_hash
    return {path for path in found if not _is_own_or_built(path, test)}


def _plans_on_any_machine(test: Test, lane: Lane) -> list[Plan]:
    """Returns the plans for a machine where each of the lane's probes fails, and for one where each succeeds."""
    features = test.settings.features
    without_probed = features.difference(lane.probes) | lane.features
    plans: list[Plan] = []
    for feature_set in {without_probed, features.union(lane.probes)}:
        settings = test.settings._replace(features=feature_set)
        try:
            plans += test.format.possible_plans(test._replace(settings=settings), every_case=False)
        except (PylitError, OSError):
            continue  # the test cannot run there, so it reads nothing
    return plans


def _is_own_or_built(path: str, test: Test) -> bool:
    """Whether a path is the test itself, or is where pylit, lit or the build of the project writes."""
    suite = test.suite
    if is_within(path, test.file, f"{test.exec_dir}/Output", test.output_root, suite.state_dir):
        return True
    has_build_directory = not is_within(suite.source_root, suite.exec_root)
    return has_build_directory and is_within(path, suite.exec_root)


@lru_cache
def _checkout(root: str) -> str:
    """Returns the top of the work tree, spelled as the project's root is. Outside git, it is that root."""
    top = git.work_tree(root)
    if top is None:
        return root
    as_spelled = os.path.normpath(os.path.join(root, os.path.relpath(top, os.path.realpath(root))))
    return as_spelled if os.path.realpath(as_spelled) == top else root


def _is_installed(path: str, checkout: str, commands: str) -> bool:
    """Whether the commands name a path outside the checkout in full, as they do `/usr/include`.

    `%S/../../common/x.txt` may leave the checkout too, but it is found from there, and so is taken to come with it.
    """
    if is_within(path, checkout):
        return False
    fork = os.path.commonpath([path, checkout])
    first_name = os.path.relpath(path, fork).partition(os.sep)[0]
    return fork == os.sep or os.path.join(fork, first_name) in commands


def _named_by_version(project: Project, lane: Lane) -> set[str]:
    try:
        command = expand_setting(lane.version or "", lane.substitutions, lane.features, project.root)
    except PylitError:
        return set()
    step = PlannedStep(command, None, plan_pipelines(command))
    return named_files(placed_commands([step], project.root)).possibly_read


@lru_cache(maxsize=1024)  # many tests name the same shared files
def _ignored(checkout: str, paths: frozenset[str]) -> set[str]:
    try:
        return git.ignored(checkout, [path for path in paths if is_within(path, checkout)])
    except PylitError:
        return set()  # with too many files in its setup, a test only has to run again


def _tracked(folder: str) -> Collection[str]:
    try:
        return git.index(folder)
    except PylitError:
        return ()
