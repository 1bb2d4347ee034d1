"""The causes in a run's log and in `pylit triage`, what is new against known, and `--cause` and `--failed`."""

import json
import re

import pytest

from pylit.causes.masks import make_cause
from pylit.report.triage import _reason
from tests.causes.support import causes
from tests.report.test_github import annotations, github
from tests.support import pylit, verdicts, write

TIERS = {"smoke-dev/.gitkeep": "", "pylit.toml": 'lane.a.version = "cat version"\nlane.b = {}', "version": "1"}
FLOOD = "seq 200; seq 200 >&2"


def size(printed):
    return f"RUN: true\nRUN: echo size {printed} | FileCheck %s\nCHECK: size 257\n"


def statuses(root, *args):
    return {test["id"]: test["status"] for cause in causes(root, *args) for test in cause["tests"]}


def remove_causes(path):
    """Makes a result file into one from before causes."""
    document = json.loads(path.read_text())
    document["tests"] = [{key: entry[key] for key in entry if "cause" not in key} for entry in document["tests"]]
    path.write_text(json.dumps(document))
    return document


def refusal(root, *args):
    done = pylit(root, *args)
    assert done.returncode == 2, done.stdout
    return done.stderr


@pytest.fixture(scope="module")
def twenty(tmp_path_factory):
    """A suite in which twenty tests fail for four causes, each with much output, and the log of its run."""
    blocks = "".join(f"CHECK-LABEL: {number}00\nCHECK-NEXT: absent\n" for number in range(1, 9))
    kinds = [
        (8, f"RUN: sh -c 'seq 200 >&2; seq 20000' | sh -c 'cat; seq 200 >&2' | FileCheck %s\n{blocks}"),
        (6, "RUN: true\n" * 9 + f"RUN: sh -c '{FLOOD}; echo error: no target >&2; false' | FileCheck %s\nCHECK: a"),
        (5, f"RUN: sh -c 'seq 200 >&2' | sh -c '{FLOOD}; echo size 288' | FileCheck %s\nCHECK: size 257"),
        (1, f"RUN: sh -c '{FLOOD}; kill -SEGV $$'"),
    ]
    tests = {f"smoke/{kind}-{n}.test": text for kind, (count, text) in enumerate(kinds) for n in range(count)}
    root = write(tmp_path_factory.mktemp("twenty"), TIERS | tests)
    done, summary = github(root, "smoke", "--lane=a", "-o", "all.json")
    return root, done.stdout, summary


def test_twenty_failures_with_four_causes_fit_in_200_lines(twenty):
    root, log, _ = twenty
    assert len([line for line in log.splitlines() if not line.startswith("::")]) <= 200
    assert list(verdicts(log).values()) == ["FAIL"] * 20
    found = causes(root)
    assert [(cause["kind"], len(cause["tests"])) for cause in found] == [
        ("check", 8),
        ("tool", 6),
        ("check", 5),
        ("crash", 1),
    ]
    assert re.findall(r"(?m)^  (\d) failures? on a: ", log) == ["8", "6", "5", "1"]
    assert re.findall(r"(?m)^  \d  (\w{8})  ", log) == [cause["id"] for cause in found]
    assert len(re.findall(r"(?m)^Rerun: ", log)) == 4
    assert "Rerun that line: pylit smoke/1-0.test:10 --lane a\n" in log
    assert "`288` in place of `257`" in log.partition("\n::")[0]
    assert "allow-empty" not in log + (root / "all.json").read_text()


def test_verbose_and_merge_have_the_same_causes(twenty):
    root, log, _ = twenty
    overview = re.search(r"20 failures with 4 causes:\n(?:  .*\n){4}", log)[0]
    verbose = pylit(root, "merge", "all.json", "-v").stdout
    assert verbose.count("' FAILED ****") == 20
    assert overview in verbose
    assert overview in pylit(root, "triage", "all.json").stdout


def test_the_whole_input_of_a_failed_check_is_kept(twenty):
    root, log, _ = twenty
    path = re.search(r"FileCheck's input is in (.*0-\d.test.input)", log)[1]
    assert (root / path).read_text().split() == [str(number) for number in range(1, 20001)]


def test_each_cause_gets_an_annotation_before_any_gets_two(twenty):
    _, log, summary = twenty
    *errors, notice = annotations(log)
    assert [each["file"][len("smoke/")] for each in errors] == list("0123012012")
    assert notice["message"].startswith("10 more errors")
    assert (errors[1]["line"], errors[1]["message"].partition("\n")[0]) == ("10", "error: no target")
    assert (errors[3]["line"], errors[3]["message"].partition("\n")[0]) == ("1", "SIGSEGV in `sh`")
    assert summary.index("### Causes") < summary.index("| tier |")
    assert "| 6 | `error: no target` |" in summary


