"""Misbehaving tests, with workers killed at random. PYLIT_SOAK_TESTS and PYLIT_SOAK_SEED set the size and the seed."""

import json
import os
import random
import subprocess
import time
from collections import Counter

import psutil
import pytest

from tests.run.dask_cluster import MARK, marked
from tests.run.soak import generate
from tests.support import BIN, environment

SIZE = int(os.environ.get("PYLIT_SOAK_TESTS", "100"))
SEED = int(os.environ.get("PYLIT_SOAK_SEED", "1"))
RESULTS_PER_KILL = 25


def generation(pid, depth):
    """The processes that many steps below one."""
    try:
        children = psutil.Process(pid).children()
    except psutil.NoSuchProcess:
        return []
    return children if depth == 1 else [lower for child in children for lower in generation(child.pid, depth - 1)]


def kill_one(run, depths, chance):
    try:
        chance.choice(generation(run.pid, chance.choice(depths))).kill()
    except (IndexError, psutil.NoSuchProcess):
        return False
    return True


def result_lines(log):
    return [line for line in log.read_bytes().splitlines() if line.endswith(b" of %d)" % SIZE) or b"attempts)" in line]


# Below pylit are its workers; or else a Dask worker, its hosts, and their workers.
@pytest.mark.parametrize(
    ("flags", "depths"), [((), [1]), (("--cluster", "local"), [1, 2, 2, 3, 3])], ids=["processes", "cluster"]
)
def test_each_test_gets_one_result_and_no_process_is_left(tmp_path, flags, depths):
    expected, chance = generate(tmp_path, SIZE, SEED), random.Random(SEED)
    log, temp = tmp_path / "log", tmp_path / "temp"
    temp.mkdir()
    words = ["hangs", "others", "-j4", "--order=lexical", "--test-output=off", "-o", "results.json", *flags]
    env = environment(**{MARK: str(tmp_path), "TMPDIR": str(temp)})
    with (
        open(log, "wb") as out,
        subprocess.Popen([BIN / "pylit", *words], cwd=tmp_path, env=env, stdout=out, stderr=out) as run,
    ):
        kills, deadline = 0, time.monotonic() + 240 + SIZE / 4
        try:
            while run.poll() is None:
                assert time.monotonic() < deadline, "the run hangs"
                time.sleep(chance.uniform(0.02, 0.2))
                if kills < len(result_lines(log)) // RESULTS_PER_KILL:
                    kills += kill_one(run, depths, chance)
        finally:
            run.kill()

    left = marked(tmp_path)
    for process in left:
        process.kill()
    assert [process.info["cmdline"] for process in left] == []
    assert list(temp.glob("pylit-*")) == []
    assert run.returncode == 1, log.read_text()[-2000:]
    assert "Traceback" not in log.read_text()

    results = json.loads((tmp_path / "results.json").read_text())["tests"]
    assert Counter(result["id"] for result in results) == Counter(expected.keys())
    assert len(result_lines(log)) == SIZE
    # A kill may cost the one test that the worker was running, and that test must say so.
    spoilt = [result for result in results if result["code"] != expected[result["id"]]]
    assert [r for r in spoilt if r["code"] != "UNRESOLVED" or "worker" not in r["output"]] == []
    assert len(spoilt) <= kills
    assert kills > 0
    print(f"{SIZE} tests, {kills} kills, {len(spoilt)} UNRESOLVED by them")
