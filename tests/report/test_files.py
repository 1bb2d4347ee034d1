"""The report files, beside lit's."""

import json
import os
import xml.etree.ElementTree as ET

import pytest

from pylit.model.errors import PylitError
from pylit.report import result_file
from tests.report.test_console import MIXED
from tests.support import pylit, run, write

REPORTS = [
    "-o",
    "r.json",
    "--xunit-xml-output",
    "r.xml",
    "--resultdb-output",
    "db.json",
    "--time-trace-output",
    "t.json",
]


def shapes(folder):
    """What a program that reads lit's reports relies on."""
    results, database, trace = (json.loads((folder / name).read_text()) for name in ("r.json", "db.json", "t.json"))
    return {
        "results": sorted((entry["name"], entry["code"]) for entry in results["tests"]),
        "database": sorted((e["testId"], e["status"], e["expected"], sorted(e)) for e in database["tests"]),
        "trace": sorted((event["name"], sorted(event)) for event in trace["traceEvents"]),
        "xml": [
            (node.tag, {key: value for key, value in node.items() if key not in ("time", "message")})
            for node in ET.parse(folder / "r.xml").iter()
        ],
    }, set(results) | set(results["tests"][0])


def test_reports_have_lits_form(tmp_path, lit):
    write(tmp_path, {**MIXED, "deep.dir/a.t": "RUN: true"})
    run([lit, ".", *REPORTS], tmp_path)
    theirs, their_keys = shapes(tmp_path)
    pylit(tmp_path, ".", *REPORTS)
    ours, our_keys = shapes(tmp_path)
    assert ours == theirs
    assert our_keys > their_keys


@pytest.mark.parametrize(
    "locale", [{"LC_ALL": "C.UTF-8"}, {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}]
)
def test_any_bytes_in_output_and_names_give_valid_reports(tmp_path, locale):
    name = os.fsdecode(b'<a&"\x1b\xff\n\xc3\xa9.t')
    noise = b"\x00 \x1b[31mred\x1b[0m \xff\xfe \xef\xbf\xbf ]]> <b>&amp; \xc3\xa9"
    write(tmp_path, {name: "RUN: cat noise && false", "noise": noise})
    assert pylit(tmp_path, ".", *REPORTS, "--keep-output", env=locale).returncode == 1
    for report in ("r.json", "db.json", "t.json"):
        json.dumps(json.loads((tmp_path / report).read_bytes()), ensure_ascii=False).encode()
    case = ET.parse(tmp_path / "r.xml").find(".//testcase")
    assert case.get("name").startswith('<a&"\\x1b\\xff')
    assert "\\x00 red \\xff\\xfe \\uffff ]]> <b>&amp; é" in case.find("failure").text


def test_a_report_replaces_the_old_one_whole(tmp_path):
    write(tmp_path, {"a.t": "RUN: true", "r.json": "old"})
    with (tmp_path / "r.json").open() as reader:
        pylit(tmp_path, ".", "-o", "r.json", "--xunit-xml-output", "new/dir/r.xml")
        assert reader.read() == "old"
    assert sorted(os.listdir(tmp_path)) == [".pylit", "a.t", "new", "r.json"]


def test_a_report_that_cannot_be_written_is_exit_2_and_spares_the_others(tmp_path):
    write(tmp_path, {"a.t": "RUN: rm -r gone"})
    done = pylit(tmp_path, ".", "-o", "gone/r.json", "--xunit-xml-output", "r.xml")
    assert done.returncode == 2
    assert "r.json: cannot be written" in done.stderr
    assert (tmp_path / "r.xml").exists()


def test_failures_only_and_unique_names(tmp_path):
    write(tmp_path, {"a.t": "RUN: true", "b.t": "RUN: false"})
    pylit(tmp_path, ".", "-o", "r.json", "--report-failures-only", "--use-unique-output-file-name")
    (report,) = tmp_path.glob("r.*.json")
    assert [entry["path"] for entry in json.loads(report.read_text())["tests"]] == ["b.t"]


def test_a_result_file_holds_what_evidence_needs_and_reads_back(tmp_path):
    files = {
        "pylit.toml": '[lane.x]\nversion = "echo cc 19"',
        "smoke/.keep": "",
        "smoke-dev/d/a.t": "RUN-EACH: z = 1\nRUN-EACH: a = 2\nRUN: true\nRUN: echo %t | FileCheck %s\nCHECK: absent",
    }
    pylit(write(tmp_path, files), "smoke-dev", "-o", "r.json", "--keep-output")
    text = (tmp_path / "r.json").read_text()
    (entry,) = json.loads(text)["tests"]
    expected = {"id": "d/a.t[z=1,a=2]", "tier": "smoke-dev", "lane": "x", "blocking": False, "toolchain": "cc 19"}
    assert {key: entry[key] for key in expected} == expected
    assert entry["content"]
    assert entry["digest"]
    assert "%t" in entry["transcript"]
    assert [(step["line"], step["ok"]) for step in entry["steps"]] == [(3, True), (4, False)]
    assert entry["check"]["line"] == 5
    assert "".join(result_file.render(result_file.read(str(tmp_path / "r.json")))) == text


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda text: text[:40], "not valid JSON"),
        (lambda text: '{"tests": []}', "not a result file"),
        (lambda text: text.replace('"version": 1', '"version": 2'), "Upgrade pylit"),
        (lambda text: text.replace('"blocking": true', '"blocking": "yes"'), "'blocking'"),
    ],
)
def test_a_bad_result_file_is_refused(tmp_path, change, words):
    pylit(write(tmp_path, {"a.t": "RUN: true"}), ".", "-o", "r.json")
    (tmp_path / "r.json").write_text(change((tmp_path / "r.json").read_text()))
    with pytest.raises(PylitError, match=words):
        result_file.read(str(tmp_path / "r.json"))