def test_an_unknown_cause_lists_the_near_ones(twenty):
    root, _, _ = twenty
    largest, tool, *_ = causes(root)
    message = refusal(root, "update", "--cause", tool["id"][:-1] + "x")
    assert f"{tool['id']}  error: no target (6 failures)" in message
    assert largest["id"] not in message
    assert largest["id"] in refusal(root, "--cause", "zzz")


@pytest.mark.parametrize("text", [None, "", '{"run": {}, "version": 1}'])
def test_a_baseline_that_cannot_be_read_is_an_error(twenty, tmp_path, text):
    root, _, _ = twenty
    if text is not None:
        write(tmp_path, {"base.json": text})
    command = {None: ["smoke"], "": ["merge", "all.json"]}.get(text, ["triage"])
    assert re.search(r"base\.json:.* the baseline ", refusal(root, *command, "--baseline", tmp_path / "base.json"))


def test_a_baseline_excuses_only_the_same_cause_of_the_same_test(tmp_path):
    before = {"same": size(288), "moved": size(288), "other": size(288), "crashes": size(288), "passed": size(257)}
    main = write(tmp_path / "main", TIERS | {f"smoke/{name}": text for name, text in before.items()})
    (main / "smoke/moved").rename(main / "smoke-dev/moved")
    pylit(main, "smoke", "smoke-dev", "-q", "-o", "../main.json")
    after = before | {
        "other": size(320),
        "crashes": "RUN: sh -c 'kill -SEGV $$'",
        "passed": size(288),
        "added": size(288),
    }
    branch = write(tmp_path / "branch", TIERS | {f"smoke/{name}": text for name, text in after.items()})

    done = pylit(branch, "smoke", "--baseline", "../main.json", "-o", "../branch.json")
    assert done.returncode == 1
    assert "2 failures do not block the run (known from the baseline)." in done.stdout
    assert "last passed:\n  the test\n" in done.stdout
    expected = dict.fromkeys(after, "new") | {"same": "known", "moved": "known"}
    assert statuses(branch) == expected
    known = ("smoke/same", "smoke/moved", "--max-failures=1", "-o", "../known.json")
    assert pylit(branch, *known, "--baseline", "../main.json").returncode == 0
    assert pylit(branch / "smoke", "same", "--baseline", "../../main.json").returncode == 0

    # A file from before causes cannot tell 288 from 320, but it can tell a crash from a check.
    old = remove_causes(tmp_path / "main.json")
    assert statuses(tmp_path, "branch.json", "--baseline", "main.json") == expected | {"other": "known"}
    assert [cause["summary"] for cause in causes(tmp_path, "main.json")] == ["`257` became `288`"]

    # What one baseline has excused, another may not.
    write(tmp_path, {"none.json": json.dumps(old | {"tests": []})})
    assert pylit(tmp_path, "merge", "known.json", "--baseline", "none.json").returncode == 1


