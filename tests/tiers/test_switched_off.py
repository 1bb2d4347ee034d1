"""`TIMEBOX:`, `adopt --markers`, `pylit skip` and `--run-skipped`."""

import json
import tomllib
from datetime import date

import pytest

from pylit.model.skip import Skip
from pylit.script.directives import KEYWORDS, parse
from pylit.script.markers import Marker, read_markers
from pylit.script.scan import scan
from pylit.tiers.marker_placement import with_marker
from pylit.tiers.skip_entry import with_entry, with_until
from tests.support import run, tool, verdicts, write
from tests.tiers.suites import DUE, LATE, PASSING, START, Suite, box

DAY = date(2027, 3, 19)
LIT_CONFIG = """
import lit.formats
config.name, config.suffixes, config.test_format = "s", [".test"], lit.formats.ShTest()
"""


def without_tiers(root, files, git=False):
    suite = Suite(root, files, git)
    for tier in ("smoke", "smoke-limbo", "smoke-dev"):
        (root / tier).rmdir()
    return suite


# Reading a marker.


@pytest.mark.parametrize(
    ("line", "reason", "owner"),
    [
        ("// TIMEBOX: 2027-03-19 drops a wait", "drops a wait", None),
        ("\ufeff;TIMEBOX:2027/3/19:\tdrops\u00a0a wait \r", "drops a wait", None),
        ("/* TIMEBOX: 2027-03-19 - see (a) (Owner: A (B) C) */", "see (a)", "A (B) C"),
        ("# COM: TIMEBOX: 2027-03-19", "", None),
        ("# TIMEBOX: 2027-03-19 slow (owner: me); UNSUPPORTED: true", "slow", "me"),
    ],
)
def test_a_marker_as_people_write_it(line, reason, owner):
    found = read_markers(f"{line}\nXFAIL: *\n".encode(), "a")
    assert (found.markers, found.errors) == ((Marker(1, DAY, reason, owner),), ())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("XFAIL: *\nTIMEBOX:", "a:2: TIMEBOX: has no date"),
        ("XFAIL: *\nTIMEBOX: 03/04/2027 x", "a:2: TIMEBOX: '03/04/2027' is not a date"),
        ("XFAIL: *\nTIMEBOX: 2027-02-30 x", "a:2: TIMEBOX: '2027-02-30' is not a day"),
        ("XFAIL: *\nTimebox : 2027-03-19", "a:2: 'Timebox :' is not spelled TIMEBOX:"),
        ("XFAIL: * TIMEBOX: 2027-03-19", "a:1: lit takes this TIMEBOX: for a part of the condition"),
        ("XFAIL: *\nTIMEBOX: 2027-03-19 add REQUIRES: gpu", "a:2: lit takes the 'REQUIRES:' in this reason"),
        ("XFAIL: *\rTIMEBOX: 2027-03-19 x\r", "a:1: the lines end in CR alone"),
        ("REQUIRES: gpu\nTIMEBOX: 2027-03-19 x", "a:2: TIMEBOX: has nothing to time"),
        ("TIMEBOX: 2027-03-19 x\nEND.\nXFAIL: *", "a:1: TIMEBOX: has nothing to time"),
    ],
)
def test_a_bad_marker_is_named_with_its_line(text, message):
    found = read_markers(text.encode(), "a")
    (error,) = found.errors
    assert str(error).startswith(message) and error.hint and not found.markers


def test_the_word_is_only_text_in_a_command_a_check_or_a_longer_word():
    text = b"RUN: echo TIMEBOX: x\nCHECK-NEXT: TIMEBOX: x\nNO-TIMEBOX: x\nint timebox: 3;\na time box of 2027 ticks"
    assert read_markers(text, "a") == ((), (), ())


# Writing one. `@` stands for the marker.


