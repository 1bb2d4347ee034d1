"""Values on a byte stream."""

from hypothesis import given
from hypothesis import strategies as st

from pylit.run import wire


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
