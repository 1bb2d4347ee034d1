"""`--budgets`, and the measures behind it in result files, the job summary and the history."""

import json
import sqlite3

import pytest

from pylit.model import test as model
from pylit.model.events import Record
from pylit.model.measure import Measure
from pylit.model.outcome import PASS, Outcome
from pylit.report.budgets import budget_table
from tests.support import REPO, pylit, tool, write

TILES = """
    RUN: printf 'k small s=0\\nk wide s=%wide\\nk a|`<b> s=100\\n' | FileCheck %s
    CHECK: [[@EACH]] k [[K:[^ ]+]] s=[[#<=400]]
    CHECK: [[@EXCEPT]] k [[K:wide]] s=[[#<=512]]
"""
SUITE = {
    "pylit.toml": """
        [lane.old]
        substitutions = { "%wide" = "372" }
        [lane.new]
        substitutions = { "%wide" = "404" }
    """,
    "tiles.test": TILES,
    "over.test": "RUN: echo v 70 | FileCheck %s\nCHECK: v [[#<=64]]\n",
    "none.test": "RUN: echo v 70 | FileCheck %s\nCHECK: v\n",
}
TABLE = [
    "subject new old limit room left check",
    "v # 70 70 <= 64 over by 6 over.test:2",
    "wide s=# 404 372 <= 512 108 (21%) tiles.test:3",
    "a|`<b> s=# 100 100 <= 400 300 (75%) tiles.test:2",
    "small s=# 0 0 <= 400 400 (100%) tiles.test:2",
]


def squeezed(text):
    return [" ".join(line.split()) for line in text.splitlines()]


def table_in(output):
    return squeezed(output.partition("Budgets, the tightest first\n")[2])


def measures_in(path):
    return {test["id"]: test.get("measures") for test in json.loads(path.read_text())["tests"]}


@pytest.fixture(scope="module")
def suite(tmp_path_factory):
    root = write(tmp_path_factory.mktemp("budgets"), SUITE)
    for lane in ("old", "new"):
        pylit(root, ".", "--lane", lane, "-o", f"{lane}.json")
    return root


def test_the_table_has_each_subject_by_lane_with_the_tightest_first(suite):
    done = pylit(suite, ".", "--all-lanes", "--budgets", "--repeat", "2")
    assert (done.returncode, table_in(done.stdout)) == (1, TABLE)


def test_a_result_file_has_the_measures(suite):
    measures = measures_in(suite / "new.json")
    assert measures["none.test"] is None
    assert measures["tiles.test"][0] == {
        "subject": "wide",
        "value": 404,
        "limit": 512,
        "line": 3,
        "comparison": "<=",
        "name": "wide s=#",
        "file": "tiles.test",
    }


def test_merge_has_the_table_the_measures_and_the_job_summary(suite):
    args = ("merge", "old.json", "new.json", "--budgets", "-o", "all.json", "--github")
    done = pylit(suite, *args, env={"GITHUB_STEP_SUMMARY": "summary.md"})
    assert table_in(done.stdout)[: len(TABLE)] == TABLE
    assert done.stdout.index("Total Discovered Tests") < done.stdout.index("Budgets,")
    assert measures_in(suite / "all.json")["over.test"] == measures_in(suite / "new.json")["over.test"]
    summary = (suite / "summary.md").read_text()
    assert "| `wide s=#` | `404` | `372` | `<= 512` | `108 (21%)` | `tiles.test:3` |" in summary
    assert "| `` a\\|`<b> s=# `` |" in summary


@pytest.mark.parametrize(
    "damage", [{"value": "1"}, {"limit": True}, {"subject": None}, {"comparison": "~"}, {"value": 10**400}]
)
def test_a_damaged_measure_is_refused(damage):
    whole = {"subject": "s", "value": -1, "limit": 2**40, "line": 3}
    assert Measure.from_json(whole).room == 2**40 + 1
    with pytest.raises(ValueError, match="a measure's"):
        Measure.from_json(whole | damage)


