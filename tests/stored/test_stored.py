"""Files that a released pylit wrote, which every later one must open whole. Never regenerate them: add a version."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.support import pylit

LATER = {"PYLIT_TODAY": "2027-01-08"}


@pytest.fixture(params=sorted(Path(__file__).parent.glob("version-*")), ids=lambda folder: folder.name)
def suite(request, tmp_path):
    root = shutil.copytree(request.param, tmp_path / "suite")
    (root / ".pylit").mkdir()
    with closing(sqlite3.connect(root / ".pylit/history.db")) as database:
        database.executescript((root / "history.sql").read_text())
    return root


def test_the_time_box_is_read(suite):
    tests = json.loads(pylit(suite, "status", "--json", env=LATER).stdout)["tests"]
    (box,) = [test["timebox"] for test in tests if test["timebox"]]
    expected = {"state": "due", "from": "smoke", "since": "2026-12-25", "reason": 'the size "moved"'}
    assert {key: box[key] for key in expected} == expected


def test_the_history_and_a_result_file_are_still_evidence(suite):
    assert pylit(suite, "promote", "--due", "--no-run", env=LATER).returncode == 1
    done = pylit(suite, "promote", "--due", "--no-run", "--evidence", "gpu.json", env=LATER)
    assert (done.returncode, done.stderr) == (0, "")
    assert (suite / "smoke/size.test").exists()
    has_setups = "setups" in (suite / "history.sql").read_text()
    assert ("no setup" in done.stdout) != has_setups


def test_the_history_keeps_its_results_when_more_are_added(suite):
    def results():
        return json.loads(pylit(suite, "history", "size.test", "--json").stdout)["tests"][0]["results"]

    before = results()
    assert pylit(suite, "smoke-dev").stderr == ""
    newest, *rest = results()
    assert len(before) == 3 and rest == before and newest["setup"]


@pytest.mark.parametrize("suite", [Path(__file__).with_name("version-3")], indirect=True)
def test_numbers_causes_markers_and_skips_are_read(suite):
    def as_json(*args):
        return json.loads(pylit(suite, *args, "--json", env=LATER).stdout)

    (number,) = as_json("history", "size.test")["tests"][0]["numbers"]
    assert [(period["value"], period["limit"]) for period in number["periods"]] == [(288, 512)]
    assert [cause["summary"] for cause in as_json("triage", "gpu.json")["causes"]] == ["`257` became `288`"]

    status = as_json("status")
    assert [(marker["state"], marker["owner"]) for marker in status["markers"]] == [("due", "linker-team")]
    assert [(skip["tests"], skip["owner"]) for skip in status["skips"]] == [(["slow.test"], "runtime-team")]

    drifted = ["smoke/drifted.test", "--lane=gpu"]
    assert pylit(suite, *drifted, env={"GPU": "1"}).returncode == 1
    assert pylit(suite, *drifted, "--baseline=gpu.json", env={"GPU": "1"}).returncode == 0
    assert pylit(suite, "smoke/drifted.test", "--lane=cpu").returncode == 1
    assert as_json("triage")["causes"][0]["tests"][0]["status"] == "known"
