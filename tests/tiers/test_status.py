"""`status`, `adopt`, and what a run's summary says of time boxes."""

from tests.tiers.suites import DUE, LATE, ON_LANES, PASSING, START, Suite, box, laned


def test_the_page_and_the_json(tmp_path):
    more = 'owner = "runtime-team"\n[[extension]]\non = 2027-03-01\nuntil = 2027-03-20\nreason = "7.14 lives on"\n'
    suite = laned(tmp_path, field="old", **{"smoke-dev/a.test.timebox": box() + more, "smoke/hello.test": PASSING})
    suite("smoke-dev", "--all-lanes")
    page = suite("status", "--check", today="2027-03-21")
    for words in ("1 day ago", "runtime-team", "extended once", "7.14 lives on", "field failed", "next 1 of 3 passes"):
        assert words in page
    assert "pylit extend smoke-dev/a.test" in page
    status = suite.json("status")
    assert (status["version"], status["today"]) == (1, DUE)
    assert status["tests"][0] == {"id": "hello.test", "tier": "smoke", "blocking": True, "timebox": None}
    assert status["tests"][1]["timebox"]["lanes"]["next"] == {"standing": "short", "passes": 1}
    assert [test["id"] for test in suite.json("status", "smoke")["tests"]] == ["hello.test"]
    assert "Overdue (1)" in suite("status", today=LATE)
    page = suite("status", "--check", code=1, today=LATE)
    assert f"field 0 of 3 passes (FAIL on {DUE})" in page and "found 1 thing to" in page


def test_the_highest_tier_is_not_asked_for_boxes(tmp_path):
    suite = Suite(tmp_path, {"pylit.toml": '[[tier]]\nname = "smoke"\nblocking = false\n', "smoke/a.test": PASSING})
    assert suite.json("status")["problems"] == []


def test_what_check_fails_on_and_what_it_warns_of(tmp_path):
    skip = '\n[[skip]]\ntests = ["{}"]\nreason = "slow"\nuntil = {}\n'
    files = {"smoke/a.test": PASSING, "smoke-dev/a.test": PASSING, "other/b.test": PASSING}
    suite = Suite(tmp_path, {**files, "pylit.toml": skip.format("a.*", DUE) + skip.format("other/*", DUE)})
    said = suite("status", "--check")
    assert "a.test is in smoke and in smoke-dev" in said and "smoke-dev/a.test: has no time box" in said
    assert "pylit.toml:1: the skip of a.* ended" in suite("status", "--check", code=1, today="2027-03-20")
    suite.write({"pylit.toml": skip.format("smoke/a.*", DUE)})
    assert "matches no test" in suite("status", "--check", code=1)
    suite.write({"pylit.toml": "", "smoke-dev/gone.test.timebox": box()})
    assert "gone.test.timebox: is the time box of no test" in suite("status", "--check", code=1)


def test_a_bad_box_stops_tier_commands_but_no_run_and_no_other_test(tmp_path):
    files = {"smoke-dev/a.test": PASSING, "smoke-dev/b.test": PASSING, "smoke-dev/b.test.timebox": box()}
    suite = Suite(tmp_path, {**files, "smoke-dev/a.test.timebox": "version = 1\n<<<<<<< HEAD\n"})
    place = "smoke-dev/a.test.timebox:2: has an unresolved merge conflict"
    assert place in suite("smoke-dev", "--strict")
    for command in ("status", "promote a.test", "extend a.test --for 1w --reason x", "promote --due"):
        assert place in suite(*command.split(), code=2)
    assert suite.has("smoke/b.test") and suite.has("smoke-dev/a.test")
    assert suite.json("status")["problems"][0]["line"] == 2


def test_the_summary_says_when_every_lane_passes(tmp_path):
    suite = laned(tmp_path)
    assert "every lane" not in suite("smoke-dev", today=START)
    assert "every lane" not in suite("smoke-dev", "--all-lanes", "--no-execute", today=START)
    assert "pylit promote smoke-dev/a.test --early" in suite("smoke-dev", "--lane", "next", today=START)
    suite.write({"smoke-dev/a.test": ON_LANES + "edited\n"})
    assert "every lane" not in suite("smoke-dev", "--lane", "next", today=START)


def test_adopt_dates_each_test_from_its_arrival(tmp_path):
    files = {"smoke/t/Makefile": "TESTNAME = t\n", "smoke-limbo/a.test": PASSING * 9, "smoke/boxed.test": "RUN: :\n"}
    suite = Suite(tmp_path, files, git=True)
    suite.git("mv", "smoke/t", "smoke/boxed.test", "smoke-dev")
    suite.write({"smoke-dev/t/Makefile": "TESTNAME := wholly rewritten\n", "smoke-dev/boxed.test.timebox": box()})
    suite.commit('Park "t"', "2027-01-05")
    suite.git("mv", "smoke-limbo/a.test", "smoke-dev")
    suite.commit("Park a", "2027-02-01")
    suite.git("mv", "smoke-dev/a.test", "smoke-dev/renamed.test")
    suite.write({"smoke-dev/t/new.c": "", "smoke-dev/born.test": "RUN: echo born\n"})
    suite.commit("Tidy", "2027-03-01")
    suite.write({"smoke-dev/new.test": "RUN: echo new\n"})
    before = suite.tiers()
    assert suite("adopt", "--dry-run").count("Would adopt") == 4 and suite.tiers() == before
    suite("adopt", "smoke-dev")
    boxes = suite.boxes()
    assert {name: (found["from"], found["since"], found["until"]) for name, found in boxes.items()} == {
        "t": ("smoke", "2027-01-05", "2027-03-30"),
        "renamed.test": ("smoke-limbo", "2027-02-01", "2027-04-26"),
        "born.test": ("smoke-limbo", "2027-03-01", "2027-05-24"),
        "new.test": ("smoke-limbo", DUE, "2027-06-11"),
        "boxed.test": ("smoke", START, DUE),
    }
    assert boxes["t"]["reason"].startswith('Park "t" (')


def test_without_tiers_the_commands_say_how_to_start(tmp_path):
    suite = Suite(tmp_path / "suite", {})
    suite.root = tmp_path
    assert "there are no tiers here" in suite("status", code=2)
    (tmp_path / "smoke").mkdir()
    assert "There are no tiers." in suite("status", "--check")