def test_numbers_are_measured_wherever_filecheck_runs(tmp_path):
    check = "\nCHECK: v [[#<=9]]\n"
    files = {
        "pylit.toml": '[make]\nsteps = ["check"]\nstatus_file = ""\n',
        "shell.test": "RUN: sh -c 'echo v 1 | FileCheck %s'" + check,
        "piped.test": "RUN: echo v 2 | FileCheck %s | cat" + check,
        "twice.test": "RUN: echo v 3 | FileCheck %s\nRUN: echo v 4 | FileCheck %s" + check,
        "negated.test": "RUN: echo v 10 | not FileCheck %s" + check,
        "retried.test": "ALLOW_RETRIES: 1\nRUN: sh -c 'test -e %t && echo v 5 || echo v 11; touch %t' | FileCheck %s"
        + check,
        "made/Makefile": "TESTNAME = made\ncheck:\n\techo v 6 | FileCheck checks.in\n",
        "made/checks.in": check,
        "bash/lit.cfg.py": "from lit.formats import *\nconfig.suffixes = ['.t']\nconfig.test_format = ShTest(True)",
        "bash/a.t": "RUN: echo v 7 | FileCheck %s" + check,
    }
    tool("make", "make")
    rows = table_in(pylit(write(tmp_path, files), ".", "--budgets", "-j1").stdout)[1:]
    assert rows == [
        "v # 7 <= 9 2 (22%) a.t:2",
        "v # 6 <= 9 3 (33%) made, checks.in:1",
        "v # 5 <= 9 4 (44%) retried.test:3",
        "v # (2) 4 <= 9 5 (56%) twice.test:3",
        "v # 3 <= 9 6 (67%) twice.test:3",
        "v # 2 <= 9 7 (78%) piped.test:2",
        "v # 1 <= 9 8 (89%) shell.test:2",
    ]


def measure(value, comparison, limit):
    return Measure("s", value, limit, 1, comparison, "s", "a.test")


def test_the_room_is_zero_at_the_last_value_that_keeps_a_bound():
    last = {"<=": 8, "<": 7, ">=": 8, ">": 9, "==": 8, "!=": 9}
    first_broken = {"<=": 9, "<": 8, ">=": 7, ">": 8, "==": 9, "!=": 8}
    assert {measure(value, comparison, 8).room for comparison, value in last.items()} == {0}
    assert {measure(value, comparison, 8).room for comparison, value in first_broken.items()} == {-1}


def test_a_row_has_the_worst_repeat_and_each_lane_its_own_limit():
    def record(lane, value, limit):
        test = model.Test(model.Suite("s"), "a.test", "/a.test", lane=lane)
        return Record(test, Outcome(PASS, measures=(measure(value, "<=", limit),)))

    table = budget_table([record("a", 10, 16), record("a", 12, 16), record("a", 11, 16), record("b", 30, 64)])
    assert table.cells(table.rows[0])[1:5] == ["12", "30 (<= 64)", "<= 16", "4 (25%)"]
    assert budget_table([record("a", 0, 0), record("b", 404, 512)]).rows[0].room == "108 (21%)"


def test_numbers_that_never_had_room_come_last():
    in_order = [(16, "<=", 0), (3, "==", 4), (64, "<=", 64), (404, "<=", 512), (0, "<=", 8), (0, "<=", 0), (4, "==", 4)]
    measures = [measure(*numbers)._replace(name=str(index)) for index, numbers in enumerate(in_order)]
    test = model.Test(model.Suite("s"), "a.test", "/a.test")
    table = budget_table([Record(test, Outcome(PASS, measures=tuple(reversed(measures))))])
    assert [row.tightest for row in table.rows] == measures
    assert [row.room for row in table.rows[:3]] == ["over by 16", "off by 1", "0"]


