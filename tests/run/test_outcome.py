"""An outcome says in values why a test ended as it did."""

from pylit.model.options import Pace, Selection
from pylit.session import Session
from tests.support import write

FILES = {
    "passes": ("RUN: true", None),
    "check": ("RUN: echo a | FileCheck %s\nCHECK: b", "check failed"),
    "check-in-script": ("RUN: sh -c 'echo a | FileCheck %s'\nCHECK: b", "check failed"),
    "diff": ("RUN: echo a | diff %s -", "diff failed"),
    "tool": ("RUN: false", "tool failed"),
    "tool-and-check": ("RUN: sh -c 'echo a; exit 3' | FileCheck %s\nCHECK: b", "tool failed"),
    "tool-under-negated-check": ("RUN: sh -c 'echo a; exit 3' | not FileCheck %s\nCHECK: b", "tool failed"),
    "xpass": ("XFAIL: *\nRUN: true", "unexpected pass"),
    "unparsed": ("RUN: echo 'a", "cannot run"),
    "requires": ("REQUIRES: absent\nRUN: true", "condition"),
    "kills-worker": ("RUN: sh -c 'kill -KILL $PPID'", "worker lost"),
    "skipped": ("RUN: true", "skip entry"),
    "unwanted": ("RUN: true", "filtered"),
}


def test_each_way_to_end_has_its_reason(tmp_path):
    files = {name: text for name, (text, _) in FILES.items()}
    write(tmp_path, files | {"pylit.toml": '[[skip]]\ntests = ["skipped"]'})
    session = Session()
    chosen = session.choose(session.find([str(tmp_path)]), Selection(filter_out="unwanted"))
    run = session.run_chosen(chosen.tests, chosen.excluded, session.request.options, Pace(), [])
    outcomes = {record.test.path: record.outcome for record in run.records}
    assert {name: outcome.reason for name, outcome in outcomes.items()} == {
        name: reason for name, (_, reason) in FILES.items()
    }
    assert outcomes["tool-and-check"].failed_step.failed_tool.status == 3
    check = outcomes["check"].failed_check
    assert (check.check_file, check.line, check.input) == (str(tmp_path / "check"), 2, b"a\n")
