"""The rules of the tiers, as pure functions: boxes, evidence and a date in, decisions out."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from datetime import date, timedelta
from enum import StrEnum
from itertools import takewhile
from typing import NamedTuple

from pylit.model.errors import PylitError, did_you_mean
from pylit.model.project import Tier, TimeboxRules
from pylit.tiers.evidence import Evidence, Standing
from pylit.tiers.timebox import Box, Extension


class State(StrEnum):
    WAITING = "waiting"
    DUE = "due"
    OVERDUE = "overdue"


class Leave(NamedTuple):
    """What the user allows a promotion to do without."""

    early: bool = False
    waived: Collection[str] = ()  # lanes
    force: bool = False


class Decision(NamedTuple):
    """Whether a test may go up, and what stands in the way."""

    granted: bool
    too_early: bool
    lacking: tuple[str, ...]  # the lanes whose evidence falls short; `force` overrides them
    waived: tuple[str, ...]
    unproven: bool  # no lane has its passes


def state(box: Box, today: date, rules: TimeboxRules) -> State:
    late = (today - box.end).days
    return State.WAITING if late < 0 else State.DUE if late < rules.grace else State.OVERDUE


def oldest_day(today: date, rules: TimeboxRules) -> str:
    """The first day whose results still count as evidence."""
    return date.fromordinal(max(1, today.toordinal() - rules.evidence_age)).isoformat()


def decide(box: Box | None, evidence: Sequence[Evidence], today: date, leave: Leave) -> Decision:
    """Judges a promotion, given the evidence on each lane of the destination."""
    too_early = box is not None and today < box.end and not leave.early
    short = [lane for lane in evidence if lane.standing not in (Standing.PASSED, Standing.UNSUPPORTED)]
    waived = tuple(lane.lane for lane in short if lane.lane in leave.waived and lane.setback is None)
    lacking = tuple(lane.lane for lane in short if lane.lane not in waived)
    unproven = not any(lane.standing == Standing.PASSED for lane in evidence)
    return Decision(not too_early and (leave.force or not (lacking or unproven)), too_early, lacking, waived, unproven)


def tier_named(tiers: Sequence[Tier], name: str) -> Tier:
    for tier in tiers:
        if tier.name == name.rstrip("/"):
            return tier
    names = [tier.name for tier in tiers]
    raise PylitError(f"there is no tier '{name}'", hint=did_you_mean(name, names) or f"The tiers: {', '.join(names)}.")


def way_down(tiers: Sequence[Tier], here: Tier, to: Tier | None) -> Tier:
    """Where a demotion leads: by default to the first tier that does not block."""
    below = tiers[tiers.index(here) + 1 :]
    if to is None and not here.blocking:
        hint = "`pylit extend` gives it more time" + (f", and --to {below[0].name} sends it lower." if below else ".")
        raise PylitError(f"it is in {here.name}, which does not block, already", hint=hint)
    to = to or next((tier for tier in below if not tier.blocking), None)
    if to is None:
        hint = "Name a tier with --to, or set blocking = false on one in pylit.toml."
        raise PylitError(f"every tier below {here.name} blocks", hint=hint)
    if to not in below:
        hint = "`pylit extend` gives it more time." if to == here else "`pylit promote` moves a test up."
        raise PylitError(f"it is in {here.name}, and {to.name} is not below that", hint=hint)
    return to


def way_up(tiers: Sequence[Tier], here: Tier, box: Box | None, to: Tier | None) -> Tier:
    """Where a promotion leads: by default to the tier that the test came from, or else one up."""
    above = tiers[: tiers.index(here)]
    if not above:
        raise PylitError(f"it is in {here.name}, the highest tier, already", hint="`pylit status` lists the others.")
    if to is not None and to not in above:
        raise PylitError(f"it is in {here.name}, and {to.name} is not above that", hint="`pylit demote` moves it down.")
    if to is None and box is not None and box.origin not in (tier.name for tier in tiers):
        hint = "Correct 'from' in its time box, or name a tier with --to."
        raise PylitError(f"its time box says that it came from '{box.origin}', which is not a tier", hint=hint)
    return to or next((tier for tier in above if box and tier.name == box.origin), above[-1])


def wants_boxes(tiers: Sequence[Tier], tier: Tier) -> bool:
    """Whether every test in a tier should have a box. Those in the highest have nowhere to come back to."""
    return tier.timebox and not tier.blocking and tier != tiers[0]


def is_away(tiers: Sequence[Tier], here: Tier, box: Box) -> bool:
    """Whether a test in that tier has still to get home. If home is no longer a tier, the highest stands for it."""
    names = [tier.name for tier in tiers]
    return names.index(here.name) > (names.index(box.origin) if box.origin in names else 0)


def box_after_demotion(tiers: Sequence[Tier], here: Tier, to: Tier, old: Box | None, new: Box) -> Box | None:
    """A test that is still away from home keeps where it came from and since when.

    Its extensions stay too, but for those that would hold it beyond the new end.
    """
    if not to.timebox:
        return None
    if old is None:
        return new
    extensions = tuple(takewhile(lambda extension: extension.until <= new.until, old.extensions))
    kept = new._replace(owner=new.owner or old.owner, link=new.link or old.link, extensions=extensions)
    return kept._replace(origin=old.origin, since=min(old.since, new.until)) if is_away(tiers, here, old) else kept


def box_after_promotion(tiers: Sequence[Tier], to: Tier, box: Box | None) -> Box | None:
    return box if box and is_away(tiers, to, box) else None


def extended(box: Box, today: date, end: date | int, reason: str) -> Box:
    """`end` is a day, or a number of days: from the box's end, or from today if that would leave it due."""
    if isinstance(end, int):
        days, end = end, after(box.end, end)
        end = end if end > today or not days else after(today, days)
    if end <= max(box.end, today):
        cause = f"it is due on {box.end}, and {end} is not after {'that' if end <= box.end else 'today'}"
        raise PylitError(cause, hint="Give a later day. To bring a test back sooner, use `pylit promote --early`.")
    return box._replace(extensions=(*box.extensions, Extension(today, end, reason)))


def after(day: date, days: int) -> date:
    return day + timedelta(min(days, (date.max - day).days))