def test_a_plain_run_samples_a_long_budget_and_a_report_has_all_of_it(tmp_path):
    test = "RUN: seq 1100 | FileCheck %s\nCHECK: [[@EACH]] [[#<=2000]]\n"
    write(tmp_path, {"pylit.toml": "", "smoke/a.test": test, "smoke-dev/b": ""})

    def latest_stored():
        with sqlite3.connect(tmp_path / ".pylit/history.db") as db:
            query = "SELECT list FROM results JOIN measures ON measures.id = measures ORDER BY results.id DESC"
            return sorted(each["value"] for each in json.loads(db.execute(query).fetchone()[0]))

    pylit(tmp_path, "smoke")
    assert latest_stored() == list(range(801, 1001))
    assert len(table_in(pylit(tmp_path, "smoke", "--budgets").stdout)[1:]) == 1100
    assert latest_stored() == list(range(901, 1101))


def test_a_run_with_no_bound_says_so_and_the_old_abbreviation_still_works(suite):
    assert "No budgets" in pylit(suite, "none.test", "--lane", "old", "--budgets", "--bu", "always").stdout


def test_history_shows_how_a_number_moved_between_toolchains(tmp_path):
    test = "RUN: FileCheck %s < %S/../out\nCHECK: wide [[#<=512]]\nCHECK: small [[#<=0]]\n"
    write(tmp_path, {"pylit.toml": '[lane.l]\nversion = "head -1 out"', "smoke/a.test": test, "smoke-dev/b": ""})
    for day, version, value in [(1, "cc 1", 372), (2, "cc 1", 372), (3, "cc 2", 404), (4, "cc 3", 404)]:
        write(tmp_path, {"out": f"{version}\nwide {value}\nsmall 0\n"})
        pylit(tmp_path, "smoke", env={"PYLIT_TODAY": f"2027-01-0{day}"})
    assert squeezed(pylit(tmp_path, "history", "a.test").stdout.partition("Numbers of a.test @l\n")[2])[:5] == [
        "wide #",
        "2027-01-04 404 <= 512 cc 3",
        "2027-01-03 404 +32 <= 512 cc 2",
        "2027-01-01 372 <= 512 cc 1",
        "small #: always 0, limit <= 0",
    ]
    overview = pylit(tmp_path, "history").stdout
    assert overview.endswith("(1)\n  2027-01-03  a.test @l: wide # went from 372 to 404, limit <= 512, with cc 2\n")
    numbers = json.loads(pylit(tmp_path, "history", "--json", "--last", "2").stdout)["tests"][0]["numbers"]
    assert [(period["toolchain"], period["value"]) for period in numbers[0]["periods"]] == [
        ("cc 3", 404),
        ("cc 2", 404),
    ]
    with sqlite3.connect(tmp_path / ".pylit/history.db") as db:
        assert db.execute("SELECT count(*) FROM measures").fetchone() == (2,)


def test_the_scratch_bytes_of_real_kernels_on_two_compilers(tmp_path):
    lanes = "".join(
        f'[lane.clang{release}]\nsubstitutions = {{ "%clang" = "{tool(f"clang-{release}", f"clang-{release}")}" }}\n'
        for release in (19, 22)
    )
    source = (REPO / "smoke/scratch-budget.cl").read_bytes()
    write(tmp_path, {"pylit.toml": f'features = ["amdgpu"]\n{lanes}', "a.cl": source})
    heading, *rows = table_in(pylit(tmp_path, "a.cl", "--all-lanes", "--budgets").stdout)
    assert heading.startswith("subject clang19 clang22")
    sizes = {row.split()[1]: [int(size) for size in row.split()[3:5]] for row in rows}
    assert len(sizes) == 6
    assert sizes["nw2_wtk1_bpv1"] == [0, 0]
    assert all(400 <= size <= 512 for size in sizes["nw1_wtk1_bpv4"])  # it has a table of 100 floats