@pytest.mark.parametrize(
    "content",
    [
        b"// XFAIL: *\n// CHECK: [[#@LINE]]\n<// @\n>",
        b"\xef\xbb\xbf  ; UNSUPPORTED: true\r\n; x\r\n<; @\r\n>",
        b"## XFAIL: *\ncaf\xe9<\n## @>",
        b"XFAIL: *\nRUN: x\n<@\n>",
        b"/*\n<@; >XFAIL: *\n*/\n",
        b'"""\n# <@; >XFAIL: *\n"""\n',
        b"C <@; >XFAIL: *\n",
        b"# NO< @; >XFAIL: *\n",
        b"// <@; >XFAIL: *\n#define A \\\n",
        b"// <@; >XFAIL: *\n{ // expected-error {{expected '}'}}\n",
        b"# <@; >XFAIL: *\n\0\n",
        b"# <@; >XFAIL: *\n# END.\ndata\n",
        b"<@; >XFAIL: *\n--- !ELF\n",
        b"--- |\n  ; <@; >XFAIL: *\n...\n",
        b"# XFAIL: *\n--- !ELF\n<# @\n>",
        b"; <@; >XFAIL: *\n; CHECK: :[[@LINE+2]]:1: error\ndefine void @f() {\n",
        b"; <@; >XFAIL: *\n; CHECK: a.ll:4:1: error\ndefine void @f() {\n",
        b"; XFAIL: *\n; CHECK: a.ll:40:1: [[@LINE+1]]\nx\ny\n<; @\n>",
        b"#--- a.s\n# <@; >XFAIL: *\n#--- b.c\n",
        b"# XFAIL: *\r\n<# @\r\n># RUN: split-file %s %t\r\n#--- a.txt\r\nx\r\n",
        b"# <@; >XFAIL: *\n# RUN: split-file --leading-lines %s %t\n#--- a.s\n",
    ],
)
def test_a_new_marker_moves_no_line_that_a_check_could_count_and_stays_a_comment(content):
    above, _, rest = content.partition(b"<")
    added, _, below = rest.partition(b">")
    old, text = above + below, "TIMEBOX: 2027-03-19 why"
    (conditions,) = parse(old, "a", need_run=False).conditions.values()
    new = with_marker(old, conditions[0], text, readers={"split-file"} if b"split-file" in old else set())
    assert new == above + added.replace(b"@", text.encode()) + below
    assert [marker.reason for marker in read_markers(new, "a").markers] == ["why"]
    assert [found[1:] for found in scan(new, KEYWORDS)] == [found[1:] for found in scan(old, KEYWORDS)]


def test_a_test_that_reads_itself_sees_no_new_line(tmp_path):
    tests = {
        "tail.test": "# RUN: tail -1 < %s | grep ^last\nlast\n",
        "bare.test": "RUN: %lines %s | grep ^2\n",
        "parts.test": "# RUN: %split\n# RUN: not grep . %t\n#--- empty\n",
        "whole.test": "# RUN: grep -n ^data %s | grep ^3\ndata\n#--- part\n",
    }
    files = {name: text.partition("RUN")[0] + "UNSUPPORTED: true\n" + text for name, text in tests.items()}
    files["checks.test"] = "UNSUPPORTED: true\nRUN: echo x | filecheck %s\nCHECK: x\n"
    config = """substitutions = { "%lines" = "perl -e 'print 0 + @{[<>]}'", "%split" = "sed '1,/^#--- /d' %s > %t" }"""
    suite = without_tiers(tmp_path, {**files, "pylit.toml": config})
    suite("adopt", "--markers", "--owner=the BACKEND... team -- x")
    assert "Of the tests that are switched off, 5 of 5 passed." in suite(".", "--run-skipped")
    assert (tmp_path / "checks.test").read_text().startswith(files["checks.test"])
    assert "(owner: the BACKEND team - x); UNSUPPORTED: true\n" in (tmp_path / "tail.test").read_text()


