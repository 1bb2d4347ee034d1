"""Finds the suite that `pylit status` is meant for, when it is run from above the tiers."""

import os
from glob import glob
from pathlib import PurePath

from pylit.model.errors import PylitError
from pylit.model.project import LIT_CONFIGS, LIT_SITE_CONFIGS, Project
from pylit.model.protocols import Harness
from pylit.suite.project import DEFAULT_TIERS
from pylit.system.files import shown

_USUAL_PLACES = (("test", "tests"),)
_OTHER_PLACES = (("*",), ("*/*",))  # as for `llvm/test`; tried only at the root of a repository


def may_lack_tiers(project: Project) -> bool:
    """Whether this is a real suite, so that having no tiers is a fact to report and not a mistake.

    Git keeps no empty directory. So once its last test is promoted, a clone of a suite may have only `smoke/`.
    """
    return bool(project.file) or os.path.isdir(os.path.join(project.root, DEFAULT_TIERS[0].name))


def has_lit_suite(path: str) -> bool:
    """Whether there is a lit configuration at or above a path, or in one of the usual folders for tests below it."""
    folders = [path, *PurePath(path).parents, *(PurePath(path, name) for name in _USUAL_PLACES[0])]
    return any(os.path.isfile(f"{folder}/{name}") for folder in folders for name in LIT_CONFIGS + LIT_SITE_CONFIGS)


def suite_below(harness: Harness, here: Project) -> str | None:
    """Returns the nearest folder under the current one that has a suite, if any. `here` is a project with no tiers.

    Raises `PylitError` if there are several, since a check of just one would pass over the others.
    """
    places = _USUAL_PLACES + _OTHER_PLACES if os.path.lexists(".git") else _USUAL_PLACES
    for patterns in places:
        folders = sorted(os.path.abspath(path) for pattern in patterns for path in glob(pattern + os.sep))
        suites = [folder for folder in folders if _has_own_suite(harness, folder, here)]
        if len(suites) > 1:
            cause = f"there are suites in {' and in '.join(map(shown, suites))}"
            raise PylitError(cause, hint=f"Name one, as in `pylit status {shown(suites[0])}`.")
        if suites:
            return suites[0]
    return None


def _has_own_suite(harness: Harness, folder: str, here: Project) -> bool:
    project = harness.project(folder)
    if may_lack_tiers(here):
        # The user is in a suite already. Tiers below it are its own, unless they have another configuration.
        return bool(project.tiers) and project.root == here.root
    return bool(project.tiers) or (project.root == folder and may_lack_tiers(project))