def test_a_baseline_excuses_only_the_same_run_line_and_check(tmp_path):
    def test(*lines):
        """A line such as `b=288` fails, and `b=257` passes."""
        return (
            "".join(f"RUN: echo {line.replace('=', ' size ')} | FileCheck %s\n" for line in lines) + "CHECK: size 257"
        )

    old = test("a=257", "b=288", "c=257")
    builds = "RUN: echo {0} size {1} > %t\nRUN: FileCheck %s < %t\n".format
    reads = "RUN: FileCheck %s < %S/../printed\nCHECK: a: size 257\nCHECK: b: size 257"
    labels = "RUN: FileCheck %s < %S/../later\nCHECK-LABEL: a:\nCHECK: size 257\nCHECK-LABEL: b:\nCHECK: size 257"
    files = "RUN: FileCheck %S/../a < %S/../printed && FileCheck %S/../b < %S/../printed"
    first, second, wanted = builds(1, 257), builds(2, 288), "CHECK: size 257"
    a_and_b = "".join(f"RUN: grep {x}: %S/../ba > %t\nRUN: FileCheck %s < %t\n" for x in "ab") + wanted
    pairs = {
        "known-edited": (old, test("a=257", "b2=288", "c=257")),
        "known-after-more": (old, "A comment.\n" + test("x=257", "a=257", "b=288", "c=257")),
        "known-after-fewer": (old, test("b=288")),
        "new-earlier": (old, test("a=288", "b=288", "c=257")),
        "new-later": (old, test("a=257", "b=257", "c=288")),
        "new-inserted": (old, test("a=257", "x=288", "b=288", "c=257")),
        "new-build-before": (builds(1, 288) + "CHECK: size 257", builds(2, 288) + builds(1, 288) + "CHECK: size 257"),
        "new-build-after": (builds(1, 288) + "CHECK: size 257", builds(1, 257) + builds(2, 288) + "CHECK: size 257"),
        "new-check": (reads, reads),
        "new-check-edited": (reads, f"A comment.\n{reads}"),
        "new-check-later": (labels, labels),
        "new-check-file": (files, files),
        "known-build-added": (second + wanted, first + second + wanted),
        "known-build-removed": (first + second + wanted, second + wanted),
        "new-lines-swapped": (a_and_b, "".join(a_and_b.splitlines(True)[line] for line in (2, 3, 0, 1, 4))),
    }
    for side, (name, one, other) in enumerate([("main", 257, 288), ("branch", 288, 257)]):
        tests = {f"smoke/{key}": pair[side] for key, pair in pairs.items()}
        inputs = {
            "printed": f"a: size {one}\nb: size 288",
            "later": f"a: size {other}\nb: size {one}",
            "ba": f"a: size {one}\nb: size {other}",
            "a": "CHECK: a: size 257",
            "b": "CHECK: b: size 257",
        }
        root = write(tmp_path / name, TIERS | tests | inputs)
        pylit(root, "smoke", "-q", "-j1", "-o", f"../{name}.json")
    expected = {key: key.split("-")[0] for key in pairs}
    assert statuses(root, "../branch.json", "--baseline", "../main.json") == expected
    assert statuses(root, "--baseline", "../main.json") == expected  # the last run has no excerpts
    assert len(causes(root)) == 1

    def all_are_new(edited):
        write(tmp_path, {"edited.json": json.dumps(edited)})
        return set(statuses(root, "../branch.json", "--baseline", "../edited.json").values()) == {"new"}

    same = json.loads((tmp_path / "branch.json").read_text())
    assert not all_are_new(same)
    assert all_are_new(same | {"run": same["run"] | {"executed": False}})
    for change in ({"lane": "b"}, {"code": "UNRESOLVED"}, {"suite": "other", "file": "other/smoke/a"}):
        assert all_are_new(same | {"tests": [entry | change for entry in same["tests"]]}), change


def test_a_baseline_from_before_causes_tells_errors_and_crashes_apart(tmp_path):
    def dies(how):
        return f"RUN: sh -c 'echo size 288; {how}' | FileCheck %s\nCHECK: size 257"

    error, crash = "RUN: sh -c 'echo error: {} >&2; false'".format, dies("kill -SEGV $$")
    before = {"same": error("no target"), "other": error("no target"), "crash": crash, "worse": dies("true")}
    checked = dies("echo error: no target >&2; false")
    before |= {"path": error("cannot open %s now")}
    before |= {"checked": checked, "139": dies("exit 139"), "bus": crash, "errs": dies("true"), "mended": checked}
    pylit(write(tmp_path, TIERS | {f"smoke/{name}": text for name, text in before.items()}), "smoke", "-o", "old.json")
    remove_causes(tmp_path / "old.json")
    after = {"other": error("no memory"), "worse": crash, "bus": dies("kill -BUS $$")}
    after |= {"errs": checked, "mended": dies("true")}
    pylit(write(tmp_path, {f"smoke/{name}": text for name, text in after.items()}), "smoke")
    expected = dict.fromkeys(before, "known") | dict.fromkeys(after, "new")
    assert statuses(tmp_path, "--baseline", "old.json") == expected


def test_a_baseline_tells_a_moved_test_from_its_namesake_and_knows_an_edited_xpass(tmp_path):
    xpass = "XFAIL: *\nRUN: true\n"
    write(tmp_path, TIERS | {"smoke-dev/twin": "RUN: false a", "smoke/xpass": xpass})
    pylit(tmp_path, "smoke", "smoke-dev", "-o", "main.json")
    pylit(write(tmp_path, {"smoke/twin": "RUN: false b", "smoke/xpass": xpass + "RUN: echo"}), "smoke")
    assert statuses(tmp_path, "--baseline", "main.json") == {"twin": "new", "xpass": "known"}