def test_adopt_dates_a_lit_suite_from_git_and_no_verdict_changes(tmp_path):
    at_line = "# RUN: echo 3 | filecheck %s\n# UNSUPPORTED: true\n# CHECK: [[#@LINE]]\n"
    files = {"lit.cfg.py": LIT_CONFIG, "a.test": "# RUN: false\n", "some.test": "# XFAIL: gpu\n# RUN: true\n"}
    suite = without_tiers(tmp_path, {**files, ".gitignore": "Output\n.*times.txt\n", "b.test": at_line}, git=True)
    suite.write({"a.test": "# XFAIL: *\n# RUN: false\n"})
    suite.commit("ELF: REQUIRES: gpu */ END.", "2027-02-01")
    suite.write({"a.test": "#  XFAIL:  *\n# RUN: false || false\n"})
    suite.commit("Tidy", "2027-03-01")
    suite.write({"new.test": "# XFAIL: *\n# RUN: false\n"})
    (tmp_path / "a.test").chmod(0o755)

    def under_lit():
        return verdicts(run([tool("lit", "lit"), "-a", "--unsupported-not=b.test", "."], tmp_path).stdout)

    before, status_before = under_lit(), suite.git("status", "--short")
    assert before == {"a.test": "XFAIL", "b.test": "PASS", "new.test": "XFAIL", "some.test": "PASS"}
    assert suite("adopt", "--markers", "--dry-run").count("Would adopt") == 3
    assert suite.git("status", "--short") == status_before
    suite("adopt", "--markers")
    assert under_lit() == before and (tmp_path / "a.test").stat().st_mode & 0o777 == 0o755
    assert "nothing to adopt" in suite("adopt", "--markers")

    b, a, new = suite.json("status")["markers"]
    assert [(each["id"], each["line"], each["until"], each["state"]) for each in (b, a, new)] == [
        ("b.test", 4, DUE, "due"),
        ("a.test", 3, "2027-04-26", "waiting"),
        ("new.test", 3, "2027-06-11", "waiting"),
    ]
    assert a["reason"].startswith("ELF - REQUIRES - gpu / END (") and a["owner"] == "Runtime Team"
    assert "Overdue (2)" in suite("status", "--check", code=1, today=LATE)
    assert f"Extended b.test:4 from {DUE} to 2027-06-08" in suite(
        "extend", "b.test", "--for=1w", "--reason=x", today=LATE
    )


def test_markers_work_in_a_checkout_whose_configuration_needs_a_build(tmp_path):
    files = {
        "test/lit.cfg.py": "config.tools_dir",
        "test/a.s": "# XFAIL: *\n# RUN: x\n\0",
        "test/Inputs/b.s": "XFAIL: *",
    }
    suite = without_tiers(tmp_path, files | {"test/check.s": "# RUN: x\n# CHECK: XFAIL: *\n"})
    assert "There are no tiers." in suite("status", "--check")
    said = suite("adopt", "--markers", "--for=1w", "--owner=me")
    assert "cannot be loaded" in said and "test/check.s:2: no TIMEBOX: fits here" in said
    (marker,) = suite.json("status", "test")["markers"]
    assert (marker["id"], marker["until"], marker["owner"]) == ("a.s", "2027-03-26", "me")


def test_status_and_the_reports_list_markers_beside_the_boxes_and_a_bad_one_stops_no_run(tmp_path):
    marked = "XFAIL: *\nRUN: false\nTIMEBOX: {} <b>|x (owner: me)\n"
    files = {"smoke/a.test": marked.format(START), "other/b.test": marked.format(LATE), "smoke/bad.test": marked}
    suite = Suite(tmp_path, {**files, "smoke-dev/c.test": PASSING, "smoke-dev/c.test.timebox": box()})
    rows = [line.split() for line in suite("status", "--short", "--by-owner").splitlines()]
    assert ["smoke/a.test:3", "overdue", START, "me", "XFAIL:", "*"] in rows
    assert ["me", "(1", "overdue,", "1", "waiting)"] in rows
    (problem,) = suite.json("status", "smoke/bad.test")["problems"]
    assert (problem["kind"], problem["line"]) == ("bad-marker", 3)
    suite(".", "--github", GITHUB_STEP_SUMMARY="summary.md")
    summary = (tmp_path / "summary.md").read_text()
    assert "| `other/b.test` | XFAIL | waiting | 2027-06-01 | `me` | `<b>\\|x` |" in summary
    assert "smoke/bad.test:3: TIMEBOX: '{}' is not a date" in summary


def test_status_leaves_out_a_folder_that_git_ignores_unless_it_is_named(tmp_path):
    files = {".gitignore": "out/\n", "out/a.test": f"XFAIL: *\n{PASSING}TIMEBOX: {START}\n"}
    suite = Suite(tmp_path, files, git=True)
    suite.write({"copy.test": files["out/a.test"]})
    assert [marker["id"] for marker in suite.json("status")["markers"]] == ["copy.test"]
    assert len(suite.json("status", "out")["markers"]) == 1


# Skips.


