"""Makes up time boxes, from git's log, for tests that were moved to a lower tier by hand.

`pylit adopt` calls `boxes_from_history` with the tests that have no box. The commit that brought a test to its tier
gives the box its start, its reason and its owner.
"""

from __future__ import annotations

import os
from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from pylit.model.project import Project, Tier
from pylit.system import git
from pylit.tiers import policy
from pylit.tiers.inventory import TieredTest
from pylit.tiers.timebox import Timebox


class _Arrival(NamedTuple):
    """How a test last entered its tier."""

    commit: git.Commit | None  # None if it is not committed there
    came_from: Tier | None  # None if it was not in another tier before


def boxes_from_history(
    project: Project, tests: Sequence[TieredTest], today: date, days: int, owner: str | None
) -> list[Timebox]:
    """Returns a box of so many days for each test. It starts today if no commit brought the test to its tier."""
    commits = _log_of_tiers(project)
    boxes = []
    for test in tests:
        commit, came_from = _find_arrival(project, test, commits)
        above = policy.tiers_above(project.tiers, test.tier)
        origin = came_from if came_from and came_from in above else above[-1]
        if commit:
            since = min(date.fromisoformat(commit.day), today)
            reason = f"{commit.subject} ({commit.id})"
            box_owner: str | None = owner or commit.author
        else:
            since = today
            reason = f"it was in {test.tier.name} with no time box"
            box_owner = owner or git.user_name(project.root)
        if box_owner:
            box_owner = _as_utf8(box_owner)
        boxes.append(Timebox(origin.name, since, policy.add_days(since, days), _as_utf8(reason), box_owner))
    return boxes


def _log_of_tiers(project: Project) -> list[git.Commit]:
    """Returns the commits in the tiers. One that is a submodule or a link has a log of its own."""
    folders = [project.tier_dir(tier) for tier in project.tiers]
    commits: list[git.Commit] = []
    for folder in filter(os.path.isdir, folders):
        if os.path.islink(folder) or git.work_tree(folder) != git.work_tree(project.root):
            commits += git.log(folder, [folder])
    return commits + list(git.log(project.root, folders))


def _find_arrival(project: Project, test: TieredTest, newest_first: list[git.Commit]) -> _Arrival:
    """Follows a test back through the log, past any renames within its tier, to the commit that brought it there."""
    path = test.format.main_file(test.first_case)
    for position, commit in enumerate(newest_first):
        if path not in commit.added:
            continue
        path_in_tier = os.path.relpath(path, project.tier_dir(test.tier))
        other_tiers = [tier for tier in project.tiers if tier != test.tier]
        same_id_elsewhere = [os.path.join(project.tier_dir(tier), path_in_tier) for tier in other_tiers]

        # Git guesses renames from similar content, but Makefiles are much alike, and a move may edit the test too.
        # So a file with the same id that left another tier is the better guess.
        old_path = _first_removed(same_id_elsewhere, [commit]) or commit.added[path]
        if old_path and _tier_of(project, old_path) == test.tier:
            path = old_path
            continue

        if not old_path:  # the move may have been split into two commits, in either order
            older = newest_first[position + 1 :]
            newer = newest_first[:position][::-1]
            old_path = _first_removed(same_id_elsewhere, older + newer)
        return _Arrival(commit, _tier_of(project, old_path) if old_path else None)
    return _Arrival(None, None)


def _first_removed(paths: list[str], commits: list[git.Commit]) -> str | None:
    return next((path for commit in commits for path in paths if path in commit.removed), None)


def _tier_of(project: Project, path: str) -> Tier | None:
    place = project.locate(path)
    return place[0] if place else None


def _as_utf8(text: str) -> str:
    """Replaces any bytes that are not UTF-8, which git's log may have and a time box may not."""
    return os.fsencode(text).decode(errors="replace")
