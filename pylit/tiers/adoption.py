"""Time boxes for tests that were demoted by hand, dated from git's history."""

from __future__ import annotations

import os
from collections.abc import Sequence
from datetime import date

from pylit.model.project import Project
from pylit.system import git
from pylit.tiers import policy
from pylit.tiers.roster import Member
from pylit.tiers.timebox import Box


def boxes_for(project: Project, members: Sequence[Member], today: date, length: int, owner: str | None) -> list[Box]:
    """A box for each test, from the commit that brought it to its tier; from today if no commit did."""
    commits = list(git.log(project.root, [project.tier_dir(tier) for tier in project.tiers])) if members else []
    boxes = []
    for member in members:
        above = project.tiers[: project.tiers.index(member.tier)]
        commit, source = _arrival(project, member, commits)
        place = project.locate(source) if source else None
        origin = place[0] if place and place[0] in above else above[-1]
        since = min(date.fromisoformat(commit.day), today) if commit else today
        reason = f"{commit.subject} ({commit.id})" if commit else f"it was in {member.tier.name} with no time box"
        name = owner or (commit.author if commit else git.user_name(project.root))
        boxes.append(Box(origin.name, since, policy.after(since, length), _as_text(reason), name and _as_text(name)))
    return boxes


def _arrival(project: Project, member: Member, commits: list[git.Commit]) -> tuple[git.Commit | None, str | None]:
    """The commit in which a test last entered its tier, and the path that it had before, if it had one."""
    path = member.format.main_file(member.test)
    for number, commit in enumerate(commits):
        if path not in commit.added:
            continue
        inside = os.path.relpath(path, project.tier_dir(member.tier))
        twins = [os.path.join(project.tier_dir(tier), inside) for tier in project.tiers if tier != member.tier]
        # The id is a surer guide than git's likeness of contents: Makefiles are much alike, and a move may edit.
        source = next((twin for twin in twins if twin in commit.removed), commit.added[path])
        place = project.locate(source) if source else None
        if source and place and place[0] == member.tier:
            path = source  # only renamed
            continue
        nearby = commits[number + 1 :] + commits[:number][::-1]  # the move may have taken two commits
        return commit, source or next((twin for other in nearby for twin in twins if twin in other.removed), None)
    return None, None


def _as_text(text: str) -> str:
    return os.fsencode(text).decode(errors="replace")
