"""Keeping a program's output within a bound."""

import os
import zlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pylit.system.capture import Capture, clip, run_program
from pylit.system.processes import Supervisor
from pylit.system.spool import IN_MEMORY, Spool, SpoolError
from tests.support import write


@pytest.fixture
def run(tmp_path):
    supervisor = Supervisor()
    yield lambda *argv, **options: run_program(argv, str(tmp_path), os.environ, supervisor, **options)
    supervisor.finish_attempt()


@given(st.lists(st.binary(max_size=30)))
def test_what_is_kept_does_not_depend_on_how_it_arrived(pieces):
    capture, data = Capture(keep=4), b"".join(pieces)
    for piece in pieces:
        capture.write(piece)
    gap = f"\n[... {len(data) - 8:,} bytes left out, CRC-32 {zlib.crc32(data[4:-4]):08x} ...]\n".encode()
    assert capture.value() == clip(data, 4) == (data if len(data) <= 8 else data[:4] + gap + data[-4:])


def test_streams_apart_and_merged(run):
    argv = "sh", "-c", "echo a; echo b >&2; cat; exit 3"
    assert run(*argv)[1:4] == (3, b"a\n", b"b\n")
    assert run(*argv, merge_stderr=True)[1:4] == (3, b"a\nb\n", b"")


def test_a_flood_keeps_its_head_and_tail(run):
    out = run("seq", "500000", keep=100).stdout
    assert out.startswith(b"1\n2\n") and out.endswith(b"\n500000\n") and len(out) < 300


def test_a_child_left_behind_is_not_waited_for(run):
    assert run("sh", "-c", "sleep 3000 & echo done")[1:3] == (0, b"done\n")


def test_programs_that_cannot_run(run, tmp_path):
    write(tmp_path, {"plain": "", "orphan": "#!/no/such/interpreter\n"})
    assert run("no-such-program")[1:4] == (127, b"", b"no-such-program: command not found\n")
    assert run("./plain").status == 126
    assert b"the interpreter that it names does not exist" in run("./orphan").stderr


def test_a_spool_spills_without_a_name_and_has_a_limit(tmp_path):
    spool = Spool(str(tmp_path), limit=IN_MEMORY + 2)
    for piece in (b"a", bytes(IN_MEMORY), b"z"):
        spool.write(piece)
    assert spool.take() == b"a" + bytes(IN_MEMORY) + b"z" and not os.listdir(tmp_path)
    with pytest.raises(SpoolError, match="more than 16 MiB"):
        spool.write(b"!")
    spool.close()


def test_a_spool_that_cannot_spill_says_so(tmp_path):
    with pytest.raises(SpoolError, match="cannot be held on disk"):
        Spool(str(tmp_path / "gone")).write(bytes(IN_MEMORY + 1))
