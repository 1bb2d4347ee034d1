"""Properties of the evidence and of the rules for promotion."""

from datetime import date, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pylit.history.past_results import PastResult
from pylit.model.errors import PylitError
from pylit.model.project import Tier, TimeboxRules
from pylit.tiers import policy
from pylit.tiers.evidence import Criteria, LaneEvidence, LaneStatus, evidence_on_lane
from pylit.tiers.policy import BoxState, Overrides
from pylit.tiers.timebox import Timebox

TODAY = date(2027, 3, 19)
BOX = Timebox("smoke", date(2026, 12, 25), TODAY, "why")
TIERS = [Tier("smoke"), Tier("limbo"), Tier("dev", blocking=False), Tier("lab", blocking=False)]
CRITERIA = Criteria("now", ["", "[x=1]"], 2, "2027-03-01")
FAILURE = PastResult(0, "r", 0, "", "a", "FAIL", "now", "new", "2027-03-19")

days = st.dates(date(2026, 1, 1), date(2028, 1, 1))
histories = st.lists(
    st.tuples(
        st.sampled_from(CRITERIA.cases),
        st.sampled_from(["a"] * 5 + ["b"]),
        st.sampled_from(["PASS"] * 12 + ["FAIL", "XFAIL", "FLAKYPASS", "UNSUPPORTED", "TIMEOUT", "XPASS", "FIXED"]),
        st.sampled_from(["now"] * 5 + ["before"]),
        st.sampled_from(["new"] * 5 + ["old"]),
        st.sampled_from(["2027-03-19"] * 5 + ["2027-02-28"]),
    ),
    max_size=20,
).map(lambda rows: [PastResult(n, f"run{n}", 0, *row) for n, row in enumerate(rows)])
lanes = st.lists(st.tuples(st.sampled_from(LaneStatus), st.booleans()), max_size=4).map(
    lambda rows: [
        LaneEvidence(f"l{n}", status, 0, FAILURE if failed or status == LaneStatus.FAILED else None)
        for n, (status, failed) in enumerate(rows)
    ]
)


@given(histories)
def test_a_lane_passes_exactly_when_the_last_results_of_every_case_are_recent_passes(history):
    mine = [past for past in history if (past.lane, past.content, past.toolchain) == ("a", "now", "new")]
    last = [[past for past in mine if past.case == case][-2:] for case in CRITERIA.cases]
    passed = [[(past.code, past.day) for past in results] == [("PASS", "2027-03-19")] * 2 for results in last]
    excused = [
        [(past.code, past.day) for past in results[-1:]] == [("UNSUPPORTED", "2027-03-19")]
        and results[0].code in ("PASS", "UNSUPPORTED")
        for results in last
    ]
    expected = any(passed) and all(a or b for a, b in zip(passed, excused, strict=True))
    assert (evidence_on_lane(history, CRITERIA, "a", "new").status == LaneStatus.PASSED) == expected


@given(histories, st.randoms())
def test_order_and_repetition_change_nothing(history, random):
    merged = [past._replace(run=f"then {past.run}") for past in history if past.code in ("PASS", "UNSUPPORTED")]
    jumbled = history * 2 + merged
    random.shuffle(jumbled)
    assert evidence_on_lane(jumbled, CRITERIA, "a", "new") == evidence_on_lane(history, CRITERIA, "a", "new")


@given(histories)
def test_nothing_passes_on_an_unknown_toolchain_or_content(history):
    assert evidence_on_lane(history, CRITERIA, "a", None).status in (LaneStatus.TOO_FEW_PASSES, LaneStatus.FAILED)
    unhashed = [past._replace(content="") for past in history]
    assert (
        evidence_on_lane(unhashed, CRITERIA._replace(content_hash=""), "a", "new").status == LaneStatus.TOO_FEW_PASSES
    )