def test_without_a_baseline_the_history_decides(tmp_path):
    tests = {"smoke/known": size(288), "smoke/edited": size(257), "smoke/changed": size(288)}
    root = write(tmp_path, TIERS | tests | {"smoke/flaky": "RUN: test ! -e %t && touch %t"})
    pylit(root, "smoke", "--lane=a")
    write(root, {"smoke/edited": size(288), "smoke/changed": size(320), "smoke/added": size(288)})
    done = pylit(root, "smoke", "--lane=a")
    assert (done.returncode, done.stdout.partition("last passed:\n")[2]) == (1, "  the test\n")
    assert statuses(root) == {"known": "known", "edited": "new", "changed": "new", "added": "unknown", "flaky": "flaky"}

    write(root, {"smoke/twice": "RUN: test ! -e %t && touch %t"})
    pylit(root, "smoke/twice", "--repeat=3")
    assert statuses(root) == {"twice": "flaky"}

    write(root, {"smoke/edited": size(257)})
    pylit(root, "smoke/edited", "--lane=a")
    assert causes(root) == []
    write(root, {"smoke/edited": size(288), "version": "2"})
    ending = "The failure is new.\nWhat has changed since it last passed:\n  the test\n  the toolchain: 1 -> 2\n"
    assert pylit(root, "smoke/edited", "--lane=a").stdout.endswith(ending)


def test_cause_and_failed_take_the_tests_of_the_last_run(tmp_path):
    cases = "RUN-EACH: n = 257, 288\n" + size("%{n}")
    tests = {"smoke/cases": cases, "smoke-dev/down": size(288), "smoke/reads": "RUN: grep x %S/Inputs/text"}
    root = write(tmp_path, TIERS | tests | {"smoke/Inputs/text": "a"})
    assert "no test failed in the last run" in refusal(root, "--failed")
    pylit(root, "smoke", "smoke-dev", "--lane=b", "-Dx=1")
    sizes, grep = (cause["id"] for cause in causes(root))

    again = pylit(root, "--cause", sizes).stdout
    assert verdicts(again) == {"smoke/cases[n=288]": "FAIL", "smoke-dev/down": "FAIL"}
    assert re.search(r"Rerun: pylit \S+ --lane b --param=x=1", again)
    assert set(verdicts(pylit(root, "--failed").stdout)) == {"smoke/cases[n=288]", "smoke/reads"}

    skipped = pylit(root, "skip", "--cause", sizes, "smoke", "--reason=x", "--dry-run").stdout
    assert 'tests = ["cases[n=288]"]' in skipped

    assert "no test of the last run in" in refusal(root, "skip", "--failed", "smoke/cases[n=257]", "--reason=x")

    write(root, {"smoke/Inputs/text": "b"})
    for command in (["update", "--cause", grep], ["demote", "--failed", "--reason=x"]):
        assert "smoke/reads: this test was edited since the last run" in refusal(root, *command)
    demoted = pylit(root, "demote", "--cause", sizes, "--reason=x").stdout
    assert re.findall(r"Demoted (\S+)", demoted) == ["smoke/cases"]
    assert "smoke/cases: this test was moved or removed" in refusal(root, "update", "--cause", sizes)


def test_skip_with_a_lane_takes_only_what_failed_on_it(tmp_path):
    lanes = 'lane.a.substitutions = { "%size" = "257" }\nlane.b.substitutions = { "%size" = "288" }'
    root = write(tmp_path, TIERS | {"pylit.toml": lanes, "smoke/both": size(288), "smoke/b": size("%size")})
    pylit(root, "smoke", "--all-lanes")
    assert 'tests = ["both"]' in pylit(root, "skip", "--failed", "--lane=a", "--reason=x", "--dry-run").stdout


def test_a_long_summary_keeps_its_backticks():
    summary = make_cause("check", f"`{'a' * 300}` became `{'b' * 300}`").summary
    assert re.fullmatch(r"`a+ \[...\] a+` became `b+ \[...\] b+`", summary)
    assert re.fullmatch(r"`a+ \[...\] a+\.\.\.`", _reason(summary))


def test_the_last_run_of_a_suite_with_no_project_is_found_from_above(tmp_path):
    root = write(tmp_path, {"tests/a.test": size(288), "tests/b.test": size(288)})
    pylit(root, "tests")
    assert pylit(root, "update", "--failed", "tests/a.test", "--write").returncode == 0
    assert [(root / f"tests/{name}.test").read_text().count("288") for name in "ab"] == [2, 1]
    assert "tests/a.test: this test was edited" in refusal(root, "update", "--failed")
    write(root, {"tests/.pylit/last-run.json": "{"})
    assert "last-run.json:1: is not valid JSON" in refusal(root, "triage")


def test_tests_at_a_path_named_triage_are_still_run(tmp_path):
    root = write(tmp_path, {"triage/notes.txt": "No test."})
    assert pylit(root, "triage").stdout.startswith("No test failed")
    done = pylit(write(root, {"triage/a.test": "RUN: false"}), "triage")
    assert (verdicts(done.stdout), "`pylit --command triage`" in done.stderr) == ({"a.test": "FAIL"}, True)
    assert "1 failure with 1 cause" in pylit(root, "--command", "triage").stdout