@pytest.mark.parametrize(
    ("name", "old"),
    [
        ("pylit.toml", b""),
        ("pylit.toml", b"\xef\xbb\xbf# caf\xc3\xa9\r\n[[skip]]  # why\r\ntests = 'x'\r\n[lane.a]\r\n# end"),
        ("pyproject.toml", b"[tool.pylit]\n[tool.other]\nx = 1\n"),
        ("pylit.toml", b"\xef\xbb\xbf# mine\r\nskip = [\r\n  { tests = 'x' },  # why\r\n]\r\n"),
    ],
)
def test_an_entry_is_added_and_all_else_stays(name, old):
    reason = 'a "b" \\ \n    ]\x1b é'
    new = with_entry(old, Skip(("a", "b"), reason, DAY, ("x",), owner="me"), name)
    document = tomllib.loads(new.decode("utf-8-sig"))
    entry = document.get("tool", {"pylit": document})["pylit"]["skip"][-1]
    assert entry == {"tests": ["a", "b"], "reason": reason, "until": DAY, "lanes": ["x"], "owner": "me"}
    assert new.startswith(old.removesuffix(b"]\r\n"))
    assert with_until(new, name, -1, date(2028, 1, 2)) == new.replace(b"2027-03-19", b"2028-01-02")
    assert new.count(b"\r\n") == (new.count(b"\n") if b"\r\n" in old else 0)


def test_skip_takes_paths_ids_cases_and_globs_and_no_other_test(tmp_path):
    names = ("a[1].test", "a1.test", "dir/b.test", "glob/c.test", "id.test")
    files = {f"smoke/{name}": PASSING for name in names} | {"smoke/cases.test": "RUN-EACH: v = x, *\nRUN: true\n"}
    suite = Suite(tmp_path, {**files, "smoke-dev/dir/d.test": PASSING}, git=True)
    named = ("smoke/a[1].test", "smoke/dir", "glob/*", "id.test", "smoke/cases.test[v=*]")
    assert "Would skip 5 tests" in suite("skip", *named, "--reason=slow", "--dry-run") and not suite.has("pylit.toml")
    suite("skip", *named, "--reason=slow", "--link=https://example.org/1")
    assert sorted(verdicts(suite(".", "-a"))) == ["smoke-dev/dir/d.test", "smoke/a1.test", "smoke/cases.test[v=x]"]
    assert "nothing to skip" in suite("skip", "id.test", "--reason=again", "--for=1w")
    status = suite.json("status", "smoke")
    (skip,) = status["skips"]
    assert (skip["until"], skip["owner"], skip["link"]) == ("2027-06-11", "Runtime Team", "https://example.org/1")
    assert "glob/*" in skip["tests"] and status["problems"] == []
    assert "Did you mean 'id.test'?" in suite("skip", "idd.test", "--reason=x", code=2)


def test_skip_takes_the_failed_tests_or_the_slow_ones_of_a_lane(tmp_path):
    files = {"pylit.toml": "[lane.a]\n[lane.b]", "fast.test": PASSING, "slow.test": "RUN: %if lane=b %{ sleep 1 %}"}
    files["bad.test"] = "RUN: false"
    suite = without_tiers(tmp_path, files)
    command = ("skip", "--slower-than=0.9s", "--reason=slow")
    assert "the history has no run" in suite(*command, code=2)
    suite(".", "--all-lanes", code=1)
    assert 'tests = ["bad.test"]' in suite("skip", "--failed", "--reason=broken", "--dry-run")
    assert "nothing to skip" in suite(*command, "--lane=a")
    suite(*command, "--lane=b")
    (entry,) = tomllib.loads((tmp_path / "pylit.toml").read_text())["skip"]
    assert (entry["tests"], entry["lanes"]) == (["slow.test"], ["b"])