@given(lanes, days, st.booleans(), st.sets(st.sampled_from(["l0", "l1", "l2"])))
def test_a_promotion_needs_its_day_a_passing_lane_and_a_reason_for_every_other(evidence, today, early, waived):
    def settled(lane):
        return lane.status in (LaneStatus.PASSED, LaneStatus.UNSUPPORTED) or (
            lane.lane in waived and not lane.last_failure
        )

    in_time = early or today >= BOX.until
    proven = all(map(settled, evidence)) and any(lane.status == LaneStatus.PASSED for lane in evidence)
    assert policy.decide(BOX, evidence, today, Overrides(early, waived)).granted == (in_time and proven)
    assert policy.decide(BOX, evidence, today, Overrides(early, waived, force=True)).granted == in_time


@pytest.mark.parametrize(("late", "state"), [(-1, "waiting"), (0, "due"), (13, "due"), (14, "overdue")])
def test_the_states(late, state):
    assert policy.box_state(BOX, TODAY + timedelta(late), TimeboxRules()) == state


@given(days, st.integers(1, 400))
def test_an_extension_always_leaves_the_box_waiting_and_keeps_its_past(today, length):
    box = policy.box_after_extension(BOX, today, length, "more")
    assert policy.box_state(box, today, TimeboxRules()) == BoxState.WAITING
    assert box.due_date >= BOX.due_date + timedelta(length)
    assert box._replace(extensions=()) == BOX


@given(st.integers(0, 2), st.lists(st.integers(0, 3), max_size=8))
def test_a_test_has_a_box_that_names_its_home_for_as_long_as_it_is_away(start, route):
    here, home, box, since = start, start, None, None
    for step, to in enumerate(route):
        today = TODAY + timedelta(step)
        if to > here:
            since = since if box else today
            new = Timebox(TIERS[here].name, today, today + timedelta(84), "why")
            box = policy.box_after_demotion(TIERS, TIERS[here], TIERS[to], box, new)
        elif to < here:
            box = policy.box_after_promotion(TIERS, TIERS[to], box)
        here, home = to, min(home, to)
        assert (box and (box.origin, box.since)) == ((TIERS[home].name, since) if here > home else None)


@given(days)
def test_a_second_demotion_ends_on_the_day_that_it_gives(until):
    old = policy.box_after_extension(policy.box_after_extension(BOX, TODAY, 28, "more"), TODAY, 28, "still more")
    box = policy.box_after_demotion(TIERS, TIERS[1], TIERS[2], old, Timebox("limbo", until, until, "again"))
    assert box.due_date == until
    assert box.extensions == tuple(extension for extension in old.extensions if extension.until <= until)


def test_where_moves_lead():
    smoke, limbo, dev, lab = TIERS
    assert policy.demotion_tier(TIERS, smoke, None) == dev
    assert policy.promotion_tier(TIERS, lab, BOX, None) == smoke
    assert policy.promotion_tier(TIERS, dev, None, None) == limbo
    for wrong in (
        lambda: policy.demotion_tier(TIERS, dev, None),
        lambda: policy.demotion_tier(TIERS, limbo, smoke),
        lambda: policy.demotion_tier(TIERS[:2], smoke, None),
        lambda: policy.promotion_tier(TIERS, smoke, None, None),
        lambda: policy.promotion_tier(TIERS, limbo, None, dev),
        lambda: policy.promotion_tier(TIERS, dev, BOX._replace(origin="smok"), None),
        lambda: policy.box_after_extension(BOX, TODAY, TODAY, "no later"),
    ):
        with pytest.raises(PylitError):
            wrong()


def test_an_old_failure_is_named_only_until_the_test_passes_again():
    assert LaneEvidence("a", LaneStatus.FAILED, 0, FAILURE).summary(3) == "failed (FAIL on 2027-03-19)"
    assert LaneEvidence("a", LaneStatus.TOO_FEW_PASSES, 1, FAILURE).summary(3) == "1 of 3 passes"
