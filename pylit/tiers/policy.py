"""The rules of the tiers: when a test is due, whether it may be promoted, where it goes, and what its time box becomes.

These are pure functions. The commands hand them time boxes, evidence and today's date, and act on what they return.
Wherever a function takes `tiers`, the highest comes first, as in `smoke`, `smoke-limbo`, `smoke-dev`.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from datetime import date, timedelta
from enum import StrEnum
from itertools import takewhile
from typing import NamedTuple

from pylit.model.errors import PylitError, did_you_mean
from pylit.model.project import Tier, TimeboxRules
from pylit.tiers.evidence import LaneEvidence, LaneStatus
from pylit.tiers.timebox import Extension, Timebox

# Dates.


class BoxState(StrEnum):
    WAITING = "waiting"  # before the due date
    DUE = "due"
    OVERDUE = "overdue"  # the grace period is over too


def box_state(box: Timebox, today: date, rules: TimeboxRules) -> BoxState:
    return state_on(today, box.due_date, rules)


def state_on(today: date, due_date: date, rules: TimeboxRules) -> BoxState:
    days_late = (today - due_date).days
    if days_late < 0:
        return BoxState.WAITING
    if days_late < rules.grace:
        return BoxState.DUE
    return BoxState.OVERDUE


def oldest_evidence_day(today: date, rules: TimeboxRules) -> str:
    """Returns the first day whose results still count as evidence, in ISO 8601."""
    ordinal = max(today.toordinal() - rules.evidence_age, date.min.toordinal())
    return date.fromordinal(ordinal).isoformat()


def add_days(day: date, days: int) -> date:
    """Returns the day so many days later, or the last day of the calendar if that comes first."""
    days_left = (date.max - day).days
    return day + timedelta(min(days, days_left))


# Whether a test may be promoted.


class Overrides(NamedTuple):
    """The flags of `pylit promote` that relax its rules."""

    early: bool = False  # do not wait for the due date
    waived_lanes: Collection[str] = ()  # do without evidence on these, unless the test has failed there
    force: bool = False  # do without any evidence


class PromotionDecision(NamedTuple):
    """Whether a test may be promoted, and what stands in the way. Under `--force`, only `too_early` does."""

    granted: bool
    too_early: bool = False
    lanes_lacking_evidence: tuple[str, ...] = ()
    waived_lanes: tuple[str, ...] = ()  # the lanes that lack evidence too, but are excused
    no_lane_passed: bool = False


def is_too_early(box: Timebox | None, today: date, overrides: Overrides) -> bool:
    return box is not None and today < box.due_date and not overrides.early


def decide(
    box: Timebox | None, evidence: Sequence[LaneEvidence], today: date, overrides: Overrides
) -> PromotionDecision:
    """Judges a promotion, given the evidence on each lane of the destination tier.

    The test must pass on at least one lane. On each of the others it must pass, be unsupported, or be waived.
    """
    lacking = []
    waived = []
    for on_lane in evidence:
        if on_lane.status in (LaneStatus.PASSED, LaneStatus.UNSUPPORTED):
            continue
        if on_lane.lane in overrides.waived_lanes and on_lane.last_failure is None:
            waived.append(on_lane.lane)
        else:
            lacking.append(on_lane.lane)

    some_lane_passed = any(on_lane.status == LaneStatus.PASSED for on_lane in evidence)
    has_evidence = some_lane_passed and not lacking
    too_early = is_too_early(box, today, overrides)
    return PromotionDecision(
        granted=(has_evidence or overrides.force) and not too_early,
        too_early=too_early,
        lanes_lacking_evidence=tuple(lacking),
        waived_lanes=tuple(waived),
        no_lane_passed=not some_lane_passed,
    )


# Where a test goes.


def tier_named(tiers: Sequence[Tier], name: str) -> Tier:
    for tier in tiers:
        if tier.name == name.rstrip("/"):
            return tier
    names = [tier.name for tier in tiers]
    hint = did_you_mean(name, names) or f"The tiers are {', '.join(names)}."
    raise PylitError(f"there is no tier '{name}'", hint=hint)


def tiers_above(tiers: Sequence[Tier], tier: Tier) -> Sequence[Tier]:
    return tiers[: tiers.index(tier)]


def demotion_tier(tiers: Sequence[Tier], current: Tier, requested: Tier | None) -> Tier:
    """Returns the tier that a demotion leads to. If none is requested, it is the first below that does not block."""
    below = tiers[tiers.index(current) + 1 :]
    if requested is not None:
        if requested not in below:
            hint = "`pylit extend` gives it more time." if requested == current else "`pylit promote` moves a test up."
            raise PylitError(f"it is in {current.name}, and {requested.name} is not below that", hint=hint)
        return requested

    if not current.blocking:
        or_lower = f", and --to {below[0].name} sends it lower" if below else ""
        hint = f"`pylit extend` gives it more time{or_lower}."
        raise PylitError(f"it is already in {current.name}, which does not block", hint=hint)
    for tier in below:
        if not tier.blocking:
            return tier
    hint = "Name a tier with --to, or set blocking = false on one in pylit.toml."
    raise PylitError(f"every tier below {current.name} blocks", hint=hint)


def promotion_tier(tiers: Sequence[Tier], current: Tier, box: Timebox | None, requested: Tier | None) -> Tier:
    """Returns the tier that a promotion leads to. If none is requested, it is the box's origin, or else one tier up."""
    above = tiers_above(tiers, current)
    if not above:
        hint = "`pylit status` lists the tiers."
        raise PylitError(f"it is already in {current.name}, the highest tier", hint=hint)
    if requested is not None:
        if requested not in above:
            hint = "`pylit demote` moves a test down."
            raise PylitError(f"it is in {current.name}, and {requested.name} is not above that", hint=hint)
        return requested

    if box is not None:
        origin = next((tier for tier in tiers if tier.name == box.origin), None)
        if origin is None:
            hint = "Correct 'from' in its time box, or name a tier with --to."
            raise PylitError(f"its time box says that it came from '{box.origin}', which is not a tier", hint=hint)
        if origin in above:
            return origin
    return above[-1]


