"""Values on a byte stream."""

import pickle

from hypothesis import given
from hypothesis import strategies as st

from pylit.model.cause import Cause, Novelty
from pylit.model.outcome import FAIL, PASS, Attempt, CheckCall, Code, Outcome, Step
from pylit.run import wire
from pylit.run.flat_outcome import flatten, rebuild


@given(st.lists(st.binary(max_size=50), max_size=5), st.integers(1, 40))
def test_values_survive_being_read_in_pieces(tmp_path_factory, values, size):
    path = tmp_path_factory.mktemp("wire") / "stream"
    with path.open("wb") as file:
        for value in values:
            wire.send(file.fileno(), value)
    data, decoder = path.read_bytes(), wire.Decoder()
    assert [
        value for start in range(0, len(data), size) for value in decoder.feed(data[start : start + size])
    ] == values


def test_an_outcome_comes_back_whole_and_shares_what_others_have():
    steps = (Step("true", True, 0.1, 1), Step("FileCheck a", False, 0.2, 2, checks=(CheckCall("a", b"text", 1),)))
    attempts = (Attempt(FAIL, steps, retries=1), Attempt(PASS, steps[:1], micro=(("part", Outcome(PASS)),)))
    sent = Outcome(
        Code("OWN", "A suite's own", True),
        attempts,
        setup=(("lane", "5ba39628"),),
        cause=Cause("4fa1f0db", "check", "a summary", "a headline"),
        novelty=Novelty("new", ("the test",)),
    )
    first, second = (rebuild(pickle.loads(pickle.dumps(flatten(sent)))) for _ in range(2))
    assert repr(first) == repr(sent)  # `==` would take a plain tuple for a named one
    assert first.code is second.code and first.setup[0] is second.setup[0]