def test_extend_changes_only_the_day_of_a_marker_or_a_skip(tmp_path):
    files = {
        "pylit.toml": f'[[skip]]\ntests = "s.test"\n[[skip]]\ntests = ["a.test", "b.test"]\nuntil = {DUE}  # mine\n',
        "pylit.local.toml": f'[[skip]]\ntests = "b.test"\nuntil = {DUE}\n' * 2,
        "other/m.test": f"XFAIL: *\r\nRUN: false\r\nTIMEBOX:\t{DUE}: since 2026-01-01\r\n",
    }
    tests = {f"smoke/{name}.test": PASSING for name in "abs"} | {"smoke-dev/d.test": PASSING}
    suite = Suite(tmp_path, {**files, **tests, "smoke-dev/d.test.timebox": box()})
    flags = ("--reason=more", "--for=1w")
    assert "pylit.toml:3: this skip is also of b.test" in suite("extend", "other", "a.test", *flags, code=2)
    assert "smoke/s.test: it has no time box" in suite("extend", "other", "s.test", *flags, code=2)
    assert "m.test:3: it is due on" in suite("extend", "other/m.test", "--reason=more", f"--until={DUE}", code=2)
    assert suite("extend", ".", *flags, "--dry-run").count("Would extend") == 5
    suite("extend", ".", *flags)
    for name, text in files.items():
        assert (tmp_path / name).read_bytes() == text.replace(DUE, "2027-03-26").encode()
    assert "until = 2027-03-26" in (tmp_path / "smoke-dev/d.test.timebox").read_text()
    suite.write({"other/bad.test": f"XFAIL: *\n{PASSING}TIMEBOX: soon\n"})
    assert "bad.test:3: TIMEBOX: 'soon' is not a date" in suite("extend", "other", *flags, code=2)


# Running them all the same.


def test_run_skipped_says_which_pass_and_how_to_switch_them_on(tmp_path):
    marker = f"TIMEBOX: {DUE} why\n"
    files = {
        "lit.cfg.py": LIT_CONFIG,
        "pylit.toml": f'[[skip]]\ntests = ["skipped-*"]\nuntil = {DUE}\n[lane.a]\n[lane.b]\n',
        "skipped-good.test": PASSING,
        "skipped-bad.test": "RUN: false\n",
        "good.test": "UNSUPPORTED: true\nRUN: true\n" + marker,
        "bad.test": "UNSUPPORTED: true\nRUN: false\n" + marker,
        "partly.test": "RUN-EACH: tool = true, false\nUNSUPPORTED: true\nRUN: %{tool}\n" + marker,
        "unmarked.test": "UNSUPPORTED: true\nRUN: true\n",
    }
    suite = without_tiers(tmp_path, files)
    said = suite(".", "--run-skipped", "--strict", "-o", "run.json")
    assert "Of the tests that are switched off, 2 of 5 passed. To switch them on:" in said
    assert "good.test: delete `UNSUPPORTED: true` (line 1) and TIMEBOX: (line 3)" in said
    assert "skipped-good.test: take it out of the [[skip]] at pylit.toml:1" in said
    assert "First try the lanes that were not in this run: b." in said
    assert "partly.test is switched off, and passes only for [tool=true]" in said
    results = {test["id"]: test for test in json.loads((tmp_path / "run.json").read_text())["tests"]}
    assert results["unmarked.test"]["code"] == "UNSUPPORTED" and "--run-skipped" in results["bad.test"]["rerun"]
    assert "switch" not in suite(".", "--run-skipped", "--no-execute")
    assert "skipped-good.test: take it out" in suite(".", today=LATE)

    # A test that is not switched off here blocks as ever, and so does one that passes against its XFAIL:.
    write(tmp_path, {"on.test": "UNSUPPORTED: gpu\nRUN: false\n" + marker, "x.test": f"XFAIL: *\n{PASSING}{marker}"})
    suite("on.test", "--run-skipped", code=1)
    assert "x.test: delete `XFAIL: *` (line 1) and TIMEBOX: (line 3)" in suite("x.test", code=1)


def test_a_pass_under_run_skipped_is_no_evidence_for_a_test_that_is_switched_off(tmp_path):
    config = 'name = "s"\n[lane.a]\nversion = "echo 1"\n[[skip]]\ntests = "s :: smoke-dev/skipped.test"\n'
    tests = {"skipped": PASSING, "marked": f"UNSUPPORTED: true\nTIMEBOX: {DUE}\n{PASSING}", "on": PASSING}
    files = {f"smoke-dev/{name}.test": text for name, text in tests.items()}
    suite = Suite(tmp_path, {"pylit.toml": config, **files, **{f"{path}.timebox": box() for path in files}})
    said = suite("smoke-dev", "--run-skipped", "--repeat=3", "-o", "run.json")
    assert said.count("pylit promote") == 1 and suite.json("status")["problems"] == []
    suite("promote", "--due", "--no-run", "--evidence", "run.json", code=1)
    assert sorted(path.name for path in (tmp_path / "smoke").iterdir()) == ["on.test"]