# What becomes of a time box.


def needs_boxes(tiers: Sequence[Tier], tier: Tier) -> bool:
    """Whether every test in a tier should have a time box. Those in the highest tier have nowhere to go back to."""
    return tier.timebox and not tier.blocking and tier != tiers[0]


def is_below_origin(tiers: Sequence[Tier], tier: Tier, box: Timebox) -> bool:
    """Whether a tier is lower than the box's origin. If the origin is not a tier, the highest one stands for it."""
    names = [each.name for each in tiers]
    origin = box.origin if box.origin in names else names[0]
    return names.index(tier.name) > names.index(origin)


def box_after_demotion(
    tiers: Sequence[Tier], current: Tier, destination: Tier, old: Timebox | None, new: Timebox
) -> Timebox | None:
    """Returns a demoted test's box, given the one that it has now and the one that the command's flags describe.

    A second demotion does not wipe out the first. A test that goes from `smoke` to `smoke-limbo` in January, and on to
    `smoke-dev` in March, is still "from smoke since January".
    """
    if not destination.timebox:
        return None
    if old is None:
        return new
    # An extension that ends later would override the new due date.
    extensions = takewhile(lambda extension: extension.until <= new.until, old.extensions)
    box = new._replace(owner=new.owner or old.owner, link=new.link or old.link, extensions=tuple(extensions))
    if is_below_origin(tiers, current, old):
        box = box._replace(origin=old.origin, since=min(old.since, new.until))
    return box


def box_after_promotion(tiers: Sequence[Tier], destination: Tier, box: Timebox | None) -> Timebox | None:
    """Returns a promoted test's box. It keeps the one that it has until it is back in its original tier."""
    if box and is_below_origin(tiers, destination, box):
        return box
    return None


def box_after_extension(box: Timebox, today: date, end: date | int, reason: str) -> Timebox:
    """Returns the box with one more extension. `end` is the new due date, or a number of days to add."""
    new_date = extended_date(box.due_date, today, end)
    return box._replace(extensions=(*box.extensions, Extension(today, new_date, reason)))


def extended_date(due_date: date, today: date, end: date | int) -> date:
    """Returns the new due date. Raises `PylitError` unless it is after both the present one and today."""
    new_date = end if isinstance(end, date) else _with_days_added(due_date, today, end)
    if new_date <= max(due_date, today):
        limit = "that" if new_date <= due_date else "today"
        hint = "Give a later day. To bring a test back sooner, use `pylit promote --early`."
        raise PylitError(f"it is due on {due_date}, and {new_date} is not after {limit}", hint=hint)
    return new_date


def _with_days_added(due_date: date, today: date, days: int) -> date:
    """Adds days to the due date. If the test would then still be due, they are added to today instead."""
    from_due_date = add_days(due_date, days)
    if from_due_date > today or days == 0:
        return from_due_date
    return add_days(today, days)
