"""What the history keeps, and what `pylit history` makes of it."""

import sqlite3
import subprocess
import sys

import pytest

from pylit.history import database, past_results, recorder
from pylit.history.recorder import Recorder
from pylit.history.summary import read_histories
from pylit.history.timings import last_runs
from pylit.model import events, test
from pylit.model.outcome import FAIL, PASS, SKIPPED, Outcome
from pylit.report.notes import StderrNotes
from tests.support import BIN, environment, run
from tests.tiers.suites import PASSING, Suite

NOTES = StderrNotes()


def a_test(folder, name="a", tier="smoke"):
    return test.Test(test.Suite("s", state_dir=str(folder)), name, name, base_id=name, tier=tier)


def record(name, results, toolchain="1", content="c"):
    """Keeps one run, given (test, code) for each result."""
    info, consumer = events.RunInfo(name, 1.0, {"local": toolchain}), Recorder(NOTES)
    consumer(events.RunStarted(info, 0, 0, 1))
    for one, code in results:
        consumer(events.TestEnded(events.Record(one, Outcome(code, elapsed=2.0, content=content))))
    consumer(events.RunEnded(info, (), 0))


def test_the_last_run_of_each_test(tmp_path):
    one, twin, odd = a_test(tmp_path), a_test(tmp_path, tier="smoke-dev"), a_test(tmp_path, "'); \udcff--")
    never = a_test(tmp_path, "never")
    record("1", [(one, FAIL), (one, PASS), (twin, PASS), (odd, FAIL), (never, SKIPPED)])
    assert last_runs([one, twin, odd, never], NOTES) == [(2.0, True), (2.0, False), (2.0, True), None]
    record("2", [(one, PASS)])
    assert last_runs([one], NOTES) == [(2.0, False)]


def test_series_ids_are_those_that_released_versions_stored(tmp_path):
    assert database.series_id(a_test(tmp_path)) == -3541265369145372524
    assert database.series_id(a_test(tmp_path, "\udcff", tier=None)) == -3713131574344045669


@pytest.mark.parametrize(("most_results", "most_runs"), [(40, 1000), (1000, 20)])
def test_it_stays_bounded_and_keeps_the_newest(tmp_path, monkeypatch, most_results, most_runs):
    monkeypatch.setattr(recorder, "MAX_RESULTS", most_results)
    monkeypatch.setattr(recorder, "MAX_RUNS", most_runs)
    for n in range(100):
        record(str(n), [(a_test(tmp_path), PASS), (a_test(tmp_path, f"once-{n}"), PASS)])
    db = sqlite3.connect(tmp_path / "history.db")
    results, runs, series = (
        db.execute(f"SELECT count(*) FROM {t}").fetchone()[0] for t in ("results", "runs", "series")
    )
    db.close()
    assert 40 <= results <= 44 and runs <= 22 and series <= 23
    assert [o.run for o in past_results.stored(str(tmp_path), ["a"], NOTES)["a"]][-20:] == [
        str(n) for n in range(80, 100)
    ]


@pytest.mark.parametrize(
    ("runs", "flaky"),
    [
        ([("1", "c", PASS), ("1", "c", FAIL)], True),
        ([("1", "c", FAIL), ("2", "c", PASS)], False),
        ([("1", "c", FAIL), ("1", "d", PASS)], False),
        ([("", "c", FAIL), ("", "c", PASS)], False),
        ([("", "c", PASS), ("", "c", FAIL), ("", "c", PASS)], True),
    ],
)
def test_a_changed_verdict_is_flaky_unless_something_else_may_have_changed(tmp_path, runs, flaky):
    for n, (toolchain, content, code) in enumerate(runs):
        record(str(n), [(a_test(tmp_path), code)], toolchain, content)
    assert [past.flaky for past in read_histories(str(tmp_path), None, 0, NOTES)] == [flaky]


