"""Shards, order and skips."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pylit.model import test as model
from pylit.model.options import Selection
from pylit.suite.selection import choose
from pylit.suite.skips import matching_patterns
from tests.support import pylit, verdicts, write


@given(st.sets(st.text("abc/", min_size=1), max_size=20), st.integers(1, 5), st.randoms(use_true_random=False))
def test_shards_are_a_partition_whatever_each_machine_remembers(paths, count, random):
    tests = [model.Test(model.Suite("s"), path, path, base_id=path, lane=lane) for path in paths for lane in "xy"]
    shards = []
    for index in range(1, count + 1):
        random.shuffle(tests)
        chosen = choose(
            tests, Selection(shard=(index, count)), "smart", lambda some: [(random.random(), False) for _ in some]
        )
        shards.append([(test.path, test.lane) for test in chosen.tests])
    assert sorted(key for shard in shards for key in shard) == sorted((test.path, test.lane) for test in tests)
    assert max(map(len, shards)) - min(map(len, shards)) <= 2


def test_the_failed_and_then_the_slow_go_first(tmp_path):
    write(tmp_path, {"a.t": "RUN: true", "b.t": "RUN: sleep 1", "c.t": "RUN: false"})
    assert list(verdicts(pylit(tmp_path, ".", "-j1").stdout)) == ["a.t", "b.t", "c.t"]
    assert list(verdicts(pylit(tmp_path, ".", "-j1", "--max-tests", "2").stdout)) == ["c.t", "b.t"]
    assert list(verdicts(pylit(tmp_path, ".", "--filter-failed").stdout)) == ["c.t"]
    assert list(verdicts(pylit(tmp_path, ".", "--order=lexical", "--max-tests", "1").stdout)) == ["a.t"]


def test_an_empty_shard_still_reports(tmp_path):
    done = pylit(write(tmp_path, {"a.t": "RUN: false"}), ".", "--num-shards=2", "--run-shard=2", "-o", "r.json")
    assert done.returncode == 0
    assert json.loads((tmp_path / "r.json").read_text())["run"]["shard"] == {"index": 2, "count": 2}


@pytest.mark.parametrize(
    ("pattern", "test_id", "expected"),
    [
        ("gfx/int-*", "gfx/int-add.s", True),
        ("gfx", "gfx/int-add.s", True),
        ("gfx", "gfx2/a.s", False),
        ("a.s", "a.s[gpu=x]", True),
        ("*.s[gpu=x]", "a.s[gpu=x]", True),
        ("a.s[gpu=x]", "a.s[gpu=y]", False),
        ("a[12].s", "a2.s", True),
    ],
)
def test_skip_patterns(pattern, test_id, expected):
    assert bool(matching_patterns((pattern,), test_id)) == expected


def test_a_skip_holds_through_its_last_day_and_then_the_test_runs_without_blocking(tmp_path):
    skip = '[[skip]]\ntests = ["slow*"]\nreason = "too slow"\nuntil = 2027-03-19'
    write(tmp_path, {"pylit.toml": skip, "slow.t": "RUN: touch ran && false"})
    flags = (".", "--rerun-failures", "--max-retries-per-test=1", "--strict")
    held = pylit(tmp_path, *flags, env={"PYLIT_TODAY": "2027-03-19"})
    assert held.returncode == 0
    assert "Excluded: 1" in held.stdout
    assert not (tmp_path / "ran").exists()
    expired = pylit(tmp_path, *flags, env={"PYLIT_TODAY": "2027-03-20"})
    assert (expired.returncode, verdicts(expired.stdout)) == (0, {"slow.t": "FAIL"})


def test_an_empty_variable_for_the_number_of_workers_is_as_if_unset(tmp_path):
    done = pylit(write(tmp_path, {"a.t": "RUN: true"}), ".", env={"LIT_MAX_WORKERS": ""})
    assert (done.returncode, done.stderr) == (0, "")


def test_filter_out_takes_away_from_what_filter_selects(tmp_path):
    write(tmp_path, {f"{name}.t": "RUN: true" for name in ("gpu-add", "gpu-mul", "cpu-add")})
    assert list(verdicts(pylit(tmp_path, ".", "--filter", ":: gpu", "--filter-out", "gpu-mul").stdout)) == ["gpu-add.t"]