def test_the_command_follows_a_test_across_tiers(tmp_path):
    files = {"smoke/a.test": PASSING, "smoke/slow.test": "RUN: sleep 0.5\n"}
    suite = Suite(tmp_path, {**files, "smoke/flaky.test": "RUN: sh -c 'rm %t || ! touch %t'\n"})
    assert "no results yet" in suite("history", "a.test")
    suite("smoke", "--repeat", "2", code=1)
    suite("demote", "a.test", "--reason", "why")
    suite("smoke-dev")
    everything = suite.json("history")
    assert (everything["flaky"], everything["slow"][0]) == (["flaky.test"], "slow.test")
    (past,) = suite.json("history", "smoke/a.test")["tests"]
    assert [result["tier"] for result in past["results"]] == ["smoke-dev", "smoke", "smoke"]
    assert "flaky.test @local: 1 FAIL, 1 PASS" in suite("history", "smoke/flaky.test")
    assert "no test" in suite("history", "nonesuch", code=2)
    assert "Slowest" not in suite("history", "a.test") and "Slowest" in suite("history", "smoke")
    (tmp_path / "smoke/sub").mkdir()
    suite.root = tmp_path / "smoke/sub"
    assert "a.test @local: 3 PASS" in suite("history", "a.test")


@pytest.mark.parametrize("damage", [lambda data: b"junk" * 100, lambda data: data[:5000]])
def test_a_damaged_history_is_set_aside(tmp_path, damage):
    suite, path = Suite(tmp_path, {"smoke/a.test": PASSING, "smoke/b.test": PASSING}), tmp_path / ".pylit/history.db"
    suite("smoke")
    path.write_bytes(damaged := damage(path.read_bytes()))
    assert suite("smoke").count("set aside") == 1
    assert (tmp_path / ".pylit/history.db.damaged").read_bytes() == damaged
    assert [past["counts"] for past in suite.json("history")["tests"]] == [{"PASS": 1}] * 2


def test_a_newer_history_is_left_alone(tmp_path, capsys):
    record("1", [(a_test(tmp_path), PASS)])
    db = sqlite3.connect(tmp_path / "history.db")
    db.execute("PRAGMA user_version = 99")
    db.close()
    before = (tmp_path / "history.db").read_bytes()
    record("2", [(a_test(tmp_path), PASS)])
    assert "newer pylit" in capsys.readouterr().err and (tmp_path / "history.db").read_bytes() == before


def test_a_disk_that_takes_no_more_costs_only_the_history(tmp_path):
    suite = Suite(tmp_path, {"smoke/a.test": PASSING})
    suite("smoke")
    done = run(["sh", "-c", "ulimit -f 8; exec pylit smoke"], tmp_path)
    assert done.returncode == 0 and "not kept in the history" in done.stderr
    assert suite.json("history")["tests"][0]["counts"] == {"PASS": 1}


def test_runs_at_once_all_record(tmp_path):
    suite = Suite(tmp_path, {"smoke/a.test": PASSING})
    started = [subprocess.Popen([BIN / "pylit", "-q", "smoke"], cwd=tmp_path, env=environment()) for _ in range(4)]
    assert [process.wait() for process in started] == [0] * 4
    assert suite.json("history")["tests"][0]["counts"] == {"PASS": 4}


def test_what_every_run_imports_is_light(tmp_path):
    modules = "pylit.history.recorder, pylit.history.timings, pylit.tiers.notices"
    loaded = run([sys.executable, "-c", f"import sys, {modules}; print(*sys.modules)"], tmp_path).stdout.split()
    assert "pylit.history.recorder" in loaded
    assert not {"datetime", "subprocess", "json", "hashlib", "sqlite3", "tomllib"} & set(loaded)


def test_a_result_with_no_start_of_its_own_takes_its_runs(tmp_path):
    record("1", [(a_test(tmp_path), PASS)])
    assert [past.start for past in past_results.stored(str(tmp_path), ["a"], NOTES)["a"]] == [1.0]


def test_of_another_machines_run_only_the_tests_in_tiers_are_kept(tmp_path):
    tests = a_test(tmp_path, "tiered"), a_test(tmp_path, "loose", tier=None)
    records = tuple(events.Record(one, Outcome(PASS)) for one in tests)
    recorder.add_run(str(tmp_path), events.RunEnded(events.RunInfo("far", 1.0), records, 0), NOTES)
    assert [history.test for history in read_histories(str(tmp_path), None, 0, NOTES)] == ["tiered"]
